//! What a step did to a file.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileDiff {
    pub name: String,
    pub fate: Fate,
    /// Unified hunks with no file header, or why there are none.
    pub hunks: Result<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    Created,
    Changed,
    Appended,
    Removed,
}

impl Fate {
    /// As it stands before the file's name.
    pub fn verb(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Changed => "changed",
            Self::Appended => "appended to",
            Self::Removed => "removed",
        }
    }
}
