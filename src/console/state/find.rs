//! A search in the pane or the dialog that has the keyboard.

use ratatui_textarea::{TextArea, WrapMode};

use super::editor_of;
use crate::console::actions::Way;

pub struct Find {
    pub editor: TextArea<'static>,
    /// Closed, it still marks its matches.
    pub is_open: bool,
    /// The lines or items that match. The timeline has too many rows to count.
    pub matches: Vec<usize>,
    /// The one that was gone to.
    pub at: Option<usize>,
    /// The way in which history is being fetched and searched.
    pub seeking: Option<Way>,
    /// All of history has been searched that way.
    pub is_exhausted: bool,
}

impl Find {
    /// Typing replaces `earlier`.
    pub fn new(earlier: &str) -> Self {
        let mut editor = editor_of(earlier, WrapMode::None);
        if !earlier.is_empty() {
            editor.select_all();
        }
        let matches = Vec::new();
        Self { editor, is_open: true, matches, at: None, seeking: None, is_exhausted: false }
    }

    pub fn typed(&self) -> &str {
        self.editor.lines().first().map_or("", String::as_str)
    }

    /// Letter case does not count.
    pub fn sought(&self) -> String {
        self.typed().to_lowercase()
    }

    /// Also finds what a wrapped line has split.
    pub fn search(&mut self, lines: impl Iterator<Item = String>, is_wrapped: bool) {
        let sought = self.sought();
        let lines: Vec<_> = lines.map(|line| line.to_lowercase()).collect();
        let is_split = |line: &str, next: &str| {
            let (line, next) = (line.trim_end(), next.trim_start_matches([' ', '│', '▎']));
            sought.char_indices().skip(1).any(|(at, _)| {
                let (start, end) = (sought[..at].trim_end(), sought[at..].trim_start());
                !start.is_empty()
                    && !end.is_empty()
                    && line.ends_with(start)
                    && next.starts_with(end)
            })
        };
        let is_match = |&index: &usize| {
            let next = lines.get(index + 1).filter(|_| is_wrapped);
            lines[index].contains(&sought) || next.is_some_and(|next| is_split(&lines[index], next))
        };
        self.matches = (0..lines.len()).filter(|_| !sought.is_empty()).filter(is_match).collect();
    }

    /// The match at `from` or beyond it, going round at the end.
    pub fn nearest(&self, from: usize, way: Way) -> Option<usize> {
        let matches = &self.matches;
        match way {
            Way::Next => matches.iter().find(|&&at| at >= from).or(matches.first()),
            Way::Previous => matches.iter().rfind(|&&at| at <= from).or(matches.last()),
        }
        .copied()
    }

    pub fn place(&self) -> Option<usize> {
        self.matches.binary_search(&self.at?).ok()
    }
}
