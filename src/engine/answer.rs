//! A person's answer to a decision or a notice.

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use crate::language::Settings;
use crate::model::{
    Answer, Ask, AskId, AskKind, Ending, Held, HopKind, ItemKey, Message, MessageId, Record, limit,
};

/// Which of a decision's choices an answer is.
pub fn choice(ask: &Ask, answer: &str) -> Option<String> {
    Settings { choices: ask.kind.choices(), ..Settings::default() }.choose(answer).map(String::from)
}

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
        if text.is_none() && status == 0 && ask.kind.is_decision() && ask.kind.choices().is_empty()
        {
            return Err(
                "this is a decision, so it needs an answer; for an empty one, give ''".into()
            );
        }
        let text = text.unwrap_or_default();
        if text.len() > limit::MESSAGE_BYTES {
            return Err(format!("an answer is limited to {} MiB", limit::MESSAGE_BYTES >> 20));
        }
        let (offered, choice) = (ask.kind.choices(), choice(ask, &text));
        let declines = status != 0 && matches!(ask.kind, AskKind::Question { .. });
        if choice.is_none() && !offered.is_empty() && !declines {
            return Err(format!("the answer must start with one of: {}", offered.join(", ")));
        }
        let mut draft = Draft::new(self, ask.run, &ask.entity, now);
        draft.remove(ItemKey::Ask(id));
        let answer = |text: &str, status| {
            Some(Answer { text: text.into(), status, asked: ask.at, timed_out: false }.into())
        };
        match (&ask.kind, choice.as_deref()) {
            (AskKind::Question { message, .. }, _) => {
                draft.release(ask, *message, |message| message.answer = answer(&text, status))
            }
            (AskKind::Interrupted { message }, choice) => {
                let answer = match choice {
                    Some(AskKind::DONE) => answer("", 0),
                    Some(AskKind::FAIL) => answer("It was cut short, and a person let it fail.", 1),
                    _ => None,
                };
                draft.release(ask, *message, |message| message.answer = answer);
            }
            (AskKind::Limit { .. }, Some(AskKind::STOP)) => return self.cancel(ask.run, now),
            (AskKind::Limit { limit, .. }, _) => draft.raise(ask, *limit),
            (AskKind::Permission { .. }, _) => draft.note(&ask.entity, HopKind::Answered),
            (AskKind::Intrusion { message }, choice) => {
                let disowned = choice != Some(AskKind::YES);
                draft.release(ask, *message, |message| {
                    if let Some(Held { finished, .. }) =
                        message.held.as_deref_mut().filter(|_| disowned)
                    {
                        let error =
                            Some(format!("no agent may change {}", finished.set_aside.join(", ")));
                        (finished.status, finished.ending, finished.error) =
                            (1, Ending::Exited, error);
                    }
                });
            }
            (AskKind::Notice { .. } | AskKind::Failure, _) => {}
        }
        Ok(draft.seal())
    }
}

impl Draft<'_> {
    /// Sends the message that waited for `ask` back to its hopper.
    fn release(&mut self, ask: &Ask, message: MessageId, change: impl FnOnce(&mut Message)) {
        if let Some(mut message) =
            self.engine.state.message(message).map(|message| Message::clone(message))
        {
            change(&mut message);
            self.note(&ask.entity, HopKind::Answered);
            self.send(message, None);
        }
    }
}
