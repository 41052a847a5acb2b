//! Guards, joins, lists and timers.

use crate::calls::printing;
use crate::support::{Garden, column, text, wait_until};

/// Prints its word, after failing with `code` if that is not 0.
const SAYS: &str = "# To say with word, code = 0\n\n```sh\necho {{word}}\nexit {{code}}\n```\n\n";

fn saying(program: &str) -> Garden {
    Garden::with(&[
        ("e/entity.md", program),
        ("w/entity.md", SAYS),
        ("w/config.md", "```settings\nconcurrency: 4\n```\n"),
    ])
}

#[test]
fn a_guarded_loop_counts_and_then_goes_on_below() {
    let garden = Garden::of(
        "# To count with n\n\n```python\neffects.append('lines', '{{n}} ')\n```\n\n\
        If {{n}} < 10, Do count with n = {{n}} + 4\n\n```sh\necho out at {{n}}\n```\n",
    );
    assert_eq!(garden.reply("do count with n = 1"), "out at 13");
    assert_eq!(garden.read("e/lines"), "1 5 9 13 ");
    assert_eq!(garden.methods(), ["count", "count", "count", "count", "count+1"]);
    garden.run(&["run", "e", "do count with n = many"]).exits(1).says("many");
}

#[test]
fn consecutive_guards_share_one_activation() {
    let garden = saying(
        "# To pick with a, b\n\n\
        If {{a}} is \"Yes\" and {{b}} >= 2 or {{a}} contains force, Have w do say with word = first\n\
        If {{b}} is not 0, Have w do say with word = second\n",
    );
    let cases = [
        ("a = \" yES \", b = 2.0", "second", &["pick", "say", "pick+1", "say"][..]),
        ("a = yes, b = 1", "second", &["pick", "say"]),
        ("a = enFORCEd, b = 0", "first", &["pick", "say", "pick+1"]),
        ("a = no, b = 0", "", &["pick"]),
    ];
    for (args, reply, methods) in cases {
        let before = garden.log().len();
        assert_eq!(garden.reply(&format!("do pick with {args}")), reply, "{args}");
        assert_eq!(garden.methods()[before..], *methods, "{args}");
    }
}

#[test]
fn the_name_of_a_skipped_call_fails_the_segment() {
    let garden = saying(
        "# To go\n\nIf {{me}} is nobody, Have w do say with word = x as said\n\n```sh\necho {{said.text}}\n```\n",
    );
    garden.run(&["run", "e", "do go"]).exits(1).says("said");
}

#[test]
fn and_have_runs_beside_and_joins_once_in_written_order() {
    let waits =
        "# To slow\n\n```sh\nuntil [ -e ../quick/done ]; do sleep 0.01; done\necho slow\n```\n";
    let garden = Garden::with(&[
        (
            "e/entity.md",
            "# To go\n\nHave slow do slow as a\nAnd have quick do quick as b\n\n\
            ```sh\necho {{reply.text}} {{reply.statuses}} {{a.text}} $(cat {{b}}) {{reply.json.1}}\n```\n",
        ),
        ("slow/entity.md", waits),
        (
            "quick/entity.md",
            "# To quick\n\n```python\nprint('quick')\neffects.write('done', '')\n```\n",
        ),
    ]);
    assert_eq!(
        garden.reply("do go").replace(", ", ","),
        r#"["slow","quick"] [0,0] slow quick quick"#
    );
    assert_eq!(garden.methods(), ["go", "quick", "slow", "go+1"]);
}

#[test]
fn a_join_goes_on_only_if_each_failed_calls_status_is_read() {
    for (reads, status) in
        [("{{a.status}}", 1), ("{{b.status}}", 0), ("{{status}}", 0), ("{{reply.statuses}}", 0)]
    {
        let garden = saying(&format!(
            "# To go\n\nHave w do say with word = x as a\nAnd have w do say with word = y, code = 5 as b\n\n\
            ```sh\necho {reads}\n```\n"
        ));
        let ran = garden.run(&["run", "e", "do go"]).exits(status);
        assert_eq!(ran.stdout.contains('5'), status == 0, "{reads}");
    }
}

#[test]
fn for_each_takes_an_array_or_lines_and_an_empty_list_returns_at_once() {
    let garden = saying(
        "# To go with list\n\nHave w do say with word = {{item}} for each item in {{list}} as all\n\n\
        ```sh\nprintf '%s %s' {{all.text}} {{all.status}}\n```\n",
    );
    let cases = [
        ("one\r\n\n two words\n", r#"["one","two words"]"#),
        (r#"["a", 2, {"b":1}]"#, r#"["a","2","{\"b\":1}"]"#),
        ("[]", "[]"),
        ("", "[]"),
    ];
    for (list, joined) in cases {
        let ran = garden.run(&["run", "e", "do go", &format!("list={list}")]).exits(0);
        assert_eq!(ran.stdout, format!("{joined} 0"));
    }
    assert_eq!(garden.methods().iter().filter(|method| *method == "go+1").count(), cases.len());
}

#[test]
fn a_last_join_still_joins_but_makes_no_continuation() {
    let garden = saying(
        "# To go with code\n\nHave w do say with word = {{n}}, code = {{code}} for each n in \"[1, 2]\"\n",
    );
    assert_eq!(garden.reply("do go with code = 0"), r#"["1","2"]"#);
    assert_eq!(garden.methods(), ["go", "say", "say"]);
    garden.run(&["run", "e", "do go with code = 3"]).exits(1).says("status 3");
}

#[test]
fn json_fields_are_read_from_results_and_arguments() {
    let garden = Garden::of(
        "# To go with arg\n\nHave e do give\n\n```sh\necho {{reply.json.a.1.b}} {{reply.json.a.0}} {{arg.json.k}}\n```\n\n\
        # To give\n\n```python\nprint('`' * 3 + 'json\\n{\"a\": [true, {\"b\": \"deep\"}]}\\n' + '`' * 3)\n```\n",
    );
    assert_eq!(garden.reply("do go with arg = `{\"k\": 1.5}`"), "deep true 1.5");
    garden.run(&["run", "e", "do go with arg = `{}`"]).exits(1).says("arg.json.k");
}

#[test]
fn choices_hold_code_too() {
    let garden = Garden::of(
        &("# To go with word\n\nHave e do judge with word = {{word}} as verdict\n\n\
        ```sh\necho {{verdict.text}}/{{verdict.note}}\n```\n\n"
            .to_owned()
            + &printing("judge with word", "{{word}}\nbecause")
            + "```settings\nchoices: keep, drop\n```\n"),
    );
    assert_eq!(garden.reply("do go with word = KEEP."), "keep/because");
    garden.run(&["run", "e", "do go with word = perhaps"]).exits(1).says("keep, drop");
}

#[test]
fn a_timer_is_waited_out_and_blocks_nothing() {
    let garden = Garden::of(
        &("# To go\n\nDo later after 300ms\n\n".to_owned()
            + &printing("later", "rang")
            + &printing("now", "now")),
    );
    garden.chirp("e", "do go");
    garden.chirp("e", "do now");
    garden.run(&["run"]).exits(0).says("rang");
    let log = garden.log();
    assert_eq!(column(&log, "method"), ["go", "now", "later"]);
    let time = |field: &serde_json::Value| text(field).parse::<jiff::Timestamp>().unwrap();
    assert!(
        time(&log[2]["started"]) >= time(&log[0]["ended"]) + std::time::Duration::from_millis(300)
    );
}

#[test]
fn a_timer_survives_a_kill_and_the_loss_of_the_journal() {
    let garden = Garden::of(
        "# To go\n\nHave e do ring after 2s\n\n```python\neffects.append('lines', 'back\\n')\n```\n\n\
        # To ring\n\n```python\neffects.append('lines', 'rang\\n')\n```\n",
    );
    let running = garden.start(&["run", "e", "do go"]);
    running.wait_for("ring in");
    running.kill();
    garden.run(&["status"]).exits(0);
    std::fs::remove_dir_all(garden.path(".garden")).unwrap();
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("e/lines"), ["rang", "back"]);
}

#[test]
fn kills_during_a_join_lose_and_repeat_nothing() {
    const ITEMS: usize = 400;
    let garden = Garden::with(&[
        (
            "e/entity.md",
            "# To go with list\n\nHave w do work with n = {{n}} for each n in {{list}}\n\n\
            ```python\neffects.append('joined', '{{reply.text}}')\n```\n",
        ),
        (
            "w/entity.md",
            "# To work with n\n\n```python\nimport time\ntime.sleep(0.005)\neffects.append('lines', '{{n}}\\n')\nprint({{n}})\n```\n",
        ),
        ("w/config.md", "```settings\nconcurrency: 3\n```\n"),
    ]);
    let items: Vec<_> = (0..ITEMS).map(|n| format!("{}", 1000 + n)).collect();
    garden.run(&["chirp", "e", "do go", &format!("list={}", items.join("\n"))]).exits(0);
    for reached in [1, 60, 200, ITEMS] {
        let running = garden.start(&["run", "-q"]);
        wait_until("progress", || garden.lines("w/lines").len() >= reached);
        running.kill();
    }
    garden.run(&["run", "-q"]).exits(0);
    let mut lines = garden.lines("w/lines");
    lines.sort();
    assert_eq!(lines, items);
    assert_eq!(garden.read("e/joined"), serde_json::to_string(&items).unwrap());
}

#[test]
fn a_run_that_reaches_its_maximum_parks_as_a_decision() {
    let garden = Garden::of("# To spin\n\nDo spin\n");
    garden.write("garden.md", "```settings\nmax-activations: 5\n```\n");
    garden.run(&["run", "e", "do spin"]).exits(3).says("max-activations");
    assert_eq!(garden.log().len(), 5);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "raise"]).exits(0);
    garden.run(&["run"]).exits(3);
    assert_eq!(garden.log().len(), 10);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "stop"]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!((garden.log().len(), garden.list("e/waiting").len()), (10, 0));
}

#[test]
fn a_bad_duration_cron_line_condition_or_list_is_an_error_at_its_line() {
    let garden = Garden::of(
        "# To go with n\n\n\
        If {{n}} is 1, Do go with n = 2 after 5 parsecs\n\
        If {{n}} resembles 1, Do go with n = 2\n\
        Have e do go with n = {{x}} for each x in\n\n\
        ```settings\ntimeout: soon\n```\n\n\
        # When cron \"61 * * * *\"\n\nDo go with n = 1\n\n\
        # When every never\n\nDo go with n = 1\n",
    );
    let mut lines = column(&garden.run(&["check", "--json"]).exits(1).json(), "line");
    lines.dedup();
    assert_eq!(lines, ["3", "4", "5", "8", "11", "15"]);
}
