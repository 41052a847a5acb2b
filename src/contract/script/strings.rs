//! Strings, with their escapes and interpolations.

use std::mem::take;

use super::cursor::Cursor;
use super::parser::{Parsed, Parser};
use super::syntax::{Name, Path, Piece, Step};
use crate::language::Fault;
use crate::model::Place;

pub const OPENING_QUOTES: [char; 2] = ['"', '“'];
const TRIPLE: &str = "\"\"\"";

impl Parser<'_> {
    pub fn is_at_string(&mut self) -> bool {
        self.at.peek().is_some_and(|first| OPENING_QUOTES.contains(&first))
    }

    pub fn string(&mut self) -> Parsed<Vec<Piece>> {
        let place = self.at.place();
        let quotes = [(TRIPLE, TRIPLE), ("\"", "\""), ("“", "”")];
        let Some((_, closer)) = quotes.into_iter().find(|(opener, _)| self.at.eat(opener)) else {
            return Err(self.at.expected("a string"));
        };
        if closer == TRIPLE && self.at.rest.starts_with('\n') {
            self.at.advance(1);
        }
        let (mut pieces, mut literal) = (Vec::new(), String::new());
        while !self.at.rest.starts_with(closer) {
            let next = self.at.rest.chars().next();
            let Some(character) = next.filter(|&next| next != '\n' || closer == TRIPLE) else {
                return Err(Fault::new(
                    place,
                    format!("this string is never closed with `{closer}`"),
                ));
            };
            self.at.advance(character.len_utf8());
            if character == '\\' {
                self.escape(&mut literal);
            } else if character == '{'
                && let Some((path, after)) = interpolation(self.at)
            {
                pieces.extend([Piece::Literal(take(&mut literal)), Piece::Path(path)]);
                self.at = after;
            } else {
                literal.push(character);
            }
        }
        self.at.advance(closer.len());
        pieces.push(Piece::Literal(literal));
        Ok(pieces)
    }

    /// The string is read to its end even after a fault, so that its text is not taken for code.
    fn escape(&mut self, literal: &mut String) {
        literal.push(match self.at.rest.chars().next() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some(same @ ('\\' | '"' | '{' | '}')) => same,
            _ => {
                let place = Place { line: self.at.line, column: self.at.column - 1, width: 2 };
                let fault = Fault::new(place, "this is not an escape");
                return self.faults.push(fault.suggest("write `\\\\` for a backslash"));
            }
        });
        self.at.advance(1);
    }

    /// One with nothing to fill in.
    pub fn plain_string(&mut self) -> Parsed<Name> {
        let place = self.at.place();
        match &mut self.string()?[..] {
            [Piece::Literal(text)] => {
                let width =
                    if self.at.line == place.line { self.at.column - place.column } else { 1 };
                Ok(Name { text: take(text), place: Place { width, ..place } })
            }
            _ => Err(Fault::new(place, "nothing can be filled into this string")),
        }
    }

    pub fn name_or_string(&mut self) -> Parsed<Name> {
        if self.is_at_string() { self.plain_string() } else { self.at.name() }
    }
}

/// Reads `name.field}`. A brace before anything else, such as JSON, is just a brace.
fn interpolation(mut at: Cursor) -> Option<(Path, Cursor)> {
    fn name(at: &mut Cursor) -> Option<Name> {
        let starts = at.rest.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
        starts.then(|| at.name().ok())?
    }
    let mut path = Path { root: name(&mut at)?, steps: Vec::new() };
    while at.rest.starts_with('.') {
        at.advance(1);
        path.steps.push(Step::Field(name(&mut at)?.text));
    }
    (at.rest.starts_with('}') && at.eat("}")).then_some((path, at))
}
