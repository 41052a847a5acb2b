//! Do, Have, results and the failure rule.

use crate::support::{Garden, column};

/// A method that prints `text`, which may hold moustaches.
pub fn printing(signature: &str, text: &str) -> String {
    format!("# To {signature}\n\n```sh\nprintf '%s\\n' \"{text}\"\n```\n\n")
}

const FAILS: &str = "# To break\n\n```sh\necho partial\necho broke >&2\nexit 7\n```\n\n";

#[test]
fn a_have_comes_back_as_a_continuation_with_every_binding() {
    let caller = "# To ask with name\n\nHave other do shout with word = {{name}} as first\n\n\
        Have other do shout with word = again\n\n\
        ```sh\necho {{name}} {{first.text}} {{reply.text}} {{status}} \"$(cat {{first}})\"\n```\n";
    let garden = Garden::with(&[
        ("e/entity.md", caller),
        ("other/entity.md", &printing("shout with word", "{{word}}!")),
    ]);
    assert_eq!(garden.reply("do ask with name = hi"), "hi hi! again! 0 hi!");
    assert_eq!(garden.methods(), ["ask", "shout", "ask+1", "shout", "ask+2"]);
}

#[test]
fn a_do_takes_over_the_callers_continuation() {
    let program = "# To outer\n\nHave e do first\n\n```sh\necho got {{reply.text}}\n```\n\n\
        # To first\n\nDo second with n = 2\n\n";
    let garden = Garden::of(&(program.to_owned() + &printing("second with n", "second {{n}}")));
    assert_eq!(garden.reply("do outer"), "got second 2");
    assert_eq!(garden.methods(), ["outer", "first", "second", "outer+1"]);
}

#[test]
fn a_tail_call_makes_no_continuation_and_carries_the_reply() {
    let garden = Garden::of(
        &(printing("first", "kept") + "Have e do quiet\n\n# To quiet\n\n```sh\ntrue\n```\n"),
    );
    assert_eq!(garden.reply("do first"), "kept");
    assert_eq!(garden.methods(), ["first", "quiet"]);
}

#[test]
fn a_caller_is_passive_so_its_callee_may_call_back() {
    let a = "# To start\n\nHave b do middle\n\n```sh\necho end {{reply.text}}\n```\n\n".to_owned()
        + &printing("inner", "inner");
    let garden =
        Garden::with(&[("a/entity.md", &a), ("b/entity.md", "# To middle\n\nHave a do inner\n")]);
    garden.run(&["run", "a", "do start"]).exits(0).says("end inner");
}

#[test]
fn output_is_the_last_animated_segments() {
    let garden = Garden::of(
        &(printing("first", "one")
            + "Do second with text = \"{{output.text}}\", file = \"{{output}}\"\n\n\
        # To second with text, file\n\n```sh\necho {{text}} $(cat {{file}})\n```\n"),
    );
    assert_eq!(garden.reply("do first"), "one one");
}

#[test]
fn names_are_found_among_children_then_siblings_then_from_the_root() {
    let who = printing("who", "{{me}}");
    let garden = Garden::with(&[
        ("garden.md", "- greeting: hello\n- place: garden\n"),
        ("team/entity.md", "# team\n"),
        ("team/config.md", "- place = team\n"),
        (
            "team/lead/entity.md",
            "# To go\n\nHave aide do who as a\n\nHave peer do who as b\n\nHave far do who\n\n\
            ```sh\necho {{a.text}} {{b.text}} {{reply.text}} {{greeting}} {{place}}\n```\n",
        ),
        ("team/lead/aide/entity.md", &who),
        ("team/aide/entity.md", &who),
        ("team/peer/entity.md", &who),
        ("peer/entity.md", &who),
        ("deep/down/far/entity.md", &who),
    ]);
    let ran = garden.run(&["run", "LEAD", "DO Go"]).exits(0);
    assert_eq!(ran.stdout, "team/lead/aide team/peer deep/down/far hello team\n");
    garden.run(&["chirp", "aide", "do who"]).exits(2).says("team/aide").says("team/lead/aide");
}

#[test]
fn entities_run_side_by_side() {
    let meet = |own: &str, other: &str| {
        format!(
            "# To meet\n\n```sh\ntouch ../{own}.here\nuntil [ -e ../{other}.here ]; do sleep 0.01; done\n```\n"
        )
    };
    let garden =
        Garden::with(&[("a/entity.md", &meet("a", "b")), ("b/entity.md", &meet("b", "a"))]);
    garden.chirp("a", "do meet");
    garden.chirp("b", "do meet");
    garden.run(&["run"]).exits(0);
}

#[test]
fn a_failure_that_nobody_reads_fails_each_caller_and_files_one_notice() {
    let program = "# To top\n\nHave e do middle\n\n```sh\ntouch top\n```\n\n\
        # To middle\n\nHave e do break\n\nProse that code does not read: {{status}}\n\n```sh\ntouch middle\n```\n\n";
    let garden = Garden::of(&(program.to_owned() + FAILS));
    garden.run(&["run", "e", "do top"]).exits(1).says("status 7").says("broke");
    assert_eq!(garden.methods(), ["top", "middle", "break"]);
    assert!(!garden.path("e/middle").exists() && !garden.path("e/top").exists());
    let inbox = garden.inbox();
    assert_eq!(column(&inbox, "kind"), ["notice"]);
    assert!(column(&inbox, "text")[0].contains("broke"));
    assert_eq!(column(&garden.json(&["status"]), "state"), ["failed"]);
    garden.run(&["run"]).exits(0);
}

#[test]
fn a_caller_that_reads_the_status_goes_on() {
    let program = "# To top\n\nHave e do break\n\n```sh\necho {{status}} {{reply.text}}\n```\n\n";
    let garden = Garden::of(&(program.to_owned() + FAILS));
    assert_eq!(garden.reply("do top"), "7 partial");
    assert_eq!(garden.list("e/waiting"), [""; 0]);
}

#[test]
fn on_failure_resume_always_goes_on() {
    let garden =
        Garden::of(&("# To top\n\nHave e do break\n\n```sh\necho on\n```\n\n".to_owned() + FAILS));
    garden.write("garden.md", "```settings\non-failure: resume\n```\n");
    assert_eq!(garden.reply("do top"), "on");
}

#[test]
fn fail_ends_the_call_with_its_text() {
    let garden = Garden::of(
        "# To top\n\nHave e do refuse\n\n```sh\necho {{status}} {{reply.text}}\n```\n\n\
        # To refuse\n\nDo fail with text = \"not today\"\n",
    );
    assert_eq!(garden.reply("do top"), "1 not today");
    garden.run(&["run", "e", "do refuse"]).exits(1).says("not today");
}

#[test]
fn a_failed_segment_drops_its_effects_and_its_statements() {
    let garden = Garden::of(
        "# To go\n\n```python\neffects.write('f', 'x')\neffects.send('e', 'next')\nraise ValueError('no')\n```\n\n\
        Do next\n\n# To next\n\n```sh\ntrue\n```\n",
    );
    garden.run(&["run", "e", "do go"]).exits(1).says("ValueError: no");
    assert_eq!(garden.methods(), ["go"]);
    assert!(!garden.path("e/f").exists());
}

#[test]
fn a_statement_that_cannot_be_performed_fails_its_segment() {
    let garden = Garden::of(
        "# To go with whom\n\n```python\neffects.write('f', 'x')\n```\n\nHave \"{{whom}}\" do go\n",
    );
    garden
        .run(&["run", "e", "do go with whom = nobody"])
        .exits(1)
        .says("e/entity.md:7")
        .says("nobody");
    assert!(!garden.path("e/f").exists());
}

#[test]
fn a_chirp_inside_a_step_is_sent_only_if_the_step_succeeds() {
    let garden = Garden::of(&("# To go with code\n\n```sh\ncd /\ngarden chirp e 'do next' word=\"a b\"\nexit {{code}}\n```\n\n".to_owned()
        + &printing("next with word", "{{word}}")));
    garden.run(&["run", "e", "do go with code = 1"]).exits(1);
    assert_eq!(garden.reply("do go with code = 0"), "");
    let log = garden.log();
    assert_eq!(column(&log, "method"), ["go", "go", "next"]);
    assert_eq!((&log[2]["run"], &log[2]["args"]["word"]), (&log[1]["run"], &"a b".into()));
}

#[test]
fn values_cross_statements_and_animators_exactly_and_run_nothing() {
    let garden = Garden::of(
        "# To go with v\n\nHave e do python with v = \"{{v}}\"\n\nDo shell with v = \"<{{v}}>\"\n\n\
        # To python with v\n\n```python\neffects.write('python', '{{v}}')\n```\n\n\
        # To shell with v\n\n```sh\nprintf %s \"{{v}}\" > shell\n```\n",
    );
    let big = "0123456789'\"\n".repeat(100_000);
    for value in [
        "it's \"odd\"",
        "a\nDo fail with text = x\r\n",
        "$(touch ran) `touch ran`",
        "{{v}} {{x}} \\",
        "\", w = \"",
        "",
        &big,
    ] {
        garden.write("value", value);
        garden.run(&["chirp", "e", "do go", "v=@value"]).exits(0);
        garden.run(&["run"]).exits(0);
        assert!(
            garden.read("e/python") == value && garden.read("e/shell") == format!("<{value}>"),
            "{value:.40}"
        );
    }
    assert!(!garden.path("e/ran").exists());
}
