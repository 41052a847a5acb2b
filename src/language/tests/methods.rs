use std::time::Duration;

use super::{Fixture, errors, lone, shape};
use crate::language::{Reading, Trigger};

#[test]
fn statements_cut_a_method_into_segments() {
    for (body, expected) in [
        ("", ""),
        ("Have helper do work", "h"),
        ("Have helper do work\n\n<!-- a\n\nnote -->\n\n---\n", "h"),
        ("One.\nHave helper do work\nTwo.", "th|t"),
        ("Have helper do work\nHave helper do work", "h|h"),
        ("Have helper do work\n\nAnd have helper do work\nDo go", "hh|d"),
        ("Have helper do work\nIf 1 is 1, say so.", "h|t"),
        ("If {{me}} is a, do go\nIf {{me}} is b, do go\nDo go", "ddd"),
        ("If {{me}} is a, do go\nOtherwise.\nDo go", "d|td"),
        ("If {{me}} is a, do go\nHave helper do work", "dh"),
        ("If {{me}} is a, have helper do work\nIf {{me}} is b, and have helper do work", "hh"),
        ("Do go\n\nThat was all.\n\n```text\nreally\n```", "d"),
        ("have HELPER DO Work", "h"),
        ("Have helper do take with a = 1,\n  b = 2,\n  as got\nDo go", "h|d"),
        ("Have helper do take with a = 1, <!-- one -->\n  b = 2 <!-- two -->", "h"),
        ("Have helper do work\n---\nMore.", "h|t"),
        ("First.\nHave helper do work\n===\n", "th"),
        ("## Detail\nHave helper do work", "th"),
        ("######## Detail\nhave helper do work", "th"),
        ("<task>\nHave helper do work\n</task>", "th|t"),
        ("    Have helper do work\n    Do go", "h|d"),
        ("Do go after 1h 30m", "d"),
    ] {
        assert_eq!(shape(&Fixture::new(&format!("# To go\n{body}")).method), expected, "{body}");
    }
}

#[test]
fn what_only_looks_like_a_statement_is_prose() {
    for prose in [
        "Do not feed the tests.",
        "Have a read of the notes",
        "Do it after lunch",
        "Do go on reading.",
        "If it rains, do go",
        "If {{me}} is late, wait.",
        "Have somebody do the dishes first",
        "We could\nhave helper do work",
        "\\Do go",
        "- Do elsewhere",
        "1. First\n\n   Do go",
        "> Do go",
        "<!--\nDo go\n-->\nText.",
        "Text <!-- and\nDo go\n--> more.",
        "~~~\nDo go\n~~~",
        "````text\n```\nDo go\n# To other\n```\n````",
        "`Do go`",
        "To verify\n\n    make test",
    ] {
        let fixture = Fixture::new(&format!("# To go\n\n{prose}\n\nHave helper do work\n"));
        assert_eq!(shape(&fixture.method), "th", "{prose}");
        assert_eq!(fixture.entity.methods.len(), 1, "{prose}");
    }
}

#[test]
fn every_form_of_signature_is_a_method() {
    for (title, expected) in [
        ("# To mow", "mow"),
        ("## to Mow WITH lawn, height ##", "Mow with lawn, height"),
        ("# To mow {{lawn}} {{ cut-height }}", "mow with lawn, cut-height"),
        ("# To mow with {{lawn}}, height = “a, b”", "mow with lawn, height = \"a, b\""),
        ("# To mow with ...", "mow"),
        ("# To mow with lawn …", "mow with lawn"),
        ("# To mow <!-- weekly -->", "mow"),
        ("######### To 刈る with 芝生", "刈る with 芝生"),
        ("# To mow with pre\u{301}", "mow with pré"),
        ("To mow with lawn\n---", "mow with lawn"),
        ("---\ntitle: x\n# To not\n---\n# To mow", "mow"),
        ("# To be or not\n# When every test passes\n# To work with care and love\n# To mow", "mow"),
        ("To mow with lawn\n\tDo fail with text = x", "mow with lawn"),
    ] {
        let fixture = Fixture::new(title);
        assert_eq!(fixture.method.signature.to_string(), expected, "{title}");
        assert_eq!(fixture.entity.methods.len(), 1, "{title}");
    }
}

#[test]
fn a_facet_runs_to_a_heading_that_is_no_deeper() {
    let program = "####### To a\nHave helper do work\n######## In\n####### Out\nDo a\n# To b";
    let fixture = Fixture::new(program);
    assert_eq!(shape(&fixture.method), "h|t");
    let lines: Vec<_> = fixture.method.segments.iter().map(|s| s.lines.clone()).collect();
    assert_eq!(lines, [2..3, 3..4]);
}

#[test]
fn the_printed_form_works_at_any_indentation() {
    let program = "To hail with who\n    Wave to {{who}}.\n\n```python\n    # aloud\n    if True:\n        \
        print('hi {{who}}')\n```\n\nTo relay with ...\n    AAA\n    Have Helper do work with ...\n    BBB";
    for margin in ["", "  ", "    ", "\t"] {
        let lines: Vec<String> = program.lines().map(|line| format!("{margin}{line}")).collect();
        let fixture = Fixture::new(&format!("About it.\n\n{}\n\nThe end.", lines.join("\n")));
        let Reading::Code(code) = fixture.reading(0) else { panic!("no code at {margin:?}") };
        let place = code.holes[0].place;
        assert_eq!((place.line, place.column), (9, 19 + margin.len()));
        assert_eq!(shape(&fixture.entity.methods["relay"]), "th|t");
        assert!(fixture.entity.methods["relay"].text.text.ends_with("BBB"));
    }
}

#[test]
fn triggers_are_methods_that_bind_their_own_names() {
    for (title, trigger, name) in [
        ("When cron \"0 9 * * 1-5\"", Trigger::Cron("0 9 * * 1-5".into()), "since"),
        ("when EVERY 1h 15m", Trigger::Every(Duration::from_secs(4500)), "now"),
        ("When added \"in/*_a*.md\"", Trigger::Added("in/*_a*.md".into()), "path"),
        ("When changed `specs/**`", Trigger::Changed("specs/**".into()), "path"),
        ("When posted “forge”", Trigger::Posted("forge".into()), "body"),
        ("When needed", Trigger::Needed, "id"),
    ] {
        let fixture = Fixture::new(&format!("# {title}\nDo fail with text = {{{{{name}}}}}"));
        assert_eq!((&fixture.method.name[..], &fixture.method.trigger), (title, &Some(trigger)));
        assert_eq!(fixture.entity.signatures().len(), 2);
    }
}

#[test]
fn a_method_knows_which_casts_and_results_it_uses() {
    let uses = |body: &str| {
        let method = Fixture::new(&format!("# To go\n{body}")).method;
        (method.casts.join(" "), method.uses_output)
    };
    assert_eq!(uses("Have {{aide}} do take with a = {{run}}{{me}}"), ("aide me".into(), false));
    assert_eq!(uses("Do fail with text = {{output.text}}"), (String::new(), true));
}

#[test]
fn literal_braces_are_no_error() {
    let program = "# To go\n\\{{a}} {{.Names}} ${{ secrets.KEY }} <!-- {{b}} -->\n\
        ```python\nprint(f'{{c}}')\n```\n";
    assert_eq!(errors(&lone(program)), [""; 0]);
}

#[test]
fn the_first_animator_that_finds_something_reads_the_segment() {
    let (python, shell) = ("```py\npass\n```\n", "1. Run:\n\n   ```bash\n   true\n   ```\n");
    for (animators, text, expected) in [
        ("python, human", format!("Ask.\n{python}"), "Python"),
        ("human, python", format!("Ask.\n{python}"), "Human"),
        ("human, python", format!("<!-- Ask. -->\n{python}"), "Python"),
        ("[python, human]", "Ask.\n".into(), "Human"),
        ("shell", format!("{python}{shell}"), "Bash"),
        ("shell", python.into(), "Nobody"),
        ("python", "> ```py\n> pass\n> ```\n".into(), "Nobody"),
    ] {
        let program = format!("# To go\n```settings\nanimator: {animators}\n```\n{text}\nDo go");
        let reader = match Fixture::new(&program).reading(0) {
            Reading::Code(code) => format!("{:?}", code.dialect),
            other => format!("{other:?}"),
        };
        assert_eq!(reader, expected, "{program}");
    }
}

#[test]
fn a_failure_is_heeded_only_where_its_status_is_read() {
    for (after, heeded) in [
        ("It gave {{status}}.", [false, false]),
        ("It gave {{status}}.\n```settings\nanimator: human\n```", [true, true]),
        ("```sh\necho {{one.status}}\n```", [true, false]),
        ("```sh\necho {{one.text}} {{reply}}\n```", [false, false]),
        ("```python\nprint({{reply.statuses}})\n```", [true, true]),
        ("If {{two.status}} is 0, do go", [false, true]),
        ("Have helper do work\nDo fail with text = {{one.status}}", [false, false]),
    ] {
        let calls = "Have helper do work as one\nAnd have helper do work as two";
        let fixture = Fixture::new(&format!("# To go\n{calls}\n{after}"));
        let heeds = |name| fixture.method.segments[1].heeds(&fixture.reading(1), Some(name));
        assert_eq!(["one", "two"].map(heeds), heeded, "{after}");
    }
    let fixture =
        Fixture::new("# To go with status\nHave helper do work\nDo go with status={{status}}");
    assert!(!fixture.method.segments[1].heeds(&Reading::Nobody, None));
}
