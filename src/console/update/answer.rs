//! Answering decisions, acting on notices, and chirping.

use crossterm::event::KeyEvent;

use super::Turn;
use crate::console::message::Errand;
use crate::console::state::{Awaited, Pane, Tone};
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
            state.awaited = Some(Awaited::Inbox);
            state.pulls.overview_stale = true;
        }
    }

    pub fn enter_inbox(&mut self) {
        let state = &mut *self.state;
        state.inbox.first();
        if state.inbox.current().is_none() {
            state.say(Tone::Done, "Nothing needs you");
        } else if state.focus != Pane::Inbox {
            state.came_from = std::mem::replace(&mut state.focus, Pane::Inbox);
        }
    }

    pub fn leave_inbox(&mut self) {
        self.state.focus = self.state.came_from;
        self.state.pulls.overview_stale = true;
    }

    pub fn perform(&mut self) {
        match self.state.inbox.current() {
            Some(ask) if ask.failure => self.submit(Errand::Retry(ask.id, ask.run)),
            _ => self.answer(None),
        }
    }

    pub fn choose(&mut self, key: KeyEvent) {
        let inbox = &mut self.state.inbox;
        let number = key.code.as_char().and_then(|digit| digit.to_digit(10)).unwrap_or(0) as usize;
        let choice = inbox.current().and_then(|ask| ask.choices.get(number.checked_sub(1)?));
        match choice.cloned() {
            None => inbox.refusal = Some(format!("There is no choice {number}.")),
            choice => self.answer(choice),
        }
    }

    pub fn send_draft(&mut self) {
        let inbox = &mut self.state.inbox;
        let text = inbox.draft().map(|draft| draft.lines().join("\n")).unwrap_or_default();
        // A stray enter must not answer for the user.
        if text.is_empty() {
            inbox.refusal = Some("Give an answer first.".into());
        } else {
            self.answer(Some(text));
        }
    }

    pub fn answer(&mut self, text: Option<String>) {
        if let Some(ask) = self.state.inbox.current() {
            self.submit(Errand::Answer(ask.id, text));
        }
    }

    fn submit(&mut self, errand: Errand) {
        self.state.awaited = Some(Awaited::Verdict);
        self.send(errand);
    }

    pub fn settled(&mut self, id: AskId, outcome: Result<String, Refusal>) {
        self.state.awaited = None;
        match outcome {
            Ok(told) => {
                self.state.inbox.settle(id);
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
    }
}
