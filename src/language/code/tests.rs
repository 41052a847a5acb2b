use super::{Code, Dialect, Inset, prepare, reader};
use crate::language::{Fault, Names};
use crate::model::{Animator, GardenPath, Place};

fn inset(language: &str, text: &str, line: usize, indent: usize) -> Inset {
    Inset { language: language.into(), text: text.into(), line, indent }
}

fn prepare_all(animator: Animator, insets: &[Inset]) -> (Code, Vec<Fault>) {
    let names = Names { method: ["v".to_owned()].into(), ..Names::default() };
    prepare(animator, &GardenPath::new("e/entity.md"), insets, &names)
}

fn prepare_one(language: &str, text: &str) -> (Code, Vec<Fault>) {
    prepare_all(reader(language).unwrap(), &[inset(language, text, 1, 0)])
}

fn hole_names(language: &str, text: &str) -> Vec<String> {
    prepare_one(language, text).0.holes.into_iter().map(|hole| hole.name).collect()
}

#[test]
fn insets_are_dedented_alone_and_keep_their_lines() {
    let insets = [
        inset("py", "    if a:\n\n        b\n", 3, 0),
        inset("sh", "echo {{v}}\n", 7, 0),
        inset("python", "\té = {{ v }}\n", 8, 4),
    ];
    let (code, _) = prepare_all(Animator::Python, &insets);
    assert_eq!((code.line, &*code.written), (3, "if a:\n\n    b\n\n\né = {{ v }}\n"));
    let places: Vec<_> = code.holes.iter().map(|hole| hole.place).collect();
    assert_eq!(places, [Place { line: 8, column: 10, width: 7 }]);
}

#[test]
fn one_bash_inset_makes_the_segment_bash() {
    let insets = [inset("sh", "a\n", 1, 0), inset("bash", "b\n", 4, 0)];
    assert_eq!(prepare_all(Animator::Shell, &insets[..1]).0.dialect, Dialect::Sh);
    assert_eq!(prepare_all(Animator::Shell, &insets).0.dialect, Dialect::Bash);
}

#[test]
fn unbound_names_are_holes_except_where_they_are_literal() {
    let python =
        "a = '{{a}}' # {{b}}\nf'{{c}} {{v.nope}} {{{v}}} {\"{{d}}\"}' '#{{e}} {{f.g}} \\{{h}}'";
    assert_eq!(hole_names("py", python), ["a", "v", "e"]);
    let shell = "echo {{a}} '#' {{v.nope}} ${{ secrets.KEY }} \\{{b}} '{{.C}}' {{d}} # {{e}}";
    assert_eq!(hole_names("sh", shell), ["a", "v", "d"]);
}

#[test]
fn a_value_that_would_be_parsed_again_is_refused() {
    for text in [
        "eval {{v}}",
        "if a; then X=1 command eval 'echo {{v}}'; fi",
        "echo \"$(f() { eval \"${u:-{{v}}}\"; })\"",
        "echo `eval {{v}}`",
        "trap 'rm {{v}}' EXIT",
        "alias a='{{v}}'",
        "2>/dev/null /bin/sh -ec 'echo {{v}}'",
        "find . | xargs bash -o pipefail -c \"echo {{v}}\"",
        "bash <<'EOF'\necho {{v}}\nEOF",
        "sh -s a <<< {{v}}",
        "declare -a a={{v}}",
        "echo ${{{v}}}",
        "cat <<{{v}}",
        "echo {1..{{v}}}",
        "echo $'{{v}}'",
    ] {
        let (code, faults) = prepare_one("sh", text);
        let places: Vec<_> = faults.iter().map(|fault| fault.place).collect();
        assert_eq!(places, [code.holes[0].place], "{text}");
        assert!(faults[0].message.starts_with("`{{v}}` stands ") && faults[0].suggestion.is_some());
    }
}

#[test]
fn a_value_beside_such_a_command_is_not_refused() {
    for text in [
        "echo eval sh -c {{v}}",
        "eval 'echo \"$x\"' > {{v}}; echo {{v}}",
        "sh -c 'echo \"$1\"' - {{v}} <<< {{v}}",
        "bash {{v}} -c {{v}}",
        "bash script.sh <<EOF\n{{v}}\nEOF",
        "cat <<EOF; sh\n{{v}}\nEOF",
        "trap cleanup {{v}}",
        "declare -a a=({{v}})",
        "echo {a,{{v}}} {{v}}..{{v}} '{1..{{v}}}'",
    ] {
        assert_eq!(prepare_one("bash", text).1, [], "{text}");
    }
}

#[test]
fn deep_nesting_is_a_fault() {
    for (language, opening) in [("sh", "\"$("), ("sh", "( "), ("sh", "a=("), ("py", "f'{")] {
        let (_, faults) = prepare_one(language, &opening.repeat(50_000));
        assert!(faults[0].message.contains("nested"), "{opening}");
    }
}

#[test]
fn any_text_is_scanned_with_its_lines_and_places_intact() {
    let tokens: Vec<_> =
        "{{v}}~{{v}}~\\{{~{~}~'~\"~'''~f~`~\\~$~$(~((~)~${~[~]~]=~=~a~é~#~:~-~..~ ~\n~\t~;\
                          ~<<~<<-'a'~\na\n~>&~eval ~[[ ~ -eq ~case a in ~declare -A ~sh "
            .split('~')
            .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let text: String =
            (0..random.usize(..25)).map(|_| tokens[random.usize(..tokens.len())]).collect();
        let (code, faults) = prepare_one(["py", "bash"][random.usize(..2)], &text);
        if faults.is_empty() {
            assert_eq!(code.source.lines().count(), code.written.lines().count(), "{text:?}");
        }
        for Place { line, column, .. } in code.holes.iter().map(|hole| hole.place) {
            let found: String =
                text.lines().nth(line - 1).unwrap().chars().skip(column - 1).collect();
            assert!(found.starts_with("{{"), "{text:?}");
        }
    }
}
