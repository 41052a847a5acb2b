//! A person's answer to a decision or a notice.

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use crate::language::Settings;
use crate::model::{
    Answer, Ask, AskId, AskKind, HopKind, ItemKey, Message, MessageId, Record, Stage, limit,
};

impl Engine {
    pub(super) fn answer(
        &self,
        id: AskId,
        text: Option<String>,
        status: i32,
        now: Timestamp,
    ) -> Result<Record, String> {
        let ask = self.state.ask(id).ok_or_else(|| format!("{id} is not open"))?;
        if let (AskKind::Notice { suggests: Some(chirp), .. }, None) = (&ask.kind, &text) {
            let chirp = self.address(None, chirp.entity.as_str(), chirp.call.clone())?;
            return Ok(self.receive_for(Some(ask), chirp.into(), now));
        }
        let text = text.unwrap_or_default();
        if text.len() > limit::MESSAGE_BYTES {
            return Err(format!("an answer is limited to {} MiB", limit::MESSAGE_BYTES >> 20));
        }
        let offered = Settings { choices: ask.kind.choices(), ..Settings::default() };
        let choice = offered.choose(&text);
        let declines = status != 0 && matches!(ask.kind, AskKind::Question { .. });
        if choice.is_none() && !offered.choices.is_empty() && !declines {
            return Err(format!(
                "the answer must start with one of: {}",
                offered.choices.join(", ")
            ));
        }
        let mut draft = Draft::new(self, ask.run, &ask.entity, now);
        draft.remove(ItemKey::Ask(id));
        let answer = |text: &str, status| Some(Answer { text: text.into(), status, asked: ask.at });
        match (&ask.kind, choice) {
            (AskKind::Question { message, .. }, _) => {
                draft.release(ask, *message, answer(&text, status))
            }
            (AskKind::Interrupted { message }, choice) => {
                let answer = match choice {
                    Some(AskKind::DONE) => answer("", 0),
                    Some(AskKind::FAIL) => answer("It was cut short, and a person let it fail.", 1),
                    _ => None,
                };
                draft.release(ask, *message, answer);
            }
            (AskKind::Maximum, Some(AskKind::STOP)) => return self.cancel(ask.run, now),
            (AskKind::Maximum, _) => {
                draft.run.raised += 1;
                draft.note(&ask.entity, HopKind::Answered);
                for message in
                    self.state.messages_of(ask.run).filter(|m| m.stage == Stage::Asked(id))
                {
                    draft.keep(Message::clone(message), Stage::Ready);
                }
            }
            (AskKind::Notice { .. } | AskKind::Failure, _) => {}
        }
        Ok(draft.seal())
    }
}

impl Draft<'_> {
    /// Sends the message that waited for `ask` back to its hopper.
    fn release(&mut self, ask: &Ask, message: MessageId, answer: Option<Answer>) {
        self.note(&ask.entity, HopKind::Answered);
        if let Some(message) = self.engine.state.message(message) {
            self.send(Message { answer, ..Message::clone(message) }, None);
        }
    }
}
