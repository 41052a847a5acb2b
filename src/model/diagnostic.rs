//! A fault in a file that a person wrote, with its place and its remedy.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::GardenPath;

/// A stretch of one line. Lines and columns count from 1; columns and widths are in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub line: usize,
    pub column: usize,
    pub width: usize,
}

impl Place {
    /// For a fault of the file as a whole.
    pub const START: Self = Self { line: 1, column: 1, width: 0 };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub file: GardenPath,
    #[serde(flatten)]
    pub place: Place,
    pub message: String,
    pub suggestion: Option<String>,
    /// The line that `place` is on, so that any client can draw the caret.
    pub excerpt: String,
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}: {}", self.file, self.place.line, self.place.column, self.message)?;
        self.suggestion.iter().try_for_each(|suggestion| write!(f, " ({suggestion})"))
    }
}
