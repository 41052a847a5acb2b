use std::time::Duration;

use super::{Fixture, compile, errors, lone, pairs, source};
use crate::language::{Garden, OnFailure, Reading, Settings, Target, parse_message};
use crate::model::{Animator, EntityName};

#[test]
fn a_name_is_looked_up_from_near_to_far() {
    let names = ["x", "y", "z", "t/a", "t/a/x", "t/x", "t/y", "u/deep/only", "u/two", "v/two"];
    let paths = names.map(|name| format!("{name}/entity.md"));
    let garden = compile(&paths.each_ref().map(|path| (path.as_str(), "")));
    let from = EntityName::new("t/a");
    let find = |name| garden.resolve(Some(&from), name).map(|entity| entity.name.to_string());
    for (name, found) in
        [("X", "t/a/x"), ("y", "t/y"), ("z", "z"), ("only", "u/deep/only"), ("U/Two", "u/two")]
    {
        assert_eq!(find(name).as_deref(), Ok(found));
    }
    assert!(find("two").unwrap_err().contains("`u/two`, `v/two`"));
    assert!(find("onyl").unwrap_err().contains("did you mean `only`?"));
    assert!(find("u/only").unwrap_err().contains("did you mean `u/deep/only`?"));
    assert_eq!(garden.resolve(None, "x").unwrap().name.as_str(), "x");
}

#[test]
fn ten_thousand_entities_find_each_other() {
    let entity =
        |n| (format!("t{}/e{n}/entity.md", n % 7), format!("# To go\nHave e{} do go", n + 1));
    let files: Vec<(String, String)> = (0..10_000).map(entity).collect();
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let errors = errors(&compile(&files));
    assert!(errors.len() == 1 && errors[0].contains("no entity `e10000`"), "{errors:?}");
}

#[test]
fn casts_and_settings_are_inherited() {
    let garden = compile(&[
        (
            "garden.md",
            "Notes: no\n\n- a: 1\n- b = `x: y`\n- see https://x\n- https://x\n- model: m",
        ),
        ("t/entity.md", "# To go\nDo fail with text = {{model}}"),
        ("t/config.md", "* **a**: 2 <!-- why -->\n* me: boss\n```settings\nretries: {{a}}\n```"),
        ("t/sub/w/entity.md", ""),
        (
            "t/sub/w/config.md",
            "1. c: one\n   two\n```json\n{\"d\": [1.50], \"e\": \"é\"}\n```\n\
             ```settings\n# why\nTimeout: none # slow\non-failure: resume\n```",
        ),
    ]);
    assert_eq!(errors(&garden), [""; 0]);
    let worker = garden.resolve(None, "w").unwrap();
    let casts = ["a=2", "b=x: y", "model=m", "me=t/sub/w", "c=one two", "d=[1.50]", "e=é"];
    assert_eq!(pairs(&worker.casts), casts);
    let (retries, on_failure) = (2, OnFailure::Resume);
    assert_eq!(
        worker.settings,
        Settings { retries, on_failure, timeout: None, ..Settings::default() }
    );
    assert_eq!(garden.resolve(None, "t").unwrap().casts.get("me"), Some(&"boss".into()));
}

#[test]
fn a_segments_settings_are_filled_in_as_values() {
    let fixture = Fixture::new(
        "# To go with t, c\nPick.\n```settings\nanimator: human\ntimeout: {{t}}\nchoices: {{c}}, no\n```",
    );
    let fixture = fixture.arg("t", "2m").arg("c", "a, b");
    let settings = fixture.method.segments[0].settings(&fixture.entity, &fixture.scope()).unwrap();
    assert_eq!(settings.timeout, Some(Duration::from_secs(120)));
    assert_eq!(settings.choices, ["a, b", "no"]);

    let fixture = fixture.arg("t", "1s\nretries: 9");
    let refused = fixture.method.segments[0].settings(&fixture.entity, &fixture.scope());
    assert!(refused.unwrap_err().starts_with("line 5: `1s…` is not a duration"));
}

#[test]
fn the_first_line_makes_the_choice() {
    let choices = ["Yes", "no", "no!", "café"].map(String::from).into();
    let settings = Settings { choices, ..Settings::default() };
    for (output, choice) in [
        ("\n yes. \r\nbecause", Some("Yes")),
        ("NO!", Some("no!")),
        ("No.", Some("no")),
        ("CAFE\u{301}", Some("café")),
        ("yes please", None),
        ("well\nyes", None),
        ("", None),
    ] {
        assert_eq!(settings.choose(output), choice, "{output:?}");
    }
}

#[test]
fn a_swap_overrides_a_segments_animator() {
    let files =
        [("a/entity.md", "# To go\nAsk.\n```settings\nanimator: human\n```\n```sh\n:\n```")];
    let swap =
        |entity: &str, to: &str| Garden::compile(&source(&files), &[(entity.into(), to.into())]);
    let fixture = Fixture::of(&swap("A", "python, shell").unwrap(), "a");
    assert_eq!(fixture.entity.settings.animators, [Animator::Python, Animator::Shell]);
    assert!(matches!(fixture.reading(0), Reading::Code(_)));
    assert!(swap("b", "shell").unwrap_err().contains("no entity `b`"));
    assert!(swap("a", "codx").unwrap_err().contains("did you mean `codex`?"));
}

#[test]
fn an_unreadable_file_breaks_only_its_entity() {
    let mut files =
        source(&[("a/entity.md", ""), ("b/entity.md", ""), ("b/methods/m.md", "# To m")]);
    files.entities[0].programs[0].text = Err("it is not UTF-8".into());
    let garden = Garden::compile(&files, &[]).unwrap();
    assert_eq!(errors(&garden), ["a/entity.md:1:1: it is not UTF-8"]);
    let whole = garden.resolve(None, "b").unwrap();
    assert!(whole.problems.is_empty() && whole.methods.contains_key("m"));
}

#[test]
fn a_call_is_matched_with_its_signature() {
    let garden = lone("# To Go with a, b = x, c = y\n# To fail\n# When needed");
    let entity = garden.resolve(None, "main").unwrap();
    let accept = |text| entity.accept(&parse_message(text).unwrap());
    let (_, call) = accept("do GO with c = 3, a = 1").unwrap();
    assert_eq!(call.to_string(), r#"Go with a = "1", b = "x", c = "3""#);
    assert!(matches!(accept("do Receive with text=t, channel=c"), Ok((Target::Receive, _))));
    assert!(matches!(accept("do fail"), Ok((Target::Method(_), _))));
    assert!(accept("do go").unwrap_err().contains(r#"`Go with a, b = "x", c = "y"` needs"#));
    assert!(accept("do og").unwrap_err().contains("did you mean `Go`?"));

    let mut fired = parse_message("do x with text = t, id = 1").unwrap();
    fired.method = "When needed".into();
    assert_eq!(pairs(&entity.accept(&fired).unwrap().1.args), ["id=1", "text=t"]);
    let names: Vec<String> = entity.signatures().into_iter().map(|(name, _)| name).collect();
    assert_eq!(names, ["Go", "fail", "receive"]);
}

#[test]
fn a_pinned_method_fails_only_where_it_needs_a_cast_that_has_gone() {
    let before = Fixture::new("# To go\nHave {{aide}} do work\nDo go");
    let now = Fixture::of(&compile(&[("main/entity.md", "# To other")]), "main");
    let pinned = now.entity.pinned(before.method.text.clone()).unwrap();
    assert!(pinned.segments[0].haves[0].perform(&now.scope()).unwrap_err().contains("{{aide}}"));
    assert!(pinned.segments[1].gotos[0].perform(&now.scope()).is_ok());
}
