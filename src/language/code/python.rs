//! Finds the holes in Python. A hole in a string becomes `<MARKERindex>`, and any other becomes the
//! integer `MARKERindex`. The worker swaps them in the syntax tree that Python's own parser builds.

use super::listing::{Findings, MAX_DEPTH};
use crate::language::{Moustache, Names, Origin};

pub fn scan(text: &str, names: &Names, marker: u64) -> Findings {
    let findings = Findings::default();
    let mut scanner = Scanner { text, at: 0, names, marker, fields: 0, findings };
    scanner.code();
    scanner.findings
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    names: &'a Names,
    marker: u64,
    /// How many replacement fields of f-strings are open.
    fields: usize,
    findings: Findings,
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    Code,
    String,
    FormatString,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn advance(&mut self) {
        self.at += self.peek().map_or(0, char::len_utf8);
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// Reads to the end of the text or, in a replacement field, of its expression.
    fn code(&mut self) {
        let mut brackets = 0_usize;
        let mut word = "";
        while let Some(character) = self.peek() {
            let prefix = std::mem::take(&mut word);
            if self.moustache(Context::Code) {
                continue;
            }
            match character {
                '}' | ':' if brackets == 0 && self.fields > 0 => return,
                '#' => _ = self.take_while(|c| c != '\n'),
                '"' | '\'' => self.string(prefix),
                _ if is_word(character) => word = self.take_while(is_word),
                _ => {
                    match character {
                        '(' | '[' | '{' => brackets += 1,
                        ')' | ']' | '}' => brackets = brackets.saturating_sub(1),
                        _ => {}
                    }
                    self.advance();
                }
            }
        }
    }

    fn string(&mut self, prefix: &str) {
        let formats = ["f", "fr", "rf", "t", "tr", "rt"];
        let is_format = formats.iter().any(|format| prefix.eq_ignore_ascii_case(format));
        let context = if is_format { Context::FormatString } else { Context::String };
        let triple = ["\"\"\"", "'''"].into_iter().find(|quote| self.rest().starts_with(quote));
        let quote = triple.unwrap_or(&self.rest()[..1]);
        self.at += quote.len();
        while let Some(character) = self.peek() {
            if self.rest().starts_with(quote) {
                self.at += quote.len();
                return;
            }
            if self.moustache(context) {
                continue;
            }
            match character {
                '\n' if triple.is_none() => return,
                '{' if is_format => {
                    // Braces in pairs stand for themselves, and an odd one opens a field.
                    if self.take_while(|c| c == '{').len() % 2 == 1 {
                        self.field(quote);
                    }
                }
                '\\' => {
                    self.advance();
                    if self.peek() != Some('{') {
                        self.advance();
                    }
                }
                _ => self.advance(),
            }
        }
    }

    /// Reads a replacement field, from after its opening brace.
    fn field(&mut self, quote: &str) {
        if self.fields == MAX_DEPTH {
            self.findings.too_deep(self.at);
            self.at = self.text.len();
            return;
        }
        self.fields += 1;
        self.code();
        while let Some(character) = self.peek().filter(|_| !self.rest().starts_with(quote)) {
            if self.moustache(Context::FormatString) {
                continue;
            }
            self.advance();
            match character {
                '{' => self.field(quote),
                '}' => break,
                _ => {}
            }
        }
        self.fields -= 1;
    }

    /// Takes a hole or a `\{{`, if one starts here.
    fn moustache(&mut self, context: Context) -> bool {
        let rest = self.rest();
        let formatted = context == Context::FormatString || self.fields > 0;
        if rest.starts_with("\\{{") {
            // In an f-string, `\{{` is also how a regular expression spells a brace.
            let escapes = !formatted || Moustache::at(&rest[1..], self.names, 0, 0).is_some();
            if escapes {
                self.findings.replace(self.at..self.at + 1, "");
                self.at += 3;
            }
            return escapes;
        }
        let found = Moustache::at(rest, self.names, 0, 0)
            .filter(|found| !formatted || found.moustache.origin != Origin::Unbound);
        let Some(found) = found else { return false };
        let number = format!("{}{}", self.marker, self.findings.holes.len());
        let placeholder = match context {
            Context::String | Context::FormatString => format!("<{number}>"),
            // The spaces keep the number from joining its neighbours.
            _ if self.text[..self.at].ends_with(|c| is_word(c) || c == '.') => {
                format!(" {number} ")
            }
            _ => format!("{number} "),
        };
        let at = self.at;
        self.at += found.bytes;
        self.findings.add_hole(at, found, placeholder);
        true
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
