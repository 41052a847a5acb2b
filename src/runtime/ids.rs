//! Finds the one ID that a typed prefix means.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::Runtime;
use crate::model::{ActivationId, AskId, RunId};

#[derive(Clone, Copy)]
enum Kind {
    Run,
    Activation,
    Ask,
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Self::Run => "run",
            Self::Activation => "activation",
            Self::Ask => "open decision or notice",
        }
    }
}

impl Runtime {
    pub(super) fn find_run(&self, typed: &str) -> Result<RunId, String> {
        self.only(Kind::Run, typed).map(RunId)
    }

    pub(super) fn find_activation(&self, typed: &str) -> Result<ActivationId, String> {
        self.only(Kind::Activation, typed).map(ActivationId)
    }

    pub(super) fn find_ask(&self, typed: &str) -> Result<AskId, String> {
        self.only(Kind::Ask, typed).map(AskId)
    }

    fn only(&self, kind: Kind, typed: &str) -> Result<u64, String> {
        let ids = range(typed)?;
        let found = self.known(kind, &ids)?;
        match found.first().zip(found.last()) {
            None => Err(format!("there is no {} {typed}; {}", kind.noun(), self.hint(kind, &ids))),
            Some((first, last)) if first == last => Ok(*first),
            Some((first, last)) => {
                Err(format!("{typed} could be {first:016x} or {last:016x}; give more of it"))
            }
        }
    }

    fn known(&self, kind: Kind, ids: &RangeInclusive<u64>) -> Result<BTreeSet<u64>, String> {
        let (journal, state) = (&self.store.journal, self.engine.state());
        let is_meant = |id: &u64| ids.contains(id);
        Ok(match kind {
            Kind::Run => {
                let past = journal.runs_in(ids).map_err(self.unreadable())?;
                state.run_ids().chain(past).map(|id| id.0).filter(is_meant).collect()
            }
            Kind::Activation => {
                let past = journal.activations_in(ids).map_err(self.unreadable())?;
                let running = self.engine.running().keys().copied();
                running.chain(past).map(|id| id.0).filter(is_meant).collect()
            }
            Kind::Ask => state.inbox().map(|ask| ask.id.0).filter(is_meant).collect(),
        })
    }

    /// All kinds of ID look alike, so one is easily given for another.
    fn hint(&self, wanted: Kind, ids: &RangeInclusive<u64>) -> String {
        let is_one = |kind: &Kind| self.known(*kind, ids).is_ok_and(|found| !found.is_empty());
        match (wanted, [Kind::Run, Kind::Activation, Kind::Ask].into_iter().find(is_one)) {
            (Kind::Activation, Some(Kind::Run)) => {
                "that is a run's ID, and `garden log --run` lists its activations".into()
            }
            (Kind::Run, Some(Kind::Activation)) => {
                "that is an activation's ID, and `garden show` names its run".into()
            }
            (_, Some(Kind::Ask)) => "that ID is in `garden inbox`, which also names its run".into(),
            (Kind::Ask, Some(_)) => {
                "that is a run's or an activation's ID; `garden inbox` lists those to answer".into()
            }
            (Kind::Ask, None) => {
                "it may have been answered already, and `garden inbox` lists those that are open"
                    .into()
            }
            _ => self.where_to_look(),
        }
    }

    fn where_to_look(&self) -> String {
        let Ok(Some(horizon)) = self.store.journal.horizon() else {
            return "`garden log` lists them".into();
        };
        format!("history up to {:.0} has been pruned, and `garden log` lists the rest", horizon.at)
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
