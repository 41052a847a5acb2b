//! All that can happen to the console, and all that it can do about it.

use crossterm::event::KeyEvent;
use ratatui::layout::Size;

use super::pull::{Details, DetailsWanted, Overview, OverviewWanted};
use crate::model::{AskId, RunId};
use crate::protocol::request::Typed;
use crate::protocol::{Refusal, Sent, Stepped};

pub enum Message {
    Input(Input),
    Resized(Size),
    /// Something in the garden is different.
    Changed,
    /// A step printed something.
    Printed,
    /// Time has passed.
    Tick,
    /// The next pull may start.
    PullDue,
    Overview(Result<Box<Overview>, Refusal>),
    Details(Box<Details>),
    Paused(Result<(), Refusal>),
    Stepped(Result<Stepped, Refusal>),
    Chirped(Result<Sent, Refusal>),
    /// A decision or a notice was dealt with, and this is what to say about it.
    Settled(AskId, Result<String, Refusal>),
}

impl Message {
    /// Whether the screen may be different afterwards. The others can come by the thousand.
    pub fn shows(&self) -> bool {
        !matches!(self, Self::Changed | Self::Printed | Self::PullDue)
    }
}

pub enum Input {
    Key(KeyEvent),
    Paste(String),
}

#[derive(Debug)]
pub enum Command {
    Ask(Errand),
    Bell,
    Suspend,
    Quit,
}

/// Something to ask of the runtime. Its answer comes back as a message.
#[derive(Debug)]
pub enum Errand {
    Overview(OverviewWanted),
    Details(DetailsWanted),
    Pause(bool),
    Step,
    Chirp(Typed),
    Answer(AskId, Option<String>),
    Retry(AskId, RunId),
}
