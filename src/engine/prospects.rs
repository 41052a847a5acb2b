//! What will happen without a person.

use std::sync::Arc;

use super::Engine;
use crate::model::{Message, RunId, Stage};

impl Engine {
    /// Whether anything of `run` will happen without a person.
    pub fn is_busy_with(&self, run: RunId) -> bool {
        // The first answer is the usual one, and needs no look at the rest of a wide run.
        self.can_go_on(run) || self.awaited_by(run).into_iter().any(|run| self.can_go_on(run))
    }

    /// The run, and those whose wakes its own are waiting behind.
    pub fn awaited_by(&self, run: RunId) -> indexmap::IndexSet<RunId> {
        let (mut runs, mut next) = (indexmap::IndexSet::from([run]), 0);
        while let Some(&run) = runs.get_index(next).filter(|_| self.state.has_nodes()) {
            let ahead = self.state.messages_of(run).filter_map(|it| self.state.ahead_of(it));
            runs.extend(ahead.map(|frame| frame.run));
            next += 1;
        }
        runs
    }

    /// The first timer of a run that only timers will move.
    pub fn sleeper(&self, run: RunId) -> Option<&Arc<Message>> {
        let mut timers = Vec::new();
        for run in self.awaited_by(run) {
            if self.state.running_in(run) > 0 {
                return None;
            }
            for message in self.movers(run) {
                let Stage::Timed(due) = message.stage else { return None };
                timers.push((due, message));
            }
        }
        timers.into_iter().min_by_key(|&(due, _)| due).map(|(_, message)| message)
    }

    fn can_go_on(&self, run: RunId) -> bool {
        self.state.running_in(run) > 0 || self.movers(run).next().is_some()
    }

    /// The messages of a run that will start without a person.
    fn movers(&self, run: RunId) -> impl Iterator<Item = &Arc<Message>> {
        self.state.messages_of(run).filter(|message| match message.stage {
            _ if message.is_held || self.state.ahead_of(message).is_some() => false,
            _ if message.remote.is_some() && message.stage == Stage::Ready => {
                !self.is_cut_off(message)
            }
            Stage::Away => !self.is_cut_off(message),
            Stage::Timed(_) | Stage::Unfunded => true,
            Stage::Ready | Stage::Started { .. } => !self.state.hoppers.holds(&message.entity),
            Stage::Asked(_) | Stage::Failed => false,
        })
    }

    pub fn is_busy(&self) -> bool {
        !self.running.is_empty() || self.state.hoppers.next().is_some() || self.state.awaits_timer()
    }
}
