//! Moving between panes, tabs and rows.

use super::Turn;
use crate::console::actions::{Motion, Way};
use crate::console::layout;
use crate::console::state::{Dialog, History, Pane, Tab};
use crate::console::timeline::{Key, Kind};
use crate::model::RunId;

impl Turn<'_> {
    pub fn focus(&mut self, pane: Pane) {
        let state = &mut *self.state;
        if state.focus == pane {
            return;
        }
        if state.focus != Pane::Inbox {
            state.came_from = state.focus;
        }
        match pane {
            Pane::Hopper => state.hopper.browse(),
            Pane::Next => {}
            _ => state.hopper.is_browsed = false,
        }
        state.focus = pane;
        state.pulls.overview_stale = true;
        self.close_find();
    }

    pub fn change_pane(&mut self, way: Way) {
        let state = &mut *self.state;
        state.hopper.is_browsed = false;
        let is_there = |pane: &Pane| match pane {
            _ if *pane == state.focus => true,
            Pane::Next => state.shows_next(),
            Pane::Inbox => state.inbox.current().is_some(),
            _ => true,
        };
        let panes: Vec<_> = Pane::ALL.into_iter().filter(is_there).collect();
        let here = panes.iter().position(|pane| *pane == state.focus).unwrap_or(0);
        self.focus(panes[way.around(here, panes.len())]);
    }

    /// Goes to the pane that says more of what is selected.
    pub fn enter(&mut self) {
        let state = &mut *self.state;
        match state.focus {
            Pane::Timeline => match state.history.current() {
                Some(row) if matches!(row.kind, Kind::Deciding(_)) => {
                    let mut asks = state.inbox.asks.iter();
                    let index = asks
                        .position(|ask| ask.run == row.run && Some(&ask.entity) == row.entity());
                    if let Some(index) = index {
                        state.inbox.go_to(index);
                        self.focus(Pane::Inbox);
                    }
                }
                Some(row) if row.times > 1 && matches!(row.key, Key::Past(..)) => {
                    state.history.unfold(true);
                    self.reselected();
                }
                Some(row) if matches!(row.kind, Kind::Next(_)) => self.focus(Pane::Next),
                _ => self.focus(Pane::Inspector),
            },
            Pane::Entities => self.focus(Pane::Hopper),
            Pane::Hopper if state.message().is_some() => self.focus(Pane::Next),
            Pane::Inspector => state.inspector.is_unfolded = !state.inspector.is_unfolded,
            Pane::Hopper | Pane::Next | Pane::Inbox => {}
        }
    }

    /// Whether tabs and levels are those of the step to come.
    fn looks_ahead(&self) -> bool {
        self.state.focus == Pane::Next || self.state.hopper.is_browsed && self.state.shows_next()
    }

    pub fn change_tab(&mut self, way: Way) {
        match self.looks_ahead() {
            true => self.show_next_source(!self.state.next.shows_source),
            false => {
                let tabs = self.state.tabs();
                self.show_tab(tabs[way.around(self.state.inspector.tab as usize, tabs.len())]);
            }
        }
    }

    pub fn show_tab(&mut self, tab: Tab) {
        self.state.inspector.tab = tab;
        self.reselected();
    }

    pub fn show_next_source(&mut self, shows_source: bool) {
        self.state.next.shows_source = shows_source;
        self.state.next.page.reset();
    }

    pub fn change_level(&mut self, way: Way) {
        let looks_ahead = self.looks_ahead();
        let (next, inspector) = (&mut self.state.next, &mut self.state.inspector);
        let (stack, level, page) = if looks_ahead {
            next.shows_source = true;
            (next.preview.as_ref().map(|it| &it.stack), &mut next.level, &mut next.page)
        } else {
            inspector.tab = Tab::Source;
            let stack = inspector.shown.as_ref().map(|it| &it.view.stack);
            (stack, &mut inspector.level, &mut inspector.page)
        };
        let last = stack.map_or(0, |stack| stack.levels.len().saturating_sub(1));
        *level = Motion::Line(way).from(*level, last, 1);
        page.reset();
    }

    pub fn move_by(&mut self, motion: Motion) {
        let height = layout::focused_rows(self.state);
        match self.state.reader_mut() {
            Some(reader) => reader.page.scroll(motion, height),
            None => self.move_in(self.state.focus, motion),
        }
    }

    pub fn move_in(&mut self, pane: Pane, motion: Motion) {
        let state = &mut *self.state;
        let height = layout::rows(state, pane);
        match pane {
            Pane::Timeline => {
                state.tree.chosen = None;
                state.history.select(motion, height);
                state.pulls.overview_stale = true;
                self.reselected();
            }
            Pane::Entities => {
                if let Some(from) = state.entity().map(|view| view.entity.clone()) {
                    state.tree.choose(&from, motion, height);
                    self.reselected();
                }
            }
            Pane::Hopper => state.hopper.select(motion, height),
            Pane::Next => state.next.page.scroll(motion, height),
            Pane::Inspector => state.inspector.page.scroll(motion, height),
            Pane::Inbox => state.inbox.page.scroll(motion, height),
        }
        self.state.pulls.details_stale = true;
    }

    /// Undoes one thing, the most recent kind first.
    pub fn back(&mut self) {
        if self.state.find.is_some() {
            return self.close_find();
        }
        let state = &mut *self.state;
        match state.dialog.take() {
            Some(Dialog::Leaving { was_paused }) => self.pause(was_paused),
            Some(Dialog::Editor(reader)) => self.leave_editor(reader),
            Some(_) => state.prompt.supersedes = None,
            None if state.focus == Pane::Inbox && state.inbox.is_choosing => {
                state.inbox.is_choosing = false;
            }
            None if state.focus == Pane::Inbox => self.leave_inbox(),
            None if state.zoomed => state.zoomed = false,
            None if state.focus == Pane::Next && state.hopper.is_browsed => {
                self.focus(Pane::Hopper)
            }
            None if state.tree.chosen.is_some()
                || state.history.selected().is_some()
                || state.inspector.pinned().is_some() =>
            {
                self.follow();
            }
            None if state.focus != Pane::Timeline => self.focus(Pane::Timeline),
            None => self.show_run(None),
        }
    }

    pub fn follow(&mut self) {
        self.state.tree.chosen = None;
        self.state.history.follow();
        self.state.pulls.overview_stale = true;
        self.reselected();
    }

    fn reselected(&mut self) {
        self.state.inspector.level = 0;
        self.state.inspector.page.reset();
        self.state.pulls.details_stale = true;
    }

    pub fn show_run(&mut self, run: Option<RunId>) {
        if self.state.history.run != run {
            self.state.history = History::of(run);
            self.follow();
        }
    }
}
