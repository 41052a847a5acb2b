//! A parked call, and the returns that it waits for.

use serde::{Deserialize, Serialize};

use super::{Call, Caller, EntityName, FrameId, MessageId, Reply, Resume, RunId};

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
    pub slots: Vec<Slot>,
    /// Whether `reply` will be an array.
    pub joins: bool,
    pub caller: Caller,
    /// A failure passed through it, and it is kept for `garden retry`.
    pub failed: bool,
}

impl Frame {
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
}

/// What a failed call left for `garden retry`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wreck {
    Message(MessageId),
    Frame(FrameId),
}
