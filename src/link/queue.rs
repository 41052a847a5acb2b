//! Where a letter waits on the server: `promptran.TO.call.ENTITY.FROM` or `promptran.TO.worker.ID.FROM`.
//!
//! The sender is in the subject, so that the server's permissions can vouch for it.

use std::fmt;

use crate::model::{Content, Digest, EntityName, GardenName, Letter, WorkerId, fold};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Queue {
    /// New calls for the entities of this name. Each has its own, so a busy one holds up no other.
    Calls(String),
    /// For the calls that no worker is known to have.
    Cancels,
    Worker(WorkerId),
}

impl Queue {
    /// A caller may know only the last part of its name.
    pub fn of_entity(entity: &EntityName) -> Self {
        let leaf = fold(entity.leaf());
        Self::Calls(if GardenName::is_plain(&leaf) { leaf } else { Digest::of(leaf).to_string() })
    }

    pub(super) fn of_letter(letter: &Letter) -> Self {
        match (letter.worker, &letter.content) {
            (Some(worker), _) => Self::Worker(worker),
            (None, Content::Call(call)) => Self::of_entity(&call.entity),
            (None, _) => Self::Cancels,
        }
    }

    /// With its sender, if that can be a garden's name.
    pub(super) fn of_subject(subject: &str) -> Option<(Self, Option<GardenName>)> {
        let [_, _, kind, which, from] = subject.split('.').collect::<Vec<_>>()[..] else {
            return None;
        };
        let queue = match kind {
            "call" if GardenName::is_plain(which) => Self::Calls(which.into()),
            _ => which.parse().map_or(Self::Cancels, Self::Worker),
        };
        (queue.to_string() == format!("{kind}.{which}")).then(|| (queue, from.parse().ok()))
    }

    pub(super) fn is_for_calls(&self) -> bool {
        matches!(self, Self::Calls(_))
    }

    pub(super) fn consumer(&self) -> String {
        self.to_string().replace('.', "-")
    }

    pub(super) fn subject(&self, to: &GardenName, from: impl fmt::Display) -> String {
        format!("promptran.{to}.{self}.{from}")
    }

    pub(super) fn every_subject(to: &GardenName) -> String {
        format!("promptran.{to}.*.*.*")
    }
}

impl fmt::Display for Queue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Calls(entity) => write!(f, "call.{entity}"),
            Self::Cancels => f.write_str("worker.any"),
            Self::Worker(id) => write!(f, "worker.{id}"),
        }
    }
}
