//! The caller's side: a call leaves, and is called off if nobody waits for it any more.

use std::sync::Arc;

use jiff::Timestamp;

use super::outbox::Heading;
use crate::engine::Engine;
use crate::engine::draft::Draft;
use crate::model::{
    Address, Bill, Body, Budget, Chirp, Content, HopKind, Item, ItemKey, Message, Need, Record,
    RemoteCall, Returned, Stage, Terms, Ticket, Trip, limit,
};

const IN_COPY: &str = "a fork or a scratch copy calls no other garden, which would act for real";

impl Engine {
    /// Whether it was made under the name that this garden has now.
    pub fn is_own(&self, ticket: &Ticket) -> bool {
        self.garden.link.as_ref().is_some_and(|link| link.name == ticket.garden)
    }

    /// Whether a message to another garden has to wait until `garden.md` is as it was.
    pub fn is_cut_off(&self, message: &Message) -> bool {
        message.remote.is_some()
            && message.trip().map_or(self.garden.link.is_none(), |trip| !self.is_own(&trip.ticket))
    }

    pub(super) fn on_trip(&self, ticket: &Ticket) -> Option<&Arc<Message>> {
        self.state
            .message(ticket.message)
            .filter(|it| it.trip().is_some_and(|it| it.ticket == *ticket))
    }

    /// Sends off the oldest message that is ready for another garden.
    pub fn depart(&self, is_copy: bool, now: Timestamp) -> Option<Record> {
        let link = self.garden.link.as_ref()?;
        let message = self.state.departing().find(|message| !self.is_cut_off(message))?;
        if is_copy {
            return Some(self.land(message.clone(), Returned::failure(IN_COPY), now));
        }
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        if draft.visit_depth() >= limit::CALL_DEPTH {
            let why = format!(
                "{} calls between gardens led to it, which is the limit",
                limit::CALL_DEPTH
            );
            return Some(self.land(message.clone(), Returned::failure(&why), now));
        }
        let trip = message.trip().cloned().unwrap_or_else(|| {
            let garden = link.name.clone();
            let ticket = Ticket { garden, message: message.id, first: message.attempts };
            let (taker, charged, logged, terms, need) = Default::default();
            Trip { ticket, began: now, taker, charged, logged, terms, need }
        });
        let ceiling = self.first_ceiling(message, trip.charged, now);
        draft.set_terms(message, trip, ceiling);
        Some(draft.seal())
    }

    /// Calls off a call that a worker has taken, and sends it again as a new one.
    pub fn reassign(&self, message: &Message, now: Timestamp) -> Record {
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        let attempts = message.attempts + 1;
        let hop = HopKind::Retry { method: message.label(), attempt: attempts + 1, after: None };
        draft.note(&message.lane(), hop);
        draft.send(Message { attempts, ..message.with_trip(None) }, None);
        draft.seal()
    }
}

impl Draft<'_> {
    fn visit_depth(&self) -> u32 {
        self.run.visit.as_ref().map_or(0, |visit| visit.depth)
    }

    /// Tells the callee of them, with the call itself if no worker has it yet.
    pub(super) fn set_terms(&mut self, message: &Message, trip: Trip, ceiling: Vec<Budget>) {
        let terms = Terms { round: trip.terms.round + 1, ceiling };
        let message = message.with_trip(Some(Trip { terms, need: Need::Using, ..trip }));
        self.post_call(&message);
        self.keep(message, Stage::Away);
    }

    pub(super) fn post_call(&mut self, message: &Message) {
        let Some((remote, trip)) = message.remote.as_ref().zip(message.trip()) else { return };
        let terms = trip.terms.clone();
        let content = if trip.taker.is_some() {
            Content::Terms(terms)
        } else {
            let suggests = match &message.body {
                Body::Suggesting(chirp) => Some(self.addressed(chirp, &trip.ticket)),
                _ => None,
            };
            let (entity, from) = (remote.to.entity.clone(), remote.from.clone());
            let (call, depth) = (message.call.clone(), self.visit_depth() + 1);
            Content::Call(RemoteCall { entity, call, from, suggests, depth, terms }.into())
        };
        self.post_about(message, content);
    }

    /// As another garden would send it.
    fn addressed(&self, chirp: &Chirp, ticket: &Ticket) -> Chirp {
        let own = || Address { entity: chirp.entity.clone(), garden: ticket.garden.clone() };
        let entity = self.engine.address_of(&chirp.entity).unwrap_or_else(own).lane();
        Chirp { entity, call: chirp.call.clone() }
    }

    fn post_about(&mut self, message: &Message, content: Content) {
        let Some((remote, trip)) = message.remote.as_ref().zip(message.trip()) else { return };
        let heading = Heading {
            to: remote.to.garden.clone(),
            worker: trip.taker.as_ref().map(|taker| taker.id),
            ticket: trip.ticket.clone(),
            attempt: message.attempts,
        };
        self.post(heading, content);
    }

    /// Cancels each trip that this record ends without the callee's word. So it goes with a
    /// cancelled run, a call that lost a race, and a failure that its caller has dealt with.
    pub fn recall_trips(&mut self) {
        let (state, landed) = (&self.engine.state, self.landed.take());
        if !state.has_trips() {
            return;
        }
        let left = self.changes().filter_map(|(key, item)| {
            let ItemKey::Message(id) = key else { return None };
            let before = landed.as_ref().filter(|it| it.id == id).or(state.message(id))?;
            let goes_on = matches!(item, Some(Item::Message(now)) if now.trip().is_some());
            Some((before.clone(), before.trip().filter(|_| !goes_on)?.charged))
        });
        for (message, charged) in left.collect::<Vec<_>>() {
            let ledgers = message.caller.accounts.iter().map(|account| account.ledger).collect();
            self.post_about(
                &message,
                Content::Cancel(Bill { charged, run: message.run, ledgers }.into()),
            );
        }
    }
}
