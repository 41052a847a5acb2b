//! A place in a script's text, and the smallest things that can be read there.

use super::syntax::{Name, is_name_character};
use crate::language::{Fault, quoted};
use crate::model::Place;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub rest: &'a str,
    pub line: usize,
    pub column: usize,
    /// Whether there is a tab on this line, before this place.
    pub has_tab: bool,
}

impl<'a> Cursor<'a> {
    pub fn advance(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        for character in taken.chars() {
            (self.line, self.column, self.has_tab) = match character {
                '\n' => (self.line + 1, 1, false),
                _ => (self.line, self.column + 1, self.has_tab || character == '\t'),
            };
        }
        self.rest = rest;
        taken
    }

    pub fn take_while(&mut self, keeps: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|character| !keeps(character)).unwrap_or(self.rest.len()))
    }

    pub fn rest_of_line(&self) -> &'a str {
        self.rest.split('\n').next().unwrap_or_default()
    }

    pub fn skip_spaces(&mut self) {
        self.take_while(|character| character.is_whitespace() && character != '\n');
    }

    /// The next character that is not a space.
    pub fn peek(&mut self) -> Option<char> {
        self.skip_spaces();
        self.rest.chars().next()
    }

    pub fn is_at_line_end(&mut self) -> bool {
        matches!(self.peek(), None | Some('\n' | '#'))
    }

    /// The start of the next line that says anything, if this one has no more to say.
    pub fn next_line(mut self) -> Option<Self> {
        let line = self.line;
        self.skip_blanks();
        (self.line > line && !self.rest.is_empty()).then_some(self)
    }

    /// Skips spaces, comments and line breaks.
    pub fn skip_blanks(&mut self) {
        self.take_while(char::is_whitespace);
        while self.rest.starts_with('#') {
            self.take_while(|character| character != '\n');
            self.take_while(char::is_whitespace);
        }
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        self.skip_spaces();
        let is_there = self.rest.starts_with(symbol);
        if is_there {
            self.advance(symbol.len());
        }
        is_there
    }

    pub fn expect(&mut self, symbol: &str) -> Result<(), Fault> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let starts = self.peek().is_some_and(|first| first.is_ascii_alphabetic() || first == '_');
        starts.then(|| self.take_while(is_name_character))
    }

    pub fn peek_word(mut self) -> Option<&'a str> {
        self.word()
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == Some(word) && self.eat(word)
    }

    pub fn expect_word(&mut self, word: &str) -> Result<(), Fault> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn name(&mut self) -> Result<Name, Fault> {
        let place = self.place();
        let text = self.word().ok_or_else(|| self.expected("a name"))?;
        Ok(Name { text: text.into(), place })
    }

    /// That of the next word, or else of the next character.
    pub fn place(&mut self) -> Place {
        self.skip_spaces();
        let width = self.peek_word().map_or(1, str::len);
        Place { line: self.line, column: self.column, width }
    }

    pub fn expected(&mut self, what: &str) -> Fault {
        let found = match self.is_at_line_end() {
            true => "the end of the line".into(),
            false => quoted(self.rest_of_line().trim_end()),
        };
        Fault::new(self.place(), format!("expected {what}, but found {found}"))
    }
}
