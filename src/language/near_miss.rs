//! Lines that do not parse, but were probably meant as statements.

use super::condition::sees_moustache;
use super::cursor::Cursor;
use super::markdown::Row;
use super::operand::Operand;
use super::{Fault, Names, wrapped};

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
        let miss = clue(cursor).map(|clue| Self { clue, fault: fault.or_suggest(AS_PROSE) });
        miss.or_else(|| unquoted_entity(cursor))
    }

    /// For rows that would be a statement if they were one line.
    pub fn wrapped(rows: &[Row]) -> Option<Self> {
        let meant = wrapped::rejoined(rows, 1)?;
        let clue = match &meant.entity {
            _ if meant.guard.is_some() => Clue::Wording,
            Some(entity) => {
                entity.template.literal().map_or(Clue::Wording, |name| Clue::Entity(name.into()))
            }
            None => Clue::Method(meant.method.text),
        };
        Some(Self { clue, fault: wrapped::fault(&rows[0]) })
    }
}

/// `Have front desk do …`, which is a slip if there is a folder `front desk`.
fn unquoted_entity(mut cursor: Cursor) -> Option<NearMiss> {
    let start = cursor.keyword("have").then(|| cursor.skip_space())?;
    let mut words = Vec::new();
    while !cursor.sees(&["do"]) {
        cursor.skip_space();
        words.push(Some(cursor.take_while(|c| !c.is_whitespace())).filter(|it| !it.is_empty())?);
    }
    let name = (words.len() > 1).then(|| words.join(" "))?;
    let fault = Fault::new(cursor.since(start), "a name with a space in it needs quotes")
        .suggest(format!("write `Have \"{name}\" do`; {AS_PROSE}"));
    Some(NearMiss { clue: Clue::Entity(name), fault })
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
