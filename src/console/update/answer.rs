//! Answering decisions, acting on notices, and chirping.

use std::path::Path;

use crossterm::event::KeyEvent;

use super::Turn;
use crate::console::actions::Deed;
use crate::console::message::{Errand, Settlement};
use crate::console::state::{Dialog, Pane, Tone};
use crate::model::AskId;
use crate::protocol::{Delivery, Refusal, Sent, Urgency};

impl Turn<'_> {
    /// Unless work is known to wait for the user, looks first: it may have only just arrived.
    pub fn attend(&mut self) {
        let state = &mut *self.state;
        let known = state.inbox.asks.first().is_some_and(|ask| ask.urgency == Urgency::Waiting);
        if known {
            self.enter_inbox();
        } else {
            self.after_a_pull(Deed::Attend);
        }
    }

    pub fn enter_inbox(&mut self) {
        let state = &mut *self.state;
        state.inbox.first();
        if state.inbox.current().is_none() {
            state.say(Tone::Done, "Nothing needs you");
        } else {
            self.focus(Pane::Inbox);
        }
    }

    pub fn leave_inbox(&mut self) {
        self.focus(self.state.came_from);
    }

    pub fn perform(&mut self) {
        match self.state.inbox.current() {
            Some(ask) if ask.failure => self.submit(Errand::RetryFrom(ask.id, ask.run)),
            _ => self.answer(None),
        }
    }

    pub fn edit_chirp(&mut self) {
        let state = &mut *self.state;
        let Some((ask, chirp)) =
            state.inbox.current().and_then(|ask| Some((ask.id, ask.suggests.as_ref()?)))
        else {
            return state.say(Tone::Note, "This notice suggests no chirp");
        };
        let root = state.status.as_ref().map(|status| &*status.root).unwrap_or(Path::new(""));
        state.prompt.set(&format!("{} do {}", chirp.entity, chirp.call.resolved(root)));
        (state.prompt.supersedes, state.dialog) = (Some(ask), Some(Dialog::Chirp));
    }

    pub fn choose(&mut self, key: KeyEvent) {
        let inbox = &mut self.state.inbox;
        let number = key.code.as_char().and_then(|digit| digit.to_digit(10)).unwrap_or(0) as usize;
        let choice = inbox.current().and_then(|ask| ask.choices.get(number.checked_sub(1)?));
        match choice.cloned() {
            None => inbox.refusal = Some(format!("There is no choice {number}.")),
            Some(choice) if inbox.draft_is_empty() => self.answer(Some(choice)),
            Some(choice) => {
                let note = inbox.draft_text();
                self.answer(Some(format!("{choice}\n{note}")));
            }
        }
    }

    pub fn send_draft(&mut self) {
        let inbox = &mut self.state.inbox;
        let text = inbox.draft_text();
        // A stray enter must not answer for the user.
        if text.is_empty() {
            inbox.refusal = Some("Give an answer first.".into());
        } else if inbox.lacks_a_choice() {
            (inbox.is_choosing, inbox.refusal) = (true, None);
        } else {
            self.answer(Some(text));
        }
    }

    pub fn answer(&mut self, text: Option<String>) {
        if let Some(ask) = self.state.inbox.current() {
            self.submit(Errand::Answer(ask.id, text));
        }
    }

    pub fn settled(&mut self, id: AskId, outcome: Result<Settlement, Refusal>) {
        self.state.awaited = None;
        match outcome {
            Ok(Settlement { told, is_stale }) => {
                self.state.inbox.settle(id, is_stale);
                self.state.say(Tone::Done, told);
                self.leave_inbox();
            }
            Err(refusal) => self.state.inbox.refusal = Some(refusal.to_string()),
        }
    }

    pub fn chirp(&mut self) {
        match self.state.prompt.typed() {
            Some(typed) => self.submit(Errand::Chirp(typed)),
            None => {
                self.state.prompt.refusal = Some("Write ENTITY do METHOD with NAME = VALUE".into());
            }
        }
    }

    pub fn chirped(&mut self, sent: Result<Sent, Refusal>) {
        let state = &mut *self.state;
        state.awaited = None;
        state.pulls.overview_stale = true;
        let Sent { chirp, delivery, .. } = match sent {
            Ok(sent) => sent,
            Err(refusal) => return state.prompt.refusal = Some(refusal.to_string()),
        };
        state.prompt.accepted();
        state.dialog = None;
        let entity = chirp.entity;
        match delivery {
            Delivery::Held(_) => {
                state.say(
                    Tone::Trouble,
                    format!("{entity} is broken, and holds the message until it is mended"),
                );
            }
            _ => state.say(Tone::Done, format!("Sent {entity} do {}", chirp.call)),
        }
        if let Some(notice) = state.prompt.supersedes.take() {
            state.inbox.settle(notice, false);
            self.send(Errand::Supersede(notice));
            self.leave_inbox();
        }
    }
}
