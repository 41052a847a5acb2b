//! What the console has asked of the runtime, and what waits for the answer.

use std::time::Duration;

use jiff::Timestamp;

use crate::console::actions::Deed;
use crate::model::MessageId;

#[derive(Default)]
pub struct Pulls {
    pub overview_stale: bool,
    pub details_stale: bool,
    /// When the pull that is in flight was asked for.
    pub asked: Option<Timestamp>,
    /// The user paused or resumed after the last overview was asked for, so it cannot know.
    pub pause_is_newer: bool,
    /// The message whose preview was last asked for.
    pub previewed: Option<MessageId>,
}

impl Pulls {
    pub const PATIENCE: Duration = Duration::from_secs(2);

    pub fn wanted(&self) -> bool {
        self.asked.is_none() && (self.overview_stale || self.details_stale)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// A pull that has not been asked for yet, so that this acts on things as they are.
    Pull(Deed),
    /// That pull, now on its way.
    PullComing(Deed),
    /// Whether what the user sent was accepted.
    Verdict,
}
