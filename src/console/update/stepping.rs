//! Pausing, stepping and stopping at breakpoints.

use super::Turn;
use crate::console::message::{Command, Errand};
use crate::console::state::Tone;
use crate::protocol::request::{Amend, Step};
use crate::protocol::{Amendment, Breakpoint, Reach, Refusal, Stepped};

impl Turn<'_> {
    pub fn pause(&mut self, paused: bool) {
        let state = &mut *self.state;
        if let Some(status) = &mut state.status {
            (status.paused, status.debug.reaching) = (paused, None);
        }
        state.pulls.pause_is_newer = true;
        state.steps.truncate(1);
        self.send(Errand::Pause(paused));
    }

    /// A garden that is running only pauses, so that the user sees what the step would be.
    pub fn step(&mut self, reach: Reach) {
        if !self.state.paused() {
            return self.pause(true);
        }
        let state = &mut *self.state;
        let is_chosen = state.hopper.is_browsed && state.steps.is_empty();
        let step = Step { message: state.message_id().filter(|_| is_chosen), reach };
        let timed = state.message().filter(|message| is_chosen && message.due.is_some());
        let hasten = timed.map(|message| Errand::Amend(Amend(message.id, Amendment::Hasten)));
        self.commands.extend(hasten.map(Command::Ask));
        state.steps.push_back(step.clone());
        if state.steps.len() == 1 {
            self.send(Errand::Step(step));
        }
        self.follow();
    }

    pub fn stepped(&mut self, stepped: Result<Stepped, Refusal>) {
        let state = &mut *self.state;
        state.pulls.overview_stale = true;
        let reach = state.steps.pop_front().map(|step| step.reach);
        let (tone, why) = match (stepped, state.steps.front().cloned()) {
            (Ok(Stepped::Did(_)), Some(next)) if state.paused() => {
                return self.send(Errand::Step(next));
            }
            (Ok(Stepped::Did(_)), _) => return state.steps.clear(),
            (Ok(Stepped::Idle), _) if reach != Some(Reach::One) && state.shows_next() => {
                return state.steps.clear();
            }
            (Ok(Stepped::Idle), _) => (Tone::Done, "Nothing is waiting to run".into()),
            (Err(refusal), _) => (Tone::Trouble, refusal.to_string()),
        };
        state.steps.clear();
        if state.paused() {
            state.say(tone, why);
        }
    }

    pub fn stopped_by(&mut self, breakpoint: &Breakpoint) {
        self.state.steps.truncate(1);
        self.commands.push(Command::Notify(format!("stopped at {breakpoint}")));
    }
}
