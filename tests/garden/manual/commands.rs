//! The manual's command lines against the binary's own help, in both directions.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::Page;
use crate::support::Garden;

/// Each flag by all its names, and whether it takes a value.
type Flags = BTreeMap<Vec<String>, bool>;

/// By command. The console's is the empty one.
pub fn flags_by_command() -> BTreeMap<String, Flags> {
    let garden = Garden::empty();
    let help = |command: &[&str]| garden.run(&[command, &["-h"]].concat()).exits(0).stdout;
    let option = Regex::new(r"(?m)^ {2,6}(-\w|--[\w-]+)(?:, (--[\w-]+))?( <)?").unwrap();
    let flags = |help: &str| -> Flags {
        let flag = |found: regex::Captures| {
            let names = [1, 2].into_iter().filter_map(|n| Some(found.get(n)?.as_str().into()));
            (names.collect(), found.get(3).is_some())
        };
        option.captures_iter(help).map(flag).collect()
    };
    let top = help(&[]);
    let commands = Regex::new(r"(?m)^  ([a-z]+)  ").unwrap();
    let commands = commands.captures_iter(&top).map(|found| found[1].to_owned());
    let commands = commands.filter(|command| command != "help");
    let mut all: BTreeMap<_, _> = commands.map(|it| (it.clone(), flags(&help(&[&it])))).collect();
    assert!(all["log"].contains_key(&vec!["-f".into(), "--follow".into()]), "{all:?}");
    all.insert(String::new(), flags(&top));
    all
}

/// The words after each `garden` in a page's code, without a synopsis's brackets.
fn command_lines(page: &Page) -> Vec<Vec<String>> {
    let mut lines: Vec<String> = page.code_spans().collect();
    for block in page.blocks() {
        lines.extend(block.text.lines().filter_map(|line| match block.language.as_str() {
            "sh" => Some(line.into()),
            "console" => line.strip_prefix("$ ").map(String::from),
            _ => None,
        }));
    }
    let place_of_a_command = r"^ *|\(|(?:[)&|;]|--|=\S+) ";
    let words = r#"(?:'[^']*'|"[^"]*"|[^'"|>#&;)])*"#;
    let call = Regex::new(&format!("(?:{place_of_a_command})garden ({words})")).unwrap();
    let calls = lines.iter().flat_map(|line| call.captures_iter(line));
    calls.map(|call| shlex::split(&call[1].replace(['[', ']'], "")).expect(&call[0])).collect()
}

/// The command that a line runs and the flags that it gives, or else the word that is wrong.
fn understand<'a>(
    words: &'a [String],
    all: &'a BTreeMap<String, Flags>,
) -> Result<(&'a str, Vec<&'a Vec<String>>), &'a str> {
    let (mut command, mut given, mut words) = ("", Vec::new(), words.iter());
    while let Some(word) = words.next() {
        if word.starts_with('-') {
            let flag = all[command].iter().find(|(names, _)| names.contains(word));
            let (names, takes_value) = flag.ok_or(word.as_str())?;
            given.push(names);
            takes_value.then(|| words.next());
        } else if command.is_empty() && word != "COMMAND" {
            command = all.get_key_value(word).ok_or(word.as_str())?.0;
        }
    }
    Ok((command, given))
}

#[test]
fn every_command_line_uses_real_commands_and_flags() {
    let (all, mut faults, mut seen) = (flags_by_command(), Vec::new(), 0);
    for page in Page::all() {
        for words in command_lines(&page) {
            let wrong = understand(&words, &all).err();
            faults.extend(wrong.map(|word| format!("{}: {word} in {words:?}", page.name)));
            seen += 1;
        }
    }
    assert_eq!(faults, [""; 0]);
    assert!(seen > 100, "only {seen} command lines were found");
}

#[test]
fn the_reference_has_every_command_and_flag() {
    let (all, page) = (flags_by_command(), Page::named("docs/commands.md"));
    let lines = command_lines(&page);
    let shown: Vec<_> = lines.iter().filter_map(|words| understand(words, &all).ok()).collect();
    let alone: BTreeSet<_> =
        page.code_spans().filter_map(|span| Some(span.split(' ').next()?.to_owned())).collect();
    let mut missing = Vec::new();
    for (command, flags) in &all {
        let uses: Vec<_> = shown.iter().filter(|(name, _)| name == command).collect();
        missing.extend(uses.is_empty().then(|| command.clone()));
        for names in flags.keys() {
            let is_given = uses.iter().any(|(_, given)| given.contains(&names));
            let is_global = all.values().all(|flags| flags.contains_key(names));
            // A flag with two names is given by one, and the other is mentioned.
            let is_named = |name: &String| {
                alone.contains(name) || lines.iter().flatten().any(|word| word == name)
            };
            if !((is_given || is_global) && names.iter().all(is_named)) {
                missing.push(format!("{command} {}", names.join(" ")));
            }
        }
    }
    assert_eq!(missing, [""; 0]);
}
