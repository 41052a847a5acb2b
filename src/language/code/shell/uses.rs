//! Finds the commands that would evaluate a word a second time, after its quotes are gone.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::commands::Command;
use super::scanner::{Scanner, Word};
use super::values::{Demand, is_name_character};
use crate::language::code::listing::Findings;

const SHELLS: [&str; 7] = ["sh", "bash", "dash", "ash", "ksh", "zsh", "$SHELL"];
/// Commands whose arguments hold another command.
const LAUNCHERS: [&str; 14] = [
    "env", "exec", "find", "flock", "nice", "nohup", "setsid", "stdbuf", "sudo", "timeout",
    "xargs", "busybox", "docker", "podman",
];
const COMPARISONS: [&str; 6] = ["-eq", "-ne", "-lt", "-le", "-gt", "-ge"];

/// What the script does with its own variables.
#[derive(Default)]
pub struct Variables {
    associative: HashSet<String>,
    /// Declared with `-i`, so that assigning to one is arithmetic.
    integers: HashSet<String>,
    /// Named in arithmetic.
    operands: Vec<String>,
    assigned: HashMap<String, Vec<Word>>,
    /// An array's name, and an index into it.
    subscripts: Vec<(String, Word)>,
}

impl Variables {
    /// Guards the holes that reach arithmetic by way of variables.
    pub fn follow_assignments(mut self, findings: &mut Findings) {
        for (_, index) in self.subscripts.iter().filter(|(a, _)| !self.associative.contains(a)) {
            require(findings, index, Demand::Integer);
            self.operands.extend(identifiers(&index.text));
        }
        self.operands.extend(self.integers.iter().cloned());
        while let Some(name) = self.operands.pop() {
            let demand =
                if self.integers.contains(&name) { Demand::Integer } else { Demand::Operand };
            for value in self.assigned.remove(&name).unwrap_or_default() {
                require(findings, &value, demand);
                self.operands.extend(identifiers(&value.text));
            }
        }
    }
}

fn identifiers(text: &str) -> impl Iterator<Item = String> {
    text.split(|c| !is_name_character(c)).filter(|name| !name.is_empty()).map(str::to_owned)
}

fn require(findings: &mut Findings, word: &Word, demand: Demand) {
    for &(_, hole) in &word.holes {
        let held = &mut findings.holes[hole].demand;
        *held = demand.max(*held);
    }
}

fn has_option(word: &Word, letters: &[char]) -> bool {
    word.text.strip_prefix('-').is_some_and(|rest| !rest.starts_with('-') && rest.contains(letters))
}

fn is_shell(word: &Word) -> bool {
    word.text.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name.trim_end()))
}

fn is_assignment(word: &Word) -> bool {
    let rest = word.text.trim_start_matches(is_name_character);
    let is_element = rest.starts_with('[') && (rest.contains("]=") || rest.contains("]+="));
    rest.len() < word.text.len() && (rest.starts_with('=') || rest.starts_with("+=") || is_element)
}

impl Scanner<'_> {
    pub fn inspect(&mut self, command: &Command) {
        let mut words = &command.words[..];
        while let Some((word, rest)) = words.split_first() {
            if is_assignment(word) {
                self.assignment(word);
            } else if !["command", "builtin"].contains(&word.text.as_str()) {
                break;
            }
            words = rest;
        }
        let Some((name, arguments)) = words.split_first() else { return };
        match name.text.as_str() {
            "eval" | "alias" | "trap" => {
                let code = if name.text == "trap" {
                    arguments.len().saturating_sub(1)
                } else {
                    usize::MAX
                };
                for word in arguments.iter().take(code) {
                    self.runs_as_code(word, &format!("`{}`", name.text));
                }
            }
            "let" => arguments.iter().for_each(|word| self.calculates(word)),
            "declare" | "typeset" | "local" | "export" | "readonly" => self.declaration(arguments),
            "unset" => arguments.iter().for_each(|word| self.names_variable(word)),
            "read" | "mapfile" | "readarray" | "printf" | "test" | "[" | "[[" => {
                words.windows(2).for_each(|pair| self.operands(&name.text, &pair[0], &pair[1]));
            }
            "for" | "select" => {
                if let [variable, _in, items @ ..] = arguments {
                    items.iter().for_each(|item| self.assigns(&variable.text, item, 0));
                }
            }
            launcher if is_shell(name) || LAUNCHERS.contains(&launcher) => {
                if let Some(shell) = words.iter().position(is_shell) {
                    self.inner_shell(&words[shell + 1..], command);
                }
            }
            _ => {}
        }
    }

    /// Checks two neighbouring words of a builtin command.
    fn operands(&mut self, builtin: &str, left: &Word, right: &Word) {
        let is_name = match builtin {
            "read" | "mapfile" | "readarray" => {
                !has_option(left, &['d', 'i', 'n', 'N', 'p', 't', 'u'])
                    && !right.text.starts_with('-')
            }
            _ => left.text == "-v",
        };
        if is_name {
            self.names_variable(right);
        }
        for (operator, operand) in [(left, right), (right, left)] {
            if builtin == "[[" && COMPARISONS.contains(&operator.text.as_str()) {
                self.calculates(operand);
            }
        }
    }

    fn inner_shell(&mut self, arguments: &[Word], command: &Command) {
        let mut options = Vec::new();
        let mut arguments = arguments.iter();
        let operand = loop {
            match arguments.next() {
                Some(word) if word.text.starts_with(['-', '+']) => {
                    options.push(word);
                    if has_option(word, &['o', 'O']) {
                        arguments.next();
                    }
                }
                operand => break operand,
            }
        };
        let given = |letter| options.iter().any(|option| has_option(option, &[letter]));
        if let Some(script) = operand.filter(|_| given('c')) {
            self.runs_as_code(script, "a shell");
        } else if operand.is_none() || given('s') {
            self.runs_as_code(&command.input, "a shell");
            let documents = self.pending.iter_mut().skip(command.earlier_documents);
            documents.for_each(|document| document.is_script = true);
        }
    }

    fn declaration(&mut self, arguments: &[Word]) {
        let given = |letters: &[char]| arguments.iter().any(|word| has_option(word, letters));
        let (associative, integer) = (given(&['A']), given(&['i']));
        let (array, reference) = (given(&['a', 'A']), given(&['n']));
        for word in arguments {
            let name = identifiers(&word.text).next();
            self.variables.associative.extend(name.clone().filter(|_| associative));
            self.variables.integers.extend(name.filter(|_| integer));
            if array {
                self.runs_as_code(word, "an array's declaration");
            } else if reference {
                require(self.findings, word, Demand::Name);
            }
            self.assignment(word);
        }
    }

    /// Checks `name=value`, `name[index]=value` or a lone name.
    fn assignment(&mut self, word: &Word) {
        let text = &word.text;
        let subscripted = text.find(['[', '=']).filter(|&at| text[at..].starts_with('['));
        let name_end = subscripted.and_then(|_| text.find("]=").or(text.find("]+=")));
        let name_end = name_end.or(text.find('=')).unwrap_or(text.len());
        let name = identifiers(text).next().unwrap_or_default();
        let subscript = subscripted.unwrap_or(name_end);
        require(self.findings, &word.part(0..subscript), Demand::Name);
        self.subscript(&name, word, subscript..name_end);
        self.assigns(&name, word, name_end);
    }

    pub fn array_item(&mut self, array: &str, item: &Word) {
        let index_end = item.text.find("]=").filter(|_| item.text.starts_with('[')).unwrap_or(0);
        self.subscript(array, item, 0..index_end);
        self.assigns(array, item, index_end);
    }

    /// Notes that `word`, from `start` on, goes into a variable.
    fn assigns(&mut self, name: &str, word: &Word, start: usize) {
        let value = word.part(start..word.text.len());
        self.variables.assigned.entry(name.to_owned()).or_default().push(value);
    }

    /// `word` is a variable's name, perhaps with a subscript that bash will expand again.
    fn names_variable(&mut self, word: &Word) {
        require(self.findings, word, Demand::Name);
    }

    /// A subscript is arithmetic, unless the array turns out to be associative.
    pub fn subscript(&mut self, array: &str, word: &Word, part: Range<usize>) {
        if !part.is_empty() {
            self.variables.subscripts.push((array.to_owned(), word.part(part)));
        }
    }

    pub fn calculates(&mut self, word: &Word) {
        self.variables.operands.extend(identifiers(&word.text));
        require(self.findings, word, Demand::Integer);
    }

    pub fn runs_as_code(&mut self, word: &Word, reader: &str) {
        for &(_, hole) in &word.holes {
            self.findings.refuse(
                hole,
                &format!("where {reader} would read its value as code"),
                "write `export v={{…}}` first, and use \"$v\" inside single quotes here",
            );
        }
    }

    /// The shell expands `{1..9}` before variables, so a hole cannot be one of its ends.
    pub fn check_range(&mut self, word: &Word, written: &str) {
        if written.contains(['"', '\'']) {
            return;
        }
        for &(at, hole) in &word.holes {
            let (before, after) = (&word.text[..at], &word.text[at + 1..]);
            let is_end = |c: char| c.is_ascii_alphanumeric() || c == '-';
            let opens = |text: &str| text.trim_end_matches(is_end).ends_with('{');
            if before.strip_suffix("..").is_some_and(opens)
                || opens(before) && after.starts_with("..")
            {
                self.findings.refuse(
                    hole,
                    "in a `{…..…}` range, which takes no variables",
                    "use `seq`",
                );
            }
        }
    }
}
