use super::{HELPER, compile, errors, lone};
use crate::language::render;

/// Asserts that there is one error, at this line and column, with this in its text.
#[track_caller]
fn assert_error(found: &[String], place: &str, text: &str, program: &str) {
    let is_right =
        |error: &String| error.contains(&format!(".md:{place}: ")) && error.contains(text);
    assert!(found.len() == 1 && is_right(&found[0]), "{place} {text}\n{found:#?}\nin:\n{program}");
}

#[test]
fn a_fault_in_a_body_breaks_its_entity() {
    for (body, place, text) in [
        ("Do goo", "2:4", "did you mean `go`?"),
        ("Do nothing", "2:4", "start it with `\\`"),
        ("Do go.", "2:6", "closing punctuation"),
        ("Do go with n = two words", "2:20", "in double quotes"),
        ("Do go with n = \"open", "2:16", "never closed"),
        ("Do go with n = 1 m = 2", "2:18", "comma between"),
        ("Do go with n = 1,\n\nMore.", "2:18", "expected the name of an argument"),
        ("Do go with n = 1,\n  n = 2", "3:3", "given twice"),
        ("Do go with N = 1", "2:12", "did you mean `n`?"),
        ("Do fail", "2:4", "`fail with text` needs a value for `text`"),
        ("Do go after 10", "2:13", "not a duration"),
        ("Do go after soon", "2:13", "not a duration"),
        ("Do go after 900y", "2:13", "100 years"),
        ("Do go as x", "2:1", "does not return"),
        ("Have helper do work now", "2:21", "end of the statement"),
        ("Have \"{{aide}}\" do", "2:19", "name of a method"),
        ("Have helper do work as x after 1s", "2:26", "in that order"),
        ("Have helper do work for each x of {{n}}", "2:32", "expected `in`"),
        ("Have helper do work for each x in [\"a\"]", "2:35", "backticks"),
        ("Have helper do work for each x in {{m.text}}", "2:35", "`m` is not an argument"),
        ("And have fun", "2:13", "expected `do`"),
        ("And have helper do work", "2:1", "straight after a Have"),
        ("If {{n}} == 1, do go", "2:10", "expected a comparison"),
        ("If {{n}} is a b, do go", "2:15", "in quotes"),
        ("If {{n}} < many, do go", "2:12", "not a number"),
        ("If {{nn.text}} is 1, do go", "2:4", "did you mean `n`?"),
        ("Do go\nDo go", "3:1", "never reached"),
        ("Do go\n```python\npass\n```", "3:1", "never reached"),
        ("Have helper do work as n", "2:24", "already in use"),
        ("Have helper do work as x\nHave helper do work as x", "3:24", "already in use"),
        ("Have helper do work as reply", "2:24", "already in use"),
        ("Have helper do take with a = {{x.text}} as x", "2:30", "no value yet"),
        ("Have helper do work\nIf {{reply}} is yes, do go", "3:4", "`{{reply.text}}`"),
        ("Have helper do work\né {{reply.txet}}", "3:3", "did you mean `text`?"),
        ("<!-- é --> {{aid}}\nDo go", "2:12", "did you mean `aide`?"),
        ("{{n.text}}\nDo go", "2:1", "only a result"),
        ("{{reply}}\nDo go", "2:1", "only a Have"),
        ("```python\n  print('{{who}}')\n```", "3:10", "`who` is not"),
        ("Only prose.", "1:3", "no animator reads `go`"),
        ("```py\npass\n```\n```sh\n:\n```", "5:1", "both python and shell"),
        ("```py\npass\n", "2:1", "never closed"),
        ("```py\npass\n\n# To b\n```py\npass\n```", "2:1", "never closed"),
        ("Do go\n<!-- note\n# To b", "3:1", "never closed"),
        ("## To inner", "2:1", "inside another method"),
        ("To inner\n    Do go", "2:1", "inside another method"),
        ("- a list\nDo go\n\nDo go", "3:1", "add a blank line"),
        ("Text.\n\n    Do go\n\nDo go", "4:5", "remove the indentation"),
        ("<!-- a --> Do go\nDo go", "2:12", "start a new line"),
        ("Text.\n\n    ```sh\n    :\n    ```\nDo go", "4:5", "indented too far"),
        ("```gate\nrun: true\n```\nDo go", "2:1", "has a gate, but no animator reads it"),
    ] {
        let garden = lone(&format!("# To go with n = 0\n{body}"));
        assert_error(&errors(&garden), place, text, body);
        assert_eq!(garden.resolve(None, "main").unwrap().problems, garden.diagnostics);
        assert!(garden.diagnostics[0].suggestion.is_some(), "{body}");
    }
}

#[test]
fn a_bad_setting_is_an_error_at_its_place() {
    for (line, place, text) in [
        ("timout: 1s", "3:1", "did you mean `timeout`?"),
        ("timeout 1s", "3:9", "`name: value`"),
        ("timeout: 5", "3:10", "not a duration"),
        ("timeout: 0s", "3:10", "`none`"),
        ("timeout: {{aide}}", "3:10", "`helper` is not a duration"),
        ("retries: -1", "3:10", "whole number"),
        ("once: maybe", "3:7", "`true` or `false`"),
        ("once: true\nonce: false", "4:1", "set twice"),
        ("on-failure: stop", "3:13", "`propagate` or `resume`"),
        ("concurrency: 2", "3:1", "one segment"),
        ("max-activations: 2", "3:1", "one segment"),
        ("choices: a, A", "3:10", "listed twice"),
        ("choices: a, b", "3:1", "no animator reads it"),
        ("animator: pyhton", "3:11", "did you mean `python`?"),
        ("budget: 5", "3:9", "`$5` or `200k tokens`"),
    ] {
        let garden = lone(&format!("# To go\n```settings\n{line}\n```\nDo go"));
        assert_error(&errors(&garden), place, text, line);
    }
}

#[test]
fn a_bad_title_is_an_error_at_its_place() {
    for (program, place, text) in [
        ("# To go with a, a", "1:17", "two parameters"),
        ("# To go\n# To GO", "2:3", "already defined at main/entity.md:1"),
        ("# To go with a b\n```sh\n:\n```", "1:16", "a signature is"),
        ("# To go {{a}", "1:12", "expected `}}`"),
        ("# To go with a = {{me}}", "1:18", "cannot have a moustache"),
        ("# When cron \"61 * * * *\"", "1:13", "not a cron line"),
        ("To go\n    Do go\n\nHave helper do work", "4:1", "indent it"),
        ("# When every 15", "1:14", "not a duration"),
        ("# When every 0s", "1:14", "longer than zero"),
        ("# When every day\nDo fail with text = x", "1:14", "not a duration"),
        ("# When added \"[a\"", "1:14", "not a glob"),
        ("# When posted \"a/b\"", "1:15", "cannot name a hook"),
        ("```settings\nretries: 1\n```\n# To go", "1:1", "config.md"),
    ] {
        assert_error(&errors(&lone(program)), place, text, program);
    }
}

#[test]
fn a_bad_config_breaks_every_entity_under_it() {
    for (config, place, text) in [
        ("- timeout: 5s", "1:3", "named like a setting"),
        ("- a: 1\n- a = 2", "2:3", "given twice"),
        ("- run: x", "1:3", "run's ID"),
        ("```json\n{\"a\": 1,}\n```", "2:9", "not a JSON object"),
        ("```json\n[1]\n```", "2:1", "not a JSON object"),
        ("```json\n{\"a b\": 1}\n```", "1:1", "not a name"),
        ("```settings\nconcurrency: 0\n```", "2:14", "above 0"),
        ("```settings\ntimeout: {{x}}\n```", "2:10", "`x` is not"),
        ("# Animator mine", "1:12", "animator"),
    ] {
        let garden = compile(&[("garden.md", config), ("a/entity.md", ""), ("a/b/entity.md", "")]);
        assert_error(&errors(&garden), place, text, config);
        assert!(garden.entities.values().all(|entity| entity.problems == garden.diagnostics));
    }
}

#[test]
fn a_fault_about_a_callee_leaves_the_caller_whole() {
    for (body, place, text) in [
        ("Have helpr do work", "2:6", "did you mean `helper`?"),
        ("Have nobody do work", "2:6", "the entities are `helper`, `main`"),
        ("Have \"{{aide}}\" do wrok", "2:20", "did you mean `work`?"),
        ("Have helper do take", "2:16", "`take with a, b = \"2\"` needs a value for `a`"),
        ("Have helper do work with a = 1", "2:26", "no parameter `a`"),
    ] {
        let garden = lone(&format!("# To go\n{body}"));
        assert_error(&errors(&garden), place, text, body);
        assert!(garden.resolve(None, "main").unwrap().problems.is_empty());
    }
}

#[test]
fn calls_into_a_broken_entity_are_not_judged() {
    let garden =
        compile(&[("a/entity.md", "# To go\nHave b do what"), ("b/entity.md", "# To x\nDo y")]);
    assert_error(&errors(&garden), "2:4", "`b` has no method `y`", "");
}

#[test]
fn a_choice_is_compared_only_with_the_choices() {
    let ask = "Well?\n```settings\nanimator: human\nchoices: accept, return\n```\n";
    let judge = format!("{HELPER}# To ask\n{ask}# To relay\nDo ask");
    let check = |body: &str| {
        let program = format!("# To go\n{body}, do go");
        errors(&compile(&[("a/entity.md", &program), ("judge/entity.md", &judge)]))
    };
    for (body, place) in [
        ("Have judge do ask as v\nIf {{v.text}} is retrun", "3:18"),
        ("Have judge do relay\nIf {{reply.text}} is not retrun", "3:26"),
        (&format!("{ask}If {{{{output.text}}}} is retrun"), "7:23"),
    ] {
        assert_error(&check(body), place, "did you mean `return`?", body);
    }
    for body in [
        "Have judge do ask as v\nIf {{v.text}} is RETURN or {{v.note}} is other",
        "Have judge do ask\nHave judge do work\nIf {{reply.text}} is other",
    ] {
        assert_eq!(check(body), [""; 0]);
    }
}

#[test]
fn every_error_is_reported_at_once_in_reading_order() {
    let garden = lone("# To a\nHave nobody do x\n{{y}}\n# To b\nDo a with\n# When every 1");
    let lines: Vec<usize> = garden.diagnostics.iter().map(|error| error.place.line).collect();
    assert_eq!(lines, [2, 3, 5, 6]);
}

#[test]
fn a_drawn_error_has_its_caret_and_no_control_characters() {
    let drawn = render(&lone("# To go\n芝\u{1b} {{aid}}\nDo go").diagnostics[0], false);
    let expected = "error: `aid` is not an argument, a result or a cast\n --> main/entity.md:2:4\n  |\n\
        2 | 芝\u{fffd} {{aid}}\n  |     ^^^^^^^\n  |\n  = help: did you mean `aide`?";
    assert_eq!(drawn, expected);

    let far = lone(&format!("# To go\n{}{{{{aid}}}}\nDo go", "é".repeat(50_000)));
    let drawn = render(&far.diagnostics[0], false);
    assert!(drawn.contains("main/entity.md:2:50001") && drawn.len() < 500, "{drawn}");
}
