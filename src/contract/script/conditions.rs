//! Conditions: English, which may also be readable as tests of variables.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::cursor::Cursor;
use super::parser::{Parsed, Parser};
use super::syntax::{Condition, Test, is_name_character};
use crate::language::Fault;

const COMPARISONS: [(&str, &[Ordering]); 6] = [
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    ("<=", &[Less, Equal]),
    (">=", &[Greater, Equal]),
    ("<", &[Less]),
    (">", &[Greater]),
];

impl<'a> Parser<'a> {
    /// Reads up to the line's final colon.
    pub fn condition(&mut self) -> Parsed<Condition> {
        self.condition_within(|header| header)
    }

    /// Leaves `(max: N)` and `as NAME` too.
    pub fn loop_condition(&mut self) -> Parsed<Condition> {
        self.condition_within(|header| {
            let is_name = |name: &str| {
                name.chars().all(is_name_character) && name.starts_with(char::is_alphabetic)
            };
            let header = match header.rsplit_once(" as ") {
                Some((before, name)) if is_name(name.trim()) => before.trim_end(),
                _ => header,
            };
            let bound = header.rsplit_once('(').filter(|(_, after)| {
                after.ends_with(')')
                    && after.split_once(':').is_some_and(|(key, _)| key.trim() == "max")
            });
            bound.map_or(header, |(before, _)| before.trim_end())
        })
    }

    fn condition_within(&mut self, trim: impl Fn(&str) -> &str) -> Parsed<Condition> {
        let place = self.at.place();
        let mut inside = self.at;
        let (length, marker) = if let Some(rest) = self.at.rest.strip_prefix("***") {
            let unclosed = || Fault::new(place, "this condition is never closed with `***`");
            (rest.find("***").ok_or_else(unclosed)? + 6, 3)
        } else {
            let unended = || Fault::new(place, "expected `:` at the end of this line");
            let text = trim(header(self.at.rest_of_line()).ok_or_else(unended)?);
            let marked = text.strip_prefix("**").and_then(|text| text.strip_suffix("**"));
            (text.len(), if marked.is_some_and(|text| !text.contains("**")) { 2 } else { 0 })
        };
        inside.rest = &self.at.advance(length)[..length - marker];
        inside.advance(marker);
        let text = inside.rest.trim().lines().map(str::trim).collect::<Vec<_>>().join("\n");
        if text.is_empty() {
            return Err(Fault::new(place, "this condition is empty"));
        }
        Ok(Condition { text, place, tests: self.tests(inside) })
    }

    fn tests(&self, mut inside: Cursor<'a>) -> Option<Vec<Vec<Test>>> {
        inside.take_while(char::is_whitespace);
        let mut parser = Self::new(inside, self.depth);
        let mut alternatives = vec![Vec::new()];
        loop {
            let is_negated = parser.at.eat_word("not");
            let left = parser.operand().ok()?;
            let comparison = match COMPARISONS.iter().find(|(sign, _)| parser.at.eat(sign)) {
                Some(&(_, orderings)) => Some((orderings, parser.operand().ok()?)),
                None => None,
            };
            alternatives.last_mut()?.push(Test { is_negated, left, comparison });
            if parser.at.eat_word("or") {
                alternatives.push(Vec::new());
            } else if !parser.at.eat_word("and") {
                let is_whole = parser.at.rest.trim().is_empty() && parser.faults.is_empty();
                return is_whole.then_some(alternatives);
            }
        }
    }
}

/// A line before its final colon. A `#` starts a comment only after that, as in `if #12 is open:`.
fn header(line: &str) -> Option<&str> {
    let before = |end: usize| line[..end].trim_end().strip_suffix(':').map(str::trim_end);
    let mut is_quoted = false;
    let comments = line.char_indices().filter(|&(_, character)| {
        is_quoted ^= character == '"';
        character == '#' && !is_quoted
    });
    let ends = comments.map(|(at, _)| at).chain([line.len()]);
    // With an odd number of quotes, one of them was no string's.
    ends.chain(line.match_indices('#').map(|(at, _)| at)).find_map(before)
}
