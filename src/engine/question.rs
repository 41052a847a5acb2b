//! Puts a segment to a person.

use jiff::Timestamp;

use super::draft::Draft;
use super::{Engine, Step};
use crate::model::{AskId, AskKind, HopKind, ItemKey, Message, Record, Stage, Value};

/// What a question shows that had to be read from files. Both are Markdown.
#[derive(Clone, Copy, Default)]
pub struct Exhibits<'a> {
    /// On the files that it is about.
    pub files: &'a str,
    /// The question itself, for a person who stands in for another animator.
    pub brief: Option<&'a str>,
}

impl Engine {
    /// Replaces an open question. History has it already, so this adds no line there.
    pub fn ask_again(
        &self,
        id: AskId,
        step: &Step,
        exhibits: Exhibits,
        now: Timestamp,
    ) -> Result<Record, String> {
        let ask = self.state.ask(id).ok_or("it has been answered, or put again")?;
        let mut draft = Draft::new(self, ask.run, &ask.entity, now);
        draft.remove(ItemKey::Ask(id));
        draft.put_question(step, exhibits)?;
        Ok(Record { moment: None, ..draft.seal() })
    }
}

impl Draft<'_> {
    pub fn put_question(&mut self, step: &Step, exhibits: Exhibits) -> Result<(), String> {
        let message = Message { answer: None, ..step.pinned() };
        let (question, setback) = match exhibits.brief {
            Some(brief) => (brief.into(), None),
            None => (step.text().question(&step.scope(self.engine))?, message.setback.as_ref()),
        };
        let setback = setback.map(|why| format!("The last answer did not pass: {why}"));
        let further = [setback.as_deref().unwrap_or_default(), exhibits.files.trim()]
            .into_iter()
            .filter(|text| !text.is_empty());
        let further: String = further.flat_map(|text| ["\n\n", text]).collect();
        let expires =
            step.settings.patience.and_then(|patience| self.now.checked_add(patience).ok());
        let kind = AskKind::Question {
            message: message.id,
            choices: step.settings.choices.clone(),
            expires,
        };
        let ask = self.ask(&message.entity, Value::concat(&[question, further.into()]), kind);
        self.pin(&step.method);
        self.note(&message.entity, HopKind::Asked { method: message.label() });
        self.keep(message, Stage::Asked(ask));
        Ok(())
    }
}
