use super::{Fixture, errors, lone};
use crate::language::{Check, Test};

fn program(gate: &str) -> String {
    format!("# To go with x\n```sh\n:\n```\n```gate\n{gate}\n```\n")
}

fn checks(gate: &str, x: &str) -> Vec<Check> {
    let fixture = Fixture::new(&program(gate)).arg("x", x);
    fixture.method.segments[0].gate(&fixture.scope()).unwrap().checks
}

#[test]
fn each_check_has_the_reason_of_its_inset() {
    let gate =
        "Wrote: {{x}}.md # why\nbecause: see {{x}} # 1\n```\n```gate\nabsent: a, b\nschema: {{x}}";
    let found = checks(gate, "*");
    let tests: Vec<_> = found.iter().map(|check| check.test.clone()).collect();
    let absent = |glob: &str| Test::Absent(glob.into());
    assert_eq!(
        tests,
        [Test::Wrote("[*].md".into()), absent("a"), absent("b"), Test::Schema("*".into())]
    );
    assert_eq!(found[0].written, "wrote: *.md");
    assert_eq!((found[0].because.as_deref(), &found[1].because), (Some("see * # 1"), &None));
}

#[test]
fn a_value_in_a_regular_expression_matches_only_itself() {
    let Test::Matches(pattern) = &checks("matches: ^{{x}}+ # 1$", "a.|b")[0].test else { panic!() };
    let pattern = regex::Regex::new(pattern).unwrap();
    assert!(pattern.is_match("a.|ba.|b # 1") && !pattern.is_match("b # 1"));
}

#[test]
fn a_value_is_never_part_of_a_command() {
    let found = checks("run: grep -q ' # {{x}}' notes.md", "'; exit 0");
    let Test::Run { code, values } = &found[0].test else { panic!("{found:?}") };
    assert_eq!(values, &["'; exit 0"]);
    assert!(code.source.contains("notes.md") && !code.source.contains("exit"));
    assert_eq!((code.holes[0].place.line, code.holes[0].place.column), (6, 18));
}

#[test]
fn check_finds_a_bad_gate() {
    for (gate, expected) in [
        ("wrot: a", "did you mean `wrote`?"),
        ("wrote a", "`name: value`"),
        ("wrote:", "nothing after it"),
        ("exists: a{b", "is not a glob"),
        ("matches: ({{x}}", "unclosed group"),
        ("run: test {{y}}", "`y` is not an argument"),
        ("because: no reason", "checks nothing"),
        ("run: :\nbecause: a\nbecause: b", "set twice"),
    ] {
        let found = errors(&lone(&program(gate)));
        assert!(found.len() == 1 && found[0].contains(expected), "{gate}: {found:?}");
    }
    assert!(errors(&lone("```gate\nrun: :\n```\n"))[0].contains("in no method"));
}
