//! Rows as the console draws them, a passage at a time.

use std::io::{IsTerminal, stdout};

use anyhow::Result;
use crossterm::style::ContentStyle;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::backend::IntoCrossterm;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use crate::cli::print;
use crate::console::theme::Theme;
use crate::console::timeline::{Chart, Drawing, Row, gutter};

const PIPED_WIDTH: u16 = 132;
const NARROWEST: u16 = 40;
/// One entry can have any number of rows, and a buffer's height is bounded.
const TALLEST: usize = 500;

pub struct Sheet {
    width: u16,
    theme: Theme,
    zone: TimeZone,
    /// As last printed. They are printed again when the lanes or the date change.
    headings: String,
}

impl Sheet {
    pub fn new() -> Result<Self> {
        let (width, theme) = match stdout().is_terminal() {
            true => (crossterm::terminal::size()?.0.max(NARROWEST), Theme::load("terminal", None)?),
            false => (PIPED_WIDTH, Theme::default()),
        };
        Ok(Self { width, theme, zone: TimeZone::system(), headings: String::new() })
    }

    pub fn print(&mut self, chart: &Chart) -> Result<()> {
        let (rows, zone): (Vec<_>, _) = (chart.rows.iter().collect(), self.zone.clone());
        let part = |row: &Row| (row.key.passage(), zone.to_datetime(row.at).date());
        let mut first = 0;
        for rows in rows.chunk_by(|a, b| part(a) == part(b)).flat_map(|rows| rows.chunks(TALLEST)) {
            let buffer = self.draw(chart, rows, first);
            let mut lines = buffer.content.chunks(self.width.into()).map(line).peekable();
            if lines.next_if_eq(&self.headings).is_none() {
                self.headings = lines.peek().cloned().unwrap_or_default();
            }
            print::lines(lines)?;
            first += rows.len();
        }
        Ok(())
    }

    fn draw(&self, chart: &Chart, rows: &[&Row], first: usize) -> Buffer {
        let area = Rect::new(0, 0, self.width, rows.len() as u16 + 1);
        let mut buffer = Buffer::empty(area);
        let columns = [Constraint::Length(gutter::width(self.width)), Constraint::Fill(1)];
        let [times, lanes] = area.layout(&Layout::horizontal(columns));
        let date = self.zone.to_datetime(rows[0].at).date().to_string();
        let date = [Line::styled(date, self.theme.muted)].into_iter();
        for (line, area) in
            date.chain(gutter::lines(rows, &self.zone, &self.theme)).zip(times.rows())
        {
            line.render(area, &mut buffer);
        }
        Drawing { chart, rows, first, theme: &self.theme, now: Timestamp::now() }
            .render(lanes, &mut buffer);
        buffer
    }
}

fn line(cells: &[Cell]) -> String {
    let end = cells.iter().rposition(|cell| cell.symbol() != " ").map_or(0, |last| last + 1);
    let (mut line, mut covered) = (String::new(), 0);
    for run in cells[..end].chunk_by(|a, b| (a.fg, a.modifier) == (b.fg, b.modifier)) {
        let mut text = String::new();
        for cell in run {
            // A wide character fills the cells after it too.
            if covered == 0 {
                text += cell.symbol();
                covered = cell.symbol().width().max(1);
            }
            covered -= 1;
        }
        let fg = Some(run[0].fg).filter(|fg| *fg != Color::Reset);
        let style: ContentStyle =
            Style { fg, ..Style::new() }.add_modifier(run[0].modifier).into_crossterm();
        line += &style.apply(text).to_string();
    }
    line
}
