//! The line on which a search is typed, and the marks on what it matches.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::frame::{clear, hints};
use crate::console::actions::{Action, Way};
use crate::console::layout::{Areas, inside};
use crate::console::state::{Find, Page, Pane, State};
use crate::console::text::words;

const FIELD: u16 = 30;

pub fn draw(state: &State, areas: &Areas, buffer: &mut Buffer) {
    let Some(find) = &state.find else { return };
    let (area, page) = match (state.reader(), state.focus) {
        (Some(reader), _) => (areas.reader, Some(&reader.page)),
        (None, pane @ Pane::Inspector) => (areas.of(pane), Some(&state.inspector.page)),
        (None, pane @ Pane::Next) => (areas.of(pane), Some(&state.next.page)),
        (None, pane) => (areas.of(pane), None),
    };
    let (within, sought) = (inside(area), find.sought());
    let current = page.zip(find.at).and_then(|(page, at)| row_of(page, at, within));
    for row in within.rows().filter(|_| !sought.is_empty()) {
        let style = match current == Some(row.y) {
            true => state.theme.attention.bold(),
            false => state.theme.accent,
        };
        mark(&sought, row, style.reversed(), buffer);
    }
    if find.is_open && area.height > 0 {
        field(state, find, Rect::new(area.x + 1, area.bottom() - 1, area.width - 2, 1), buffer);
    }
}

fn row_of(page: &Page, line: usize, within: Rect) -> Option<u16> {
    let [_, lines] = page.parts(within);
    lines.rows().nth(line.checked_sub(page.top(lines.height.into()))?).map(|row| row.y)
}

/// By what is on the screen, so that it serves every pane.
fn mark(sought: &str, row: Rect, style: Style, buffer: &mut Buffer) {
    let (mut text, mut cells, mut x) = (String::new(), Vec::new(), row.x);
    while x < row.right() {
        let symbol = buffer[(x, row.y)].symbol();
        cells.push((text.len(), x));
        text += &symbol.to_lowercase();
        x += symbol.width().max(1) as u16;
    }
    for (start, _) in text.match_indices(sought) {
        for &(_, x) in cells.iter().filter(|(at, _)| (start..start + sought.len()).contains(at)) {
            buffer[(x, row.y)].set_style(style);
        }
    }
}

fn field(state: &State, find: &Find, border: Rect, buffer: &mut Buffer) {
    let theme = &state.theme;
    let is_in_timeline = state.dialog.is_none() && state.focus == Pane::Timeline;
    let standing: Line = match (find.place(), find.at) {
        _ if find.typed().is_empty() => Line::default(),
        _ if find.seeking.is_some() => {
            Span::styled(format!("{} searching", words::spinner(state.now)), theme.running).into()
        }
        _ if find.is_exhausted => Span::styled("no more matches", theme.failed).into(),
        (_, None) if is_in_timeline => {
            hints(state, &[(Action::Match(Way::Previous), "search all history")], border.width)
        }
        _ if is_in_timeline => Line::default(),
        (Some(place), _) => {
            Span::styled(format!("{} of {}", place + 1, find.matches.len()), theme.muted).into()
        }
        (None, _) => Span::styled("no match", theme.failed).into(),
    };
    let standing_width = standing.width() as u16;
    let width = FIELD.min(border.width.saturating_sub(standing_width + 5));
    clear(border, buffer);
    Span::styled(" / ", theme.key).render(border, buffer);
    find.editor.render(Rect { x: border.x + 3, width, ..border }, buffer);
    standing.right_aligned().render(Rect { width: border.width - 1, ..border }, buffer);
}
