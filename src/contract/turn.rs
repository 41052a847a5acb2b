//! What passes between the engine and a plan's machine.

use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{Callee, Persistence};
use crate::model::GardenPath;

/// A hash of a call's place in the plan's unfolding, its callee and its arguments. It does not
/// depend on the order in which other calls return, so a return can be looked up by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CallKey(pub u64);

/// All that a machine can do with what it has been given.
#[derive(Debug, Default)]
pub struct Turn {
    pub requests: Vec<Request>,
    /// Calls whose returns are no longer wanted.
    pub cancelled: Vec<CallKey>,
    pub writings: Vec<Writing>,
    /// The text of each output. It comes when no call is left open.
    pub end: Option<Result<IndexMap<String, String>, Fault>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub key: CallKey,
    pub errand: Errand,
    pub after: Option<Duration>,
}

#[derive(Clone, Debug)]
pub enum Errand {
    Call {
        callee: Callee,
        inputs: IndexMap<String, String>,
        /// A service's workspace, or a composite's run folder. No two calls share one.
        folder: GardenPath,
    },
    /// An agent with no contract. Its reply is its last message.
    Session {
        /// Markdown.
        prompt: String,
        model: Option<String>,
        folder: GardenPath,
        /// The agent's name, and how long its notes last.
        memory: Option<(String, Persistence)>,
    },
    /// Its reply is one of the choices.
    Judge { question: String, choices: Vec<String> },
}

#[derive(Clone, Debug)]
pub struct Returned {
    pub key: CallKey,
    pub at: Timestamp,
    /// From a service or a composite, a JSON object of its outputs' texts.
    pub reply: Result<String, Fault>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// As in `# Error: name`.
    pub name: String,
    pub message: String,
    /// The failed calls that brought it about, which a retry makes again.
    pub culprits: Vec<CallKey>,
}

#[derive(Debug, PartialEq)]
pub enum Writing {
    Write(GardenPath, String),
    Append(GardenPath, String),
}
