//! What each action does.

use crossterm::event::KeyEvent;

use super::Turn;
use crate::console::actions::{Action, Deed};
use crate::console::message::Command;
use crate::console::state::{Dialog, Reader, Reading, Tone};

impl Turn<'_> {
    /// `key` is the one that was pressed, if any was.
    pub fn act(&mut self, action: Action, key: Option<KeyEvent>) {
        let state = &mut *self.state;
        match action {
            Action::Pause => self.pause(!self.state.paused() || self.state.is_reaching()),
            Action::Step(reach) => self.step(reach),
            Action::Attend => self.attend(),
            Action::Chirp => {
                // What was left unsent is offered again, and typing replaces it.
                state.prompt.editor.select_all();
                self.open(Dialog::Chirp);
            }
            Action::Find => self.open_find(),
            Action::Palette => self.open_palette(),
            Action::Help => self.open(Reader::of(Reading::Help)),
            Action::Mouse => {
                state.mouse_is_free = !state.mouse_is_free;
                self.commands.push(Command::Mouse(!state.mouse_is_free));
                let whose = if state.mouse_is_free { "selects text" } else { "clicks and scrolls" };
                state.say(Tone::Done, format!("The mouse {whose}"));
            }
            Action::Quit => self.quit(),
            Action::Stop => self.commands.push(Command::Quit),
            Action::Wait => {
                state.dialog = Some(Dialog::Leaving { was_paused: state.paused() });
                self.pause(true);
            }
            Action::Suspend => self.commands.push(Command::Suspend),
            Action::Back => self.back(),
            Action::Zoom => state.zoomed = !state.zoomed,
            Action::OneRun => {
                let run = state.history.current().map(|row| row.run);
                self.show_run(run.filter(|_| self.state.history.run.is_none()));
            }
            Action::Enter => self.enter(),
            Action::Pane(way) => self.change_pane(way),
            Action::Tab(way) if state.reader().is_some() => self.change_file(way),
            Action::Tab(way) => self.change_tab(way),
            Action::Level(way) => self.change_level(way),
            Action::Move(motion) => self.move_by(motion),
            Action::On(deed) => self.after_a_pull(deed),
            Action::Ask(way) => {
                state.inbox.turn(way);
                state.pulls.details_stale = true;
            }
            Action::Perform => self.perform(),
            Action::Dismiss => self.answer(Some(String::new())),
            Action::EditChirp => self.edit_chirp(),
            Action::Choose => key.into_iter().for_each(|key| self.pick_digit(key)),
            Action::NewLine => {
                state.inbox.edit().into_iter().for_each(|draft| draft.insert_newline())
            }
            Action::SendAnswer => self.send_draft(),
            Action::HandBack => self.hand_back(),
            Action::Compose => self.compose(),
            Action::Complete => {
                let offers = state.prompt.completions(&state.tree.entities);
                if let Some(offer) = offers.get(state.prompt.highlighted) {
                    state.prompt.set(&offer.line);
                }
            }
            Action::Recall(way) => state.prompt.recall(way),
            Action::Accept => self.accept(),
            Action::Highlight(way) => self.highlight(way),
            Action::Match(way) => self.next_match(way),
            Action::EditFile => self.edit_file(),
            Action::Compare => self.compare(),
        }
    }

    /// Once what is selected has been fetched.
    pub fn carry_out(&mut self, deed: Deed) {
        let done = match deed {
            Deed::Attend => return self.enter_inbox(),
            Deed::Breakpoint => return self.open_breakpoints(),
            Deed::Edit => self.edit_message(),
            Deed::Swap => self.open_animators(),
            Deed::StandIn => self.stand_in(),
            Deed::Hold => self.hold(),
            Deed::Hasten => self.hasten(),
            Deed::Drop => self.drop_message(),
            Deed::Retry => self.retry(),
            Deed::Cancel => self.cancel(),
            Deed::Fork => self.ask_where_to_fork(),
            Deed::Conform => self.ask_for_animators(),
            Deed::Copy => self.copy(),
            Deed::OpenEditor => self.open_editor(),
            Deed::Reshow => return self.reshow(),
            Deed::Files => self.open_file(0),
        };
        if let Err(why) = done {
            self.state.say(Tone::Note, why);
        }
    }
}

/// Why there is nothing to act on.
pub type Acted<T = ()> = Result<T, &'static str>;
