use super::{Fixture, compile, errors, lone, shape, source};
use crate::language::Garden;
use crate::model::Severity;

const CODE: &str = "```sh\n:\n```";

/// The body starts on line 2.
fn with_body(body: &str) -> Garden {
    lone(&format!("# To go with n = 0\n{body}\n\n# To echo with x = 0\n"))
}

#[track_caller]
fn assert_warns(garden: &Garden, place: &str, text: &str, program: &str) {
    let found = errors(garden);
    let is_right = |it: &String| it.contains(&format!(".md:{place}: ")) && it.contains(text);
    assert!(found.len() == 1 && is_right(&found[0]), "{place} {text}\n{found:#?}\nin:\n{program}");
    assert_eq!(garden.diagnostics[0].severity, Severity::Warning, "{program}");
    assert!(garden.diagnostics[0].suggestion.is_some(), "{program}");
    assert!(garden.entities.values().all(|entity| entity.problems.is_empty()), "{program}");
}

#[test]
fn a_line_that_just_misses_being_a_statement_warns_until_it_is_escaped() {
    let have = "Have helper do work";
    for (above, line, below, text) in [
        (have, "have helper do work", "", "capital"),
        (have, "if {{n}} is 1, do echo", "", "capital"),
        (have, "do echo", "", "capital"),
        (have, "after 10m", "", "comma"),
        (have, "for each y in {{n}}", "", "comma"),
        (have, "as name <!-- kept -->", "", "comma"),
        ("Do echo", "with x = 5", "", "comma"),
        ("Have helper do take with a = 1", "b = 5", "", "comma"),
        ("", "If {{n}} is 2", "Do echo", "line 4 is always"),
        ("", "If {{n}} is \"a\":", "Do echo", "line 4 is always"),
        ("", "If {{n}} is 2,", "\nDo echo", "line 5 is always"),
        ("", "If {{n}} > 2 then", have, "line 4 is always"),
        ("", "If {{n}} is 1 do echo", CODE, "`If {{n}} is 1,`"),
        ("", "If {{n}} is 1 then do echo", CODE, "`If {{n}} is 1,`"),
        ("", "If {{n}} is 1, then have helper do work", CODE, "`If {{n}} is 1,`"),
        ("", "If not {{n}} is 2, Do echo", CODE, "`is not`"),
        ("", "If n is 1, Do echo", CODE, "`If {{n}} is 1,`"),
        ("", "Do echo x = 1", CODE, "no `with`"),
        ("", "Have helper take with a = 1", CODE, "put `do` before `take`"),
        ("", "Have {{aide}} work", CODE, "put `do` before `work`"),
        ("If {{n}} is 1, Do echo", "Otherwise, Do echo", "", "there is no else"),
        ("", "Then have helper do work", CODE, "starts with `Then`"),
        ("", "Hvae helper do work", CODE, "did you mean `Have`?"),
        ("", "1. Have helper do work", &format!("\n{CODE}"), "in a list"),
    ] {
        let body = format!("{above}\n{line}\n{below}");
        assert_warns(&with_body(&body), "3:1", text, &body);
        assert_eq!(errors(&with_body(&format!("{above}\n\\{line}\n{below}"))), [""; 0], "{body}");
    }
}

#[test]
fn what_can_have_no_effect_warns() {
    for (body, place, text) in [
        ("é {{verdict.text}}\nDo echo", "2:3", "`verdict` is unbound"),
        ("Do echo with x = {{reply.text}}", "2:18", "only a Have"),
        ("Do echo with x = \"{{outptu.json.a}}\"", "2:19", "did you mean `output`?"),
        ("```sh\necho {{output.text}}\n```", "3:6", "once it has run"),
        ("Have helper do work for each i in {{output}}", "2:35", "`{{output.text}}`"),
        ("```python3\npass\n```\nDo echo", "2:1", "`python`"),
        ("```pyhton\npass\n```\nDo echo", "2:1", "`python`"),
        ("```zsh\n:\n```\nDo echo", "2:1", "`sh`"),
        ("```setting\nretries: 1\n```\nDo echo", "2:1", "`settings`"),
        ("```gates\nrun: :\n```\n```settings\nanimator: claude\n```", "2:1", "`gate`"),
        ("# About\n```setting\n```", "3:1", "`settings`"),
        ("Ship {{n}} to production?\n\nDo echo", "2:1", "`animator: human`"),
        ("Do echo\n# To make report\n```sh\n:\n```", "3:6", "`make-report`"),
        ("# When add \"x\"", "2:3", "`When added`"),
        ("# When evry 5m", "2:3", "`When every`"),
        ("# Wehn needed", "2:3", "`When needed`"),
        ("# When cron \"0 0 30 2 *\"", "2:3", "never fires"),
        ("```settings\non-failure: resume\n```\nHave helper do work\nDo echo", "3:1", "below"),
        ("```settings\nanimator: human\n```\n```py\npass\n```", "1:3", "add `python`"),
    ] {
        assert_warns(&with_body(body), place, text, body);
    }
    let config = [("garden.md", "```setting\nretries: 1\n```"), ("a/entity.md", "")];
    assert_warns(&compile(&config), "1:1", "`settings`", "garden.md");
    let program = format!("# To go\n{CODE}");
    let swaps = [("a".into(), "human".into())];
    let swapped = Garden::compile(&source(&[("a/entity.md", &program)]), &swaps).unwrap();
    assert_warns(&swapped, "1:3", "add `shell`", &program);
}

#[test]
fn ordinary_prose_does_not_warn_above_or_below_a_statement() {
    for prose in [
        "Do not touch the tests.",
        "Have a look at the logs",
        "Have helper work harder",
        "Have helper rest",
        "If the build fails, say so.",
        "If {{n}} is large, split it",
        "If it is late, do echo",
        "If {{n}} is 1 do nothing",
        "Do this, with care",
        "Do set x = 1",
        "after lunch",
        "After {{n}} tries give up.",
        "with great care",
        "as soon as you can",
        "for each of them",
        "We could\nhave helper do work\nand have a rest\nafter 10m",
        "${{ job.status }} \\{{a.text}} {{a.b}} {{.Names}} <!-- {{a.text}} -->",
        "```text\nDo echo x = 1\n```\n```pl\n```\n```date\n```\n```json\n```",
        "## When change comes\n## When seeded\n## \\When add \"x\"",
    ] {
        let body = format!("Have helper do work\n{prose}\nDo echo");
        assert_eq!(errors(&with_body(&body)), [""; 0], "{prose}");
    }
}

#[test]
fn what_is_meant_does_not_warn() {
    for body in [
        "Have helper do work\ndo nothing",
        "If {{n}} is 2\nIf {{n}} is 3, do echo",
        "Do echo with x = `{{a.text}}`",
        "Have helper do take with a = {{i.json.a}},\nfor each i in {{output.text}}",
        "Have helper do work for each i in {{n}}",
        "Have helper do work\n```settings\non-failure: resume\n```\nDo echo",
        "```python3\npass\n```\n```settings\nanimator: claude\n```",
        "# When cron \"0 0 29 2 *\"",
    ] {
        assert_eq!(errors(&with_body(body)), [""; 0], "{body}");
    }
}

#[test]
fn a_lower_case_and_have_under_a_statement_is_an_error() {
    let garden = with_body("Have helper do work\nand have helper do work");
    let problems = &garden.resolve(None, "main").unwrap().problems;
    assert!(matches!(&problems[..], [only] if only.place.line == 3), "{problems:?}");
}

#[test]
fn a_comma_may_come_before_with() {
    for statement in ["Do go, with n = 1", "Do go,\n  with n = 1"] {
        assert_eq!(shape(&Fixture::new(&format!("# To go with n\n{statement}")).method), "d");
    }
}

#[test]
fn a_non_breaking_space_can_follow_the_marks_of_a_heading() {
    for marks in ["#", "########"] {
        let fixture = Fixture::new(&format!("{marks} To a\n{CODE}\n{marks}\u{a0}To b\n{CODE}"));
        assert_eq!(fixture.entity.methods.keys().collect::<Vec<_>>(), ["a", "b"]);
    }
}
