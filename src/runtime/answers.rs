//! A person's answer, and what it sets off outside the engine.

use jiff::Timestamp;

use super::{Runtime, views};
use crate::engine::{Input, choice};
use crate::model::{Ask, AskKind};
use crate::protocol::{Answered, request};

impl Runtime {
    pub(super) fn answer(
        &mut self,
        request::Answer { id, text, status }: request::Answer,
    ) -> Result<Answered, String> {
        let id = self.find_ask(&id)?;
        let ask = self.engine.state().ask(id).ok_or("it has been answered")?.clone();
        let choice = choice(&ask, text.as_deref().unwrap_or_default());
        let sent = match (&ask.kind, &text) {
            (AskKind::Notice { suggests, .. }, None) => suggests.clone(),
            _ => None,
        };
        let answered = Answered {
            ask: views::ask(&self.engine, &ask),
            sent,
            is_stale: status == 0 && self.is_stale(&ask),
        };
        let record =
            self.engine.decide(Input::Answer { ask: id, text, status }, Timestamp::now())?;
        match (&ask.kind, choice) {
            (AskKind::Intrusion { message }, choice) => {
                let is_theirs = choice.as_deref() == Some(AskKind::YES);
                let deed = if is_theirs { "put the change back" } else { "drop the change" };
                (self.steps.animators.settle_aside(&ask.entity, *message, is_theirs))
                    .map_err(|error| format!("cannot {deed}: {error}"))?;
                if is_theirs {
                    self.programs.look_again();
                }
                if self.engine.state().message(*message).is_none() {
                    self.batch.forgotten.push((ask.entity.clone(), *message));
                }
            }
            (AskKind::Permission { choices, .. }, Some(choice)) => {
                let index = choices.iter().position(|offered| *offered == choice);
                self.batch.permissions.extend(self.steps.permissions.remove(&id).zip(index));
            }
            _ => {}
        }
        self.stage(record);
        Ok(answered)
    }

    /// Whether the files that a question is about have changed since they were shown.
    fn is_stale(&self, ask: &Ask) -> bool {
        self.step_about_files(ask).is_some_and(|step| {
            self.steps.animators.is_stale(&ask.entity, step.message.id, &self.site(&step))
        })
    }
}
