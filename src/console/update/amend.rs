//! Changing a message before it runs.

use super::Turn;
use super::act::Acted;
use crate::console::actions::Deed;
use crate::console::message::Errand;
use crate::console::state::{Confirm, Confirmed, Dialog, Form, Purpose, Tone};
use crate::model::{Chirp, MessageId};
use crate::protocol::request::Amend;
use crate::protocol::{Amendment, PreviewView, Refusal, Waiting};

pub fn chirp_of(message: &Waiting) -> Chirp {
    Chirp { entity: message.entity.clone(), call: message.call.clone() }
}

impl Turn<'_> {
    pub fn previewed(&self) -> Acted<&PreviewView> {
        let preview = self.state.next.preview.as_deref();
        let preview = preview.filter(|it| Some(it.message.id) == self.state.message_id());
        preview.ok_or(match self.state.paused() {
            true => "No message is next. Select a waiting one in the hopper",
            false => "This needs a waiting message: pause first, or select one in the hopper",
        })
    }

    pub fn edit_message(&mut self) -> Acted {
        let PreviewView { message, statement, .. } = self.previewed()?;
        let form = Form::new(Purpose::Edit(message.id, chirp_of(message)), statement);
        self.open(Dialog::Form(form.into()));
        Ok(())
    }

    pub fn hold(&mut self) -> Acted {
        let message = &self.previewed()?.message;
        let amendment = if message.is_held { Amendment::Release } else { Amendment::Hold };
        self.submit(Errand::Amend(Amend(message.id, amendment)));
        Ok(())
    }

    pub fn hasten(&mut self) -> Acted {
        self.submit(Errand::Amend(Amend(self.previewed()?.message.id, Amendment::Hasten)));
        Ok(())
    }

    pub fn drop_message(&mut self) -> Acted {
        let message = &self.previewed()?.message;
        let confirm = Confirm {
            title: "Drop",
            question: format!("Drop {} do {}?", message.entity, message.call),
            consequence: match message.then {
                Some(_) => "Its caller gets a failure, which a retry can take up.",
                None => "It will never run.",
            },
            confirms: Confirmed::Errand(Errand::Amend(Amend(message.id, Amendment::Drop))),
        };
        self.open(Dialog::Confirm(confirm.into()));
        Ok(())
    }

    pub fn stand_in(&mut self) -> Acted {
        let &Waiting { id: message, is_held, due, .. } = &self.previewed()?.message;
        let steps = self.state.paused() && due.is_none();
        self.state.inbox.expected = steps.then_some(message);
        self.submit(Errand::StandIn { message, is_held, steps });
        Ok(())
    }

    pub fn standing_in(&mut self, outcome: Result<MessageId, Refusal>) {
        self.state.awaited = None;
        match outcome {
            Ok(message) if self.state.inbox.expected == Some(message) => {
                self.after_a_pull(Deed::Attend);
            }
            Ok(_) => self.state.say(Tone::Done, "This step will ask you when its turn comes"),
            Err(refusal) => {
                self.state.inbox.expected = None;
                self.state.say(Tone::Trouble, refusal);
            }
        }
    }
}
