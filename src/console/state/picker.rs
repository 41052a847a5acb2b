//! A list that narrows as the user types: commands, breakpoints or animators.

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui_textarea::{TextArea, WrapMode};

use super::editor;
use crate::console::actions::Action;
use crate::protocol::request::{Amend, Break};

pub struct Picker {
    pub title: &'static str,
    pub about: String,
    pub editor: TextArea<'static>,
    offers: Vec<Offer>,
    /// Places in `offers`, the best first.
    matches: Vec<usize>,
    pub highlighted: usize,
}

pub struct Offer {
    /// Whether it is in force, where that can be said.
    pub is_on: Option<bool>,
    pub name: String,
    pub about: String,
    pub key: String,
    pub choice: Choice,
}

#[derive(Clone)]
pub enum Choice {
    Act(Action),
    Theme(&'static str),
    Break(Break),
    NoBreaks,
    Amend(Amend),
}

impl Offer {
    pub fn new(name: impl ToString, about: &str, choice: Choice) -> Self {
        Self {
            is_on: None,
            name: name.to_string(),
            about: about.into(),
            key: String::new(),
            choice,
        }
    }
}

impl Picker {
    pub fn new(title: &'static str, about: String, offers: Vec<Offer>) -> Self {
        let matches = (0..offers.len()).collect();
        Self { title, about, editor: editor(WrapMode::None), offers, matches, highlighted: 0 }
    }

    pub fn offered(&self) -> &[Offer] {
        &self.offers
    }

    pub fn matches(&self) -> impl ExactSizeIterator<Item = &Offer> {
        self.matches.iter().map(|&index| &self.offers[index])
    }

    pub fn choice(&self) -> Option<Choice> {
        self.matches().nth(self.highlighted).map(|offer| offer.choice.clone())
    }

    /// The best is a whole name, then the start of one, then any words, then scattered letters.
    pub fn narrow(&mut self) {
        let typed = self.editor.lines().join(" ");
        let pattern = |kind| Pattern::new(&typed, CaseMatching::Ignore, Normalization::Smart, kind);
        let (loose, strict) = (pattern(AtomKind::Fuzzy), pattern(AtomKind::Substring));
        let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT), Vec::new());
        let mut score = |pattern: &Pattern, text: &str| {
            pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher)
        };
        let scored = self.offers.iter().enumerate().filter_map(|(index, offer)| {
            let is_within = score(&strict, &format!("{} {}", offer.name, offer.about)).is_some();
            let scattered = score(&loose, &offer.name).filter(|_| !is_within);
            let (is_whole, is_start) =
                (offer.name == typed.trim(), offer.name.starts_with(typed.trim()));
            let rank = std::cmp::Reverse((is_whole, is_start, is_within, scattered));
            (is_within || scattered.is_some()).then_some((rank, index))
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_unstable();
        (self.matches, self.highlighted) = (scored.into_iter().map(|it| it.1).collect(), 0);
    }
}
