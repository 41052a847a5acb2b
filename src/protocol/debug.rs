//! Stepping, breakpoints, and a close look at calls and files.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{SourceView, Waiting};
pub use crate::model::FileDiff;
use crate::model::{Animator, Call, EntityName, Reply};

/// How far a step goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// One activation.
    #[default]
    One,
    /// That, and the calls that it makes, until its own continuation is next.
    Over,
    /// Until its call has returned, and the caller's continuation is next.
    Out,
}

/// Pauses the garden before a matching activation, or after a failed one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Breakpoint {
    Entity(EntityName),
    /// `open` stops where the method begins, and `open+1` at that continuation.
    Method(EntityName, String),
    Failure,
    Agent,
}

impl fmt::Display for Breakpoint {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Entity(entity) => write!(f, "{entity}"),
            Self::Method(entity, method) => write!(f, "{entity} {method}"),
            Self::Failure => f.write_str("any failure"),
            Self::Agent => f.write_str("any agent"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DebugView {
    pub breakpoints: Vec<Breakpoint>,
    /// The one that paused the garden, until it goes on.
    pub stopped_by: Option<Breakpoint>,
    /// A step over or out that has not arrived yet.
    pub reaching: Option<Reach>,
}

/// What a person can do to a message that has not started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Amendment {
    /// Others pass it until it is released.
    Hold,
    Release,
    /// Ends its timer now.
    Hasten,
    /// Gives a step that a person has been asked to do back to its own animator.
    HandBack,
    /// Its caller gets a failed return.
    Drop,
    /// A new `do METHOD with …`. A continuation keeps its method.
    Edit(String),
    /// The animator for this one activation, or `None` for its own again.
    Swap(Option<String>),
}

/// An activation before it runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviewView {
    pub message: Waiting,
    /// The whole message, as `Amendment::Edit` takes it.
    pub statement: String,
    pub animator: Animator,
    /// The names that `Amendment::Swap` takes for this segment.
    pub alternatives: Vec<String>,
    /// Markdown. For an agent, word for word what it would be given.
    pub brief: String,
    pub source: Option<SourceView>,
    pub stack: Stack,
    /// Why it would be refused.
    pub problem: Option<String>,
}

/// An activation, then each call that waits for the one before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stack {
    pub levels: Vec<Level>,
    /// How many more wait beyond those listed.
    pub beyond: usize,
}

impl Stack {
    /// That of one level. An activation with no levels has only its `own`.
    pub fn source<'a>(
        &'a self,
        level: usize,
        own: &'a Option<SourceView>,
    ) -> Option<&'a SourceView> {
        self.levels.get(level).map_or(own, |level| &level.source).as_ref()
    }
}

/// Its values are clipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub entity: EntityName,
    /// A waiting call is named by the continuation at which it will go on.
    pub call: Call,
    pub results: Vec<(String, Reply)>,
    pub source: Option<SourceView>,
}

/// A file that a decision or a notice names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedFile {
    /// Absolute.
    pub path: PathBuf,
    /// As short as it can be said.
    pub name: String,
    /// The answer counts only for its contents as shown.
    pub is_about: bool,
    /// Unified hunks with no file header, if there is an earlier version to compare it with.
    pub hunks: Option<String>,
}
