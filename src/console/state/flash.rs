//! What the console has to say.

use std::time::Duration;

use jiff::Timestamp;

use crate::console::text::words;

/// A line for the user. Any key clears it.
pub struct Flash {
    pub text: String,
    pub tone: Tone,
    pub at: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// Goes away by itself.
    Done,
    Note,
    Trouble,
}

impl Flash {
    const BRIEF: Duration = Duration::from_secs(4);

    pub fn remaining(&self, now: Timestamp) -> Option<Duration> {
        (self.tone == Tone::Done).then(|| Self::BRIEF.saturating_sub(words::between(self.at, now)))
    }
}
