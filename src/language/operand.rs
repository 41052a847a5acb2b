//! The values that statements, signatures and messages are written with.

use std::path::Path;

use super::amount::Number;
use super::cursor::Cursor;
use super::moustache::braces;
use super::{Fault, Moustache, Names, Template};
use crate::model::{Place, Value};

pub const QUOTES: [(char, char); 5] =
    [('"', '"'), ('“', '”'), ('\'', '\''), ('‘', '’'), ('`', '`')];

#[derive(Debug)]
pub struct Operand {
    pub template: Template,
    /// The whole number that is added to a lone moustache.
    pub offset: Option<i64>,
    pub place: Place,
}

impl Operand {
    /// Without `names` the text is a message, in which moustaches are text and quotes can span lines.
    pub fn parse(cursor: &mut Cursor, names: Option<&Names>, what: &str) -> Result<Self, Fault> {
        Self::parse_until(cursor, names, what, &[])
    }

    /// Like `parse`, but a bare value also ends at any of `signs`.
    pub fn parse_until(
        cursor: &mut Cursor,
        names: Option<&Names>,
        what: &str,
        signs: &[char],
    ) -> Result<Self, Fault> {
        let start = cursor.skip_space();
        let (mut template, mut offset) = (Template::default(), None);
        if let Some(&(open, close)) = QUOTES.iter().find(|(open, _)| cursor.rest.starts_with(*open))
        {
            cursor.advance(open.len_utf8());
            template = in_quotes(cursor, close, names).ok_or_else(|| {
                Fault::new(cursor.since(start), "this quote is never closed")
                    .suggest(format!("end the value with {close}, and write a line break as \\n"))
            })?;
        } else if let Some((number, end)) = names.and_then(|_| sum(start)) {
            push_word(&mut template, cursor, names);
            (offset, *cursor) = (Some(number), end);
        } else {
            while cursor.rest.starts_with(is_bare) && !cursor.rest.starts_with(signs) {
                push_word(&mut template, cursor, names);
            }
            if template.0.is_empty() {
                return Err(cursor.expected(what));
            }
        }
        Ok(Self { template, offset, place: cursor.since(start) })
    }

    pub fn fill(
        &self,
        root: &Path,
        value: impl FnMut(&Moustache) -> Result<Value, String>,
    ) -> Result<Value, String> {
        let value = self.template.fill(value)?;
        let Some(offset) = self.offset else { return Ok(value) };
        let sum = match Number::parse(&value.resolve(root))? {
            Number::Whole(whole) => {
                whole.checked_add(offset.into()).ok_or("the sum is too large")?.to_string()
            }
            Number::Real(real) => (real + offset as f64).to_string(),
        };
        Ok(sum.into())
    }
}

fn is_bare(character: char) -> bool {
    let is_quote = QUOTES.iter().any(|&(open, close)| character == open || character == close);
    !character.is_whitespace() && character != ',' && !is_quote
}

/// Braces are read whole, so that where a bare value ends never depends on what is bound.
fn push_word(template: &mut Template, cursor: &mut Cursor, names: Option<&Names>) {
    let left = cursor.rest.len() - braces(cursor.rest).map_or(1, |(_, bytes)| bytes);
    while cursor.rest.len() > left {
        template.push_next(cursor, names);
    }
}

/// The number in `{{name}} + 1`, and where it ends.
fn sum(mut cursor: Cursor) -> Option<(i64, Cursor)> {
    cursor.advance(braces(cursor.rest)?.1);
    let (_, sign) = [("+", 1), ("-", -1), ("−", -1)].into_iter().find(|(s, _)| cursor.sign(s))?;
    cursor.skip_space();
    let number: i64 = cursor.take_while(|character| character.is_ascii_digit()).parse().ok()?;
    (!cursor.rest.starts_with(is_bare)).then_some((sign * number, cursor))
}

fn in_quotes(cursor: &mut Cursor, close: char, names: Option<&Names>) -> Option<Template> {
    let mut template = Template::default();
    let is_literal = close == '`';
    loop {
        template.push_text(cursor.take_while(|c| c != close && !matches!(c, '\\' | '{' | '\n')));
        let mut ahead = cursor.rest.chars();
        let (character, bytes) = match (ahead.next()?, ahead.next()) {
            (first, _) if first == close => {
                cursor.advance(close.len_utf8());
                return Some(template);
            }
            ('\n', _) if names.is_some() => return None,
            (first, _) if is_literal => (first, 1),
            ('\\', Some('n')) => ('\n', 2),
            ('\\', Some('t')) => ('\t', 2),
            ('\\', Some(next)) if next == close || matches!(next, '\\' | '"') => {
                (next, 1 + next.len_utf8())
            }
            _ => {
                template.push_next(cursor, names);
                continue;
            }
        };
        template.push_text(character.encode_utf8(&mut [0; 4]));
        cursor.advance(bytes);
    }
}

/// The text without its outer space, and without the quotes or backticks around all of it.
pub fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inside = |&(open, close): &(char, char)| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|inside| !inside.contains(close))
    };
    QUOTES.iter().find_map(inside).unwrap_or(text)
}
