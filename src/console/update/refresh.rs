//! Decides what to pull, and takes in what comes back. One pull is in flight at a time.

use std::time::Duration;

use super::Turn;
use crate::console::actions::Deed;
use crate::console::message::{Command, Errand};
use crate::console::pages;
use crate::console::pull::{Details, DetailsWanted, Overview, OverviewWanted, PAGE};
use crate::console::state::{Awaited, Dialog, Pane, State, Tab, Tone};
use crate::console::text::words;
use crate::console::timeline::live_rows;
use crate::model::{ActivationId, Animator, Outcome, clip};
use crate::protocol::request::Hopper;
use crate::protocol::{AskView, AskViewKind, Refusal};

/// How many silent steps are passed over in search of one that printed something.
const LOOK_BACK: usize = 5;
const BETWEEN_BELLS: Duration = Duration::from_secs(1);

impl Turn<'_> {
    /// Later keys wait for it too.
    pub fn after_a_pull(&mut self, deed: Deed) {
        self.state.awaited = Some(Awaited::Pull(deed));
        self.state.pulls.overview_stale = true;
    }

    pub fn pull(&mut self) {
        let state = &mut *self.state;
        if !std::mem::take(&mut state.pulls.overview_stale) {
            return self.pull_details();
        }
        state.pulls.asked = Some(state.now);
        state.pulls.pause_is_newer = false;
        if let Some(Awaited::Pull(deed)) = state.awaited {
            state.awaited = Some(Awaited::PullComing(deed));
        }
        let wanted = OverviewWanted {
            run: state.history.run,
            window: state.history.window(state.head()),
            edition: state.tree.edition,
        };
        self.commands.push(Command::Ask(Errand::Overview(wanted)));
    }

    fn pull_details(&mut self) {
        let state = &mut *self.state;
        (state.pulls.asked, state.pulls.details_stale) = (Some(state.now), false);
        state.pulls.previewed = state.message_id();
        let limit = state.hopper.limit();
        self.commands.push(Command::Ask(Errand::Details(DetailsWanted {
            hopper: state.entity().map(|view| Hopper { entity: view.entity.clone(), limit }),
            preview: state.pulls.previewed,
            files: state.inbox.files_wanted(),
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
        self.seek();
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
        let keyboard =
            state.focus == Pane::Inbox || state.dialog.as_ref().is_some_and(Dialog::has_a_file);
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
        let is_expected = state.inbox.expected.is_some();
        let arrived = state.inbox.take(asks, keyboard).map(announcement);
        if let Some(text) = arrived.filter(|_| state.status.is_some() && rested && !is_expected) {
            state.rang = Some(state.now);
            self.commands.push(Command::Notify(text));
        }
        if state.tree.take(entities) && state.entity().is_some_and(|view| !view.problems.is_empty())
        {
            state.inspector.page.width = None;
        }
        if state.inspector.tab == Tab::Graph {
            state.inspector.page.width = None;
        }
        state.pulls.overview_stale |= state.history.incomplete(status.head);
        let debug = status.debug.clone();
        let before = state.status.replace(status).map(|before| before.debug).unwrap_or_default();
        if before.breakpoints != debug.breakpoints {
            pages::outdate(state);
        }
        if let Some(breakpoint) =
            debug.stopped_by.filter(|it| Some(it) != before.stopped_by.as_ref())
        {
            self.stopped_by(&breakpoint);
        }
    }

    pub fn take_details(&mut self, Details { hopper, preview, files, inspected }: Details) {
        let state = &mut *self.state;
        state.pulls.asked = None;
        state.hopper.take(hopper);
        state.next.take(preview);
        state.pulls.details_stale |= state.pulls.previewed != state.message_id();
        state.inbox.files = files.or(state.inbox.files.take());
        state.inspector.take(inspected);
        if state.focus == Pane::Next && !state.shows_next() {
            self.focus(if self.state.hopper.is_browsed { Pane::Hopper } else { Pane::Timeline });
        }
        if let Some(Awaited::PullComing(deed)) = self.state.awaited {
            self.state.awaited = None;
            self.refresh_pages();
            self.carry_out(deed);
        }
    }
}

fn announcement(ask: &AskView) -> String {
    let line = ask.text.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let verb = if ask.kind == AskViewKind::Decision { "asks" } else { "has a notice" };
    format!("{} {verb}: {}", ask.entity, clip(&words::without_command(line), 120))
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
