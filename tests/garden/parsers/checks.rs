//! What holds for any text. The targets in `.ci/fuzz/` and the seeded tests both call these.

use std::path::Path;
use std::process::Command;

use promptran::internals::language::code::{self, Code, Inset};
use promptran::internals::language::{
    EntitySource, Garden, GardenSource, Names, Scope, SourceFile, parse_message, render,
    suggestion_in,
};
use promptran::internals::model::{
    Args, Bindings, Call, Chirp, EntityName, GardenPath, Item, Message, MessageId, RunId,
};
use promptran::internals::store::{parse_item, render_item};

/// A value that means nothing to any parser.
const STAND_IN: &str = "\u{f8ff}";

/// Each prints `{{x}}` and then a NUL, with built-in commands alone.
pub const SHELL_PLACES: [&str; 8] = [
    r"printf '%s\0' {{x}}",
    r#"printf '%s\0' "{{x}}""#,
    r"printf '%s\0' '{{x}}'",
    r#"v={{x}}; printf '%s\0' "$v""#,
    r#"printf '%s\0' "${unset:-{{x}}}""#,
    r#"v=$(printf %s. {{x}}); printf '%s\0' "${v%.}""#,
    "show <<END\n{{x}}\nEND",
    "show <<'END'\n{{x}}\nEND",
];
pub const SHOW: &str = r#"show() { b=; while IFS= read -r l; do printf %s "$b$l"; b='
'; done; printf '\0'; }"#;

fn carrying(value: &str) -> Call {
    Call { method: "go".into(), args: Args::from([("x".into(), value.into())]) }
}

fn compile(body: &str) -> Garden {
    let file = |path, text| SourceFile { path: GardenPath::new(path), text: Ok(text) };
    let programs = vec![file("e/entity.md", format!("# To go with x\n{body}"))];
    let entities = vec![EntitySource { name: EntityName::new("e"), programs, config: None }];
    let source = GardenSource::new(file("garden.md", String::new()), entities);
    Garden::compile(&source, &[]).unwrap()
}

/// A printed Do parses to itself, and every fault in a program can be shown.
pub fn statement(text: &str) {
    // A Do has no way to write a carriage return, and reads one as a line break.
    let calls = [parse_message(text), parse_message(&format!("do go with {text}"))];
    for call in calls.into_iter().flatten().chain([carrying(&text.replace('\r', ""))]) {
        assert_eq!(parse_message(&format!("Do {call}")), Ok(call));
    }
    suggestion_in(text);
    for diagnostic in &compile(text).diagnostics {
        assert!(diagnostic.place.line > 0 && diagnostic.place.column > 0, "{diagnostic}");
        render(diagnostic, true);
    }
}

/// With the text as a method and also as its argument, the value changes nothing but its own places.
pub fn template(text: &str) {
    if text.contains(STAND_IN) {
        return;
    }
    let garden = compile(text);
    let entity = garden.resolve(None, "e").unwrap();
    let bound = |value| Bindings { args: carrying(value).args, ..Bindings::default() };
    let bindings = [bound(STAND_IN), bound(text)];
    let scope = |bindings| Scope::new(Path::new("/garden"), RunId(1), bindings, &entity.casts);
    let scopes = bindings.each_ref().map(scope);
    for segment in entity.methods.values().flat_map(|method| &method.segments) {
        if let [Ok(plain), Ok(real)] = scopes.each_ref().map(|scope| segment.question(scope)) {
            // A fence grows, so that no value can close it.
            let unfenced = |text: &str| text.replace('`', "");
            let expected = plain.relative().replace(STAND_IN, text);
            assert_eq!(unfenced(&expected), unfenced(&real.relative()));
        }
        for statement in segment.gotos.iter().chain(&segment.haves) {
            if let [Ok(Some(plain)), Ok(Some(real))] =
                scopes.each_ref().map(|scope| statement.perform(scope))
                && !plain.each
            {
                let mut expected = plain.calls[0].args.clone();
                for value in expected.values_mut() {
                    *value = value.relative().replace(STAND_IN, text).into();
                }
                assert_eq!((plain.method, &expected), (real.method, &real.calls[0].args));
            }
        }
    }
}

fn prepare(language: &str, text: &str) -> (Code, bool) {
    let names = Names { method: ["x".to_owned()].into(), ..Names::default() };
    let inset = Inset { language: language.into(), text: text.into(), line: 1, indent: 0 };
    let (animator, file) = (code::reader(language).unwrap(), GardenPath::new("e/entity.md"));
    let (code, faults) = code::prepare(animator, &file, &[inset], &names);
    (code, faults.is_empty())
}

/// As code, which is never run, the text keeps its lines, and each hole is where a moustache was.
pub fn scan(text: &str) {
    let text = text.replace('\r', "");
    for language in ["py", "sh", "bash"] {
        let (code, is_sound) = prepare(language, &text);
        assert!(!is_sound || code.source.lines().count() == code.written.lines().count());
        let lines: Vec<Vec<char>> = text.lines().map(|line| line.chars().collect()).collect();
        for place in code.holes.iter().map(|hole| hole.place) {
            assert_eq!(lines[place.line - 1][place.column - 1..][..2], ['{', '{']);
        }
    }
}

/// The text is scanned as code. As a value, it reaches a real shell exactly and runs nothing.
pub fn inset(text: &str) {
    scan(text);
    let shell = ["sh", "bash"][text.len() % 2];
    let (code, is_sound) = prepare(shell, &format!("{SHOW}\n{}\n", SHELL_PLACES.join("\n")));
    assert!(is_sound);
    let assigned = code::assignments(&code, &vec![text.to_owned(); code.holes.len()], &[]);
    assert_eq!(assigned.is_err(), text.contains('\0'));
    let Ok(assigned) = assigned else { return };
    // If a value ever did run, it would find no programs and an empty folder.
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(format!("/bin/{shell}"));
    command.env_clear().env("PATH", folder.path()).current_dir(&folder);
    let ran = command.arg("-ec").arg(assigned + &code.source).output().unwrap();
    let printed = [ran.stdout, ran.stderr].concat();
    assert_eq!(String::from_utf8_lossy(&printed), format!("{text}\0").repeat(SHELL_PLACES.len()));
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

/// A value comes back from a message's file exactly, and so does whatever a damaged file is read as.
pub fn message_file(text: &str) {
    let entity = EntityName::new("e");
    let read = |file: &str| parse_item(file, &entity).map(|(item, _)| item);
    let chirp = Chirp { entity: entity.clone(), call: carrying(text) };
    let item = Item::Message(Message::new(MessageId(1), RunId(2), 3, chirp).into());
    let file = render_item(&item).unwrap();
    assert_eq!(read(&file).unwrap(), item);
    let (head, rest) = file.split_at(file.floor_char_boundary(text.len() * 7 % file.len()));
    for damaged in [text, &format!("{head}{text}{rest}"), &format!("{text}{rest}")] {
        if let Ok(item) = read(damaged) {
            assert_eq!(read(&render_item(&item).unwrap()).unwrap(), item);
        }
    }
}
