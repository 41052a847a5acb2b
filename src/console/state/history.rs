//! A bounded window on history, its rows, and the row that is selected.

use std::collections::VecDeque;

use crate::console::actions::{Motion, Way};
use crate::console::pull::PAGE;
use crate::console::timeline::{Chart, Key, Kind, Row};
use crate::model::{Activation, ActivationId, EntityName, Moment, RunId, Seq};
use crate::protocol::Entry;
use crate::protocol::request::Window;

/// Entries kept. Past this, a quarter is dropped, so that rows are seldom laid out afresh. Doing
/// that for all of them must fit well within a frame.
const KEPT: usize = 5_000;
/// More is fetched when the selection is within this many rows of the window's edge.
const NEAR: usize = 150;

#[derive(Default)]
pub struct History {
    /// The one run on show, if not all.
    pub run: Option<RunId>,
    entries: VecDeque<Entry>,
    pub chart: Chart,
    live: Vec<Row>,
    /// Whether there is history before and after the window.
    pub older: bool,
    pub newer: bool,
    wanted: Option<Wanted>,
    /// `None` while following the newest.
    selection: Option<Selection>,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Beginning,
    More(Way),
}

#[derive(Clone, Copy)]
struct Selection {
    key: Key,
    activation: Option<ActivationId>,
    /// Rows above it on the screen.
    below_top: usize,
}

impl History {
    pub fn of(run: Option<RunId>) -> Self {
        Self { run, ..Self::default() }
    }

    fn live(&self) -> &[Row] {
        if self.newer && self.selection.is_some() { &[] } else { &self.live }
    }

    pub fn len(&self) -> usize {
        self.chart.rows.len() + self.live().len()
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &Row> {
        self.chart.rows.iter().chain(self.live())
    }

    pub fn moments(&self) -> impl DoubleEndedIterator<Item = &Moment> {
        self.entries.iter().map(|entry| &entry.moment)
    }

    pub fn activations(&self) -> impl DoubleEndedIterator<Item = (RunId, &Activation)> {
        self.moments().filter_map(|moment| Some((moment.run, moment.activation.as_ref()?)))
    }

    pub fn selected(&self) -> Option<usize> {
        let index = match self.selection?.key {
            Key::Live(index) => self.chart.rows.len() + index,
            key => self.chart.rows.partition_point(|row| row.key < key),
        };
        Some(index.min(self.len().checked_sub(1)?))
    }

    /// The selected row, or else the newest.
    pub fn current(&self) -> Option<&Row> {
        self.selected().map_or_else(|| self.rows().next_back(), |index| self.rows().nth(index))
    }

    pub fn entity(&self) -> Option<&EntityName> {
        match self.selected() {
            Some(index) => self.rows().nth(index)?.entity(),
            None => self.rows().rev().find_map(|row| row.to.as_ref()),
        }
    }

    pub fn top(&self, height: usize) -> usize {
        let last = self.len().saturating_sub(height);
        let Some((index, selection)) = self.selected().zip(self.selection) else { return last };
        index.saturating_sub(selection.below_top.min(height.saturating_sub(1))).min(last)
    }

    /// The top row's place among all the rows of history, and how many there are. Those outside
    /// the window are estimated from their places in the journal.
    pub fn extent(&self, height: usize, head: Seq) -> (usize, usize) {
        let seq = |entry: Option<&Entry>| entry.map_or(0, |entry| entry.seq as usize);
        let (first, last) = (seq(self.entries.front()), seq(self.entries.back()));
        let rows = |records: usize| (records * self.len()).div_ceil(last - first + 1);
        let before = if self.older { rows(first) } else { 0 };
        let after = if self.newer { rows((head as usize).saturating_sub(last)) } else { 0 };
        (before + self.top(height), before + self.len() + after)
    }

    /// Moving past the last row follows the newest again.
    pub fn select(&mut self, motion: Motion, height: usize) {
        let (top, len) = (self.top(height), self.len());
        let index = motion.from(self.selected().unwrap_or(len), len, height);
        if len == 0 || motion == Motion::End || (index == len && !self.newer) {
            return self.follow();
        }
        let index = index.min(len - 1);
        let below_top = index.saturating_sub(top).min(height.saturating_sub(1));
        let selection =
            |row: &Row| Selection { key: row.key, activation: row.activation, below_top };
        let selection = self.rows().nth(index).map(selection);
        self.selection = selection;
        self.wanted = match motion {
            Motion::Line(way) | Motion::Page(way) | Motion::By(way, _) => Some(Wanted::More(way)),
            _ => self.older.then_some(Wanted::Beginning),
        };
    }

    pub fn unfold(&mut self, is_unfolded: bool) {
        if std::mem::replace(&mut self.chart.is_unfolded, is_unfolded) != is_unfolded {
            self.chart.redo(&self.entries);
        }
    }

    pub fn follow(&mut self) {
        self.unfold(false);
        (self.selection, self.wanted) = (None, None);
    }

    /// What to fetch next, given the newest entry that the runtime has.
    pub fn window(&self, head: Seq) -> Option<Window> {
        let (Some(first), Some(last)) = (self.entries.front(), self.entries.back()) else {
            return Some(Window::Latest);
        };
        let room = self.entries.len() + PAGE <= KEPT;
        let (before, after) = (Window::Before(first.seq), Window::After(last.seq));
        let Some(index) = self.selected() else {
            let outlasts = |row: &Row| row.key < Key::Past(first.seq, 0);
            let has_gap = self.len() < NEAR && !self.chart.rows.first().is_some_and(outlasts);
            return Some(match self.newer {
                true if head.saturating_sub(last.seq) > KEPT as Seq => Window::Latest,
                // Folded rows may not fill the screen.
                false if self.older && room && has_gap => before,
                _ => after,
            });
        };
        match self.wanted {
            Some(Wanted::Beginning) => Some(Window::After(0)),
            Some(Wanted::More(Way::Previous)) if self.older && index < NEAR => Some(before),
            Some(Wanted::More(Way::Next)) if index + NEAR > self.len() => Some(after),
            _ => room.then_some(after),
        }
    }

    /// Whether there is more to fetch even if nothing new happens.
    pub fn incomplete(&self, head: Seq) -> bool {
        match self.window(head) {
            Some(Window::Before(_) | Window::After(0)) => true,
            Some(_) => self.newer,
            None => false,
        }
    }

    pub fn take(&mut self, window: Window, entries: Vec<Entry>) {
        let full = entries.len() == PAGE;
        match window {
            Window::Latest => {
                (self.entries, self.older, self.newer) = (entries.into(), full, false)
            }
            // Asked for by a window that has been discarded since.
            _ if self.entries.is_empty() => return,
            Window::After(0) => {
                (self.entries, self.older, self.newer) = (entries.into(), false, full);
                self.wanted = None;
                self.selection.iter_mut().for_each(|selection| selection.key = Key::Past(0, 0));
            }
            Window::Before(_) => {
                entries.into_iter().rev().for_each(|entry| self.entries.push_front(entry));
                self.older = full;
                if self.entries.len() > KEPT {
                    self.entries.truncate(KEPT * 3 / 4);
                    self.newer = true;
                }
            }
            Window::After(_) => {
                entries.iter().for_each(|entry| self.chart.push(entry));
                self.entries.extend(entries);
                self.newer = full;
                if self.entries.len() <= KEPT {
                    return;
                }
                self.entries.drain(..KEPT / 4);
                self.older = true;
                // A fan-out of any width folds into a few rows, which then keep their counts.
                if self.chart.size() < KEPT / 4 {
                    return;
                }
            }
        }
        // Under a reader's eyes lanes keep their order. Otherwise the first to appear comes first.
        if self.selection.is_none() && !matches!(window, Window::After(1..))
            || matches!(window, Window::After(0))
        {
            self.chart.lanes.clear();
        }
        self.chart.redo(&self.entries);
    }

    /// A selected step stays selected when it finishes, and its row passes into history.
    pub fn set_live(&mut self, live: Vec<Row>) {
        self.live = live;
        let Some(Selection { key: Key::Live(_), activation: Some(id), .. }) = self.selection else {
            return;
        };
        let is_it = |row: &&Row| {
            row.activation == Some(id) && matches!(row.kind, Kind::Running(_) | Kind::Step { .. })
        };
        let key = self.rows().rev().find(is_it).map(|row| row.key);
        if let Some((selection, key)) = self.selection.as_mut().zip(key) {
            selection.key = key;
        }
    }
}
