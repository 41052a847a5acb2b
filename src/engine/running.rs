//! What is recorded of a step while it runs, and what becomes of that if it is cut short.

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use super::finish::KILLED;
use crate::model::{
    ActivationId, AskKind, Change, HopKind, Item, ItemKey, Message, MessageId, Outcome, Record,
    Stage,
};

impl Engine {
    /// Nothing, unless the step is newly known to have started or has used more since.
    pub(super) fn lasting(&self, id: ActivationId) -> Record {
        let started = self.running.get(&id).and_then(|step| {
            let (attempt, once, cost) = (
                step.attempt.clone().into(),
                step.settings.once,
                self.cost_so_far(id).map(Box::new),
            );
            let stage = Stage::Started { attempt, once, cost };
            self.state.message(step.message.id).filter(|stored| stored.stage != stage)?;
            Some(Change::Put(Item::Message(
                Message { stage, ..Message::clone(&step.message) }.into(),
            )))
        });
        Record { changes: started.into_iter().collect(), ..Record::default() }
    }

    pub(super) fn permission(
        &self,
        id: ActivationId,
        text: String,
        choices: Vec<String>,
        now: Timestamp,
    ) -> Result<Record, String> {
        let step =
            self.running.get(&id).filter(|step| self.state.message(step.message.id).is_some());
        let message = &step.ok_or("the step is over")?.message;
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        draft.ask(&message.entity, text.into(), AskKind::Permission { activation: id, choices });
        draft.note(&message.entity, HopKind::Asked { method: message.label() });
        Ok(draft.seal())
    }

    pub(super) fn interrupted(&self, id: MessageId, now: Timestamp) -> Record {
        let Some(message) = self.state.message(id) else { return Record::default() };
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        if let Stage::Started { attempt, once, cost } = message.stage.clone() {
            let cost = cost.map(|cost| *cost);
            if let Some(cost) = cost {
                draft.close_permissions(attempt.id);
                draft.charge(message, cost);
            }
            draft.log(message, *attempt, KILLED, Outcome::Interrupted, cost);
            draft.interrupt(message, once);
        }
        draft.seal()
    }
}

impl Draft<'_> {
    pub fn close_permissions(&mut self, id: ActivationId) {
        for ask in self.engine.state.holdups_of(self.run.id) {
            if matches!(ask.kind, AskKind::Permission { activation, .. } if activation == id) {
                self.remove(ItemKey::Ask(ask.id));
            }
        }
    }

    pub fn interrupt(&mut self, message: &Message, once: bool) {
        let message = Message { attempts: message.attempts + 1, held: None, ..message.clone() };
        if !once {
            return self.keep(message, Stage::Ready);
        }
        let method = message.label();
        let text = format!(
            "`{method}` was cut short, and is set to run only `once`. It may or may not have done \
             its work. Run it **again**, go on as if it were **done**, or let it **fail**?"
        );
        let ask =
            self.ask(&message.entity, text.into(), AskKind::Interrupted { message: message.id });
        self.note(&message.entity, HopKind::Asked { method });
        self.keep(message, Stage::Asked(ask));
    }
}
