//! Answering decisions, acting on notices, and chirping.

use crossterm::event::{KeyCode, KeyEvent};

use super::Turn;
use crate::console::actions::{Action, Deed, Scope};
use crate::console::message::{Errand, Input, Settlement};
use crate::console::state::{Dialog, Inbox, Pane, Tone};
use crate::console::text::words;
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
        state.prompt.set(&format!("{} do {}", chirp.entity, chirp.call.resolved(state.root())));
        (state.prompt.supersedes, state.dialog) = (Some(ask), Some(Dialog::Chirp));
    }

    /// A note may begin with a digit too, and an answer cannot be taken back.
    pub fn pick_digit(&mut self, key: KeyEvent) {
        let Some(digit) = key.code.as_char() else { return };
        match self.state.inbox.is_choosing {
            true => self.choose(digit),
            false => self.state.inbox.picked = Some((digit, self.state.now)),
        }
    }

    /// Decides what a digit meant, by the key that follows it or by the lack of one.
    pub fn settle_digit(&mut self) {
        let state = &mut *self.state;
        let Some((digit, at)) = state.inbox.picked else { return };
        let next = state.held.front();
        let is_late = words::between(at, state.now) >= Inbox::SECOND_THOUGHT;
        let is_text = match next {
            _ if is_late => false,
            None => return,
            Some(Input::Key(key)) => {
                let action = state.keys.find(&Scope::PANE, (*key).into());
                let goes_on = matches!(action, Some(Action::Attend | Action::Quit));
                let is_edit = key.code.as_char().is_some() || key.code == KeyCode::Backspace;
                is_edit && !goes_on
            }
            Some(input) => matches!(input, Input::Paste(_)),
        };
        state.inbox.picked = None;
        match is_text {
            true => state.inbox.set_draft(&digit.to_string()),
            false => self.choose(digit),
        }
    }

    pub fn hand_back(&mut self) {
        if let Some((ask, message)) =
            self.state.inbox.current().and_then(|it| Some((it.id, it.message?)))
        {
            self.submit(Errand::HandBack(ask, message));
        }
    }

    pub fn choose(&mut self, digit: char) {
        let inbox = &mut self.state.inbox;
        let number = digit.to_digit(10).unwrap_or(0) as usize;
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
