use serde_json::json;

use super::{compile, each, edges, inline, manifest, refused, repository, service, system};
use crate::support::text;

const DINNER: &str = r#"---
name: "dinner"
kind: system
version: 0.15.0
---

# Dinner

### Services

- `cook`: plans the week
- printer

# A title that trails

And a paragraph.

### Requires

- guests
- budget: (optional) ceiling in euros

### Ensures

- `card` — what is printed
- if the shop is shut: a menu from stock

### Tools

- `cli:no-such-tool`: for the card

### Environment

- `SHOP_KEY`: opens the shop
- SHOP_PIN=1234

## Notes

```
## fenced
### Ensures
- nothing
```

## cook

### Parameters

- `guests`, `budget`: who comes,
  and what it may cost
  - `nested`: a field
- `season`: time of year, default summer

### Returns

- `menu`: dishes
- each dish has: a name and a price
- portions stay modest
- immaterial: the order
- **Material**: the names

### Errors

- `no-stock`: the pantry is empty

## printer

### Requires: menu

### Ensures

- card
"#;

#[test]
fn items_declare_ports_and_sentences_do_not() {
    let garden = repository(&[("dinner", DINNER)]);
    let manifest = manifest(&garden, "dinner");
    assert_eq!(
        edges(&manifest),
        ["cook.guests < caller.guests", "cook.budget < caller.budget", "printer.menu < cook.menu"]
    );
    let outputs = each(&manifest["graph"]).flat_map(|node| each(&node["outputs"]));
    assert!(outputs.map(|output| text(&output["name"])).eq(["menu", "card"]));
    assert_eq!(manifest["graph"][0]["errors"], json!(["no-stock"]));
    assert_eq!(manifest["environment"], json!(["SHOP_KEY", "SHOP_PIN"]));
    assert_eq!(
        manifest["tools"],
        json!([{"kind": "cli", "name": "no-such-tool", "requiredBy": ["cook", "printer"]}])
    );
    assert_eq!(manifest["warnings"], json!(["the tool `no-such-tool` is not on the PATH"]));
    garden.install("no-such-tool", "#!/bin/sh\n");
    assert_eq!(compile(&garden, "dinner").stderr, "");
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    let expected = manifest(&repository(&[("dinner", DINNER)]), "dinner");
    let shouted = |line: &str| if line.starts_with("### E") { line.to_uppercase() } else { line.into() } + "\n";
    for variant in [
        format!("\u{feff}{}", DINNER.replace('\n', "\r\n")),
        format!("\n{}", DINNER.replace('\n', "  \n")),
        DINNER.replace("\n- ", "\n* "),
        DINNER.replace("\n- ", "\n• "),
        DINNER.replace("\n  ", "\n\t"),
        DINNER.replace("\n\n", "\n"),
        DINNER
            .replace("\"dinner\"", "“dinner”")
            .replace("`cook`", "‘cook’")
            .replace("kind: system", "Kind: System"),
        DINNER.replace("- printer", "- printer <!-- last -->\n<!--\n- gone\n-->"),
        DINNER.lines().map(shouted).collect(),
    ] {
        assert_eq!(manifest(&repository(&[("dinner", &variant)]), "dinner"), expected, "{variant}");
    }
}

#[test]
fn a_name_that_cannot_be_a_folder_or_a_parameter_is_refused() {
    refused(&service("", "../out")).says("s.prose.md:6:3").says("`../out` cannot name an output");
    refused(&service("a.b", "x")).says("`a.b` cannot name an input");
    refused(&service("", "__error")).says("how a service reports a failure");
    refused(&system("../up /etc/x", "", "x"))
        .says("`../up` is outside the root")
        .says("`/etc/x` is outside");
    refused(&(service("", "x") + &inline("../a", "", "x"))).says("cannot name a component");
    refused(&(system("caller", "", "x") + &inline("caller", "", "x")))
        .says("whoever calls the system");
    refused(&(system("inbox", "", "x") + &inline("inbox", "", "x"))).says("keeps for itself");
    refused(&(system("a", "", "x") + &inline("a", "", "x") + &inline("A", "", "x")))
        .says("also names the component at");
}

#[test]
fn faults_have_a_place_and_a_remedy() {
    let body = service("", "x");
    refused(&format!("---\nkind: sistem\n---\n{body}"))
        .says("s.prose.md:2:7")
        .says("did you mean `system`?");
    refused(&format!("---\nkind: service\nname: a: b\n---\n{body}"))
        .says("s.prose.md:3:")
        .says("YAML cannot be read");
    refused(&format!("---\nname: a\n{body}")).says("never closed");
    refused(&format!("---\nname: {}\n---\n{body}", "[".repeat(100_000)))
        .says("YAML cannot be read");
    refused("# S\n### Ensure\n- x\n").says("did you mean `Ensures`?").says("has no outputs");
    refused(&format!("### Ensures\n- {}`z`: all\n", "`a`, ".repeat(64))).says("over 64 names");
    refused(&system("", "", "x")).says("has no services");
    refused(&(system("cok", "", "x") + &inline("cook", "", "x")))
        .says("s.prose.md:3:3")
        .says("did you mean `cook`?");
    refused(&format!("{body}### Tools\n- http:api\n### Runtime\n- persist: forever\n"))
        .says("`http:api`: a tool that is not")
        .says("`forever`: a `persist`");
}

#[test]
fn a_test_finds_its_subject_by_the_name_inside_and_gives_every_input() {
    let test = |fixtures: &str| {
        format!(
            "---\nkind: test\nsubject: echo\n---\n### Fixtures\n{fixtures}\n### Expects\n- it is polite\n"
        )
    };
    let subject = format!("---\nname: echo\n---\n{}", service("topic", "reply"));
    let garden = repository(&[
        ("src/01", &subject),
        ("tests/good", &test("- `topic`: hi")),
        ("tests/bad", &test("- topik: hi")),
    ]);
    assert_eq!(manifest(&garden, "tests/good")["kind"], "test");
    compile(&garden, "tests/bad").exits(1).says("did you mean `topic`?");
}
