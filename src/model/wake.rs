//! The call that wakes a responsibility or a gateway. Such calls to one entity take turns.

use super::Call;

pub const METHOD: &str = "wake";

/// Holds a [`Cause`].
pub const CAUSE: &str = "_cause";
/// A payload, or a clock's time.
pub const EVENT: &str = "event";
/// The node whose run is bringing this one up to date.
pub const FOR: &str = "_for";
/// The frame that took this wake's event along with its own.
pub const MERGED: &str = "_merged";
/// These three are filled in when its turn comes.
pub const EVENTS: &str = "events";
pub const PREVIOUS: &str = "previous_state";
pub const TICKET: &str = "_ticket";
pub const PARAMETERS: [&str; 7] = [CAUSE, EVENT, FOR, MERGED, EVENTS, PREVIOUS, TICKET];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The node's own `run`.
    Caller,
    /// The `run` of a node that depends on it.
    Consumer,
    /// A producer changed.
    Input,
    /// A producer passed an event on.
    Relayed,
    Clock,
    Post,
}

impl Cause {
    pub fn word(self) -> &'static str {
        match self {
            Self::Caller => "caller",
            Self::Consumer => "consumer",
            Self::Input => "input",
            Self::Relayed => "relayed",
            Self::Clock => "clock",
            Self::Post => "post",
        }
    }

    /// `None` unless the call is a wake.
    pub fn of(call: &Call) -> Option<Self> {
        let word = (call.method == METHOD).then(|| call.args.get(CAUSE))??.relative();
        [Self::Caller, Self::Consumer, Self::Input, Self::Relayed, Self::Clock, Self::Post]
            .into_iter()
            .find(|cause| cause.word() == word)
    }

    /// Whether it brings inputs and waits for a reply, and so is never merged into another.
    pub fn is_by_hand(self) -> bool {
        matches!(self, Self::Caller | Self::Consumer)
    }
}
