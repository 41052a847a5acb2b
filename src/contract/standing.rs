//! Responsibilities and gateways, which stand until something wakes them.

use serde::Serialize;

use super::{Callee, Port, Script, Service};
use crate::model::{EntityName, Place};

/// The facet that is a node's whole state.
pub const ATOMIC: &str = "@atomic";

#[derive(Clone, Debug)]
pub struct Standing {
    pub id: Option<String>,
    /// `sha256:` and the digest of the contract's own text.
    pub fingerprint: String,
    pub goal: String,
    /// What an agent is told.
    pub service: Service,
    /// Its Execution, with callees resolved. It has not been checked.
    pub script: Option<Script>,
    /// What Maintains declares. The first is [`ATOMIC`].
    pub facets: Vec<Facet>,
    pub needs: Vec<Need>,
    /// From its needs, and from others' Emits.
    pub subscriptions: Vec<Subscription>,
    pub wake: WakeSource,
    pub continuity: Vec<String>,
    pub schedules: Vec<Schedule>,
    /// For every time of day among them.
    pub timezone: Option<String>,
    pub routes: Vec<Route>,
    pub emits: Vec<Emission>,
    pub criteria: Vec<String>,
    /// With its Invariants.
    pub constraints: Vec<String>,
    pub fulfillment: Option<Callee>,
}

#[derive(Clone, Debug)]
pub struct Facet {
    pub name: String,
    pub description: String,
    /// The items that start with a name.
    pub fields: Vec<Port>,
}

#[derive(Clone, Debug)]
pub struct Need {
    /// Those that it starts with, or else those in its first sentence.
    pub names: Vec<String>,
    pub text: String,
    pub place: Place,
    /// Empty if nothing produces it, so that only a caller can give it.
    pub sources: Vec<Subscription>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Subscription {
    pub producer: EntityName,
    pub facet: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum WakeSource {
    Input,
    #[serde(rename = "self")]
    Clock,
    External,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Schedule {
    Cron(String),
    English { text: String, place: Place },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub method: String,
    pub path: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Emission {
    /// A responsibility's name, which 0.14 follows with a dot and a trigger's.
    pub name: String,
    pub place: Place,
    pub target: Option<EntityName>,
}
