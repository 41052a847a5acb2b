//! What happened: the part of a record that the log and the timeline show.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    ActivationId, Call, Cost, EntityName, Failure, GardenPath, Reply, RunId, Spent, is_default,
};

/// A record's place in the journal, from 1.
pub type Seq = u64;

/// One step of history: an activation that finished, then what it set off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moment {
    pub at: Timestamp,
    pub run: RunId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activation: Option<Activation>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hops: Vec<Hop>,
    /// Set when the run has nothing left to do. A suggested chirp or a retry can take it up again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<RunEnd>,
    /// Set with `end`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total: Option<Total>,
}

/// What a run has come to since its first message.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Total {
    pub began: Timestamp,
    /// `None` unless an agent ran in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spent: Option<Spent>,
}

impl Moment {
    /// Without long arguments or a long reply.
    pub fn clipped(mut self) -> Self {
        if let Some(activation) = &mut self.activation {
            activation.call = activation.call.clipped();
        }
        if let Some(RunEnd::Done(Some(reply))) = &mut self.end {
            reply.text.take_if(|text| text.len() > super::limit::INLINE_BYTES);
        }
        self
    }
}

/// One finished attempt at one segment. It ended at its moment's time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Activation {
    pub id: ActivationId,
    pub entity: EntityName,
    /// The method is named as the log names it: `open+1`.
    #[serde(flatten)]
    pub call: Call,
    pub animator: Animator,
    pub attempt: u32,
    pub status: i32,
    pub outcome: Outcome,
    pub started: Timestamp,
    /// One line on why it did not succeed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// `None` unless an agent ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<Cost>,
    /// It had a gate, and every check said yes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passed_gate: bool,
}

/// Who ran a segment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Animator {
    Python,
    Shell,
    Human,
    Claude,
    Codex,
    Gemini,
    Opencode,
    /// `receive` and `fail`.
    Builtin,
    /// No listed animator found anything to read.
    None,
    /// Another garden, for all that a call did there. No facet can have this name.
    #[serde(rename = "@remote")]
    Remote,
    /// From an `# Animator` facet.
    #[serde(untagged)]
    Own(Arc<str>),
}

impl fmt::Display for Animator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Python => "python",
            Self::Shell => "shell",
            Self::Human => "human",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Own(name) => name,
            Self::Builtin => "builtin",
            Self::None => "none",
            Self::Remote => super::folder::REMOTE,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Failed,
    /// A check of its gate said no.
    Gate,
    Timeout,
    Cancelled,
    Interrupted,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Gate => "gate",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
            Self::Interrupted => "interrupted",
        })
    }
}

/// How an animator's work came to an end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    #[default]
    Exited,
    TimedOut,
    /// The runtime asked it to stop.
    Stopped,
    /// It succeeded, and a check of its gate said no.
    GateRefused,
    /// It failed in a way that another attempt cannot mend: a missing or logged-out agent, or a
    /// check that could not run.
    Hopeless,
    /// The agent stopped itself at the cap that it was given.
    Capped,
    /// The provider's usage limit, and when it lifts.
    Limited(Option<Timestamp>),
    /// The question is to be put, or put again. The output is Markdown to add to it.
    Asks,
}

impl Ending {
    /// The status that goes with `TimedOut`, as from the `timeout` command.
    pub const TIMEOUT_STATUS: i32 = 124;
}

/// An arrow of the timeline, or a mark on one lane.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hop {
    /// `None` is the world outside the garden.
    pub from: Option<EntityName>,
    pub to: EntityName,
    pub kind: HopKind,
}

/// The calls in hops are [`Call::clipped`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HopKind {
    /// A message from outside. It is from an entity when a notice in that entity's inbox suggested it.
    Chirp {
        call: Call,
        trigger: Option<String>,
    },
    /// A goto, or the rest of a method after a guard that was false.
    Do {
        method: String,
        after: Option<Duration>,
    },
    /// `calls` is more than 1 for a `for each`. `rides` is the continuation: none for a tail call.
    Have {
        method: String,
        calls: usize,
        rides: Option<String>,
        after: Option<Duration>,
    },
    /// `effects.send`, or `garden chirp` inside a step.
    Send {
        method: String,
    },
    /// `resumes` is the continuation, once the last of `of` calls has returned and the caller goes on.
    Return {
        status: i32,
        returned: usize,
        of: usize,
        resumes: Option<String>,
    },
    /// A decision was put to a person.
    Asked {
        method: String,
    },
    Answered,
    /// A notice was filed.
    Notice,
    /// A call from another garden was turned away.
    Refused {
        reason: String,
    },
    /// A failed step goes back to the hopper, by `retries` or by `garden retry`.
    Retry {
        method: String,
        attempt: u32,
        after: Option<Duration>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunEnd {
    Done(Option<Reply>),
    Failed(Arc<Failure>),
    Cancelled,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
}

/// All that a step printed on one stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Captured {
    /// UTF-8 of at most [`super::limit::INLINE_BYTES`].
    Inline(Arc<str>),
    /// Anything else, in a file that has been synced.
    Spilled { file: GardenPath, bytes: u64 },
}

impl Captured {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Inline(text) if text.is_empty())
    }
}

impl Default for Captured {
    fn default() -> Self {
        Self::Inline("".into())
    }
}
