//! A parsed method.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use crate::model::{MethodText, Place};

#[derive(Debug)]
pub struct Method {
    /// As its signature spells it. For a trigger, its title.
    pub name: String,
    pub trigger: Option<Trigger>,
    /// Never empty. `segments[n]` is `name+n`.
    pub segments: Vec<Segment>,
    pub text: Arc<MethodText>,
    /// The casts that its moustaches name.
    pub casts: Vec<String>,
    /// Whether it uses `output`. Other methods are spared a file for each segment.
    pub uses_output: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Trigger {
    Cron(String),
    Every(Duration),
    Added(String),
    Changed(String),
    Posted(String),
    Needed,
}

/// Text for an animator, and the statements after it.
#[derive(Debug)]
pub struct Segment {
    /// Its lines in the file, with its statements.
    pub lines: Range<usize>,
    /// It has nothing but statements, comments and blank lines. When a guard before it is false,
    /// its statements are performed in the same activation.
    pub blank: bool,
    /// Tried in order, until a guard holds. All but the last are guarded.
    pub gotos: Vec<Statement>,
    /// After `gotos`: a Have, and each `And have` beside it.
    pub haves: Vec<Statement>,
}

/// The parser keeps the rest of a statement to itself, and `Statement::perform` fills it in.
#[derive(Debug)]
pub struct Statement {
    pub place: Place,
    /// Its `as` name.
    pub result: Option<String>,
}
