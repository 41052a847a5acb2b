//! Calls between gardens.
//!
//! A call is a message that is away, until its return comes. At the callee it is a run. Each side
//! keeps all that it needs to say its last letter again, so neither relies on the server's memory.

mod outbox;
mod returns;
mod shares;
mod trips;
mod visits;

use jiff::Timestamp;

pub(super) use shares::{run_ledgers, visit_accounts};
pub use visits::Past;

use super::Engine;
use super::draft::Draft;
use crate::model::{Address, Chirp, Delivered, EntityName, Message, Record, Remote, Way};

impl Engine {
    /// `past` is what history knows of the call, if this garden is its callee.
    pub fn hear(&self, mut letter: Delivered, past: Past, now: Timestamp) -> Record {
        let texts = std::mem::take(&mut letter.texts);
        let mut record = match letter.way {
            Way::ToCallee => self.hear_caller(letter, past, now),
            Way::ToCaller => self.hear_callee(letter, now),
        };
        if record.takes_letter_in() {
            record.replies.extend(texts);
        }
        record
    }

    /// `None` for an entity of this garden.
    pub fn address_of(&self, entity: &EntityName) -> Option<Address> {
        let address = Address::parse(entity.as_str())?.ok();
        address.filter(|_| !self.garden.entities.contains_key(entity))
    }

    /// The folder that keeps this entity's files here.
    pub(super) fn home_of(&self, entity: &EntityName) -> EntityName {
        self.address_of(entity).map_or_else(|| entity.clone(), |_| EntityName::remote())
    }
}

impl Draft<'_> {
    /// A new call of this run, to an entity here or in another garden.
    pub fn new_call(&self, from: Option<&EntityName>, chirp: Chirp) -> Message {
        let Some(to) = self.engine.address_of(&chirp.entity) else { return self.message(chirp) };
        let remote = Some(Remote { to, from: from.cloned(), trip: None }.into());
        Message { remote, entity: EntityName::remote(), ..self.message(chirp) }
    }
}
