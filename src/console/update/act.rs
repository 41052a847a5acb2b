//! What each action does.

use crossterm::event::KeyEvent;

use super::Turn;
use crate::console::actions::{Action, Motion, Way};
use crate::console::layout;
use crate::console::message::{Command, Errand};
use crate::console::state::{Dialog, History, Pane, Tab, Tone};
use crate::model::RunId;

impl Turn<'_> {
    pub fn act(&mut self, action: Action, key: KeyEvent) {
        let state = &mut *self.state;
        match action {
            Action::Pause => self.pause(!self.state.paused()),
            Action::Step if state.paused() => self.step(),
            Action::Step => self.pause(true),
            Action::Attend => self.attend(),
            Action::Chirp => state.dialog = Some(Dialog::Chirp),
            Action::Help => state.dialog = Some(Dialog::Help),
            Action::Quit if state.attached || state.active().is_empty() => {
                self.commands.push(Command::Quit)
            }
            Action::Quit => state.dialog = Some(Dialog::Quit),
            Action::Stop => self.commands.push(Command::Quit),
            Action::Wait => {
                state.dialog = Some(Dialog::Leaving { was_paused: state.paused() });
                self.pause(true);
            }
            Action::Suspend => self.commands.push(Command::Suspend),
            Action::Back => self.back(),
            Action::Zoom => state.zoomed = !state.zoomed,
            Action::OneRun => {
                let run = state.history.current().map(|row| row.run);
                self.show_run(run.filter(|_| self.state.history.run.is_none()));
            }
            Action::Pane(way) => self.change_pane(way),
            Action::Tab(way) => {
                let inspector = &mut state.inspector;
                inspector.tab = Tab::ALL[way.around(inspector.tab as usize, Tab::ALL.len())].0;
                self.reselected();
            }
            Action::Move(motion) => self.move_by(motion),
            Action::Ask(way) => state.inbox.turn(way),
            Action::Perform => self.perform(),
            Action::Dismiss => self.answer(Some(String::new())),
            Action::Choose => self.choose(key),
            Action::NewLine => {
                state.inbox.edit().into_iter().for_each(|draft| draft.insert_newline())
            }
            Action::Send if state.dialog == Some(Dialog::Chirp) => self.chirp(),
            Action::Send => self.send_draft(),
            Action::Complete => {
                let offers = state.prompt.completions(&state.tree.entities);
                if let Some(offer) = offers.get(state.prompt.highlighted) {
                    state.prompt.set(&offer.line);
                }
            }
            Action::NextCompletion => {
                let offers = state.prompt.completions(&state.tree.entities).len();
                state.prompt.highlighted = Way::Next.around(state.prompt.highlighted, offers);
            }
            Action::Recall(way) => state.prompt.recall(way),
        }
    }

    fn pause(&mut self, paused: bool) {
        let state = &mut *self.state;
        state.status.iter_mut().for_each(|status| status.paused = paused);
        state.pulls.pause_is_newer = true;
        state.steps = state.steps.min(1);
        self.send(Errand::Pause(paused));
    }

    fn step(&mut self) {
        self.follow();
        self.state.steps += 1;
        if self.state.steps == 1 {
            self.send(Errand::Step);
        }
    }

    pub fn stepped(&mut self) {
        self.state.pulls.overview_stale = true;
        self.state.steps = self.state.steps.saturating_sub(1);
        if self.state.steps > 0 && self.state.paused() {
            self.send(Errand::Step);
        } else {
            self.state.steps = 0;
        }
    }

    pub fn cannot_step(&mut self, tone: Tone, why: impl ToString) {
        self.state.steps = 0;
        if self.state.paused() {
            self.state.say(tone, why);
        }
    }

    /// Undoes one thing, the most recent kind first.
    fn back(&mut self) {
        let state = &mut *self.state;
        match state.dialog.take() {
            Some(Dialog::Leaving { was_paused }) => self.pause(was_paused),
            Some(_) => {}
            None if state.focus == Pane::Inbox => self.leave_inbox(),
            None if state.zoomed => state.zoomed = false,
            None if state.tree.chosen.is_some()
                || state.history.selected().is_some()
                || state.inspector.pinned().is_some() =>
            {
                self.follow();
            }
            None => self.show_run(None),
        }
    }

    fn follow(&mut self) {
        self.state.tree.chosen = None;
        self.state.history.follow();
        self.state.pulls.overview_stale = true;
        self.reselected();
    }

    fn reselected(&mut self) {
        self.state.inspector.page.reset();
        self.state.pulls.details_stale = true;
    }

    fn show_run(&mut self, run: Option<RunId>) {
        if self.state.history.run != run {
            self.state.history = History::of(run);
            self.follow();
        }
    }

    fn change_pane(&mut self, way: Way) {
        let state = &mut *self.state;
        let panes = [Pane::Timeline, Pane::Entities, Pane::Hopper, Pane::Inspector, Pane::Inbox];
        let len = panes.len() - usize::from(state.inbox.current().is_none());
        if state.focus != Pane::Inbox {
            state.came_from = state.focus;
        }
        state.focus = panes[way.around(state.focus as usize, len)];
        state.pulls.overview_stale = true;
    }

    fn move_by(&mut self, motion: Motion) {
        let state = &mut *self.state;
        let height = layout::rows(state, state.focus);
        match state.focus {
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
            Pane::Hopper => state.hopper_page.scroll(motion, height),
            Pane::Inspector => {
                state.inspector.page.scroll(motion, height);
                state.pulls.details_stale = true;
            }
            Pane::Inbox => state.inbox.page.scroll(motion, height),
        }
    }
}
