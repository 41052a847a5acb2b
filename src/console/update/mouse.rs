//! Clicks and the wheel.

use ratatui::layout::Position;

use super::Turn;
use crate::console::actions::{Action, Motion, Way};
use crate::console::layout::{self, inside};
use crate::console::panes::{entities, footer, hopper, inbox, inspector, next, picker};
use crate::console::state::{Dialog, Pane, Tab};

const WHEEL_LINES: usize = 3;

impl Turn<'_> {
    fn pane_at(&self, at: Position) -> Option<Pane> {
        let areas = layout::areas(self.state);
        Pane::ALL.into_iter().find(|&pane| areas.of(pane).contains(at))
    }

    pub fn wheel(&mut self, at: Position, way: Way) {
        let motion = Motion::By(way, WHEEL_LINES);
        match (&self.state.dialog, self.pane_at(at)) {
            (Some(Dialog::Reader(_)), _) => self.move_by(motion),
            (Some(Dialog::Picker(_) | Dialog::Chirp), _) => self.highlight(way),
            (None, Some(pane @ (Pane::Entities | Pane::Hopper))) => {
                self.focus(pane);
                self.move_in(pane, Motion::Line(way));
            }
            (None, Some(pane)) => self.move_in(pane, motion),
            _ => {}
        }
    }

    pub fn click(&mut self, at: Position) {
        let areas = layout::areas(self.state);
        if areas.footer.contains(at) {
            let action = footer::action_at(self.state, areas.footer, at.x);
            return action.into_iter().for_each(|action| self.act(action, None));
        }
        match (&mut self.state.dialog, areas.header.contains(at)) {
            (Some(Dialog::Picker(it)), _) => {
                if let Some(index) = picker::match_at(it, areas.body, at) {
                    it.highlighted = index;
                    self.accept();
                }
            }
            (Some(_), _) => {}
            (None, true) if at.x > areas.header.width / 2 => self.act(Action::Attend, None),
            (None, _) => self.pane_at(at).into_iter().for_each(|pane| self.click_in(pane, at)),
        }
    }

    fn click_in(&mut self, pane: Pane, at: Position) {
        let state = &*self.state;
        let area = layout::areas(state).of(pane);
        let (within, height) = (inside(area), layout::rows(state, pane));
        let row = (within.y..within.bottom()).position(|y| y == at.y);
        let tab = |tab_at: fn(u16) -> Option<Tab>| tab_at(at.x - area.x).filter(|_| at.y == area.y);
        if (pane, state.focus) == (Pane::Inbox, Pane::Inbox) {
            return inbox::choice_at(state, within, at).into_iter().for_each(|it| self.choose(it));
        }
        let target = match pane {
            Pane::Timeline => row
                .and_then(|row| Some(state.history.top(height) + row.checked_sub(1)?))
                .filter(|index| *index < state.history.len()),
            Pane::Entities => row.and_then(|row| entities::entity_at(state, height, row)),
            Pane::Hopper => row.and_then(|row| hopper::message_at(state, within, row)),
            Pane::Next | Pane::Inspector | Pane::Inbox => None,
        };
        self.focus(pane);
        let state = &*self.state;
        let here = match pane {
            Pane::Timeline => state.history.selected().unwrap_or(state.history.len()),
            Pane::Entities => state.entity_index().unwrap_or(0),
            _ => state.hopper.index,
        };
        match (pane, target) {
            (_, Some(target)) => self.move_in(pane, Motion::between(here, target)),
            (Pane::Inspector, _) => {
                let tab = tab(inspector::tab_at).filter(|tab| state.tabs().contains(tab));
                tab.into_iter().for_each(|tab| self.show_tab(tab));
            }
            (Pane::Next, _) => {
                tab(next::tab_at)
                    .into_iter()
                    .for_each(|it| self.show_next_source(it == Tab::Source));
            }
            _ => {}
        }
    }
}
