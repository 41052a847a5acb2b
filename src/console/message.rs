//! All that can happen to the console, and all that it can do about it.

use std::path::PathBuf;

use crossterm::event::KeyEvent;
use ratatui::layout::{Position, Size};
use tokio::sync::oneshot;

use super::actions::Way;
use super::editor::Document;
use super::files::Save;
use super::pull::{Details, DetailsWanted, Overview, OverviewWanted};
use super::sibling::Report;
use super::theme::Theme;
use crate::model::{ActivationId, AskId, MessageId, RunId};
use crate::protocol::request::{Amend, Break, Step, Typed};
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
    /// Such as a pointer that moves.
    Nothing,
    /// The next pull may start.
    PullDue,
    Overview(Result<Box<Overview>, Refusal>),
    Details(Box<Details>),
    Paused(Result<(), Refusal>),
    Stepped(Result<Stepped, Refusal>),
    Chirped(Result<Sent, Refusal>),
    /// A decision or a notice was dealt with, and this is what to say about it.
    Settled(AskId, Result<Settlement, Refusal>),
    /// Something else was done, and this is what to say about it.
    Done(Result<String, Refusal>),
    /// This message's step has been put to the user.
    StandingIn(Result<MessageId, Refusal>),
    /// What a step printed, to be copied.
    Fetched(Result<String, Refusal>),
    Read(PathBuf, Result<String, String>),
    Saved(Result<PathBuf, String>),
    /// The editor has ended, and left this text if it was to give any.
    Edited(Result<Option<String>, String>),
    Reported(Report),
    Themed(Result<Box<Theme>, String>),
}

impl Message {
    /// Whether the screen may be different afterwards. The others can come by the thousand.
    pub fn shows(&self) -> bool {
        !matches!(self, Self::Changed | Self::Printed | Self::PullDue | Self::Nothing)
    }
}

pub struct Settlement {
    pub told: String,
    /// The question comes again.
    pub is_stale: bool,
}

pub enum Input {
    Key(KeyEvent),
    Paste(String),
    Click(Position),
    Wheel(Position, Way),
}

#[derive(Debug)]
pub enum Command {
    Ask(Errand),
    Notify(String),
    Copy(String),
    Mouse(bool),
    Edit(Document),
    /// Opens a console on another garden, and comes back when that one quits.
    Visit(PathBuf),
    Suspend,
    Quit,
}

/// Work for the runtime or the disk. Its outcome comes back as a message.
#[derive(Debug)]
pub enum Errand {
    Overview(OverviewWanted),
    Details(DetailsWanted),
    Pause(bool),
    Step(Step),
    Chirp(Typed),
    Answer(AskId, Option<String>),
    /// A notice whose chirp has been sent in other words.
    Supersede(AskId),
    RetryFrom(AskId, RunId),
    HandBack(AskId, MessageId),
    Retry(RunId),
    Cancel(RunId),
    Break(Break),
    Amend(Amend),
    StandIn {
        message: MessageId,
        is_held: bool,
        steps: bool,
    },
    Reshow(AskId),
    Fetch(ActivationId),
    Read(PathBuf),
    Save(Save),
    /// Runs `garden` with these arguments, until it ends or the other half is dropped.
    Run(Vec<String>, oneshot::Receiver<()>),
    Theme(&'static str),
}
