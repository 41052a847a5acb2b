//! What the runtime checks after an animator succeeds.

/// A segment's `gate` insets, filled in.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Gate {
    /// In written order.
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub test: Test,
    /// The line as a person would read it, with its values: `wrote: notes.md`.
    pub written: String,
    /// Its inset's `because`.
    pub because: Option<String>,
}

/// Globs and paths are relative to the working folder. A value in a glob or a regular expression
/// has been escaped, so it matches only itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    Wrote(String),
    Unchanged(String),
    Exists(String),
    Absent(String),
    /// A shell command, with a value for each of its holes.
    Run {
        code: std::sync::Arc<super::code::Code>,
        values: Vec<String>,
    },
    Matches(String),
    Schema(String),
}
