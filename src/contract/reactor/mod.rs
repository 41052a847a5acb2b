//! What a responsibility or a gateway does when it is woken, with every name resolved.

pub mod cadence;
pub mod fingerprint;

use serde::{Deserialize, Serialize};

use super::{Callee, Script};
use crate::model::EntityName;

/// The parts of a judged responsibility's state.
pub mod judged {
    pub const STATUS: &str = "status";
    /// The fingerprint of the pressure that was last acted on. Empty while it is up.
    pub const PRESSURE: &str = "pressure";
    /// What its Fulfillment last gave.
    pub const FULFILLMENT: &str = "fulfillment";

    pub const UP: &str = "up";
    pub const BLOCKED: &str = "blocked";
    pub const STATUSES: [&str; 4] = [UP, "drifting", "down", BLOCKED];
}

/// The folder of nodes' states, under `state/` and in a run's folder.
pub const WORLD_MODEL: &str = "world-model";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reaction {
    pub node: EntityName,
    pub fingerprint: String,
    pub work: Work,
    /// Without an event it has nothing to work on.
    pub needs_event: bool,
    pub feeds: Vec<Feed>,
    pub given: Vec<Given>,
    pub parts: Vec<Part>,
    pub subscribers: Vec<Subscriber>,
    pub postconditions: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Work {
    /// The event is its state, and is passed on.
    Relay,
    Agent(Callee),
    Script(Script),
    /// As in 0.14.
    Judged {
        prose: String,
        fulfillment: Callee,
    },
}

/// An input that a producer gives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feed {
    pub input: String,
    pub producer: EntityName,
    /// One of its parts, or [`ATOMIC`](super::standing::ATOMIC).
    pub facet: String,
}

/// An input that a caller gives, and that the node remembers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Given {
    pub name: String,
    pub line: usize,
    pub is_optional: bool,
}

/// A facet or a field: one text of a node's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    pub immaterial: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subscriber {
    pub node: EntityName,
    pub facets: Vec<String>,
    /// A relayed event wakes it even if it is like the last.
    pub takes_every_event: bool,
}

/// Whether a Fulfillment's input of this name is given the pressure.
pub fn takes_pressure(input: &str) -> bool {
    let names = ["activation_event", "activation", "event", "pressure"];
    names.contains(&&*input.replace('-', "_"))
}
