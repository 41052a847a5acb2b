use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Call, Captured, Cost, Ending, FileDiff, FileEffect, Reply};

/// What an animator did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finished {
    pub status: i32,
    pub ending: Ending,
    /// The runtime's reason for a failure.
    pub error: Option<String>,
    pub stdout: Captured,
    /// The text of `stdout`, unless it is past the limit.
    pub text: Option<Arc<str>>,
    pub stderr: Captured,
    /// The last lines of `stderr`.
    pub complaint: String,
    pub effects: Vec<FileEffect>,
    /// The files that an agent was seen to change.
    #[serde(default)]
    pub changed: Vec<FileDiff>,
    /// Each entity is named as the step wrote it.
    pub sends: Vec<(String, Call)>,
    pub brief: Option<Arc<str>>,
    pub cost: Option<Cost>,
    /// The model that an agent said it used.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Protected files that changed while an agent ran.
    pub set_aside: Vec<String>,
    /// The folders that hold those changes.
    #[serde(default)]
    pub kept_in: Vec<String>,
    /// What a person should hear of, however the run goes on.
    pub notices: Vec<String>,
}

impl Finished {
    pub fn silent() -> Self {
        Self { text: Some("".into()), ..Self::default() }
    }

    pub fn refused(reason: String) -> Self {
        Self { status: 1, error: Some(reason), ..Self::silent() }
    }

    pub fn output(&self) -> Reply {
        let file = match &self.stdout {
            Captured::Spilled { file, .. } => Some(file.clone()),
            Captured::Inline(_) => None,
        };
        Reply { text: self.text.clone(), file, ..Reply::new(self.status, "") }
    }
}
