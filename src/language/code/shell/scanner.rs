//! The scanner's position, and how it reads quotes and holes.

use std::ops::Range;

use super::here::HereDocument;
use super::uses::Variables;
use super::values::variable;
use crate::language::code::Dialect;
use crate::language::code::listing::{Findings, MAX_DEPTH};
use crate::language::{Moustache, Names};
use crate::model::lookalike;

pub struct Scanner<'a> {
    pub text: &'a str,
    pub at: usize,
    pub depth: usize,
    /// Those whose bodies start at the next line break.
    pub pending: Vec<HereDocument>,
    pub names: &'a Names,
    pub dialect: Dialect,
    pub findings: &'a mut Findings,
    pub variables: &'a mut Variables,
}

/// What is known of a word before the script runs.
#[derive(Default)]
pub struct Word {
    /// Without its quotes. A hole or a command substitution is `?`.
    pub text: String,
    /// An offset into `text`, and the index of the hole there.
    pub holes: Vec<(usize, usize)>,
}

impl Word {
    pub fn part(&self, range: Range<usize>) -> Self {
        let holes = self.holes.iter().filter(|(at, _)| range.contains(at));
        let holes = holes.map(|&(at, hole)| (at - range.start, hole)).collect();
        Self { text: self.text[range].to_owned(), holes }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    Single,
    /// `$'…'`
    Escaped,
    Double,
    /// A here-document, which is like double quotes that nothing closes.
    Here,
    Arithmetic,
}

impl<'a> Scanner<'a> {
    pub fn new(
        text: &'a str,
        names: &'a Names,
        dialect: Dialect,
        findings: &'a mut Findings,
        variables: &'a mut Variables,
    ) -> Self {
        Self { text, at: 0, depth: 0, pending: Vec::new(), names, dialect, findings, variables }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek().inspect(|character| self.at += character.len_utf8())
    }

    pub fn take(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// Every recursion passes through here.
    pub fn nested(&mut self, read: impl FnOnce(&mut Self)) {
        if self.depth >= MAX_DEPTH {
            self.findings.too_deep(self.at);
            self.at = self.text.len();
            return;
        }
        self.depth += 1;
        read(self);
        self.depth -= 1;
    }

    pub fn is_at_hole(&self) -> bool {
        Moustache::at(self.rest(), self.names, 0, 0).is_some()
    }

    /// Takes a hole or a `\{{`, if one starts here.
    pub fn moustache(&mut self, word: &mut Word, quoting: Quoting) -> bool {
        let at = self.at;
        if self.take("\\{{") {
            self.findings.replace(at..at + 1, "");
            word.text.push_str("{{");
            return true;
        }
        let Some(found) = Moustache::at(self.rest(), self.names, 0, 0) else { return false };
        let hole = self.findings.holes.len();
        let (before, after) = match quoting {
            Quoting::Bare => ("\"", "\""),
            Quoting::Single => ("'\"", "\"'"),
            Quoting::Escaped => ("'\"", "\"$'"),
            // Without the space, `x-` and a negative value would make a decrement.
            Quoting::Arithmetic if word.text.ends_with(['-', '+']) => (" ", ""),
            Quoting::Double | Quoting::Here | Quoting::Arithmetic => ("", ""),
        };
        self.at += found.bytes;
        self.findings.add_hole(at, found, format!("{before}${{{}}}{after}", variable(hole)));
        if quoting == Quoting::Escaped && self.dialect == Dialect::Sh {
            self.findings.refuse(
                hole,
                "in `$'…'`, which `sh` may not know",
                "mark the inset `bash`",
            );
        }
        word.holes.push((word.text.len(), hole));
        word.text.push('?');
        true
    }

    /// Reads until `ends` accepts a character that is not quoted, and leaves that character.
    pub fn read(&mut self, word: &mut Word, quoting: Quoting, mut ends: impl FnMut(char) -> bool) {
        let expands = !matches!(quoting, Quoting::Single | Quoting::Escaped);
        while let Some(character) = self.peek() {
            if self.moustache(word, quoting) {
                continue;
            }
            if ends(character) {
                return;
            }
            // One that closes is reported with its opener, and alone it is an apostrophe.
            if let Some(what) = lookalike(character)
                && quoting == Quoting::Bare
                && !matches!(character, '”' | '’')
            {
                self.findings.lookalike(self.at, what);
            }
            self.next();
            match character {
                '\\' if quoting != Quoting::Single => {
                    word.text.extend(self.next().filter(|&escaped| escaped != '\n'));
                }
                '\'' if quoting == Quoting::Bare => self.quoted(word, Quoting::Single, '\''),
                '"' if expands && quoting != Quoting::Here => {
                    self.quoted(word, Quoting::Double, '"');
                }
                '$' if expands => self.nested(|scanner| scanner.expansion(word, quoting)),
                '`' if expands => self.nested(|scanner| scanner.backticks(word, quoting)),
                _ => word.text.push(character),
            }
        }
    }

    /// Reads through the closing `quote`.
    pub fn quoted(&mut self, word: &mut Word, quoting: Quoting, quote: char) {
        self.read(word, quoting, |character| character == quote);
        self.next();
    }

    /// Reads through the `close` that matches an `open` already taken.
    pub fn bracketed(&mut self, word: &mut Word, quoting: Quoting, open: char, close: char) {
        let mut unclosed = 1_usize;
        self.read(word, quoting, |character| {
            unclosed = unclosed + usize::from(character == open) - usize::from(character == close);
            unclosed == 0
        });
        self.next();
    }
}
