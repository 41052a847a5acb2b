//! Finds the one ID that a typed prefix means.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::Runtime;
use crate::model::{ActivationId, AskId, RunId};

impl Runtime {
    pub(super) fn find_run(&self, typed: &str) -> Result<RunId, String> {
        let ids = range(typed)?;
        let past = self.store.journal.runs_in(&ids).map_err(self.unreadable())?;
        let known = self.engine.state().run_ids().chain(past).map(|run| run.0);
        only(known, &ids, typed, "run", &self.where_to_look()).map(RunId)
    }

    pub(super) fn find_activation(&self, typed: &str) -> Result<ActivationId, String> {
        let ids = range(typed)?;
        let past = self.store.journal.activations_in(&ids).map_err(self.unreadable())?;
        let known = self.engine.running().keys().copied().chain(past).map(|id| id.0);
        only(known, &ids, typed, "activation", &self.where_to_look()).map(ActivationId)
    }

    fn where_to_look(&self) -> String {
        let Ok(Some(horizon)) = self.store.journal.horizon() else {
            return "`garden log` lists them".into();
        };
        format!("history up to {:.0} has been pruned, and `garden log` lists the rest", horizon.at)
    }

    pub(super) fn find_ask(&self, typed: &str) -> Result<AskId, String> {
        let known = self.engine.state().inbox().map(|ask| ask.id.0);
        let hint =
            "it may have been answered already, and `garden inbox` lists those that are open";
        only(known, &range(typed)?, typed, "open decision or notice", hint).map(AskId)
    }
}

/// The IDs that start with `prefix`.
pub(super) fn range(prefix: &str) -> Result<RangeInclusive<u64>, String> {
    let prefix = prefix.trim();
    let is_id =
        (1..=16).contains(&prefix.len()) && prefix.bytes().all(|byte| byte.is_ascii_hexdigit());
    let end = |digit: &str| {
        u64::from_str_radix(&format!("{prefix}{}", digit.repeat(16 - prefix.len())), 16).ok()
    };
    (is_id.then(|| Some(end("0")?..=end("f")?)).flatten())
        .ok_or_else(|| format!("{prefix:?} is not an ID, which is up to 16 hexadecimal digits"))
}

fn only(
    known: impl Iterator<Item = u64>,
    ids: &RangeInclusive<u64>,
    typed: &str,
    kind: &str,
    hint: &str,
) -> Result<u64, String> {
    let found: BTreeSet<_> = known.filter(|id| ids.contains(id)).collect();
    match found.first().zip(found.last()) {
        None => Err(format!("there is no {kind} {typed}; {hint}")),
        Some((first, last)) if first == last => Ok(*first),
        Some((first, last)) => {
            Err(format!("{typed} could be {first:016x} or {last:016x}; give more of it"))
        }
    }
}
