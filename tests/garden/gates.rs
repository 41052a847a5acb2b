//! Gates, working folders, and the files that a decision is about.

use std::fs;

use crate::scripted::{LAYERS, Scripted, commit_all, method};
use crate::support::{Garden, column, text};

fn coded(language: &str, code: &str, settings: &str, gate: &str) -> Scripted {
    Scripted::of("", &method(&format!("```{language}\n{code}\n```"), settings, gate))
}

#[test]
fn wrote_needs_a_real_change() {
    for (script, status) in [
        ("echo I wrote it", 1),
        ("touch notes.md; chmod +x notes.md", 1),
        ("cp notes.md copy; mv copy notes.md", 1),
        ("rm notes.md", 1),
        ("printf new > notes.md", 0),
    ] {
        let garden = Scripted::new("", script, "", "wrote: notes.md\nbecause: chat is no file");
        garden.write("e/notes.md", "old");
        let ran = garden.go().exits(status);
        if status == 1 {
            ran.says("wrote: notes.md").says("chat is no file");
            assert_eq!(garden.outcomes(), ["gate"], "{script}");
        }
    }
}

#[test]
fn unchanged_is_not_fooled_whether_or_not_git_has_the_files() {
    for files in [3, 300] {
        for (script, complaint) in [
            ("cp -p t/1 was; printf x > t/1; touch -r was t/1", "t/1 (changed)"),
            ("rm t/2", "t/2 (removed)"),
            ("touch t/.skip", "t/.skip (added)"),
            ("printf 0 > t/dirty", "t/dirty (changed)"),
            ("touch t/*; cp t/1 was; mv was t/1", ""),
        ] {
            let garden = Scripted::new("", script, "workdir: ../../repo", "unchanged: t");
            (0..files).for_each(|n| garden.write(&format!("../repo/t/{n}"), n.to_string()));
            garden.write("../repo/t/dirty", "0");
            commit_all(&garden.path("../repo"));
            garden.write("../repo/t/dirty", "1");
            garden.go().exits((!complaint.is_empty()).into()).says(complaint);
        }
    }
}

#[test]
fn a_retry_is_told_why_and_cannot_hide_the_first_attempts_edit() {
    let script = "cat > brief$GARDEN_ATTEMPT; [ $GARDEN_ATTEMPT != 1 ] || echo pass >> test.sh";
    let gate = "unchanged: test.sh\nrun: echo three of four failed; false";
    let garden = Scripted::new("", script, "retries: 1", gate);
    // It is too large to be copied, and so to be restored.
    fs::File::create(garden.path("e/test.sh")).unwrap().set_len(9 << 20).unwrap();
    garden.go().exits(1).says("test.sh (changed); that is NOT undone");
    let brief = garden.read("e/brief2");
    assert!(
        brief.contains("test.sh (changed)") && brief.contains("    three of four failed"),
        "{brief}"
    );
    let run = text(&garden.log()[0]["run"]);
    fs::remove_dir_all(garden.path(".garden")).unwrap();
    garden.run(&["retry", &run]).exits(0);
    garden.run(&["run"]).exits(1).says("test.sh (changed)");
}

#[test]
fn what_an_agent_changed_under_unchanged_is_put_back() {
    for script in [
        "echo true > t/a.sh",
        "echo true > t/a.sh; exit 1",
        "mv t u; echo true > u/a.sh; ln -s u t",
        "echo true > t/a.sh; echo 'echo true > t/a.sh' > build.sh",
    ] {
        let gate = "run: sh t/a.sh && touch fooled; sh build.sh\nunchanged: t/**";
        let garden = Scripted::new("", script, "", gate);
        for (file, text) in [("e/t/a.sh", "false"), ("e/t/b", "b"), ("e/build.sh", "")] {
            garden.write(file, text);
        }
        garden.go().exits(1).says("t/a.sh (changed)").says("is undone").says(".garden/aside/");
        assert_eq!(["e/t/a.sh", "e/t/b"].map(|file| garden.read(file)), ["false", "b"], "{script}");
        assert!(!garden.path("e/fooled").exists(), "{script}");
    }
}

#[test]
fn a_baseline_survives_a_crash_and_an_agent_that_removes_it() {
    for layer in LAYERS {
        let script = "echo pass > e/test.sh; rm -rf .garden/ledger e/waiting/.ledger; exit 0";
        let garden = Scripted::new(layer, script, "workdir: ..", "unchanged: e/test.sh");
        garden.write("e/test.sh", "fail");
        garden.go().exits(1).says("test.sh (changed)");
        assert_eq!(garden.read("e/test.sh"), "fail");
        garden.write("e/test.sh", "pass\n");
        garden.run(&["retry", &text(&garden.log()[0]["run"])]).exits(0);
        garden.run(&["run"]).exits(1).says("test.sh (changed)");
    }
    let garden = Scripted::new("", "echo notes > notes.md; sleep 60", "", "wrote: notes.md");
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("e/notes.md");
    running.kill();
    garden.script("true");
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.list(".garden/ledger"), [""; 0]);
}

#[test]
fn each_check_passes_or_says_no() {
    for (gate, complaint) in [
        (
            "exists: out/*.txt\nexists: out\nabsent: *.tmp\nmatches: \"n\": \\d+\nschema: s.json\nrun: test -s out/a.txt",
            "",
        ),
        ("exists: empty/*", "there is no such file"),
        ("absent: out/*.txt", "found out/a.txt"),
        ("matches: ^done$", "does not match"),
        ("schema: strict.json", "at /n"),
    ] {
        let code = "mkdir out empty; echo a > out/a.txt; echo '{\"n\": 1}'";
        let garden = coded("sh", code, "", gate);
        garden.write("e/s.json", r#"{"required": ["n"]}"#);
        garden.write("e/strict.json", r#"{"properties": {"n": {"type": "string"}}}"#);
        garden.go().exits((!complaint.is_empty()).into()).says(complaint);
    }
}

#[test]
fn a_check_that_cannot_run_is_no_refusal_and_uses_no_retry() {
    for (gate, timeout) in [
        ("run: no-such-program", "1m"),
        ("schema: missing.json", "1m"),
        ("schema: bad.json", "1m"),
        ("run: sleep 60", "2s"),
    ] {
        let garden = coded("sh", "echo {}", &format!("retries: 2\ntimeout: {timeout}"), gate);
        garden.write("e/bad.json", r#"{"type": 3}"#);
        garden.go().exits(1).says("could not run");
        assert_eq!(garden.outcomes(), ["failed"], "{gate}");
    }
}

#[test]
fn a_value_in_a_command_stays_a_value() {
    let program =
        method("```sh\ntouch -- {{name}}\n```", "", "wrote: {{name}}\nrun: test -e {{name}}");
    let garden = Scripted::of("", &program.replace("To go", "To go with name"));
    garden.run(&["run", "e", "do go", "name=a[1] *'; touch pwned"]).exits(0);
    assert!(!garden.path("e/pwned").exists());
}

const EFFECTS: &str =
    "effects.append('log', 'b'); effects.write('old', 'new'); effects.write('a/b', 'c')";

#[test]
fn a_gate_sees_the_effects_which_then_happen_once_or_not_at_all() {
    for (last, status, expected) in
        [("true", 0, ["ab", "new", "c"]), ("false", 1, ["a", "old", ""])]
    {
        let gate = format!("wrote: a/b\nrun: test $(cat log old a/b) = abnewc\nrun: {last}");
        let garden = coded("python", EFFECTS, "", &gate);
        garden.write("e/log", "a");
        garden.write("e/old", "old");
        let ran = garden.go().exits(status);
        assert!(!ran.stderr.contains("abnewc"), "{ran:?}");
        assert_eq!(["e/log", "e/old", "e/a/b"].map(|file| garden.read(file)), expected);
        assert_eq!(garden.path("e/a").exists(), status == 0);
    }
}

#[test]
fn a_crash_in_a_gate_takes_the_effects_out() {
    let garden = coded("python", EFFECTS, "", "run: test -e began || { echo > began; sleep 60; }");
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("e/began");
    running.kill();
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("e/log"), "b");
}

#[test]
fn a_workdir_is_made_and_does_not_outlast_its_step() {
    let python = "```python\nimport os; print(os.getcwd(), os.environ['PWD']); effects.append('log', 'x')\n```";
    let shell = "```sh\necho $(pwd -P) $PWD\n```";
    for code in [python, shell] {
        let away = method(code, "workdir: a b/c", "");
        let garden = Scripted::of("", &format!("{away}\n# To stay\n\n{code}\n"));
        let _serving = garden.serve();
        for (message, folder) in [("do go", "e/a b/c"), ("do stay", "e")] {
            assert_eq!(garden.reply(message), format!("{0} {0}", garden.path(folder).display()));
        }
        assert_eq!(garden.read("e/log"), if code == python { "xx" } else { "" });
    }
}

#[test]
fn an_answer_counts_only_for_the_contents_that_were_shown() {
    let garden = Scripted::of("", &method("Publish?", "animator: human\nabout: drafts/*.md", ""));
    garden.write("e/drafts/post.md", "one\n```\n");
    garden.go().exits(3);
    let (id, question) = garden.decision();
    let path = garden.path("e/drafts/post.md").display().to_string();
    assert!(question.contains(&path) && question.contains("````\none\n```\n````"), "{question}");
    garden.write("e/drafts/post.md", "two\n```\n");
    garden.write("e/drafts/more.md", "extra\n");
    garden.run(&["answer", &id, "yes"]).says("changed");
    garden.run(&["run"]).exits(3);
    let question = garden.decision().1;
    assert!(question.contains("-one\n+two\n") && question.contains("+extra"), "{question}");
    fs::remove_dir_all(garden.path(".garden")).unwrap();
    garden.write("e/drafts/post.md", "two\n```\n");
    garden.answer("yes").exits(0);
    assert_eq!(column(&garden.log(), "outcome"), ["ok"]);
    assert_eq!(garden.list("e/waiting"), [""; 0]);
}

#[test]
fn a_persons_work_goes_through_the_gate_too() {
    let garden =
        Scripted::of("", &method("Sign it.", "animator: human", "wrote: signed\nmatches: ^ok$"));
    garden.go().exits(3);
    garden.write("e/signed", "me");
    garden.answer("ok").exits(0);
    garden.go().exits(3);
    garden.answer("ok").says("wrote: signed");
    assert_eq!(garden.outcomes(), ["ok", "gate"]);
}

#[test]
fn a_change_in_scope_satisfies_only_the_wrote_that_matches_it() {
    for (glob, status) in [("*.md", 0), ("other.md", 1)] {
        let garden = Garden::of(&format!(
            "# To go\n\n```sh\necho x > notes.md\n```\n\n```settings\nworkdir: ../work\nwrites: *.md\n```\n\n\
             ```gate\nwrote: {glob}\n```\n"
        ));
        garden.write("work/other.md", "old");
        garden.run(&["run", "e", "do go"]).exits(status);
    }
}

#[test]
fn a_person_is_told_what_was_set_aside_and_which_glob_guards_nothing() {
    for (settings, gate, told) in [
        ("writes: *.md", "", &["t.sh (changed)", ".garden/aside/"][..]),
        ("", "unchanged: t.sh", &["t.sh (changed)", ".garden/aside/"]),
        ("", "unchanged: Makefile t.sh", &["`unchanged: Makefile t.sh`", "matched no file"]),
    ] {
        let script = "[ $GARDEN_ATTEMPT != 1 ] || echo true > t.sh";
        let garden = Scripted::new("", script, &format!("retries: 1\n{settings}"), gate);
        garden.write("e/t.sh", "false");
        garden.go().exits(0);
        let notices = column(&garden.inbox(), "text");
        assert_eq!(notices.len(), 1, "{notices:?}");
        assert!(told.iter().all(|part| notices[0].contains(part)), "{notices:?}");
    }
}
