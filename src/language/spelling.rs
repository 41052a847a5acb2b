//! The wording that errors share.

use super::Fault;
use crate::model::fold;

/// How many names one error is compared with, so that many errors still cost linear time.
pub const CANDIDATES: usize = 128;
const LONGEST_NAME: usize = 80;
/// How many names an error shows.
pub const LISTED: usize = 12;

impl Fault {
    /// Suggests the candidate that `word` is most likely a slip for, if there is one.
    pub fn respell<'a>(self, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        if word.len() > LONGEST_NAME {
            return self;
        }
        let word = fold(word);
        let slips = word.chars().count().div_ceil(3).min(3);
        let nearest = known
            .into_iter()
            .take(CANDIDATES)
            .filter(|name| name.len() <= LONGEST_NAME)
            .map(|name| (strsim::osa_distance(&word, &fold(name)), name))
            .filter(|(distance, _)| *distance <= slips)
            .min();
        match nearest {
            Some((_, name)) => self.suggest(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

/// The first few names, each in backticks.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let first: Vec<String> = names.by_ref().take(LISTED).map(quoted).collect();
    first.join(", ") + if names.next().is_some() { ", …" } else { "" }
}

/// Enough of a user's text to recognise it in an error.
pub fn quoted(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(LONGEST_NAME)];
    let start = start.lines().next().unwrap_or_default();
    format!("`{start}{}`", if start.len() < text.len() { "…" } else { "" })
}
