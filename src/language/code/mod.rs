//! Turns insets into code with holes, so that a value is never pasted into source.

use super::Moustache;
use crate::model::GardenPath;

/// The inside of a fence, dedented.
#[derive(Clone, Debug, PartialEq)]
pub struct Inset {
    /// The fence's language, in lower case.
    pub language: String,
    /// With `\n` line ends.
    pub text: String,
    /// The line of the file on which `text` starts.
    pub line: usize,
    /// How many columns dedenting took from each line.
    pub indent: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Python,
    Sh,
    Bash,
}

/// The insets of one segment for one animator.
#[derive(Debug, PartialEq)]
pub struct Code {
    pub dialect: Dialect,
    pub file: GardenPath,
    /// A job brings one value for each, in this order.
    pub holes: Vec<Moustache>,
}
