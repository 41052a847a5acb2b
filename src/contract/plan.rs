//! All that is needed to run one component, with every name resolved.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::reactor::Reaction;
use crate::model::{EntityName, GardenPath};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub name: String,
    pub file: GardenPath,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub course: Course,
    /// What a run's folder starts with, by path within it: the sources and the manifest.
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Port {
    pub name: String,
    pub description: String,
    pub is_optional: bool,
    pub default: Option<String>,
    /// It takes the IDs of finished runs, and only from the caller.
    pub takes_runs: bool,
}

impl Port {
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Course {
    /// One agent's work.
    Service(Callee),
    Graph {
        /// Each comes after those that it depends on.
        nodes: Vec<Node>,
        /// Where each output comes from.
        returns: IndexMap<String, Source>,
        /// The `if …: …` items of Ensures, which may cover a node's failure.
        fallbacks: Vec<String>,
    },
    Script(Script),
    Test {
        subject: Callee,
        fixtures: IndexMap<String, String>,
        expects: Vec<String>,
        expects_not: Vec<String>,
    },
    /// The `run` of a responsibility or a gateway: the nodes to wake, level by level.
    Refresh(Vec<Vec<Callee>>),
    /// One wake of such a node.
    Standing(Box<Reaction>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub callee: Callee,
    /// An optional input with no source is left out.
    pub inputs: IndexMap<String, Source>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Caller(String),
    /// A place in the graph's nodes, and one of that node's outputs.
    Node(usize, String),
}

impl Source {
    /// Its place in the graph's nodes, unless it is the caller.
    pub fn producer(&self) -> Option<usize> {
        match self {
            Self::Node(node, _) => Some(*node),
            Self::Caller(_) => None,
        }
    }
}

/// An Execution or a Delegation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub text: String,
    /// Where `text` starts. For a pattern's instance, that is in the pattern's file.
    pub file: GardenPath,
    pub line: usize,
    /// By the name that the script calls. A slot may be filled with several.
    pub callees: IndexMap<String, Vec<Callee>>,
    /// A pattern's config, with its defaults. `None` for an Execution.
    pub config: Option<IndexMap<String, Json>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Callee {
    /// The node's ID, which names its workspace and its bindings.
    pub name: String,
    pub entity: EntityName,
    pub way: Way,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    /// An agent works in a workspace, and writes a file for each output.
    Service,
    /// It has a plan of its own.
    Composite,
    /// A PROMPTRAN entity's `run`. Its reply is its one output, or a JSON object of several.
    Method,
    /// A responsibility or a gateway, which is woken.
    Standing,
}
