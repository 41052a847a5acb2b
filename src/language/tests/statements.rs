use std::time::Duration;

use super::{Fixture, pairs};
use crate::language::Performed;
use crate::model::{Reply, Value, limit};

/// A method whose second segment is this statement, after a Have that gave `got`.
fn fixture(statement: &str) -> Fixture {
    Fixture::new(&format!("# To go with x = 0\nHave helper do work as got\n{statement}"))
}

fn perform(fixture: &Fixture) -> Result<Option<Performed>, String> {
    fixture.method.segments[1].statements().next().unwrap().perform(&fixture.scope())
}

fn value(written: &str, x: &str, got: Reply) -> Result<String, String> {
    let fixture = fixture(&format!("Do go with x = {written}"));
    let fixture = fixture.arg("x", x).result("reply", got.clone()).result("got", got);
    Ok(pairs(&perform(&fixture)?.unwrap().calls[0].args)[0]["x=".len()..].to_owned())
}

#[test]
fn values_are_read_from_the_source_text() {
    for (written, expected) in [
        ("a*b*_c_/d.md", "a*b*_c_/d.md"),
        (r"`{{x}} \n, a`", r"{{x}} \n, a"),
        (r#""a \"b\" \\ \n\t C:\dir""#, "a \"b\" \\ \n\t C:\\dir"),
        ("“it's \"so\"”", "it's \"so\""),
        ("'a b'", "a b"),
        ("\"\"", ""),
        ("\"<!-- kept -->\"", "<!-- kept -->"),
        (r#""\{{x}} \\{{x}} {{{x}}}""#, r"{{x}} \7 {7}"),
        ("v{{ x }}.{{ not.bound }}", "v7.{{ not.bound }}"),
        ("{{x}} + 1", "8"),
        ("{{x}}-10", "-3"),
        ("\"{{x}}-10\"", "7-10"),
        ("{{x}}-10th", "7-10th"),
        ("{{me}}/{{run}}", "main/00000000000000ab"),
        ("{{got}}", "/garden/helper/replies/got.md"),
        ("{{status}}{{got.status}}{{got.statuses}}", "33[3]"),
        ("{{reply.text}}", "hi\n there"),
        ("{{got.note}}", "there"),
    ] {
        assert_eq!(value(written, "7", Reply::new(3, " hi\n there\n")).as_deref(), Ok(expected));
    }
}

#[test]
fn json_fields_keep_their_digits() {
    let json = r#"{"a": [{"b": "é\n"}, 1.10], "0": 123456789012345678901234567890}"#;
    let got = || Reply::new(0, &format!("```json\n{json}\n```\n"));
    for (written, expected) in [
        ("{{got.json.a.0.b}}", "é\n"),
        ("{{got.json.a.1}}", "1.10"),
        ("{{x.json.0}} + 1", "123456789012345678901234567891"),
        ("{{x.json}}", json),
    ] {
        assert_eq!(value(written, json, got()).as_deref(), Ok(expected));
    }
    assert!(value("{{got.json.a.2}}", "", got()).unwrap_err().contains("has no field `2`"));
    assert!(value("{{x.json.a}}", "no", got()).unwrap_err().contains("`no` is not JSON"));
}

#[test]
fn results_give_their_choice_and_refuse_what_they_lack() {
    let chosen = Reply { choice: Some("yes".into()), ..Reply::new(0, "Yes!\n\nWhy not.") };
    assert_eq!(value("{{got.text}}/{{got.note}}", "", chosen).unwrap(), "yes/Why not.");
    let huge = || Reply { text: None, ..Reply::new(0, "") };
    assert!(value("{{got.text}}", "", huge()).unwrap_err().contains("16 MiB"));
    assert_eq!(value("{{x}} + 1", "one", huge()).unwrap_err(), "line 3: `one` is not a number");
    assert!(perform(&fixture("Do go with x = {{got}}")).unwrap_err().contains("skipped"));
}

#[test]
fn the_path_of_a_reply_stays_relative_until_it_is_used() {
    let fixture = fixture("Do go with x = \"see {{got}}\"").result("got", Reply::new(0, ""));
    let performed = perform(&fixture).unwrap().unwrap();
    let value = performed.calls[0].args.get("x").unwrap();
    assert!(matches!(value, Value::Located(_)));
    assert_eq!(value.relative(), "see helper/replies/got.md");
}

#[test]
fn guards_compare_text_and_numbers() {
    for (condition, x, holds) in [
        ("{{x}} is \"Été\"", " éTÉ\n", Ok(true)),
        ("{{x}} is not nothing", "nothing", Ok(false)),
        ("\"{{x}}\" is 1", "1.0", Ok(true)),
        ("{{x}} is 9007199254740993", "9007199254740992", Ok(false)),
        ("{{x}} is nan", "NaN", Ok(true)),
        ("{{x}} contains AB", "cabs", Ok(true)),
        ("{{x}}<10", "9", Ok(true)),
        ("{{x}} <= 9 and {{x}} >= 9", "9", Ok(true)),
        ("{{x}} + 1 > {{x}}", "-0.5", Ok(true)),
        ("{{x}} is a or {{x}} is b and {{x}} is c", "a", Ok(true)),
        ("{{x}} is not none and {{x}} > 1", "none", Ok(false)),
        ("{{x}} > 1", "inf", Err("line 3: `inf` is not a number".to_owned())),
    ] {
        let performed = perform(&fixture(&format!("If {condition},\ndo go")).arg("x", x));
        assert_eq!(performed.map(|performed| performed.is_some()), holds, "{condition}");
    }
}

#[test]
fn for_each_makes_a_call_for_every_item() {
    let each = |list: &str| {
        let fixture = fixture("Have helper do take with a = {{i}} for each i in {{x}}");
        let calls = perform(&fixture.arg("x", list))?.unwrap().calls;
        Ok::<_, String>(calls.iter().flat_map(|call| pairs(&call.args)).collect::<Vec<_>>())
    };
    assert_eq!(each(r#"["", 2, {"k": 1}]"#).unwrap(), ["a=", "a=2", r#"a={"k": 1}"#]);
    assert_eq!(each("[x] one\r\n\n two\n").unwrap(), ["a=[x] one", "a=two"]);
    assert_eq!(each("[1] one\n[2] two").unwrap(), ["a=[1] one", "a=[2] two"]);
    for cut in ["[\"a\", \"b\n", "[\n {\"k\": [1]},", "[1, 2, ..."] {
        assert!(each(cut).unwrap_err().contains("cut short"), "{cut}");
    }
    assert_eq!(each("[]").unwrap(), [""; 0]);
    assert!(each(&"a\n".repeat(limit::FOR_EACH_ITEMS + 1)).unwrap_err().contains("100000"));
}

#[test]
fn an_item_can_name_the_entity() {
    let fixture = fixture("Have {{x.json.who}} do work for each x in {{x}} after {{got.text}} s");
    let fixture = fixture.arg("x", r#"[{"who": "p"}]"#).result("got", Reply::new(0, "90"));
    let performed = perform(&fixture).unwrap().unwrap();
    assert!(performed.each && performed.entity.is_some());
    assert_eq!(performed.calls[0].entity.as_deref(), Some("p"));
    assert_eq!(performed.after, Some(Duration::from_secs(90)));
}

#[test]
fn only_the_statement_decides_what_a_notice_suggests() {
    let suggests = |text: &str, x: &str| {
        let fixture = fixture(&format!("Have helper do receive with channel = c, text = {text}"));
        let suggested = perform(&fixture.arg("x", x)).unwrap().unwrap().calls.remove(0).suggests;
        suggested.map(|(entity, call)| (entity, call.method, pairs(&call.args)))
    };
    let text = r#""{{x}} is ready: garden chirp {{me}} 'do go with x = \"{{x}}!\"' will start it""#;
    let odd = "it's \"odd\", y = 2'";
    assert_eq!(suggests(text, odd), Some(("main".into(), "go".into(), vec![format!("x={odd}!")])));
    assert_eq!(suggests("{{x}}", "garden chirp main 'do go'"), None);
}
