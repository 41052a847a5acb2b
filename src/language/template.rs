//! Builds templates from text, and fills them in.

use std::convert::Infallible;

use super::cursor::Cursor;
use super::markdown::HIDDEN;
use super::scope::of_cast;
use super::{Moustache, Names};
use crate::model::{Args, Value};

/// Text with moustaches in it, parsed once and filled in many times.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template(pub Vec<Part>);

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Text(String),
    Moustache(Moustache),
}

impl Template {
    pub fn moustaches(&self) -> impl Iterator<Item = &Moustache> {
        self.0.iter().filter_map(|part| match part {
            Part::Moustache(moustache) => Some(moustache),
            Part::Text(_) => None,
        })
    }

    pub(super) fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Part::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Part::Text(text.to_owned())),
        }
    }

    pub(super) fn extend(&mut self, parts: Vec<Part>) {
        for part in parts {
            match part {
                Part::Text(text) => self.push_text(&text),
                moustache => self.0.push(moustache),
            }
        }
    }

    /// Reads the moustache at the cursor, or else `\{{` or one character as text.
    pub(super) fn push_next(&mut self, cursor: &mut Cursor, names: Option<&Names>) {
        let found = |names| Moustache::at(cursor.rest, names, cursor.line, cursor.column);
        if let Some(found) = names.and_then(found) {
            cursor.advance(found.bytes);
            self.0.push(Part::Moustache(found.moustache));
        } else if cursor.rest.starts_with("\\{{") {
            self.push_text(&cursor.advance(3)[1..]);
        } else {
            self.push_text(cursor.advance(cursor.rest.ceil_char_boundary(1)));
        }
    }

    /// Reads all that the cursor has left, except comments.
    pub(super) fn push_prose(&mut self, mut cursor: Cursor, names: &Names) {
        while !cursor.rest.is_empty() {
            self.push_text(
                cursor.take_while(|character| !matches!(character, '{' | '\\' | HIDDEN)),
            );
            if cursor.take_while(|character| character == HIDDEN).is_empty() {
                self.push_next(&mut cursor, Some(names));
            }
        }
    }

    pub(super) fn trim_end(&mut self) {
        if let Some(Part::Text(last)) = self.0.last_mut() {
            last.truncate(last.trim_end().len());
        }
    }

    /// Its length without its moustaches.
    pub(super) fn text_bytes(&self) -> usize {
        self.0.iter().map(|part| if let Part::Text(text) = part { text.len() } else { 0 }).sum()
    }

    /// Its text, if it has no moustache.
    pub(super) fn literal(&self) -> Option<&str> {
        match self.0.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub(super) fn fill<E>(
        &self,
        mut value: impl FnMut(&Moustache) -> Result<Value, E>,
    ) -> Result<Value, E> {
        let parts = self.0.iter().map(|part| match part {
            Part::Text(text) => Ok(text.as_str().into()),
            Part::Moustache(moustache) => value(moustache),
        });
        Ok(Value::concat(&parts.collect::<Result<Vec<_>, E>>()?))
    }

    /// A moustache that gets no value stays a moustache.
    pub(super) fn fill_or_keep(&self, mut value: impl FnMut(&Moustache) -> Option<Value>) -> Value {
        let Ok(filled) = self.fill(|moustache| {
            Ok::<_, Infallible>(value(moustache).unwrap_or_else(|| moustache.to_string().into()))
        });
        filled
    }

    /// Its text, if the casts alone decide it.
    pub(super) fn constant(&self, casts: &Args) -> Option<String> {
        let filled = self.fill(|moustache| of_cast(casts, moustache).map(Value::from).ok_or(()));
        filled.ok().map(|value| value.relative().into_owned())
    }
}
