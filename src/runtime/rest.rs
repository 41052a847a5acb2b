//! Requests that are answered later: when a run has stopped, or all is at rest.

use std::collections::BTreeSet;

use anyhow::Result;
use indexmap::IndexSet;

use super::{Runtime, views};
use crate::model::{RunEnd, RunId, Seq};
use crate::protocol::request::Settle;
use crate::protocol::{Entry, Respond, Response, Rest};
use crate::store::Selection;

pub(super) enum Wait {
    /// Until no process of this run is left.
    Stopped(RunId),
    Rest(Settle),
    /// Until its calls have left for other gardens, or cannot.
    Dispatched(RunId),
}

#[derive(Default)]
pub(super) struct Waiters {
    stopping: Vec<(RunId, Respond)>,
    settling: Vec<(Settle, Respond)>,
    dispatching: Vec<(RunId, Respond)>,
    /// The runs that a step has failed in since this runtime started.
    troubled: IndexSet<RunId>,
}

impl Waiters {
    pub fn add(&mut self, wait: Wait, respond: Respond) {
        match wait {
            Wait::Stopped(run) => self.stopping.push((run, respond)),
            Wait::Dispatched(run) => self.dispatching.push((run, respond)),
            Wait::Rest(settle) => self.settling.push((settle, respond)),
        }
    }

    pub fn observe(&mut self, entry: &Entry) {
        let activation = entry.moment.activation.as_ref();
        if activation.is_some_and(|activation| activation.status != 0)
            || matches!(entry.moment.end, Some(RunEnd::Failed(_)))
        {
            self.troubled.insert(entry.moment.run);
        } else if entry.moment.end.is_some() {
            self.troubled.swap_remove(&entry.moment.run);
        }
    }

    /// The runs whose replies somebody waits for.
    pub fn runs(&self) -> impl Iterator<Item = RunId> {
        self.settling.iter().filter_map(|(settle, _)| settle.run)
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Respond> {
        (self.stopping.drain(..).chain(self.dispatching.drain(..)).map(|(_, respond)| respond))
            .chain(self.settling.drain(..).map(|(_, respond)| respond))
    }
}

fn awaits_all(settle: &Settle) -> bool {
    settle.whole_garden || settle.run.is_none()
}

impl Runtime {
    /// Call it only when everything is committed.
    pub(super) fn answer_waiters(&mut self) -> Result<()> {
        if !self.engine.is_busy() && self.waiters.settling.iter().any(|(it, _)| awaits_all(it)) {
            // The last step may have dropped a file that the watcher has not told of yet.
            self.scan_hoppers();
        }
        let engine = &self.engine;
        let has_stopped = |(run, _): &mut (RunId, _)| engine.state().running_in(*run) == 0;
        for (run, respond) in self.waiters.stopping.extract_if(.., has_stopped) {
            respond.send(Ok(Response::Cancel(run))).ok();
        }
        for (run, respond) in std::mem::take(&mut self.waiters.dispatching) {
            match self.dispatched(run) {
                Some(trouble) => _ = respond.send(Ok(Response::Dispatch(trouble))),
                None => self.waiters.dispatching.push((run, respond)),
            }
        }
        let settling = std::mem::take(&mut self.waiters.settling);
        let is_over = |(settle, respond): &(Settle, Respond)| match settle.run {
            _ if respond.is_closed() => true,
            Some(run) if !settle.whole_garden => !self.engine.is_busy_with(run),
            run => self.is_done_here(run) && self.is_link_quiet(),
        };
        let (settled, waiting): (Vec<_>, _) = settling.into_iter().partition(is_over);
        self.waiters.settling = waiting;
        for (settle, respond) in settled {
            respond.send(Ok(Response::Settle(self.rest(settle.run)?.into()))).ok();
        }
        Ok(())
    }

    /// Calls to other gardens are waited for if they are this run's, or with no run, anybody's.
    fn is_done_here(&self, run: Option<RunId>) -> bool {
        let engine = &self.engine;
        let is_away = || match run {
            Some(run) => engine.is_busy_with(run),
            None => engine
                .state()
                .departing()
                .chain(engine.state().away())
                .any(|it| !engine.is_cut_off(it)),
        };
        !engine.is_busy()
            && self.intake.due().is_none()
            && !self.programs.is_being_edited()
            && !is_away()
    }

    fn is_link_quiet(&self) -> bool {
        let is_drained = self.link.quiet_at == Some(self.store.journal.head());
        !self.link.is_lively() || is_drained && !self.is_posting()
    }

    pub(super) fn awaits_only_the_link(&self) -> bool {
        self.waiters.settling.iter().any(|(it, _)| awaits_all(it) && self.is_done_here(it.run))
    }

    pub(super) fn rest(&self, only: Option<RunId>) -> Result<Rest> {
        let (engine, state) = (&self.engine, self.engine.state());
        let awaited = only.map(|run| engine.awaited_by(run));
        let concerns = |run: RunId| awaited.as_ref().is_none_or(|runs| runs.contains(&run));
        let concerned = awaited.clone().unwrap_or_else(|| state.run_ids().collect());
        let mut asks: Vec<_> = concerned.iter().flat_map(|&run| state.asks_of(run)).collect();
        asks.sort_by_key(|ask| (ask.order, ask.id));
        let (decisions, notices): (Vec<_>, Vec<_>) =
            asks.into_iter().partition(|ask| ask.kind.is_decision());
        let waiting = decisions.iter().map(|ask| ask.run);
        let runs: IndexSet<_> = match only {
            Some(run) => [run].into(),
            None => self.waiters.troubled.iter().copied().chain(waiting).collect(),
        };
        let failure = |&run: &RunId| Some((run, state.run(run)?.failure.as_deref()?.clone()));
        let messages = concerned.iter().flat_map(|&run| state.messages_of(run));
        let (abroad, messages): (Vec<_>, Vec<_>) = messages.partition(|it| it.remote.is_some());
        let held = messages
            .into_iter()
            .filter(|it| state.hoppers.holds(&it.entity) && state.hoppers.has(it));
        let holding = BTreeSet::from_iter(held.map(|message| &message.entity)).into_iter();
        let stranded = concerned.iter().flat_map(|&run| engine.stranded(run));
        let mut rest = Rest {
            reply: only.and_then(|run| state.run(run)?.reply.clone()),
            failures: runs.iter().filter_map(failure).collect(),
            cancelled: false,
            decisions: decisions.into_iter().map(|ask| views::ask(engine, ask)).collect(),
            notices: notices.into_iter().map(|ask| views::ask(engine, ask)).collect(),
            held: (holding.flat_map(|entity| views::problems(engine, entity)))
                .chain(abroad.into_iter().find_map(|message| self.cut_off(message)))
                .chain(stranded.map(views::stranded))
                .collect(),
            on_hold: self.on_hold().into_iter().filter(|held| concerns(held.run)).collect(),
            outbox: (state.unposted().iter())
                .filter(|(to, _)| !self.link.reaches(to))
                .map(|(_, count)| count)
                .sum(),
        };
        if only.is_some_and(|run| state.run(run).is_none()) {
            // Steps that were stopped are logged after the end of their run.
            let (mut before, mut end) = (Seq::MAX, None);
            while end.is_none() {
                let last = Selection {
                    run: only,
                    since: None,
                    between: (0, before),
                    newest: true,
                    limit: 1,
                };
                let last =
                    self.store.journal.moments(&last, |seq, moment| (seq, moment.end))?.pop();
                let Some(last) = last else { break };
                (before, end) = last;
            }
            match end {
                Some(RunEnd::Done(reply)) => rest.reply = reply,
                end => rest.cancelled = end.is_some(),
            }
        }
        Ok(rest)
    }
}
