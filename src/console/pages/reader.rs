//! The text of a dialog that is read.

use ratatui::text::Span;

use super::{Lines, abridged, help};
use crate::console::state::{Page, Reading, State};
use crate::console::text::code::Highlighter;
use crate::console::text::{ansi, diff, hang, markdown, paragraphs, wrap};
use crate::console::theme::Theme;
use crate::model::unmarked;
use crate::protocol::NamedFile;

pub fn page(state: &State, width: usize) -> Page {
    let theme = &state.theme;
    let Some(reader) = state.reader() else { return Page::default() };
    Page::from(match &reader.reading {
        Reading::Help => help::lines(state, width),
        Reading::Command { report: Some(report), .. } => {
            let lines = ansi::lines(&abridged(&report.printed));
            lines.into_iter().flat_map(|line| wrap(line, width)).collect()
        }
        Reading::Command { .. } => {
            paragraphs("Its report will appear here. Closing this stops it.", theme.muted, width)
        }
        Reading::File {
            file: NamedFile { hunks: Some(hunks), .. }, shows_changes: true, ..
        } => diff::render(&abridged(hunks), theme, width),
        Reading::File { text: None, .. } => Lines::new(),
        Reading::File { text: Some(Err(why)), .. } => paragraphs(why, theme.failed, width),
        Reading::File { text: Some(Ok(text)), .. } if text.is_empty() => {
            paragraphs("This file is empty.", theme.muted, width)
        }
        Reading::File { file, text: Some(Ok(text)), .. } => {
            numbered(file, &abridged(text), theme, width)
        }
    })
}

/// Every character is shown, since the user may be approving it.
fn numbered(file: &NamedFile, text: &str, theme: &Theme, width: usize) -> Lines {
    let text = unmarked(text);
    let lines =
        match file.path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "md" | "markdown" => markdown::highlight(text, theme),
            kind => {
                let mut code = Highlighter::new(kind);
                text.lines().map(|line| code.line(line, theme)).collect()
            }
        };
    let digits = lines.len().to_string().len();
    let number = |number: usize| Span::styled(format!("{number:>digits$} "), theme.muted).into();
    (1..).zip(lines).flat_map(|(at, line)| hang(number(at), line, width)).collect()
}
