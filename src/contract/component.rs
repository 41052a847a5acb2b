//! Contracts, read and resolved.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::manifest::Manifest;
use super::{Plan, Port, Standing};
pub use crate::model::Persistence;
use crate::model::{Diagnostic, EntityName, GardenPath, folder};

#[derive(Debug, Default)]
pub struct Library {
    /// An inline component or a pattern's instance is an entity inside its file's.
    pub components: BTreeMap<EntityName, Component>,
}

#[derive(Debug)]
pub struct Component {
    pub name: String,
    pub file: GardenPath,
    pub line: usize,
    pub kind: Kind,
    /// Its Description or Goal.
    pub description: String,
    /// It is not its file's own component.
    pub is_inline: bool,
    /// Its own. With an error among them, or among a callee's, it does not start.
    pub diagnostics: Vec<Diagnostic>,
    /// `None` for a pattern, a responsibility or a gateway, and for one too faulty to plan.
    pub plan: Option<Plan>,
    /// What an agent is told, if one does its work.
    pub service: Option<Service>,
    /// The components that it lists, calls, tests or is an instance of, even if it has no plan.
    pub uses: Vec<EntityName>,
    /// Whatever has a plan has one, but for a test.
    pub manifest: Option<Manifest>,
    /// For a responsibility or a gateway.
    pub standing: Option<Box<Standing>>,
    /// These three are with those that it inherits.
    pub tools: Vec<Tool>,
    pub skills: Vec<String>,
    /// Names only.
    pub environment: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Service,
    Function,
    System,
    Pattern,
    Test,
    Responsibility,
    Gateway,
}

impl Component {
    /// One in `deps/` counts only if another leads to it.
    pub fn is_dependency(&self) -> bool {
        self.file.as_str().split('/').next() == Some(folder::DEPS)
    }
}

impl Kind {
    /// Whether it is woken, and never called.
    pub fn stands(self) -> bool {
        matches!(self, Self::Responsibility | Self::Gateway)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Service {
    /// Its own sections as they are written, without front matter or inline components.
    pub prose: String,
    pub errors: Vec<Port>,
    pub model: Option<String>,
    pub persistence: Option<Persistence>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Tool {
    Cli(String),
    Mcp(String),
}
