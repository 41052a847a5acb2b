//! What only the English of a description says.

use super::name::QUOTES;
use crate::language::is_name_character;

const CLAUSE_BREAKS: [char; 8] = ['(', ',', ';', '.', ':', '—', '–', '-'];

pub fn backticked(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

pub fn has_word(text: &str, words: &[&str]) -> bool {
    let mut all = text.split(|character| !is_name_character(character));
    all.any(|found| words.iter().any(|word| word.eq_ignore_ascii_case(found)))
}

/// What comes before and after each use of these words.
fn around<'t>(text: &'t str, words: &'t [&str]) -> impl Iterator<Item = (&'t str, &'t str)> {
    let mut start = 0;
    text.split_inclusive(|character| !is_name_character(character)).filter_map(move |piece| {
        let at = start;
        start += piece.len();
        let found = piece.trim_end_matches(|character| !is_name_character(character));
        let is_wanted = words.iter().any(|word| word.eq_ignore_ascii_case(found));
        is_wanted.then(|| (text[..at].trim_end(), text[at + found.len()..].trim_start()))
    })
}

fn opens_clause(before: &str) -> bool {
    before.is_empty() || before.ends_with(CLAUSE_BREAKS)
}

/// Not in "a list with optional fields".
pub fn says_optional(text: &str) -> bool {
    around(text, &["optional"]).any(|(before, _)| opens_clause(before))
}

/// `default 3` and `(default: main)`, but not "the default branch".
pub fn default_in(text: &str) -> Option<String> {
    // A bound on the uses that are tried keeps a huge description linear.
    around(text, &["default", "defaults"]).take(8).find_map(|(before, after)| {
        let introduced = [":", "=", "to ", "is "].iter().find_map(|sign| after.strip_prefix(sign));
        let rest = introduced.unwrap_or(after).trim_start();
        if let Some(inside) = rest.strip_prefix(QUOTES) {
            let closers: &[char] = match rest.chars().next()? {
                '“' => &['”'],
                '‘' => &['’'],
                quote => &[quote],
            };
            let value = inside.split(closers).next()?;
            return opens_clause(before).then(|| value.trim_matches('"').into());
        }
        let value = match rest.split_inclusive(']').next() {
            Some(list) if rest.starts_with('[') => list,
            _ => [")", ";", ", ", ". ", " —"]
                .iter()
                .fold(rest, |value, end| value.split(end).next().unwrap_or_default()),
        };
        let value = value.trim().trim_end_matches('.');
        let is_literal = value.parse::<f64>().is_ok() || matches!(value, "true" | "false");
        let is_aside = before.ends_with('(') || !before.is_empty() && !value.contains(' ');
        let is_meant = is_literal || opens_clause(before) && (introduced.is_some() || is_aside);
        (is_meant && !value.is_empty()).then(|| value.into())
    })
}

/// The types `run` and `run[]`, but not "run the tests".
pub fn takes_runs(text: &str) -> bool {
    let rest = text.trim_start_matches(['`', '(']).strip_prefix("run");
    let rest = rest.map(|rest| rest.trim_start_matches("[]").trim_start_matches('`'));
    rest.is_some_and(|rest| {
        let next = rest.trim_start();
        next.is_empty()
            || next.starts_with(['—', '–', ':', ',', '(', ')'])
            || rest.starts_with(" -")
    })
}
