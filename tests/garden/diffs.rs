//! `garden show` gives what a step did to files as differences.

use serde_json::{Value as Json, json};

use crate::scripted::{LAYERS, Scripted};
use crate::support::{Garden, text};

const WRITER: &str = r#"
# To put with file, text
```python
effects.write(args["file"], args["text"])
```

# To add with file, text
```python
effects.append(args["file"], args["text"])
```

# To count with n
```python
effects.write("state.md", "x" * 20000 + "\n{{n}}\n")
```
If {{n}} > 1, Do count with n = {{n}} - 1
"#;

fn diffs(garden: &Garden, row: &Json) -> Json {
    garden.json(&["show", &text(&row["id"])])[0]["diffs"].clone()
}

fn act(garden: &Garden, method: &str, contents: &str) -> Json {
    garden
        .run(&["run", "e", &format!("do {method}"), "file=f", &format!("text={contents}")])
        .exits(0);
    let diff = &diffs(garden, garden.log().last().unwrap())[0];
    assert_eq!(diff["name"], "e/f");
    json!([diff["fate"], diff["hunks"].as_str().or(diff["reason"].as_str())])
}

#[test]
fn each_effect_is_held_against_what_the_file_held() {
    let garden = Garden::of(WRITER);
    assert_eq!(act(&garden, "put", "a\nb\n"), json!(["created", "@@ -0,0 +1,2 @@\n+a\n+b\n"]));
    assert_eq!(act(&garden, "put", "a\nc\n"), json!(["changed", "@@ -1,2 +1,2 @@\n a\n-b\n+c\n"]));
    assert_eq!(act(&garden, "add", "d\n"), json!(["appended", "@@ -1,2 +1,3 @@\n a\n c\n+d\n"]));
    garden.write("e/f", "by hand\n");
    let unended = "@@ -1 +1 @@\n-by hand\n+é\n\\ No newline at end of file\n";
    assert_eq!(act(&garden, "put", "é"), json!(["changed", unended]));
    assert_eq!(act(&garden, "put", "é"), json!(["changed", "its text is the same"]));
    garden.write("e/f", [0xff, 0]);
    assert_eq!(act(&garden, "put", "a"), json!(["changed", "binary"]));
    garden.write("e/f", "line\n".repeat(300_000));
    assert_eq!(act(&garden, "put", "a"), json!(["changed", "too large to compare"]));

    let log = garden.log();
    assert_eq!(diffs(&garden, &log[2])[0]["hunks"], "@@ after byte 4 @@\n+d\n");
    let shown = garden.run(&["show", &text(&log[1]["id"])]).exits(0);
    shown.says("  wrote e/f (4 bytes)\n  @@ -1,2 +1,2 @@\n   a\n  -b\n  +c\n");
}

#[test]
fn the_journal_holds_each_version_of_a_state_file_once() {
    let garden = Garden::of(WRITER);
    garden.run(&["run", "e", "do count with n = 40"]).exits(0);
    for _ in 0..10 {
        garden.run(&["run", "e", "do count with n = 0"]).exits(0);
    }
    let bytes = std::fs::metadata(garden.path(".garden/journal.db")).unwrap().len() as usize;
    assert!((50..59).contains(&(bytes / 21_000)), "{bytes} bytes");
    let log = garden.log();
    assert!(text(&diffs(&garden, &log[20])[0]["hunks"]).ends_with("\n-21\n+20\n"));
    assert!(text(&diffs(&garden, &log[40])[0]["hunks"]).ends_with("\n-1\n+0\n"));
}

#[test]
fn an_agents_changes_are_shown_under_any_scope() {
    let script = "echo new > a.txt; echo two >> b.txt; rm c.txt; printf '\\0' > d.txt";
    for (layer, settings) in LAYERS.into_iter().flat_map(|it| [(it, ""), (it, "writes: *.txt")]) {
        let garden = Scripted::new(layer, script, settings, "");
        ["b", "c", "same"].iter().for_each(|name| garden.write(&format!("e/{name}.txt"), "one\n"));
        garden.go().exits(0);
        let diff = |name, fate, hunks: Option<&str>, reason: Option<&str>| json!({ "name": name, "fate": fate, "hunks": hunks, "reason": reason });
        let wanted = json!([
            diff("e/a.txt", "created", Some("@@ -0,0 +1 @@\n+new\n"), None),
            diff("e/b.txt", "changed", Some("@@ -1 +1,2 @@\n one\n+two\n"), None),
            diff("e/c.txt", "removed", Some("@@ -1 +0,0 @@\n-one\n"), None),
            diff("e/d.txt", "created", None, Some("binary")),
        ]);
        assert_eq!(diffs(&garden, &garden.log()[0]), wanted, "{layer:?} {settings:?}");
    }
}

#[test]
fn an_agents_changes_are_bounded() {
    let garden = Scripted::new("", "for n in $(seq 250); do seq 2000 > f$n; done", "", "");
    garden.go().exits(0);
    let diffs = diffs(&garden, &garden.log()[0]);
    assert_eq!(diffs[200]["name"], "50 more");
    assert!(diffs.to_string().len() < 800_000);
    assert!(diffs.as_array().unwrap().iter().any(|diff| diff["reason"] == "too much else changed"));
}
