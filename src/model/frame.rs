//! A parked call, and the returns that it waits for.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Call, Caller, EntityName, FrameId, GardenPath, MessageId, Reply, Resume, RunId};

/// One of the returns that a frame waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReturnTo {
    pub frame: FrameId,
    pub call: usize,
}

/// A call that waits for its Haves to return.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub id: FrameId,
    pub run: RunId,
    pub entity: EntityName,
    #[serde(flatten)]
    pub call: Call,
    /// Where it goes on. Past the method's last segment for a last join.
    pub resume: Resume,
    /// The statements that were performed, in written order.
    pub slots: Box<[Slot]>,
    /// Whether `reply` will be an array.
    pub joins: bool,
    pub caller: Caller,
    /// A failure passed through it, and it is kept for `garden retry`.
    pub failed: bool,
    /// For a contract, whose calls are made as its plan unfolds, and which has no slots.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conducted: Option<Box<Conducted>>,
}

impl Frame {
    /// What rides on one of its calls.
    pub fn caller_of(&self, call: usize) -> Caller {
        let (depth, accounts) = (self.caller.depth + 1, self.caller.accounts.clone());
        Caller {
            return_to: Some(ReturnTo { frame: self.id, call }),
            depth,
            accounts,
            ..Caller::default()
        }
    }

    pub fn calls(&self) -> usize {
        self.slots.iter().map(Slot::calls).sum()
    }
}

/// One Have of a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// Its `as` name.
    pub name: Option<String>,
    /// The length of its `for each` list.
    pub each: Option<usize>,
}

impl Slot {
    pub fn calls(&self) -> usize {
        self.each.unwrap_or(1)
    }
}

/// A reply that waits for the rest of its join.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Return {
    pub to: ReturnTo,
    /// The frame's entity.
    pub entity: EntityName,
    pub reply: Reply,
    pub wreck: Option<Wreck>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrival: Option<Arrival>,
}

/// What a failed call left for `garden retry`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wreck {
    Message(MessageId),
    Frame(FrameId),
}

/// What the frame of a contract has besides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conducted {
    pub folder: GardenPath,
    pub began: Timestamp,
    /// Once it has failed, the calls that a retry makes again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub culprits: Vec<usize>,
}

/// When a return reached such a frame, and its place among the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub order: u64,
    pub at: Timestamp,
}
