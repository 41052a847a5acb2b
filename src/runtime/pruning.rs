//! Prunes, one request at a time, between the loop's other work.

use std::collections::VecDeque;

use anyhow::Result;
use jiff::Timestamp;

use super::Runtime;
use crate::protocol::{Respond, Response};
use crate::store::Prune;

#[derive(Default)]
pub(super) struct Pruning {
    pub requests: VecDeque<(Timestamp, Respond)>,
    /// That of the first request.
    under_way: Option<Prune>,
}

impl Runtime {
    /// Call it only when everything is committed. Says whether it could go on at once.
    pub(super) fn prune_some(&mut self) -> Result<bool> {
        let Some(&(before, _)) = self.pruning.requests.front() else { return Ok(false) };
        let (engine, state) = (&self.engine, self.engine.state());
        let prune = self.pruning.under_way.get_or_insert_with(|| {
            let kept = state.run_ids().chain(self.waiters.runs()).collect();
            let (items, entities) = (state.items().cloned(), engine.garden().homes());
            Prune::new(&self.store, before, kept, items.collect(), entities)
        });
        if !prune.can_go_on(&self.store) {
            return Ok(false);
        }
        let result = match prune.go_on(&mut self.store, engine.running().keys().copied()) {
            Ok(None) => return Ok(true),
            Ok(Some(pruned)) => Ok(Response::Prune(pruned)),
            Err(error) if self.store.journal.has_failed() => return Err(error),
            Err(error) => Err(format!("{error:#}").into()),
        };
        self.pruning.under_way = None;
        self.pruning.requests.pop_front().and_then(|(_, respond)| respond.send(result).ok());
        Ok(!self.pruning.requests.is_empty())
    }
}
