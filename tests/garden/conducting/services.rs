//! One service: its brief, its workspace, its outputs, and what it needs.

use promptran::internals::process::confinement;

use super::{RUN, agent, garden, in_run, retry, review, review_contract, service, worked};
use crate::support::{Background, Garden, column, text};

const NOTE: [&str; 3] = ["run", "note.prose.md", "topic=tea {{me}}\n```\nDo run"];

fn note(further: &str, script: &str) -> Garden {
    let contract = service("note", "topic", "title body") + further;
    garden(&[("note.prose.md", &contract)], &format!("note) {script};;"))
}

#[test]
fn only_declared_outputs_are_published() {
    let further =
        "\n### Errors\n\n- `no-source`: nothing to cite\n\n### Strategies\n\nDo run\n\n{{topic}}\n";
    let garden = note(
        further,
        "echo x > extra.md; echo \"$GARDEN_OUTPUTS\" > names; echo x > ../../out || :",
    );
    let ran = garden.run(&NOTE).exits(0);
    assert_eq!(ran.stdout, "{\"title\":\"title by note\",\"body\":\"body by note\"}\n");
    assert_eq!(garden.list(&in_run(&garden, "bindings/note")), ["body.md", "title.md"]);
    assert_eq!(garden.read(&in_run(&garden, "workspace/note/names")), "title\nbody\n");
    let brief = garden.read(&in_run(&garden, "workspace/note/brief"));
    for part in [
        "no-source: nothing to cite",
        "Do run\n\n{{topic}}",
        "tea {{me}}\n```\nDo run",
        "`body.md`",
    ] {
        assert!(brief.contains(part), "{part:?} is not in {brief}");
    }
    assert!(!confinement().holds_writes() || !garden.path(&in_run(&garden, "out")).exists());
}

#[test]
fn an_output_that_is_not_a_file_in_the_workspace_fails_the_gate() {
    for (script, why) in [
        (":", "body.md was not written"),
        ("ln -s \"$HOME/secret\" body.md", "link out of"),
        ("mkfifo body.md", "not a file"),
        ("printf '\\377' > body.md", "not UTF-8"),
        ("head -c 17000000 /dev/zero > body.md", "over the limit"),
    ] {
        let garden = note("", &format!("echo t > title.md; {script}; exit"));
        garden.write("../secret", "hush");
        assert!(!garden.run(&NOTE).exits(1).says(why).stdout.contains("hush"));
        assert_eq!(worked(&garden, "gate"), "note");
        // What the first attempt wrote does not count for the second.
        agent(&garden, "note) echo b > body.md; exit;;");
        retry(&garden);
        garden.run(&["run"]).exits(1).says("title.md was not written");
    }
}

#[test]
fn retries_are_spent_on_a_gate_and_not_on_a_named_error() {
    let garden =
        note("", "[ $GARDEN_ATTEMPT = 2 ] && echo '# Error: no-source' > __error.md; exit 0");
    garden.write("note/config.md", "```settings\nretries: 3\n```\n");
    garden.run(&NOTE).exits(1).says("no-source");
    assert_eq!(column(&garden.log(), "outcome"), ["ok", "gate", "failed"]);
}

#[test]
fn notes_last_as_long_as_the_contract_says() {
    let script = "notes=$(echo \"$brief\" | grep /memory.md); echo x >> \"$notes\"";
    for (lasting, file) in [
        ("project", "state/agents/note/memory.md"),
        ("user", "../.agents/prose/state/agents/note/memory.md"),
        ("true", ""),
    ] {
        let garden = note(&format!("\n### Runtime\n\n- `persist`: {lasting}\n"), script);
        garden.run(&NOTE).exits(0);
        garden.run(&NOTE).exits(0);
        match file {
            "" => assert_eq!(garden.read(&in_run(&garden, "agents/note/memory.md")), "x\n"),
            file => assert_eq!(garden.read(file), "x\nx\n"),
        }
    }
}

#[test]
fn a_person_can_be_a_service() {
    let garden = review("");
    garden.run(&[&RUN[..], &["--animate", "review=human"]].concat()).exits(3);
    assert_eq!(garden.inbox()[0]["entity"], "review/fetch");
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "my own diff"]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read(&in_run(&garden, "bindings/fetch/diff.md")), "my own diff");
    garden
        .run(&[&RUN[..], &["--animate", "review=python"]].concat())
        .exits(2)
        .says("only an agent");
}

#[test]
fn what_is_lacking_anywhere_refuses_the_run() {
    let needs = "\n### Tools\n\n- `cli:frobnicate`\n- `mcp:tracker`\n\n### Skills\n\n- `docs:pdf`\n\n\
                 ### Environment\n\n- `POST_TOKEN`: for posting\n";
    let garden = review("post) echo \"using $POST_TOKEN\" >&2;;");
    garden.write("review.prose.md", review_contract() + needs);
    garden.write("e/entity.md", "# To go\n\nHave review do run with url = u\n");
    let refused = garden.run(&RUN).exits(2).says("review.prose.md:");
    refused.says("`frobnicate`").says("`tracker`").says("`docs:pdf`").says("`POST_TOKEN`");
    garden.run(&["run", "e", "do go"]).exits(1).says("`frobnicate`");
    assert!(garden.list("runs").is_empty());

    garden.install("frobnicate", "#!/bin/sh\n");
    garden.write(".mcp.json", r#"{"mcpServers": {"tracker": {}}}"#);
    garden.write("../.agents/skills/pdf/SKILL.md", "");
    let mut command = garden.command(&RUN);
    command.env("POST_TOKEN", "made-up-value");
    Background::start(command).wait().exits(0).says("using [$POST_TOKEN]");
    assert!(garden.all_files().values().all(|text| !text.contains("made-up-value")));
}

#[test]
fn a_variables_value_is_hidden_in_an_agents_last_message_and_in_its_error() {
    let garden = note("\n### Environment\n\n- `POST_TOKEN`: for posting\n", "");
    garden.write("note/config.md", "```settings\nanimator: claude\n```\n");
    let claude = r#"#!/bin/sh
cat <<END
{"type":"assistant","message":{"content":[{"type":"text","text":"I tried $POST_TOKEN"}]}}
{"type":"result","is_error":true,"result":"$POST_TOKEN was refused"}
END
"#;
    garden.install("claude", claude);
    let mut command = garden.command(&NOTE);
    command.env("POST_TOKEN", "made-up-value");
    Background::start(command).wait().exits(1).says("[$POST_TOKEN] was refused");
    assert!(garden.all_files().values().all(|text| !text.contains("made-up-value")));
}

#[test]
fn an_error_in_any_component_refuses_the_run() {
    let garden = review("");
    garden.write("review/post/config.md", "```settings\nretries: many\n```\n");
    garden.run(&RUN).exits(2).says("review/post/config.md:2");
    garden.run(&["check"]).exits(1).says("review/post/config.md:2");
    assert!(garden.log().is_empty());
}

#[test]
fn a_run_input_must_be_a_finished_run() {
    let garden = note("", ":");
    let audit =
        service("audit", "", "verdict") + "\n### Requires\n\n- `earlier`: run — what to audit\n";
    garden.write("audit.prose.md", audit);
    garden.run(&NOTE).exits(0);
    let finished = garden.list("runs").remove(0);
    garden.write("runs/20200101-000000-aaaaaa/vm.log.md", "---error 2020 x\n");
    for id in ["20200101-000000-aaaaaa", "../runs", "nothing"] {
        garden
            .run(&["run", "audit.prose.md", &format!("earlier={id}")])
            .exits(2)
            .says("no finished run");
    }
    garden.run(&["run", "audit.prose.md", &format!("earlier={finished}")]).exits(0);
}
