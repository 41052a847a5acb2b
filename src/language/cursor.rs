//! Reads words and signs, keeping count of line and column.

use unicode_normalization::UnicodeNormalization;

use super::Fault;
use super::moustache::is_name_character;
use super::spelling::quoted;
use crate::model::Place;

/// A name, in NFC.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub place: Place,
}

/// A copy is a bookmark: to look ahead, read from the copy.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a str,
    pub line: usize,
    pub column: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a str, line: usize, column: usize) -> Self {
        Self { rest, line, column }
    }

    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        for character in taken.chars() {
            (self.line, self.column) = match character {
                '\n' => (self.line + 1, 1),
                _ => (self.line, self.column + 1),
            };
        }
        self.rest = rest;
        taken
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|character| !wanted(character)).unwrap_or(self.rest.len()))
    }

    /// Moves to the next thing on this line, and returns a bookmark there.
    pub fn skip_space(&mut self) -> Self {
        self.take_while(|character| character.is_whitespace() && character != '\n');
        *self
    }

    pub fn rest_of_line(&self) -> &'a str {
        self.rest.split('\n').next().unwrap_or_default()
    }

    pub fn sign(&mut self, sign: &str) -> bool {
        let found = self.skip_space().rest.starts_with(sign);
        if found {
            self.advance(sign.len());
        }
        found
    }

    /// Reads all the words of `phrase`, in any letter case, or none of them.
    pub fn keyword(&mut self, phrase: &str) -> bool {
        let mut ahead = *self;
        let found = phrase.split(' ').all(|word| {
            ahead.skip_space();
            ahead.take_while(is_name_character).eq_ignore_ascii_case(word)
        });
        if found {
            *self = ahead;
        }
        found
    }

    /// Whether one of these phrases comes next.
    pub fn sees(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.clone().keyword(phrase))
    }

    pub fn name(&mut self, what: &str) -> Result<Word, Fault> {
        let start = self.skip_space();
        match self.take_while(is_name_character) {
            "" => Err(self.expected(what)),
            name => Ok(Word { text: name.nfc().collect(), place: self.since(start) }),
        }
    }

    pub fn ellipsis(&mut self) -> bool {
        self.sign("...") || self.sign("…")
    }

    /// Reads a comma, and moves to the next line if this one ends there.
    pub fn comma(&mut self) -> bool {
        let found = self.sign(",");
        if found && self.at_end() {
            let mut below = *self;
            below.advance(self.rest_of_line().len());
            if below.sign("\n") && !below.at_end() {
                *self = below;
            }
        }
        found
    }

    /// Whether the line has nothing left but a comment.
    pub fn at_end(&self) -> bool {
        let ahead = self.clone().skip_space();
        if !ahead.rest.starts_with("<!--") {
            return ahead.rest.is_empty() || ahead.rest.starts_with('\n');
        }
        ahead.rest_of_line().split_once("-->").is_none_or(|(_, after)| after.trim().is_empty())
    }

    /// The place of what was read since a bookmark, as far as it is on one line.
    pub fn since(&self, start: Self) -> Place {
        let read = &start.rest[..start.rest.len() - self.rest.len()];
        let width = read.chars().take_while(|&character| character != '\n').count();
        Place { line: start.line, column: start.column, width }
    }

    pub fn expected(&self, what: &str) -> Fault {
        let start = self.clone().skip_space();
        let mut end = start;
        let found = match end.take_while(|character| !character.is_whitespace()) {
            "" => "the end of the line".to_owned(),
            word => quoted(word),
        };
        Fault::new(end.since(start), format!("expected {what}, found {found}"))
    }
}
