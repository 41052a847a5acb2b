//! What a person does to a message that has not started.

use std::sync::Arc;

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use crate::model::{
    ActivationId, Animator, AskKind, Attempt, Change, HopKind, Item, ItemKey, Message, MessageId,
    Outcome, Record, RunEnd, Stage, fold,
};

const DROPPED: &str = "a person dropped it";

impl Engine {
    /// A message that is ready, held or timed, or else what has become of it.
    pub fn unstarted(&self, id: MessageId) -> Result<&Arc<Message>, String> {
        let gone = || format!("message {} has already run, or was dropped", id.short());
        let message = self.state.message(id).ok_or_else(gone)?;
        let fate = match message.stage {
            _ if self.state.hoppers.is_taken(id) => "has started",
            Stage::Asked(_) => "has started, and waits for a decision",
            Stage::Away => "has left for its garden",
            Stage::Unfunded => "waits for a share of its caller's budget",
            Stage::Failed => "has failed; retry its run",
            Stage::Ready | Stage::Started { .. } | Stage::Timed(_) => return Ok(message),
        };
        Err(format!("{} {fate}", message.title()))
    }

    /// The same, if no work has been done that it is only waiting to report.
    pub(super) fn unanimated(&self, id: MessageId) -> Result<&Arc<Message>, String> {
        let message = self.unstarted(id)?;
        match message.is_under_way() {
            true => Err(format!("{} has started, and has been answered", message.title())),
            false => Ok(message),
        }
    }

    /// A message that has room to start now, or else why it has none.
    pub fn startable(&self, id: MessageId) -> Result<&Arc<Message>, String> {
        let (message, hoppers) = (self.unstarted(id)?, &self.state.hoppers);
        let entity = &message.entity;
        let why = match message.stage {
            _ if message.is_held => "it is held; release it first".into(),
            Stage::Timed(due) => {
                format!("its timer ends at {}", self.zone.to_datetime(due).strftime("%F %T"))
            }
            _ if hoppers.holds(entity) => format!("{entity} has to be mended first"),
            _ if !hoppers.has_room(entity) => format!("{entity} is busy with another step"),
            _ => return Ok(message),
        };
        Err(format!("{} cannot start: {why}", message.title()))
    }

    pub(super) fn hold(&self, id: MessageId, is_held: bool) -> Result<Record, String> {
        let message = self.unstarted(id)?;
        Ok(replacing(message, Message { is_held, ..Message::clone(message) }))
    }

    pub(super) fn hasten(&self, id: MessageId) -> Result<Record, String> {
        let message = self.unstarted(id)?;
        let Stage::Timed(_) = message.stage else {
            return Err(format!("{} has no timer", message.title()));
        };
        let (stage, order) = (Stage::Ready, self.state.next_order());
        Ok(replacing(message, Message { stage, order, ..Message::clone(message) }))
    }

    /// Withdraws the question that a person took on in an animator's place.
    pub(super) fn hand_back(&self, id: MessageId, now: Timestamp) -> Result<Record, String> {
        let message = self.state.message(id).filter(|it| it.swap == Some(Animator::Human));
        let asked = message.and_then(|message| match message.stage {
            Stage::Asked(ask) => Some((message, self.state.ask(ask)?)),
            _ => None,
        });
        let (message, ask) = asked
            .filter(|(_, ask)| matches!(ask.kind, AskKind::Question { .. }))
            .ok_or("only a step that was swapped to a person can be handed back")?;
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        draft.remove(ItemKey::Ask(ask.id));
        let (method, attempt) = (message.label(), message.attempts + 1);
        draft.note(&message.entity, HopKind::Retry { method, attempt, after: None });
        draft.keep(Message { swap: None, ..Message::clone(message) }, Stage::Ready);
        Ok(draft.seal())
    }

    pub(super) fn swap(&self, id: MessageId, name: Option<&str>) -> Result<Record, String> {
        let message = self.unanimated(id)?;
        let named = |name: &str| {
            let able = self.alternatives(message)?;
            let names: Vec<_> = able.iter().map(Animator::to_string).collect();
            let found = names.iter().position(|known| fold(known) == fold(name.trim()));
            found.map(|index| able[index].clone()).ok_or_else(|| {
                format!("`{name}` cannot read {}; these can: {}", message.title(), names.join(", "))
            })
        };
        let swap = name.map(named).transpose()?;
        Ok(replacing(message, Message { swap, ..Message::clone(message) }))
    }

    pub(super) fn discard(&self, id: MessageId, now: Timestamp) -> Result<Record, String> {
        let message = self.unstarted(id)?;
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        let attempt =
            Attempt { id: ActivationId(self.id()), animator: Animator::None, started: now };
        draft.log(message, attempt, 1, Outcome::Cancelled, None);
        draft.explain(Some(DROPPED));
        draft.record.detail.get_or_insert_default().error = Some(DROPPED.into());
        let is_last = self.state.live_in(message.run) == 1;
        // Whoever waits for the run's reply is a caller too, if the run goes on without it.
        let is_awaited = message.caller.return_to.is_some() || draft.run.visit.is_some();
        if is_awaited || message.caller.leads_run && !is_last {
            let reply = draft.reply(1, DROPPED, &message.entity);
            let attempts = message.attempts + 1;
            let wreck = Message { attempts, is_held: false, held: None, ..Message::clone(message) };
            draft.fail(wreck, reply, DROPPED);
            return Ok(draft.seal());
        }
        draft.remove(ItemKey::Message(id));
        if is_last {
            // Its trigger must not count it as a run that succeeded.
            draft.run.trigger = None;
        }
        let mut record = draft.seal();
        if let Some(end @ RunEnd::Done(_)) = record.moment.as_mut().and_then(|it| it.end.as_mut()) {
            *end = RunEnd::Cancelled;
        }
        Ok(record)
    }
}

/// It keeps its place in line.
pub(super) fn replacing(old: &Message, new: Message) -> Record {
    let change = (new != *old).then(|| Change::Put(Item::Message(new.into())));
    Record { changes: change.into_iter().collect(), ..Record::default() }
}
