//! Braces that stay text, but were probably meant to give a result.

use unicode_normalization::UnicodeNormalization;

use super::markdown::{Page, Row};
use super::moustache::braces;
use super::spelling::quoted;
use super::{Fault, Names, Segment, Statement};
use crate::model::Bindings;

/// `names` are all that the method binds, anywhere.
pub fn find(page: &Page, segments: &[Segment], names: &Names) -> Vec<Fault> {
    let mut statements = segments.iter().flat_map(Segment::statements).peekable();
    let first_statement = statements.peek().map_or(usize::MAX, |first| first.place.line);
    let mut faults = Vec::new();
    for row in &page.rows {
        let line = row.line.number;
        while statements.next_if(|it| it.last_line < line).is_some() {}
        let statement = statements.peek().copied().filter(|it| it.place.line <= line);
        let item = statement.and_then(|it| it.each.as_ref()).map(|(item, _)| item.text.as_str());
        let is_bound = |name: &str| match name {
            Bindings::OUTPUT if line < first_statement => names.casts.contains(name),
            _ => names.has(name) || item == Some(name),
        };
        faults.extend(in_row(row, statement, is_bound, names));
    }
    faults
}

fn in_row(
    row: &Row,
    statement: Option<&Statement>,
    is_bound: impl Fn(&str) -> bool,
    names: &Names,
) -> Vec<Fault> {
    let (mut cursor, mut faults, mut is_literal) = (row.shown_from(0), Vec::new(), false);
    loop {
        let before = cursor.take_while(|character| character != '{');
        if cursor.rest.is_empty() {
            return faults;
        }
        is_literal ^= statement.is_some() && before.matches('`').count() % 2 == 1;
        let (start, found) = (cursor, braces(cursor.rest));
        let written = cursor.advance(found.map_or(1, |(_, bytes)| bytes));
        let Some((name, suffix)) = found.and_then(|(path, _)| path.split_once('.')) else {
            continue;
        };
        let name: String = name.nfc().collect();
        let is_ours = matches!(suffix, "text" | "note" | "status" | "statuses" | "json")
            || suffix.starts_with("json.");
        if is_ours && !is_literal && !before.ends_with(['$', '\\']) && !is_bound(&name) {
            let why = format!("{} stays as written: {} is unbound", quoted(written), quoted(&name));
            let fault = names.explain(Fault::warning(cursor.since(start), why), &name);
            let otherwise = "a result is known only in the method that calls for it";
            let remedy = fault.suggestion.clone().unwrap_or_else(|| otherwise.into());
            faults.push(fault.suggest(format!("{remedy} (for plain braces, write `\\{{{{`)")));
        }
    }
}
