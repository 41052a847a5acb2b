//! Draws rows of the timeline under a line of headings.

use std::ops::Range;

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::caption::Caption;
use super::lanes::Lanes;
use super::{Chart, Kind, Row, Stretch, Wait};
use crate::console::text::fit;
use crate::console::theme::Theme;
use crate::model::HopKind;

/// A note cut shorter than this says nothing.
const SHORTEST_NOTE: usize = 9;

pub struct Drawing<'a> {
    pub chart: &'a Chart,
    pub rows: &'a [&'a Row],
    /// The place of the first of them in the chart.
    pub first: usize,
    pub theme: &'a Theme,
    pub now: Timestamp,
}

fn lane_line(wait: Option<Wait>, theme: &Theme) -> Span<'static> {
    match wait {
        None => Span::styled("┊", theme.faint),
        Some(Wait::Return) => Span::styled("║", theme.waiting),
        Some(Wait::Person) => Span::styled("╏", theme.attention),
    }
}

pub fn legend(theme: &Theme) -> Line<'static> {
    let marks = [
        (Span::styled("┃", theme.ok), " step  "),
        (lane_line(Some(Wait::Return), theme), " awaiting a return  "),
        (lane_line(None, theme), " idle"),
    ];
    marks.into_iter().flat_map(|(mark, word)| [mark, Span::styled(word, theme.muted)]).collect()
}

impl Widget for Drawing<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let lanes = Lanes::place(&self.chart.lanes, self.rows, area.width);
        let in_view = |stretch: &&Stretch| {
            stretch.rows.end > self.first && stretch.rows.start <= self.first + self.rows.len()
        };
        let stretches: Vec<_> = self.chart.stretches.iter().filter(in_view).collect();
        for (line, area) in area.rows().enumerate() {
            let mut pen = Pen { buffer, area };
            let Some(offset) = line.checked_sub(1) else {
                self.headings(&mut pen, &lanes);
                continue;
            };
            // Below the last row, lanes go on as they stand now.
            let index = self.first + offset.min(self.rows.len());
            for (&entity, &column) in &lanes.columns {
                let holds = |s: &&&Stretch| s.rows.contains(&index) && s.entity == *entity;
                let wait = stretches.iter().find(holds).map(|stretch| stretch.wait);
                pen.write(column, lane_line(wait, self.theme));
            }
            if let Some(row) = self.rows.get(offset) {
                self.row(&mut pen, &lanes, row);
            }
        }
    }
}

impl Drawing<'_> {
    fn headings(&self, pen: &mut Pen, lanes: &Lanes) {
        let mut free = 0;
        if lanes.columns.first().is_some_and(|(_, &column)| column >= 12) {
            free = pen.write(0, Span::styled("outside ", self.theme.muted));
        }
        for (&entity, &column) in &lanes.columns {
            let name = Span::styled(lanes.heading(entity), Style::new().bold());
            let name = fit(name, usize::from(lanes.pitch - 1));
            let start = column.saturating_sub(name.width() as u16 / 2).max(free);
            free = pen.write(start, name) + 1;
        }
        let more = format!("+{} more", lanes.hidden);
        let start = pen.area.width.saturating_sub(more.len() as u16);
        if lanes.hidden > 0 && start >= free {
            pen.write(start, Span::styled(more, self.theme.muted));
        }
    }

    fn row(&self, pen: &mut Pen, lanes: &Lanes, row: &Row) {
        let mut caption = Caption::of(row, self.theme, self.now);
        let (from, to) = (lanes.column(row.from.as_ref()), lanes.column(row.to.as_ref()));
        if let Some(entity) = row.to.as_ref().filter(|entity| lanes.cuts(entity)) {
            let word = if row.from == row.to { "in" } else { "to" };
            caption.label.push_span(format!(" {word} {}", entity.leaf()));
        }
        if matches!(row.kind, Kind::End(_)) {
            pen.repeat(0..pen.area.width, "─", self.theme.faint);
        }
        if from == to {
            pen.write(to, Span::styled(caption.glyph, caption.style));
            let label = to..to.saturating_add(2 + caption.label.width() as u16);
            let whole = usize::from(label.end) + caption.note.width() + 2;
            if matches!(row.kind, Kind::Notice(_))
                && whole > pen.area.width.into()
                && to > pen.area.width / 2
            {
                // A notice is worth reading, so its text takes the wider side.
                pen.beside(label, Line::default(), std::mem::take(&mut caption.note));
            }
            return pen.beside(to..to + 1, caption.label, caption.note);
        }

        let style = caption.style;
        let returns = matches!(row.kind, Kind::Hop(HopKind::Return { .. }));
        let (left, right) = (from.min(to), from.max(to));
        pen.repeat(left + 1..right, if returns { "╌" } else { "─" }, style);
        let tail = match (row.from.is_some(), returns, from < to) {
            (false, ..) => "○",
            (_, true, true) => "╰",
            (_, true, false) => "╯",
            (_, false, true) => "├",
            (_, false, false) => "┤",
        };
        pen.write(from, Span::styled(tail, style));
        let (column, head) = if from < to { (to - 1, "►") } else { (to + 1, "◄") };
        pen.write(column, Span::styled(head, style));
        pen.along(left..right + 1, from < to, caption);
    }
}

/// Writes on one line, by columns from its left end.
struct Pen<'a> {
    buffer: &'a mut Buffer,
    area: Rect,
}

impl Pen<'_> {
    /// Gives the column after the text.
    fn write<'l>(&mut self, column: u16, line: impl Into<Line<'l>>) -> u16 {
        let room = self.area.width.saturating_sub(column);
        let line = fit(line, room.into());
        let area = Rect { x: self.area.x + column, width: line.width() as u16, ..self.area };
        area.positions().for_each(|position| self.buffer[position].reset());
        line.render(area, self.buffer);
        column + area.width
    }

    fn repeat(&mut self, columns: Range<u16>, glyph: &str, style: Style) {
        self.write(columns.start, Span::styled(glyph.repeat(columns.len()), style));
    }

    /// Puts a caption on the shaft of an arrow, and what does not fit there beside it.
    fn along(&mut self, arrow: Range<u16>, rightward: bool, caption: Caption) {
        let Caption { label, note, .. } = caption;
        let shaft = arrow.len().saturating_sub(5);
        let (on_shaft, label, note) = match noted(label.clone(), note.clone(), usize::MAX) {
            both if both.width() + 2 <= shaft => (both, Line::default(), Span::default()),
            _ if label.width() <= shaft => (fit(label, shaft), Line::default(), note),
            _ => return self.beside(arrow, label, note),
        };
        let lead = (shaft - on_shaft.width()).min(1) as u16 + u16::from(!rightward);
        let padded = [" ".into()].into_iter().chain(on_shaft).chain([" ".into()]);
        self.write(arrow.start + 1 + lead, padded.collect::<Line>());
        self.beside(arrow, label, note);
    }

    /// Puts text to the right of `taken`, or to its left if it only fits there.
    fn beside(&mut self, taken: Range<u16>, label: Line<'static>, note: Span<'static>) {
        let right = usize::from(self.area.width.saturating_sub(taken.end + 1));
        let left = usize::from(taken.start.saturating_sub(2));
        let needed = if label.spans.is_empty() { note.width() } else { label.width() };
        if needed == 0 {
            return;
        }
        let on_right = needed <= right || right >= left;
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
