//! What the panes have in common: borders, titles, scrolling and key hints.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};
use ratatui_textarea::TextArea;

use crate::console::actions::Action;
use crate::console::layout::inside;
use crate::console::state::{Page, Pane, State};
use crate::console::text::fit;
use crate::console::theme::Theme;
use crate::protocol::Urgency;

/// A border with words set into it.
pub struct Frame<'a> {
    area: Rect,
    buffer: &'a mut Buffer,
    theme: &'a Theme,
    /// Heavy lines show where the keyboard is, without relying on colour.
    focused: bool,
    style: Style,
}

impl<'a> Frame<'a> {
    pub fn pane(state: &'a State, pane: Pane, area: Rect, buffer: &'a mut Buffer) -> Self {
        let theme = &state.theme;
        let focused = state.focus == pane && state.dialog.is_none();
        let style = match pane {
            Pane::Inbox
                if state.inbox.current().is_some_and(|ask| ask.urgency != Urgency::News) =>
            {
                theme.attention
            }
            _ if focused => theme.accent,
            Pane::Next if state.paused() => theme.attention,
            _ => theme.faint,
        };
        Self { area, buffer, theme, focused, style }.bordered()
    }

    pub fn dialog(theme: &'a Theme, area: Rect, buffer: &'a mut Buffer) -> Self {
        clear(area, buffer);
        Self { area, buffer, theme, focused: true, style: theme.accent }.bordered()
    }

    fn bordered(self) -> Self {
        let lines = if self.focused { BorderType::Thick } else { BorderType::Rounded };
        Block::bordered()
            .border_type(lines)
            .border_style(self.style)
            .render(self.area, self.buffer);
        self
    }

    pub fn name(&self, name: &'static str) -> Span<'static> {
        let plain = self.style == self.theme.faint;
        Span::styled(name, if plain { Style::new() } else { self.style }.bold())
    }

    pub fn title(&mut self, name: &'static str, about: &str) {
        let about = if about.is_empty() { String::new() } else { format!(" · {about}") };
        self.top(
            vec![self.name(name), Span::styled(about, self.theme.muted)].into(),
            Line::default(),
        );
    }

    pub fn top(&mut self, left: Line, right: Line) {
        self.edge(self.area.y, left, right);
    }

    pub fn bottom(&mut self, left: Line, right: Line) {
        self.edge(self.area.bottom() - 1, left, right);
    }

    /// The right is left out if both do not fit.
    fn edge(&mut self, y: u16, left: Line, right: Line) {
        let room = usize::from(self.area.width.saturating_sub(4));
        let left = fit(left, room);
        let right = fit(right, usize::MAX);
        let both = left.width() + right.width() + 3 <= room;
        let at_right = (self.area.right() - 3).saturating_sub(right.width() as u16);
        for (x, line, shown) in [(self.area.x + 1, left, true), (at_right, right, both)] {
            if shown && line.width() > 0 {
                let padded: Line =
                    [" ".into()].into_iter().chain(line).chain([" ".into()]).collect();
                let area = Rect::new(x, y, padded.width() as u16, 1);
                Clear.render(area, self.buffer);
                padded.render(area, self.buffer);
            }
        }
    }

    pub fn lines<'l>(&mut self, lines: impl IntoIterator<Item = &'l Line<'l>>) {
        write(lines, inside(self.area), self.buffer);
    }

    pub fn page(&mut self, page: &Page, area: Rect) {
        let [heading, area] = page.parts(area);
        write(&page.heading, heading, self.buffer);
        let top = page.top(area.height.into());
        write(&page.lines[top..], area, self.buffer);
        self.thumb(area, top, page.lines.len());
    }

    /// Marks on the right border which part of `len` rows is in `area`.
    pub fn thumb(&mut self, area: Rect, top: usize, len: usize) {
        let height = usize::from(area.height);
        if len <= height || height == 0 {
            return;
        }
        let size = (height * height / len).max(1);
        let start = (top * (height - size)).div_ceil(len - height);
        let (glyph, style) =
            if self.focused { ("█", self.style) } else { ("┃", self.theme.muted) };
        for row in area.rows().skip(start).take(size) {
            self.buffer[(self.area.right() - 1, row.y)].set_symbol(glyph).set_style(style);
        }
    }

    /// Marks the selected row, and lights it up if `lit`.
    pub fn select(&mut self, y: u16, lit: bool) {
        let row = Rect::new(self.area.x + 1, y, self.area.width - 2, 1);
        self.buffer[row.as_position()].set_symbol("▌").set_style(self.theme.accent);
        if lit {
            self.buffer.set_style(row, self.theme.selection);
        }
    }
}

pub fn write<'l>(lines: impl IntoIterator<Item = &'l Line<'l>>, area: Rect, buffer: &mut Buffer) {
    for (line, row) in lines.into_iter().zip(area.rows()) {
        line.render(row, buffer);
    }
}

/// Also removes a wide character that would reach into `area` from its left.
pub fn clear(area: Rect, buffer: &mut Buffer) {
    Clear.render(area, buffer);
    for row in area.rows().filter(|row| row.x > 0) {
        let cell = &mut buffer[(row.x - 1, row.y)];
        if Span::from(cell.symbol()).width() > 1 {
            cell.set_char(' ');
        }
    }
}

pub fn hint(key: &str, word: &str, theme: &Theme) -> Line<'static> {
    vec![Span::styled(key.to_owned(), theme.key), Span::styled(format!(" {word}"), theme.muted)]
        .into()
}

/// The keys for these actions, as many as fit.
pub fn hints(state: &State, actions: &[(Action, &str)], width: u16) -> Line<'static> {
    let mut used = 0;
    let all = actions.iter().map(|(action, word)| hint(&state.key(*action), word, &state.theme));
    spaced(all.take_while(|hint| {
        used += hint.width() + 2;
        used <= usize::from(width) + 2
    }))
}

/// Text that is being typed, after a prompt, or `advice` while there is none.
pub fn typing(editor: &TextArea, advice: &str, area: Rect, theme: &Theme, buffer: &mut Buffer) {
    let text = Rect { x: area.x + 2, width: area.width.saturating_sub(2), ..area };
    Span::styled("›", theme.key).render(area, buffer);
    if editor.is_empty() {
        let cursor = Span::styled(" ", Style::new().reversed());
        Line::from(vec![cursor, Span::styled(advice, theme.muted)]).render(text, buffer);
    } else {
        editor.render(text, buffer);
    }
}

pub fn spaced<'l>(parts: impl IntoIterator<Item = Line<'l>>) -> Line<'l> {
    let parts = parts.into_iter().filter(|part| part.width() > 0);
    parts.flat_map(|part| ["  ".into()].into_iter().chain(part)).skip(1).collect()
}

/// A box of this size in the middle of `area`.
pub fn middle(area: Rect, width: u16, height: u16) -> Rect {
    area.centered(width.into(), height.into())
}

/// A box of this size whose top stays put as its height changes.
pub fn raised(area: Rect, width: u16, height: u16) -> Rect {
    let y = area.y + area.height / 6;
    Rect { y, height: height.min(area.bottom() - y), ..middle(area, width, 1) }
}
