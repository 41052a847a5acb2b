//! A bullet with the lines that belong to it.

use super::name::QUOTES;
use crate::language::cursor::Cursor;
use crate::language::markdown::{HIDDEN, Kind, Row};
use crate::model::Place;

#[derive(Clone)]
pub struct Item<'p> {
    /// From after the bullet to the first blank line or nested bullet, with its line breaks.
    text: String,
    pub place: Place,
    /// All its rows but the first.
    pub below: &'p [Row<'p>],
    /// How many of those `text` has.
    wrapped: usize,
}

/// With spaces for comments, so that columns stay true.
pub fn shown(text: &str) -> String {
    text.replace(HIDDEN, " ")
}

pub fn flat(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Where a bullet's text starts, in bytes.
fn after_bullet(row: &Row) -> Option<usize> {
    let text = row.shown.trim_start();
    let rest = match row.kind {
        Kind::Item => text.trim_start_matches(|c: char| c.is_ascii_digit()).get(1..)?,
        Kind::Paragraph { .. } | Kind::Nested | Kind::Indented => text
            .strip_prefix(['-', '*', '+', '•', '–'])
            .filter(|rest| rest.starts_with(char::is_whitespace))?,
        _ => return None,
    };
    Some(row.shown.len() - rest.len())
}

fn is_text(row: &Row) -> bool {
    matches!(row.kind, Kind::Paragraph { .. } | Kind::Nested | Kind::Indented)
        && after_bullet(row).is_none()
}

/// The outermost bullets among these rows.
pub fn items<'p>(mut rows: &'p [Row<'p>]) -> Vec<Item<'p>> {
    let mut items = Vec::new();
    while let Some((first, rest)) = rows.split_first() {
        rows = rest;
        let Some(start) = after_bullet(first) else { continue };
        let is_inside = |row: &&Row| {
            matches!(row.kind, Kind::Blank | Kind::Comment | Kind::Fenced)
                || row.line.depth() > first.line.depth() + 1
                || row.kind == Kind::Nested && is_text(row)
        };
        let (below, after) = rest.split_at(rest.iter().take_while(is_inside).count());
        items.push(Item::of_rows(first, start, below));
        rows = after;
    }
    items
}

pub fn paragraphs<'p>(rows: &'p [Row<'p>]) -> impl Iterator<Item = Item<'p>> {
    let opens =
        |&at: &usize| rows[at].kind == Kind::Paragraph { opens: true } && is_text(&rows[at]);
    (0..rows.len()).filter(opens).map(|at| {
        let length = rows[at + 1..].iter().take_while(|row| is_text(row)).count();
        Item::of_rows(&rows[at], 0, &rows[at + 1..][..length])
    })
}

impl<'p> Item<'p> {
    pub fn new(text: &str, line: usize, column: usize) -> Self {
        let text = shown(text);
        let Cursor { rest, column, .. } = Cursor::new(&text, line, column).skip_space();
        let place = Place { line, column, width: rest.trim_end().chars().count() };
        Self { text: rest.into(), place, below: &[], wrapped: 0 }
    }

    fn of_rows(first: &Row, start: usize, below: &'p [Row<'p>]) -> Self {
        let (bullet, text) = first.shown.split_at(start);
        let mut item =
            Self { below, ..Self::new(text, first.line.number, bullet.chars().count() + 1) };
        for row in below.iter().take_while(|row| is_text(row)) {
            item.text.push('\n');
            item.text.push_str(&shown(&row.shown));
            item.wrapped += 1;
        }
        item
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.text, self.place.line, self.place.column)
    }

    /// On one line, without its nested bullets.
    pub fn sentence(&self) -> String {
        flat(&self.text)
    }

    /// On one line, with them.
    pub fn whole(&self) -> String {
        let nested = self.below[self.wrapped..].iter().map(|row| shown(&row.shown));
        flat(&nested.fold(self.text.clone(), |text, row| text + " " + &row))
    }

    /// The two sides of `key: value`, with the key bare and in lower case.
    pub fn setting(&self) -> Option<(String, String)> {
        let sentence = self.sentence();
        let (key, value) = sentence.split_once(':')?;
        let key = key.trim().trim_matches('*').trim_matches(QUOTES);
        Some((key.to_lowercase(), value.trim().into()))
    }

    /// As in `(none)`, or `None. The caller gives it all.`
    pub fn says_none(&self) -> bool {
        let first = self.text.split(['.', ')']).next().unwrap_or_default();
        let first = first.trim().trim_start_matches('(');
        ["none", "nothing", "n/a"].iter().any(|none| first.eq_ignore_ascii_case(none))
    }
}
