//! Lines that have been wrapped for a pane, and how far they are scrolled.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use crate::console::actions::Motion;

#[derive(Default)]
pub struct Page {
    /// These stay above the others.
    pub heading: Vec<Line<'static>>,
    pub lines: Vec<Line<'static>>,
    /// The width that the lines were made for. `None` when they must be made again.
    pub width: Option<u16>,
    /// Where it stands until the user scrolls.
    pub home: Scroll,
    pub scrolled: Option<Scroll>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scroll {
    FromTop(usize),
    /// Stays in place when earlier lines are added.
    FromEnd(usize),
}

impl Default for Scroll {
    fn default() -> Self {
        Self::FromTop(0)
    }
}

impl From<Vec<Line<'static>>> for Page {
    fn from(lines: Vec<Line<'static>>) -> Self {
        Self { lines, ..Self::default() }
    }
}

impl Page {
    /// Where the heading and the lines go.
    pub fn parts(&self, area: Rect) -> [Rect; 2] {
        let heading = self.heading.len().min(usize::from(area.height / 2)) as u16;
        area.layout(&Layout::vertical([Constraint::Length(heading), Constraint::Fill(1)]))
    }

    /// As it is drawn.
    pub fn text(&self) -> String {
        self.heading.iter().chain(&self.lines).map(|line| format!("{line}\n")).collect()
    }

    /// Brings a line into view.
    pub fn reveal(&mut self, line: usize, height: usize) {
        let top = self.top(height);
        if !(top..top + height).contains(&line) {
            self.scroll(Motion::between(top, line.saturating_sub(height / 3)), height);
        }
    }

    pub fn top(&self, height: usize) -> usize {
        let last = self.lines.len().saturating_sub(height);
        match self.scrolled.unwrap_or(self.home) {
            Scroll::FromTop(lines) => lines.min(last),
            Scroll::FromEnd(lines) => last.saturating_sub(lines),
        }
    }

    pub fn scroll(&mut self, motion: Motion, height: usize) {
        let last = self.lines.len().saturating_sub(height);
        let top = motion.from(self.top(height), last, height);
        let scroll = match self.home {
            Scroll::FromEnd(_) if top == last || motion != Motion::Top => {
                Scroll::FromEnd(last - top)
            }
            _ => Scroll::FromTop(top),
        };
        self.scrolled = Some(scroll).filter(|scroll| *scroll != self.home);
    }

    /// For new content.
    pub fn reset(&mut self) {
        (self.width, self.scrolled) = (None, None);
    }
}
