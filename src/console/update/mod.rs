//! The only code that changes the state.

mod act;
mod answer;
mod input;
mod refresh;

use jiff::Timestamp;

use super::message::{Command, Errand, Message};
use super::pages;
use super::state::{State, Tone};
use crate::protocol::Stepped;

pub fn update(state: &mut State, message: Message, now: Timestamp) -> Vec<Command> {
    state.now = now;
    state.flash.take_if(|flash| flash.remaining(now).is_some_and(|left| left.is_zero()));
    let shows = message.shows();
    let mut turn = Turn { state, commands: Vec::new() };
    match message {
        Message::Changed => turn.state.pulls.overview_stale = true,
        Message::Printed => turn.state.pulls.details_stale = true,
        Message::PullDue => turn.pull(),
        Message::Tick => {}
        Message::Input(input) => turn.receive(input),
        Message::Resized(size) => turn.state.size = size,
        Message::Overview(overview) => turn.take_overview(overview),
        Message::Details(details) => turn.take_details(*details),
        Message::Paused(Ok(())) => {}
        Message::Paused(Err(refusal)) => turn.state.say(Tone::Trouble, refusal),
        Message::Stepped(Ok(Stepped::Did(_))) => turn.stepped(),
        Message::Stepped(Ok(Stepped::Idle)) => {
            turn.cannot_step(Tone::Done, "Nothing is waiting to run")
        }
        Message::Stepped(Err(refusal)) => turn.cannot_step(Tone::Trouble, refusal),
        Message::Chirped(sent) => turn.chirped(sent),
        Message::Settled(id, outcome) => turn.settled(id, outcome),
    }
    if shows {
        turn.release_held();
        pages::refresh(turn.state);
    }
    turn.commands
}

/// The handling of one message.
struct Turn<'a> {
    state: &'a mut State,
    commands: Vec<Command>,
}

impl Turn<'_> {
    /// For an errand that changes the garden.
    fn send(&mut self, errand: Errand) {
        self.commands.push(Command::Ask(errand));
        self.state.pulls.overview_stale = true;
    }
}
