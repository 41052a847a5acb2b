//! Results, and the bindings that keep them.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::{Args, EntityName, GardenPath, Named, limit};

/// The result of a segment, a call or a join.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub status: i32,
    /// `None` past [`limit::MESSAGE_BYTES`]. Text past [`limit::INLINE_BYTES`] always has a file
    /// and is stored only there; the store reads it back when it loads the reply. One that waits
    /// for a join is read back by the join.
    #[serde(serialize_with = "only_short_text")]
    pub text: Option<Arc<str>>,
    /// Short replies get a file only once a name is bound to them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<GardenPath>,
    /// For a join, each call's status in written order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statuses: Option<Arc<[i32]>>,
    /// Which of the segment's `choices` the first line was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub choice: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Arc<Failure>>,
}

fn only_short_text<S: Serializer>(text: &Option<Arc<str>>, to: S) -> Result<S::Ok, S::Error> {
    text.as_ref().filter(|text| text.len() <= limit::INLINE_BYTES).serialize(to)
}

impl Reply {
    pub fn new(status: i32, text: &str) -> Self {
        Self {
            status,
            text: Some(text.into()),
            file: None,
            statuses: None,
            choice: None,
            failure: None,
        }
    }

    pub fn is_blank(&self) -> bool {
        self.text.as_ref().is_some_and(|text| text.trim().is_empty())
    }
}

/// Where a failure began, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub entity: EntityName,
    /// As the log names it: `open+1`.
    pub method: String,
    pub status: i32,
    pub reason: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {} failed with status {}", self.entity, self.method, self.status)?;
        match self.reason.trim_end() {
            "" => Ok(()),
            reason if reason.contains('\n') => write!(f, ":\n{reason}"),
            reason => write!(f, ": {reason}"),
        }
    }
}

/// What a call has bound so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bindings {
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub args: Args,
    /// `reply`, `output` and each `as` name.
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub results: Named<Reply>,
}

impl Bindings {
    pub const REPLY: &str = "reply";
    pub const OUTPUT: &str = "output";
    pub const STATUS: &str = "status";
}
