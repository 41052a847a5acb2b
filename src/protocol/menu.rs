//! What a program that calls methods is shown: what it can call, and how a call is getting on.

use serde::{Deserialize, Serialize};

use super::{Active, Rest, Waiting};
use crate::model::{EntityName, Named, RunId};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MenuView {
    pub edition: u64,
    pub entities: Vec<Callee>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Callee {
    pub entity: EntityName,
    /// Clipped, like all the prose here.
    pub prose: String,
    /// Its own, without triggers. A contract has only `run`.
    pub methods: Vec<MethodView>,
    /// The first of its errors.
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MethodView {
    pub name: String,
    pub prose: String,
    pub parameters: Vec<Parameter>,
    /// The fields of a contract's reply, and their descriptions.
    pub outputs: Named<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub prose: String,
    pub default: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunView {
    pub run: RunId,
    pub standing: Standing,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// With the steps that are running. It has none while it waits its turn.
    Working(Vec<Active>),
    /// It has work to do, and the garden is paused.
    Paused,
    /// Nothing will happen until this message's timer ends, unless a person acts on what is open.
    Sleeping(Box<Waiting>, Rest),
    /// It has ended, or needs a person.
    AtRest(Rest),
}
