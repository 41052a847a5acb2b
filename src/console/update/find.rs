//! Searching the pane or the dialog that has the keyboard.

use ratatui::text::Line;

use super::Turn;
use crate::console::actions::{Motion, Way};
use crate::console::layout;
use crate::console::state::{Find, Pane, Scroll};
use crate::console::text::words;
use crate::console::timeline::Row;

/// How many rows of the timeline are searched at each letter.
const WHILE_TYPING: usize = 2000;

impl Turn<'_> {
    pub fn open_find(&mut self) {
        let state = &mut *self.state;
        let find = Find::new(state.find.as_ref().map_or("", Find::typed));
        let at = state.find.as_ref().and_then(|find| find.at);
        state.find = Some(Find { at, ..find });
        if state.dialog.is_none() && state.focus == Pane::Inspector {
            (state.inspector.is_searched, state.inspector.page.width) = (true, None);
            state.pulls.details_stale = true;
        }
        if self.is_in_timeline() {
            self.state.history.unfold(true);
        }
        self.count_matches();
    }

    pub fn close_find(&mut self) {
        let state = &mut *self.state;
        if state.find.take().is_some() && state.history.selected().is_none() {
            state.history.unfold(false);
        }
        if std::mem::take(&mut state.inspector.is_searched) {
            state.pulls.details_stale = true;
        }
    }

    fn is_in_timeline(&self) -> bool {
        self.state.dialog.is_none() && self.state.focus == Pane::Timeline
    }

    fn count_matches(&mut self) {
        let Some(mut find) = self.state.find.take() else { return };
        if let Some(page) = self.state.page() {
            find.search(page.lines.iter().map(Line::to_string), true);
        } else if self.state.focus == Pane::Entities {
            find.search(self.state.tree.entities.iter().map(|it| it.entity.to_string()), false);
        } else if self.state.focus == Pane::Hopper {
            let messages = self.state.hopper.view.messages.iter();
            find.search(messages.map(|it| words::call(&it.call)), false);
        }
        self.state.find = Some(find);
    }

    /// Where a search starts, and the way that it goes.
    fn origin(&mut self) -> (usize, Way) {
        let height = layout::focused_rows(self.state);
        let state = &mut *self.state;
        if let Some(page) = state.page() {
            return match page.home {
                Scroll::FromEnd(_) => (page.top(height) + height, Way::Previous),
                Scroll::FromTop(_) => (page.top(height), Way::Next),
            };
        }
        let is_hopper = state.focus == Pane::Hopper;
        (if is_hopper { state.hopper.index } else { state.entity_index().unwrap_or(0) }, Way::Next)
    }

    /// After what is sought, or what is searched, has changed.
    pub fn find_again(&mut self) {
        let Some(find) = &mut self.state.find else { return };
        (find.seeking, find.is_exhausted) = (None, false);
        if !find.is_open {
            find.at = None;
            return self.count_matches();
        }
        if self.is_in_timeline() {
            let is_here = self.state.history.selected().and(self.state.history.current());
            let found = is_here.is_some_and(|row| self.is_sought(row))
                || self.scan(Way::Previous, WHILE_TYPING);
            return self.state.find.iter_mut().for_each(|find| find.at = found.then_some(0));
        }
        self.count_matches();
        let (from, way) = self.origin();
        self.go_to_match(from, way);
    }

    pub fn next_match(&mut self, way: Way) {
        let is_in_timeline = self.is_in_timeline();
        let (origin, _) = self.origin();
        let Some(find) = self.state.find.as_mut().filter(|it| !it.typed().is_empty()) else {
            return;
        };
        if is_in_timeline {
            (find.seeking, find.is_exhausted) = (Some(way), false);
            return self.seek();
        }
        let from = match (find.at, way) {
            (None, _) => origin,
            (Some(at), Way::Next) => at + 1,
            (Some(at), Way::Previous) => at.wrapping_sub(1),
        };
        self.go_to_match(from, way);
    }

    fn go_to_match(&mut self, from: usize, way: Way) {
        let (height, (here, _)) = (layout::focused_rows(self.state), self.origin());
        let Some(find) = &mut self.state.find else { return };
        find.at = find.nearest(from, way);
        let Some(at) = find.at else { return };
        match self.state.page() {
            Some(page) => page.reveal(at, height),
            None => self.move_by(Motion::between(here, at)),
        }
    }

    fn is_sought(&self, row: &Row) -> bool {
        let sought = self.state.find.as_ref().map(Find::sought).filter(|it| !it.is_empty());
        sought.is_some_and(|sought| row.text().to_lowercase().contains(&sought))
    }

    /// Selects the nearest row that matches, if one of those that are loaded does.
    fn scan(&mut self, way: Way, most: usize) -> bool {
        let history = &self.state.history;
        let (len, here) = (history.len(), history.selected().unwrap_or(history.len()));
        let is_sought = |row| self.is_sought(row);
        let distance = match way {
            Way::Next => history.rows().skip(here + 1).take(most).position(is_sought),
            Way::Previous => history.rows().rev().skip(len - here).take(most).position(is_sought),
        };
        distance.inspect(|distance| self.move_by(Motion::By(way, distance + 1))).is_some()
    }

    /// Goes on through history as it is fetched.
    pub fn seek(&mut self) {
        let Some(way) = self.state.find.as_ref().and_then(|find| find.seeking) else { return };
        let is_found = self.scan(way, usize::MAX);
        let history = &self.state.history;
        let (here, last) =
            (history.selected().unwrap_or(history.len()), history.len().saturating_sub(1));
        let (has_more, to_the_edge) = match way {
            Way::Previous => (history.older, here),
            Way::Next => (history.newer, last.saturating_sub(here)),
        };
        if !is_found && has_more {
            return self.move_by(Motion::By(way, to_the_edge));
        }
        if let Some(find) = &mut self.state.find {
            (find.seeking, find.is_exhausted) = (None, !is_found);
            find.at = find.at.or(is_found.then_some(0));
        }
    }
}
