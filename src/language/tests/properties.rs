use proptest::prelude::{Strategy, any};
use proptest::test_runner::{Config, RngSeed};
use proptest::{collection, prop_assert_eq, proptest, sample};

use super::{Fixture, compile, errors, lone, pairs};
use crate::language::{BriefParts, Garden, brief, parse_message, render, suggestion_in};
use crate::model::{Args, Call};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n\n", " ", "    ", "\t", "é", "芝", "\u{a0}", "\u{b}", "\u{c}", "\0", "\"", "“", "”", "'",
    "`", "\\", ",", "=", "#", "x", "1", "{{", "}}", "{{x}}", "{{reply.json.a}}", "{{me}}", " + 1",
    "\n# To go with x\n", "\n## To b", "\n######## ", "\nTo c\n  ", "\n# When every ", "\n---\n", "\n===",
    "\n- ", "\n> ", "\n1. ", "<!--", "-->", "<a>", "[a]: b", "\n```", "```", "\n~~~", "\n```py\n",
    "\n```sh\n", "\n```json\n", "\n```settings\n", "animator: human", "choices: ", "x: ", "\nDo go",
    "\nHave helper do work", "\nAnd have ", "\nIf {{x}} is ", ", do go", " with x = ", " as y",
    " for each i in ", " after ", "\nDo receive with text = ", "garden chirp a 'do go",
];

/// Text that is dense in the signs of the language.
fn soup() -> impl Strategy<Value = String> {
    collection::vec(sample::select(PIECES), 0..30).prop_map(|pieces| pieces.concat())
}

fn dump(garden: &Garden) -> String {
    format!("{:?}{:?}", garden.entities, errors(garden))
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_panics_and_a_pinned_method_reads_the_same(text in soup(), noise in any::<String>()) {
        let program = format!("{text}\n# To last with x\n{text}{noise}");
        let garden = compile(&[("main/entity.md", &program), ("main/config.md", &text)]);
        for diagnostic in &garden.diagnostics {
            render(diagnostic, true);
        }
        let _ = (parse_message(&text), parse_message(&noise), suggestion_in(&text));
        let entity = garden.resolve(None, "main").unwrap();
        for method in entity.methods.values() {
            let pinned = entity.pinned(method.text.clone()).unwrap();
            prop_assert_eq!(format!("{pinned:?}"), format!("{method:?}"));
            let fixture = Fixture::of(&garden, "main").arg("x", &noise);
            let scope = fixture.scope();
            for (index, segment) in method.segments.iter().enumerate() {
                let _ = (segment.question(&scope), segment.gate(&scope), segment.settings(entity, &scope));
                segment.statements().for_each(|statement| drop(statement.perform(&scope)));
                brief(&BriefParts { entity, method, segment: index, scope: scope.clone(), settings: &entity.settings, folder: None, setback: None });
            }
        }
    }

    #[test]
    fn how_a_file_was_saved_changes_nothing(text in soup()) {
        let program = format!("# To first with x\n{text}\n");
        let saved = format!("\u{feff}{}", program.replace('\n', " \t\r\n"));
        prop_assert_eq!(dump(&lone(&saved)), dump(&lone(&program)));
    }

    #[test]
    fn a_printed_call_parses_back(
        method in "[a-z芝é_-]{1,5}|with|do",
        args in collection::vec(("[a-zé0-9_-]{1,5}|as|after|for", soup(), "\\PC*"), 0..4),
    ) {
        let args: Args = args.into_iter().map(|(name, a, b)| (name, (a + &b).into())).collect();
        let call = Call { method, args };
        prop_assert_eq!(parse_message(&format!("Do {call}")), Ok(call));
    }

    #[test]
    fn a_value_never_adds_a_statement_or_an_argument(value in soup()) {
        let program = "# To go with x\nHave helper do take with a = {{x}}, b = \"<{{x}}>\"";
        let fixture = Fixture::new(program).arg("x", &value);
        let performed = fixture.method.segments[0].haves[0].perform(&fixture.scope());
        let calls = performed.unwrap().unwrap().calls;
        prop_assert_eq!(calls.len(), 1);
        prop_assert_eq!(pairs(&calls[0].args), [format!("a={value}"), format!("b=<{value}>")]);
    }
}
