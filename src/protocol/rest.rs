//! A garden or a run at rest.

use serde::{Deserialize, Serialize};

use super::{AskView, Waiting};
use crate::model::{Diagnostic, Failure, Reply, RunId};

/// How things stand once nothing more can happen without a person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rest {
    /// The run's reply. Text that is not inline is in its file.
    pub reply: Option<Reply>,
    pub failures: Vec<(RunId, Failure)>,
    pub cancelled: bool,
    pub decisions: Vec<AskView>,
    pub notices: Vec<AskView>,
    /// The faults of broken entities that hold messages.
    pub held: Vec<Diagnostic>,
    /// The messages that a person has held.
    pub on_hold: Vec<Waiting>,
    /// Letters to other gardens that cannot leave now.
    #[serde(default)]
    pub outbox: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RestState {
    Cancelled,
    Failed,
    Held,
    Undecided,
    Done,
}

impl Rest {
    pub fn state(&self) -> RestState {
        match self {
            _ if self.cancelled => RestState::Cancelled,
            _ if !self.failures.is_empty() => RestState::Failed,
            _ if !self.held.is_empty() || !self.on_hold.is_empty() => RestState::Held,
            _ if !self.decisions.is_empty() => RestState::Undecided,
            _ => RestState::Done,
        }
    }
}
