//! The only code that changes the state.

mod act;
mod amend;
mod answer;
mod dialogs;
mod export;
mod files;
mod find;
mod input;
mod mouse;
mod moving;
mod pickers;
mod refresh;
mod rows;
mod stepping;

use jiff::Timestamp;

use super::message::{Command, Errand, Message};
use super::pages;
use super::state::{Awaited, State, Tone};

pub fn update(state: &mut State, message: Message, now: Timestamp) -> Vec<Command> {
    state.now = now;
    state.flash.take_if(|flash| flash.remaining(now).is_some_and(|left| left.is_zero()));
    let shows = message.shows();
    let mut turn = Turn { state, commands: Vec::new() };
    match message {
        Message::Changed => turn.state.pulls.overview_stale = true,
        Message::Printed => turn.state.pulls.details_stale = true,
        Message::PullDue => turn.pull(),
        Message::Tick | Message::Nothing => {}
        Message::Input(input) => turn.receive(input),
        Message::Resized(size) => {
            turn.state.size = size;
            pages::outdate(turn.state);
        }
        Message::Overview(overview) => turn.take_overview(overview),
        Message::Details(details) => turn.take_details(*details),
        Message::Paused(Ok(())) => {}
        Message::Paused(Err(refusal)) => turn.state.say(Tone::Trouble, refusal),
        Message::Stepped(stepped) => turn.stepped(stepped),
        Message::Chirped(sent) => turn.chirped(sent),
        Message::Settled(id, outcome) => turn.settled(id, outcome),
        Message::Done(outcome) => turn.done(outcome),
        Message::StandingIn(message) => turn.standing_in(message),
        Message::Fetched(printed) => turn.copy_output(printed),
        Message::Read(path, text) => turn.take_file(&path, text),
        Message::Saved(saved) => turn.saved(saved),
        Message::Edited(edited) => turn.edited(edited),
        Message::Reported(report) => turn.reported(report),
        Message::Themed(Ok(theme)) => {
            turn.state.theme = *theme;
            pages::outdate(turn.state);
        }
        Message::Themed(Err(why)) => turn.state.say(Tone::Trouble, why),
    }
    if shows {
        turn.release_held();
        turn.refresh_pages();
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

    /// For one whose outcome decides what the next key means.
    fn submit(&mut self, errand: Errand) {
        self.state.awaited = Some(Awaited::Verdict);
        self.send(errand);
    }

    fn refresh_pages(&mut self) {
        let was_made = self.state.page().is_some_and(|page| page.width.is_some());
        pages::refresh(self.state);
        if !was_made && self.state.page().is_some() {
            self.find_again();
        }
    }
}
