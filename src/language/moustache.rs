//! Recognises `{{name.suffix}}`. Prose, statements, Python and shell all ask here.

use std::collections::BTreeSet;
use std::fmt;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Fault;
use crate::model::{Bindings, Place};

#[derive(Clone, Debug, PartialEq)]
pub struct Moustache {
    pub name: String,
    pub suffix: Suffix,
    pub origin: Origin,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Suffix {
    None,
    Text,
    Note,
    Status,
    Statuses,
    /// `.json`, and the fields after it.
    Json(Vec<String>),
    /// `check` reports it.
    Unknown(String),
}

/// Where a name gets its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// An argument, a result or a `for each` item.
    Method,
    Cast,
    /// `check` reports it.
    Unbound,
}

/// The names that a method can use.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub method: BTreeSet<String>,
    /// With `me` and `run`.
    pub casts: BTreeSet<String>,
}

impl Names {
    pub(super) fn has(&self, name: &str) -> bool {
        self.origin(name) != Origin::Unbound
    }

    /// Adds why `name` is not one of them, if that can be told.
    pub(super) fn explain(&self, fault: Fault, name: &str) -> Fault {
        match name {
            Bindings::REPLY | Bindings::STATUS => fault.suggest("only a Have above it binds that"),
            Bindings::OUTPUT => fault.suggest("a segment's output is known only once it has run"),
            _ => fault.respell(name, self.method.iter().chain(&self.casts).map(String::as_str)),
        }
    }

    fn origin(&self, name: &str) -> Origin {
        if self.method.contains(name) {
            Origin::Method
        } else if self.casts.contains(name) {
            Origin::Cast
        } else {
            Origin::Unbound
        }
    }
}

pub struct Found {
    pub moustache: Moustache,
    /// Its length in the source.
    pub bytes: usize,
}

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_') || is_combining_mark(character)
}

/// The dotted name in the braces that `text` starts with, and their length, whatever is bound.
pub fn braces(text: &str) -> Option<(&str, usize)> {
    let is_space = |character: char| character.is_whitespace() && character != '\n';
    let inside = text.strip_prefix("{{")?.trim_start_matches(is_space);
    let (path, rest) = inside.split_at(inside.find(|c| !is_name_character(c) && c != '.')?);
    let rest = rest.trim_start_matches(is_space).strip_prefix("}}")?;
    path.split('.').all(|part| !part.is_empty()).then_some((path, text.len() - rest.len()))
}

impl Moustache {
    /// The moustache that `text` starts with, at this line and column. Braces around anything but
    /// a name, or around a dotted name whose first part is unbound, are not one. The caller deals
    /// with `\{{`, since what a backslash means depends on the language.
    pub fn at(text: &str, names: &Names, line: usize, column: usize) -> Option<Found> {
        let (path, bytes) = braces(text)?;
        let path: Vec<&str> = path.split('.').collect();
        let (name, suffixes) = path.split_first()?;
        let name: String = name.nfc().collect();
        let origin = names.origin(&name);
        let suffix = match suffixes {
            [] => Suffix::None,
            _ if origin == Origin::Unbound => return None,
            ["text"] => Suffix::Text,
            ["note"] => Suffix::Note,
            ["status"] => Suffix::Status,
            ["statuses"] => Suffix::Statuses,
            ["json", fields @ ..] => Suffix::Json(fields.iter().map(|&f| f.to_owned()).collect()),
            unknown => Suffix::Unknown(unknown.join(".")),
        };
        let place = Place { line, column, width: text[..bytes].chars().count() };
        Some(Found { moustache: Self { name, suffix, origin, place }, bytes })
    }
}

impl fmt::Display for Moustache {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{{{{{}", self.name)?;
        match &self.suffix {
            Suffix::None => {}
            Suffix::Text => f.write_str(".text")?,
            Suffix::Note => f.write_str(".note")?,
            Suffix::Status => f.write_str(".status")?,
            Suffix::Statuses => f.write_str(".statuses")?,
            Suffix::Json(fields) => {
                f.write_str(".json")?;
                fields.iter().try_for_each(|field| write!(f, ".{field}"))?;
            }
            Suffix::Unknown(suffix) => write!(f, ".{suffix}")?,
        }
        f.write_str("}}")
    }
}
