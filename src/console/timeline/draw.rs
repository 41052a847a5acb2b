//! Draws rows of the timeline under a line of headings.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::caption::Caption;
use super::lanes::Lanes;
use super::pen::Pen;
use super::{Chart, Kind, Row, Stretch, Wait};
use crate::console::text::fit;
use crate::console::theme::Theme;
use crate::model::HopKind;

/// Idle lanes that are closer than this would be a wall of dots, so they are not drawn.
const CLOSEST_IDLE: u16 = 5;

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
        let lanes = Lanes::place(self.chart, self.rows, area.width);
        let in_view = |stretch: &&Stretch| {
            stretch.rows.end > self.first.max(stretch.rows.start)
                && stretch.rows.start <= self.first + self.rows.len()
        };
        let stretches = self.chart.stretches.iter().filter(in_view);
        let stretches: Vec<_> = stretches
            .filter_map(|stretch| Some((stretch, lanes.columns.get(&stretch.entity)?)))
            .collect();
        for (line, area) in area.rows().enumerate() {
            let mut pen = Pen { buffer, area };
            let Some(offset) = line.checked_sub(1) else {
                self.headings(&mut pen, &lanes);
                continue;
            };
            // Below the last row, lanes go on as they stand now.
            let index = self.first + offset.min(self.rows.len());
            for (entity, &column) in lanes.columns.iter().filter(|_| lanes.pitch >= CLOSEST_IDLE) {
                let line = match entity.as_str().contains('@') {
                    true => Span::styled("╎", self.theme.accent.dim()),
                    false => lane_line(None, self.theme),
                };
                pen.put(column, &line.content, line.style);
            }
            let waits = stretches.iter().filter(|(stretch, _)| stretch.rows.contains(&index));
            for &(stretch, &column) in waits {
                let line = lane_line(Some(stretch.wait), self.theme);
                pen.put(column, &line.content, line.style);
            }
            if let Some(row) = self.rows.get(offset) {
                self.row(&mut pen, &lanes, row);
            }
        }
    }
}

impl Drawing<'_> {
    fn headings(&self, pen: &mut Pen, lanes: &Lanes) {
        if lanes.are_crowded() {
            return self.ticks(pen, lanes);
        }
        let mut free = 0;
        if lanes.columns.first().is_some_and(|(_, &column)| column >= 12) {
            free = pen.write(0, Span::styled("outside ", self.theme.muted));
        }
        for (&entity, &column) in &lanes.columns {
            let name = fit(self.name(lanes.heading(entity)), usize::from(lanes.pitch - 1));
            let start = column.saturating_sub(name.width() as u16 / 2).max(free);
            free = pen.write(start, name) + 1;
        }
        let more = format!("+{} more", lanes.hidden);
        let start = pen.area.width.saturating_sub(more.len() as u16);
        if lanes.hidden > 0 && start >= free {
            pen.write(start, Span::styled(more, self.theme.muted));
        }
    }

    fn name<'n>(&self, name: &'n str) -> Line<'n> {
        let (entity, garden) = name.split_at(name.rfind('@').unwrap_or(name.len()));
        vec![Span::styled(entity, Style::new().bold()), Span::styled(garden, self.theme.accent)]
            .into()
    }

    /// Names as many lanes as there is room for, like the ticks of an axis.
    fn ticks(&self, pen: &mut Pen, lanes: &Lanes) {
        let mut free = 0;
        for (&entity, &column) in &lanes.columns {
            if column >= free {
                pen.put(column, "╭", self.theme.faint);
                free = pen.write(column + 1, self.name(lanes.short(entity))) + 1;
            }
        }
    }

    fn row(&self, pen: &mut Pen, lanes: &Lanes, row: &Row) {
        let whom = row.to.as_ref().and_then(|entity| lanes.reminder(entity));
        let mut caption = Caption::of(row, whom, self.theme, self.now);
        let (from, to) = (lanes.column(row.from.as_ref()), lanes.column(row.to.as_ref()));
        if matches!(row.kind, Kind::End(..)) {
            pen.repeat(0..pen.area.width, "─", self.theme.faint);
        }
        if from == to {
            pen.put(to, caption.glyph, caption.style);
            let label = to..to.saturating_add(2 + caption.label.width() as u16);
            let whole = usize::from(label.end) + caption.note.width() + 2;
            if matches!(row.kind, Kind::Notice(_) | Kind::Hop(HopKind::Have { .. }))
                && whole > pen.area.width.into()
                && to > pen.area.width / 2
            {
                // A notice and a continuation are worth reading, so they take the wider side.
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
        let (short, head) = if from < to { (to - 1, "►") } else { (to + 1, "◄") };
        // It stops short of the lane, unless no lane is drawn there.
        let column = if lanes.pitch < CLOSEST_IDLE { to } else { short };
        pen.put(from, tail, style);
        pen.put(column, head, style);
        pen.along(left..right + 1, from < to, caption);
    }
}
