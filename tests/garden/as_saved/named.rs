//! Where a file cannot be read as it was meant, the message names the cause.

use super::{latin1, utf16};
use crate::support::Garden;

const CALLEE: &str = "# To take with a = 0, b = 0\n\n```sh\necho {{a}}\n```\n";

#[test]
fn another_encoding_is_named_in_every_kind_of_file() {
    let unmarked = |text: &str| utf16(text).split_off(2);
    let big_endian = |text: &str| utf16(text).chunks(2).flat_map(|it| [it[1], it[0]]).collect();
    type Encode = fn(&str) -> Vec<u8>;
    let encodings: [(Encode, _); 4] =
        [(utf16, "UTF-16"), (unmarked, "UTF-16"), (big_endian, "UTF-16"), (latin1, "Latin-1")];
    let program = "# To go\n\n```sh\necho 1\n```\n\n```gate\nschema: schema.json\n```\n";
    for (encode, cause) in encodings {
        for file in ["garden.md", "e/entity.md", "e/config.md", "e/methods/more.md"] {
            let garden = Garden::of(program);
            garden.write(file, encode("# One\n\nCafé\n"));
            garden.run(&["check"]).exits(1).says(file).says(cause);
        }
        let garden = Garden::of(program);
        garden.write("e/schema.json", encode("{\"title\": \"Café\"}"));
        garden.run(&["run", "e", "do go"]).exits(1).says("schema.json").says(cause);
    }
}

#[test]
fn the_sample_names_a_ticket_or_an_order_in_another_encoding() {
    let garden = Garden::sample();
    let ticket = garden.read("support/desk/examples/accents.md");
    let path = format!("ticket={}", garden.path("orders/odd.md").display());
    for saved in [latin1(&ticket), utf16(&ticket)] {
        garden.write("orders/odd.md", saved);
        for call in [["desk", "do handle", &path], ["planner", "do draft", "order=odd"]] {
            let ran =
                garden.run(&[&["run"], &call[..]].concat()).exits(1).says("odd.md is not UTF-8");
            assert!(!ran.stderr.contains("Traceback"), "{}", ran.stderr);
        }
    }
}

#[test]
fn a_statement_that_is_wrapped_at_any_space_is_understood_or_named() {
    let statement = "If {{n}} is 1 and {{n}} < 3, have w do take with a = {{n}} + 1, \
                     b = \"x y\" for each i in {{n}} after 1s 5ms as taken";
    let garden = Garden::with(&[("w/entity.md", CALLEE)]);
    let breaks: Vec<usize> = statement.match_indices(' ').map(|(at, _)| at).collect();
    for &at in &breaks {
        let (first, second) = (&statement[..at], &statement[at + 1..]);
        garden.write(&format!("e{at}/entity.md"), format!("# To go with n\n\n{first}\n{second}\n"));
    }
    let problems = garden.run(&["--json", "check"]).json();
    for at in breaks {
        let mut own = problems.iter().filter(|it| it["file"] == format!("e{at}/entity.md"));
        let causes = ["is wrapped", "no part of the statement above"];
        let is_named = own.any(|it| causes.iter().any(|cause| it.to_string().contains(cause)));
        assert_eq!(
            is_named,
            !statement[..at].ends_with(','),
            "{}\n{problems:#?}",
            &statement[..at]
        );
    }
}

#[test]
fn what_an_editor_or_a_habit_has_changed_is_named() {
    let method = |body: &str| ("e/entity.md", format!("# To go\n\n{body}\n"));
    let config = |text: &str| ("e/config.md", text.to_owned());
    for ((file, text), status, cause) in [
        (method("```sh\necho “two words”\n```"), 1, "a curly quote"),
        (method("```sh\nrm -f a\u{a0}b\n```"), 1, "a non-breaking space"),
        (method("```sh\ntrue\n```\n\n```gate\nrun: ! grep ‘x’ a\n```"), 1, "a curly quote"),
        (method("Have front desk do take"), 1, "needs quotes"),
        (method("Have \"front desk\" do take after 10M"), 1, "minutes or months"),
        (method("Have \"front desk\"\ndo take"), 1, "is wrapped"),
        (config("```json\n{“a”: 1}\n```\n"), 1, "a curly quote"),
        (config("```json\n{\"a\":\u{a0}1}\n```\n"), 1, "a non-breaking space"),
        (
            ("garden.md", "# Animator a\n\n```settings\ncommand: tr “a” b\n```\n".into()),
            1,
            "a curly",
        ),
        (config("---\nbudget: $5\n---\n"), 0, "front matter is not read"),
        (("e/entity.md", "---\r\nModel: big\r\n---\r\n".into()), 0, "front matter is not read"),
        (method("```sh\necho \"“quoted”\" it’s # ‘fine’\n```"), 0, "nothing to mend"),
        (method("Have \"front desk\" do take after 2H 10Min"), 0, "nothing to mend"),
    ] {
        let garden = Garden::with(&[("front desk/entity.md", CALLEE), ("e/entity.md", "")]);
        garden.write(file, text);
        garden.run(&["check"]).exits(status).says(cause);
    }
    let garden = Garden::of("# To go\n\n```sh\necho 1\n```\n\n```gate\nschema: s.json\n```\n");
    garden.write("e/s.json", "{\r“type”: “number”}");
    garden.run(&["run", "e", "do go"]).exits(1).says("line 2: it has a curly quote");
}
