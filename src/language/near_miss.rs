//! Lines that do not parse, but were probably meant as statements.

use super::condition::sees_moustache;
use super::cursor::Cursor;
use super::operand::Operand;
use super::{Fault, Names};

pub const AS_PROSE: &str = "if the line is prose, start it with `\\`";

pub struct NearMiss {
    pub clue: Clue,
    pub fault: Fault,
}

/// What gives the line away.
pub enum Clue {
    /// Its wording alone.
    Wording,
    /// This name, if it is an entity's.
    Entity(String),
    /// This name, if it is a method's.
    Method(String),
}

impl NearMiss {
    /// `fault` is why the line at the cursor did not parse.
    pub fn of(cursor: Cursor, fault: Fault) -> Option<Self> {
        Some(Self { clue: clue(cursor)?, fault: fault.or_suggest(AS_PROSE) })
    }
}

fn clue(mut cursor: Cursor) -> Option<Clue> {
    if cursor.keyword("if") {
        let line = cursor.rest_of_line();
        let mut commas = line.match_indices(',');
        let commands = commas.any(|(at, _)| {
            let rest = cursor.rest[at + 1..].strip_prefix('\n').unwrap_or(&cursor.rest[at + 1..]);
            Cursor { rest, ..cursor }.sees(&["do", "have", "and have"])
        });
        (sees_moustache(cursor) && commands).then_some(Clue::Wording)
    } else if cursor.keyword("and have") {
        Some(Clue::Wording)
    } else if cursor.keyword("have") {
        let is_cast = sees_moustache(cursor);
        let entity = Operand::parse(&mut cursor, Some(&Names::default()), "").ok()?;
        cursor.keyword("do").then(|| match entity.template.literal() {
            Some(name) if !is_cast => Clue::Entity(name.to_owned()),
            _ => Clue::Wording,
        })
    } else {
        let method = cursor.keyword("do").then(|| cursor.name("").ok())??;
        let only_punctuation = !cursor.rest_of_line().contains(char::is_alphanumeric);
        (only_punctuation || cursor.sees(&["with", "after"])).then_some(Clue::Method(method.text))
    }
}
