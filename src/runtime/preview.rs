//! A waiting message: a look at what it will do, and a person's changes to it.

use jiff::Timestamp;

use super::inspect::source_of;
use super::{Runtime, views};
use crate::engine::{Forecast, Input};
use crate::model::{Body, MessageId};
use crate::protocol::{Amendment, PreviewView};

impl Runtime {
    pub(super) fn preview(&self, id: MessageId) -> Result<PreviewView, String> {
        let message = self.engine.unstarted(id)?;
        let Forecast { animator, step, problem } = self.engine.forecast(message, Timestamp::now());
        let alternatives = self.engine.alternatives(message).unwrap_or_default();
        let broken = views::problems(&self.engine, &message.entity);
        let stack = match (&step, &message.body) {
            (Some(step), _) => self.stack_of_step(step),
            (None, Body::Resume(point)) => self.stack_of_message(message, Some(point)),
            (None, _) => self.stack_of_message(message, None),
        };
        Ok(PreviewView {
            message: views::waiting(&self.engine, message, false),
            statement: self.engine.statement(message),
            animator,
            alternatives: alternatives.iter().map(ToString::to_string).collect(),
            brief: match &step {
                Some(step) => self.full_brief(step),
                None => format!("Do {}\n", message.labelled()),
            },
            source: step.and_then(|step| source_of(&step.method, step.segment)),
            stack,
            problem: broken.first().map(ToString::to_string).or(problem),
        })
    }

    pub(super) fn amend(&mut self, id: MessageId, amendment: Amendment) -> Result<(), String> {
        let input = match amendment {
            Amendment::Hold => Input::Hold(id, true),
            Amendment::Release => Input::Hold(id, false),
            Amendment::Hasten => Input::Hasten(id),
            Amendment::HandBack => Input::HandBack(id),
            Amendment::Drop => Input::Drop(id),
            Amendment::Edit(statement) => Input::Edit(id, statement),
            Amendment::Swap(animator) => Input::Swap(id, animator),
        };
        let record = self.engine.decide(input, Timestamp::now())?;
        self.stage(record);
        // It may have been the agent that the rest of its hopper was waiting behind.
        self.engine.unstall();
        Ok(())
    }
}
