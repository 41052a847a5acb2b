//! Decides what to pull, and takes in what comes back. One pull is in flight at a time.

use std::time::Duration;

use super::Turn;
use crate::console::message::{Command, Errand};
use crate::console::pull::{Details, DetailsWanted, Overview, OverviewWanted, PAGE};
use crate::console::state::{Awaited, Dialog, Pane, State, Tab, Tone};
use crate::console::text::words;
use crate::console::timeline::live_rows;
use crate::model::{ActivationId, Animator, Outcome, Seq};
use crate::protocol::Refusal;

/// How many silent steps are passed over in search of one that printed something.
const LOOK_BACK: usize = 5;
const BETWEEN_BELLS: Duration = Duration::from_secs(1);

impl Turn<'_> {
    pub fn pull(&mut self) {
        let state = &mut *self.state;
        if !std::mem::take(&mut state.pulls.overview_stale) {
            return self.pull_details();
        }
        state.pulls.in_flight = true;
        state.pulls.pause_is_newer = false;
        if state.awaited == Some(Awaited::Inbox) {
            state.awaited = Some(Awaited::InboxComing);
        }
        let wanted =
            OverviewWanted { run: state.history.run, window: state.history.window(head(state)) };
        self.commands.push(Command::Ask(Errand::Overview(wanted)));
    }

    fn pull_details(&mut self) {
        let state = &mut *self.state;
        (state.pulls.in_flight, state.pulls.details_stale) = (true, false);
        self.commands.push(Command::Ask(Errand::Details(DetailsWanted {
            entity: state.entity().map(|view| view.entity.clone()),
            candidates: candidates(state),
            kept: state.inspector.kept(),
            bytes: state.inspector.bytes(),
        })));
    }

    pub fn take_overview(&mut self, overview: Result<Box<Overview>, Refusal>) {
        match overview {
            Ok(overview) => self.apply(*overview),
            Err(refusal) => self.state.say(Tone::Trouble, refusal),
        }
        if self.state.awaited.take_if(|awaited| *awaited == Awaited::InboxComing).is_some() {
            self.enter_inbox();
        }
        self.pull_details();
    }

    fn apply(&mut self, Overview { wanted, mut status, entries, entities, asks }: Overview) {
        let state = &mut *self.state;
        if state.pulls.pause_is_newer {
            status.paused = state.paused();
        } else if matches!(state.dialog, Some(Dialog::Quit | Dialog::Leaving { .. }))
            && status.active.is_empty()
        {
            self.commands.push(Command::Quit);
        }
        let keyboard = state.focus == Pane::Inbox;
        let finished: Vec<_> =
            entries.iter().filter_map(|entry| Some(entry.moment.activation.as_ref()?.id)).collect();
        let mut unfinished = status.clone();
        unfinished.active.retain(|active| !finished.contains(&active.id));
        if wanted.run == state.history.run {
            match wanted.window {
                Some(window) => state.history.take(window, entries),
                None => state.history.newer = true,
            }
            state.history.set_live(live_rows(&unfinished, &asks, wanted.run, state.now));
        }
        let rested = state.rang.is_none_or(|rang| words::between(rang, state.now) >= BETWEEN_BELLS);
        if state.inbox.take(asks, keyboard) && state.status.is_some() && rested {
            state.rang = Some(state.now);
            self.commands.push(Command::Bell);
        }
        if state.tree.take(entities) && state.entity().is_some_and(|view| !view.problems.is_empty())
        {
            state.inspector.page.width = None;
        }
        state.pulls.overview_stale |= state.history.incomplete(status.head);
        state.status = Some(status);
    }

    pub fn take_details(&mut self, Details { hopper, inspected }: Details) {
        let state = &mut *self.state;
        state.pulls.in_flight = false;
        if hopper.as_ref().map(|(entity, _)| entity)
            != state.hopper.as_ref().map(|(entity, _)| entity)
        {
            state.hopper_page.reset();
        }
        (state.hopper, state.hopper_page.width) = (hopper, None);
        state.inspector.take(inspected);
    }
}

fn head(state: &State) -> Seq {
    state.status.as_ref().map_or(0, |status| status.head)
}

/// The activations that the inspector might show, the best first.
fn candidates(state: &State) -> Vec<ActivationId> {
    let (history, chosen) = (&state.history, state.tree.chosen.as_ref());
    if chosen.and(state.entity()).is_some_and(|view| !view.problems.is_empty()) {
        return Vec::new();
    }
    if let Some(id) = state.inspector.pinned() {
        return vec![id];
    }
    if let Some((index, row)) =
        history.selected().zip(history.current()).filter(|_| chosen.is_none())
    {
        // A message from outside stands for the step that it led to.
        let onward = history.rows().skip(index).filter(|later| later.run == row.run);
        return onward.filter_map(|row| row.activation).take(1).collect();
    }

    let running = state.active().iter().rev().map(|step| (step.run, &step.entity, step.id, false));
    let finished = history.activations().rev().take(PAGE).filter_map(|(run, step)| {
        let failed = matches!(step.outcome, Outcome::Failed | Outcome::Gate | Outcome::Timeout);
        let worth_a_look = failed || chosen.is_some() || step.animator != Animator::Builtin;
        worth_a_look.then_some((run, &step.entity, step.id, failed))
    });
    let mut steps = running.chain(finished).filter(|(run, entity, ..)| {
        history.run.is_none_or(|only| only == *run) && chosen.is_none_or(|chosen| chosen == *entity)
    });
    let Some((run, _, newest, failed)) = steps.next() else { return Vec::new() };
    let more = if failed || state.inspector.tab != Tab::Output { 0 } else { LOOK_BACK };
    let earlier = steps.filter(|step| step.0 == run).map(|step| step.2).take(more);
    [newest].into_iter().chain(earlier).collect()
}
