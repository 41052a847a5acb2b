//! Puts glyphs and captions on one line of a buffer.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::caption::Caption;
use crate::console::text::fit;

/// A note cut shorter than this says nothing.
const SHORTEST_NOTE: usize = 9;

/// Writes on one line, by columns from its left end.
pub struct Pen<'a> {
    pub buffer: &'a mut Buffer,
    pub area: Rect,
}

impl Pen<'_> {
    /// Gives the column after the text.
    pub fn write<'l>(&mut self, column: u16, line: impl Into<Line<'l>>) -> u16 {
        let room = self.area.width.saturating_sub(column);
        let line = fit(line, room.into());
        let area = Rect {
            x: self.area.x + column.min(self.area.width),
            width: line.width() as u16,
            ..self.area
        };
        area.positions().for_each(|position| self.buffer[position].reset());
        line.render(area, self.buffer);
        column + area.width
    }

    /// One of our own glyphs, which is one cell wide.
    pub fn put(&mut self, column: u16, glyph: &str, style: Style) {
        if column < self.area.width {
            let cell = &mut self.buffer[(self.area.x + column, self.area.y)];
            cell.reset();
            cell.set_symbol(glyph).set_style(style);
        }
    }

    pub fn repeat(&mut self, columns: Range<u16>, glyph: &str, style: Style) {
        columns.for_each(|column| self.put(column, glyph, style));
    }

    /// Puts a caption on the shaft of an arrow, and what does not fit there beside it.
    pub fn along(&mut self, arrow: Range<u16>, rightward: bool, caption: Caption) {
        let Caption { label, note, .. } = caption;
        let shaft = arrow.len().saturating_sub(5);
        let (on_shaft, label, note) = match noted(label.clone(), note.clone(), usize::MAX) {
            both if both.width() + 2 <= shaft => (both, Line::default(), Span::default()),
            _ if label.width() <= shaft => (fit(label, shaft), Line::default(), note),
            _ if shaft > self.sides(&arrow).into_iter().fold(0, usize::max) => {
                (fit(label, shaft), Line::default(), Span::default())
            }
            _ => return self.beside(arrow, label, note),
        };
        let lead = (shaft - on_shaft.width()).min(1) as u16 + u16::from(!rightward);
        let padded = [" ".into()].into_iter().chain(on_shaft).chain([" ".into()]);
        self.write(arrow.start + 1 + lead, padded.collect::<Line>());
        self.beside(arrow, label, note);
    }

    /// The room for text on the left and on the right.
    fn sides(&self, taken: &Range<u16>) -> [usize; 2] {
        [taken.start.saturating_sub(2), self.area.width.saturating_sub(taken.end + 1)]
            .map(usize::from)
    }

    /// Puts text to the right of `taken`, or to its left if it only fits there.
    pub fn beside(&mut self, taken: Range<u16>, label: Line<'static>, note: Span<'static>) {
        let [left, right] = self.sides(&taken);
        let needed = if label.spans.is_empty() { note.width() } else { label.width() };
        if needed == 0 {
            return;
        }
        let on_right = needed <= right || right >= left;
        if !on_right && !label.spans.is_empty() && note.width() > 0 && right >= SHORTEST_NOTE {
            // The label stays next to what it is about, and the note takes the other side.
            let note = fit(note, right - 1);
            self.write(
                taken.end,
                [" ".into()].into_iter().chain(note).chain([" ".into()]).collect::<Line>(),
            );
            return self.beside(taken, label, Span::default());
        }
        let mut line = noted(label, note, if on_right { right } else { left });
        line.spans.insert(0, " ".into());
        if !on_right || line.width() <= right {
            line.push_span(" ");
        }
        let start = if on_right { taken.end } else { taken.start - line.width() as u16 };
        self.write(start, line);
    }
}

fn noted(mut label: Line<'static>, note: Span<'static>, room: usize) -> Line<'static> {
    let wanted = note.width().min(SHORTEST_NOTE);
    if label.spans.is_empty() {
        label.push_span(note);
    } else if wanted > 0 && label.width() + 2 + wanted <= room {
        label.extend(["  ".into(), note]);
    }
    fit(label, room)
}
