use proptest::prelude::{Strategy, any};
use proptest::test_runner::{Config, RngSeed};
use proptest::{collection, prop_assert, prop_assert_eq, proptest, sample};

use crate::contract::{Component, Course, Library, Persistence, Source, Tool};
use crate::language::{SourceFile, render};
use crate::model::{EntityName, GardenPath};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n", "\n", "\n\n", " ", "  ", "\t", "é", "芝", "\u{a0}", "\0", "\r", "\"", "“", "’", "`", ":", ": ", ",", " · ",
    "—", "(", ")", "{", "}", "[", "a", "b", "a_x", "x", "..", "/", "\n- ", "\n- `a`", "\n- x", "\n- b", "\n  - ",
    "\n1. ", "\n• ", "\n> ", "<!--", "-->", "---\n", "\nkind: test\nsubject: a\n---\n", "\n# ", "\n## a\n", "\n## b",
    "\n#### ", "\n### Requires\n", "\n### Ensures\n- x\n", "\n### Services\n", "\n### Wiring\na:\n", "\n### Slots\n",
    "\n### Config", "\n### Delegation\n", "\n### Execution\n", "\n### Maintains\n", "\n### Emits\n", "\n### Schedule\n",
    "\n### Fixtures\n", "\n### Tools\n", "\n### Shape\n- delegates:", "\n### Runtime:", "\n### Fulfillment\n",
    "\n```", "\n```yaml\n", "\n```prose\nreturn call a\n```\n", "\n- {pattern: b, with: {x: a}}", " default ", "|",
    "\n  receives: { x } from ", "\n  returns to caller", "optional", "run", "cron: ",
];

fn soup() -> impl Strategy<Value = String> {
    collection::vec(sample::select(PIECES), 0..40).prop_map(|pieces| pieces.concat())
}

fn read(files: &[(&str, &str)]) -> Library {
    let file = |(name, text): &(&str, &str)| SourceFile {
        path: GardenPath::new(&format!("{name}.prose.md")),
        text: Ok((*text).into()),
    };
    Library::read(
        &files.iter().map(file).collect::<Vec<_>>(),
        &[(EntityName::new("x"), Vec::new())],
    )
}

fn component<'a>(library: &'a Library, name: &str) -> &'a Component {
    &library.components[&EntityName::new(name)]
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_panics_and_every_fault_is_in_its_file(a in soup(), b in soup(), noise in any::<String>()) {
        let library = read(&[("a", &a), ("b", &b), ("c", &format!("{a}{noise}{b}"))]);
        for diagnostic in library.components.values().flat_map(|it| &it.diagnostics) {
            prop_assert!(render(diagnostic, false).contains(".prose.md"));
        }
        library.select(|_| true).repository(&[]);
    }

    #[test]
    fn any_acyclic_system_is_wired_as_written(
        needs in collection::vec(collection::btree_set(0..12_usize, 0..4), 12),
        listed in proptest::strategy::Just((0..12).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let wanted = |n: usize| needs[n].range(..n).map(|from| format!("v{from}")).collect::<Vec<_>>();
        let names: Vec<_> = listed.iter().map(|n| format!("s{n}")).collect();
        let mut text = format!("### Ensures\n- v11\n### Services\n- {}\n", names.join(" · "));
        for n in 0..12 {
            text += &format!("## s{n}\n### Ensures\n- v{n}\n### Requires\n- {}\n", wanted(n).join("\n- "));
        }
        let library = read(&[("a", &text)]);
        let Course::Graph { nodes, .. } = &component(&library, "a").plan.as_ref().unwrap().course else { panic!() };
        prop_assert_eq!(nodes.len(), 12);
        for (at, node) in nodes.iter().enumerate() {
            prop_assert!(node.inputs.keys().eq(&wanted(node.callee.name[1..].parse().unwrap())));
            for (name, source) in &node.inputs {
                let Source::Node(from, output) = source else { panic!() };
                prop_assert!(*from < at && output == name && nodes[*from].callee.name[1..] == name[1..]);
            }
        }
    }
}

#[test]
fn wording_gives_optionality_defaults_and_runs() {
    for (description, is_optional, default, takes_runs) in [
        ("(optional) a ceiling", true, None, false),
        ("Optional — a ceiling", true, None, false),
        ("notes, optional on the first round", true, None, false),
        ("a list with optional fields", false, None, false),
        ("how many, default 3", true, Some("3"), false),
        ("integer, default `2`", true, Some("2"), false),
        ("a share (default: 0.5) of it", true, Some("0.5"), false),
        ("the base. Defaults to “main, really”", true, Some("main, really"), false),
        ("default branch of the repository", false, None, false),
        ("the default branch", false, None, false),
        ("run — last week's", false, None, true),
        ("`run[]`", false, None, true),
        ("run the tests", false, None, false),
    ] {
        let library =
            read(&[("a", &format!("### Requires\n- a: {description}\n### Ensures\n- b\n"))]);
        let port = &component(&library, "a").plan.as_ref().unwrap().inputs[0];
        assert_eq!(
            (port.is_optional, port.default.as_deref(), port.takes_runs),
            (is_optional, default, takes_runs),
            "{description}"
        );
    }
}

#[test]
fn fixtures_keep_their_text() {
    let test = "---\nkind: test\nsubject: b\n---\n### Fixtures\n- `p`: \"say \\\"hi\\\"\"\n- q: |\n    # one\n\n      - two\n\
        - r: “wrapped\n  line”\n### Expects Not\n- `__error.md` exists\n";
    let library = read(&[("a", test), ("b", "### Requires\n- p\n- q\n- r\n### Ensures\n- s\n")]);
    let Course::Test { fixtures, expects_not, .. } =
        &component(&library, "a").plan.as_ref().unwrap().course
    else {
        panic!()
    };
    assert!(
        fixtures.values().eq(["say \"hi\"", "# one\n\n  - two", "wrapped line"]),
        "{fixtures:?}"
    );
    assert_eq!(expects_not, &["`__error.md` exists"]);
}

#[test]
fn a_shared_service_inherits_what_all_its_systems_have() {
    let system = |tool: &str| {
        format!("### Services\n- c\n### Ensures\n- y\n### Tools\n- cli:git\n- {tool}\n")
    };
    let service = "### Ensures\n- y\n### Runtime\n- `persist`: project\n- model: Small\n### Execution\n1. Think.\n";
    let library = read(&[("a", &system("mcp:mail")), ("b", &system("cli:jq")), ("c", service)]);
    let shared = component(&library, "c");
    assert_eq!(shared.tools, [Tool::Cli("git".into())]);
    let service = shared.service.as_ref().unwrap();
    assert_eq!(
        (service.persistence, service.model.as_deref()),
        (Some(Persistence::Project), Some("Small"))
    );
    assert!(service.prose.ends_with("1. Think."));
}

#[test]
fn plans_grow_as_nested_systems_do() {
    let bytes = |depth: usize| -> usize {
        let level = |n| format!("## n{n:03}\n### Services\n- n{:03}\n### Ensures\n- y\n", n + 1);
        let levels: String = (0..depth).map(level).collect();
        let text = format!(
            "### Services\n- n000\n### Ensures\n- y\n{levels}## n{depth:03}\n### Ensures\n- y\n"
        );
        let library = read(&[("a", &text)]);
        let files = library.components.values().flat_map(|it| &it.plan.as_ref().unwrap().files);
        files.map(|(_, text)| text.len()).sum()
    };
    assert!(bytes(200) < 11 * bytes(20));
}
