//! Messages from outside, each of which starts a run or takes one up again.

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use crate::language::{Entity, Trigger, suggestion_in};
use crate::model::{
    Args, Ask, Body, Call, Chirp, EntityName, HopKind, ItemKey, Message, Record, RunId, limit,
};

pub struct Incoming {
    pub chirp: Chirp,
    /// Why a dropped file could not be read as a Do.
    pub unreadable: Option<String>,
    /// The title of the trigger that sends it.
    pub trigger: Option<String>,
    /// A later message with the same key, to the same entity, is a repeat of this one.
    pub key: Option<String>,
    /// Names and values that the entity remembers in the same commit.
    pub marks: Vec<(String, String)>,
}

impl From<Chirp> for Incoming {
    fn from(chirp: Chirp) -> Self {
        Self { chirp, unreadable: None, trigger: None, key: None, marks: Vec::new() }
    }
}

/// What a time trigger remembers.
pub enum TriggerMark {
    Fired,
    /// When the last run that succeeded was fired.
    Succeeded,
}

impl TriggerMark {
    pub fn name(&self, title: &str) -> String {
        match self {
            Self::Fired => format!("fired {title}"),
            Self::Succeeded => format!("succeeded {title}"),
        }
    }
}

impl Engine {
    /// Finds a message's entity and holds the call against its signature. A broken entity takes
    /// any call, since its signatures are not known until it is mended. So does one in another garden.
    pub fn address(
        &self,
        from: Option<&EntityName>,
        entity: &str,
        call: Call,
    ) -> Result<Chirp, String> {
        if let Some(address) = self.garden.remote(from, entity) {
            let entity = address?.lane();
            return within_limit(&call).map(|()| Chirp { entity, call });
        }
        let entity = self.garden.resolve(from, entity)?;
        within_limit(&call)?;
        let call = if entity.problems.is_empty() { entity.accept(&call)?.1 } else { call };
        Ok(Chirp { entity: entity.name.clone(), call })
    }

    /// What a `receive` suggests, when no statement wrote its text.
    pub(super) fn body_of(&self, chirp: &Chirp, from: Option<&EntityName>) -> Body {
        let text = chirp.call.args.get("text").filter(|_| chirp.call.method == "receive");
        let suggestion = text.and_then(|text| suggestion_in(&text.resolve(&self.root)));
        self.suggesting(suggestion, from)
    }

    pub(super) fn suggesting(
        &self,
        suggestion: Option<(String, Call)>,
        from: Option<&EntityName>,
    ) -> Body {
        // The text tells a person what to type, so its name is first looked up as theirs would be.
        let chirp = suggestion.and_then(|(entity, call)| {
            self.address(None, &entity, call.clone())
                .or_else(|_| self.address(from, &entity, call))
                .ok()
        });
        chirp.map_or(Body::New, |chirp| Body::Suggesting(chirp.into()))
    }

    /// The run of the message that this one repeats.
    pub fn run_of_key(&self, incoming: &Incoming) -> Option<RunId> {
        let entity = &incoming.chirp.entity;
        let name = self.key_mark(entity, incoming.key.as_ref()?);
        self.state.mark(&self.home_of(entity), &name)?.parse().ok()
    }

    fn key_mark(&self, entity: &EntityName, key: &str) -> String {
        match self.address_of(entity) {
            Some(address) => format!("key for {address}\n{key}"),
            None => format!("key {key}"),
        }
    }

    pub(super) fn receive(&self, incoming: Incoming, now: Timestamp) -> Record {
        let notice = self.state.suggesting(&incoming.chirp).map(|ask| &**ask);
        self.receive_for(notice, incoming, now)
    }

    /// With the notice that suggested the message, closes it and goes on with its run.
    pub(super) fn receive_for(
        &self,
        notice: Option<&Ask>,
        incoming: Incoming,
        now: Timestamp,
    ) -> Record {
        let Incoming { chirp, unreadable, trigger, key, marks } = incoming;
        let run = notice.map_or_else(|| RunId(self.id()), |notice| notice.run);
        let home = self.home_of(&chirp.entity);
        let mut draft = Draft::new(self, run, &home, now);
        if let Some(notice) = notice {
            draft.remove(ItemKey::Ask(notice.id));
        }
        draft.run.reply = None;
        draft.run.trigger = trigger.clone().or(draft.run.trigger.take());
        for (name, value) in marks
            .into_iter()
            .chain(key.map(|key| (self.key_mark(&chirp.entity, &key), run.to_string())))
        {
            draft.mark(&home, name, value);
        }
        let hop = HopKind::Chirp { call: chirp.call.clipped(), trigger };
        draft.hop(notice.map(|notice| &notice.entity), &chirp.entity, hop);
        let body = match unreadable {
            Some(reason) => Body::Unreadable { reason },
            None => self.body_of(&chirp, None),
        };
        let mut message =
            Message { body, ..draft.new_call(notice.map(|notice| &notice.entity), chirp) };
        message.caller.leads_run = true;
        draft.send(message, None);
        draft.seal()
    }

    /// The messages that `When needed` methods get for what `record` puts in inboxes. They belong
    /// in the same commit. Ask before the record is applied. What such a method's own run asks wakes nobody, or it would never end.
    pub fn needed_by(&self, record: &Record) -> Vec<Incoming> {
        let mut incoming = Vec::new();
        for ask in record.asks() {
            let trigger = self.state.run(ask.run).and_then(|run| run.trigger.as_ref());
            if self.listeners.iter().any(|(_, title)| Some(title) == trigger) {
                continue;
            }
            let text = ask.text.clone();
            let args =
                Args::from([("id".into(), ask.id.to_string().into()), ("text".into(), text)]);
            incoming.extend(self.listeners.iter().map(|(entity, title)| {
                let call = Call { method: title.clone(), args: args.clone() };
                Incoming {
                    trigger: Some(title.clone()),
                    ..Chirp { entity: entity.clone(), call }.into()
                }
            }));
        }
        incoming
    }
}

pub(super) fn listening(entity: &Entity) -> impl Iterator<Item = (EntityName, String)> {
    let methods = entity.methods.values().filter(|method| method.trigger == Some(Trigger::Needed));
    methods.map(|method| (entity.name.clone(), method.name.clone()))
}

pub(super) fn within_limit(call: &Call) -> Result<(), String> {
    if call.bytes() > limit::MESSAGE_BYTES {
        return Err(format!(
            "the message to {} is over the limit of {} MiB; pass a path instead",
            call.method,
            limit::MESSAGE_BYTES >> 20
        ));
    }
    Ok(())
}
