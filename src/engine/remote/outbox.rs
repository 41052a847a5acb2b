//! The letters that wait for the server.

use std::sync::Arc;

use jiff::Timestamp;

use crate::engine::Engine;
use crate::engine::draft::Draft;
use crate::model::{
    Change, Content, EntityName, GardenName, Item, ItemKey, Letter, LetterId, Record, Returned,
    RunId, Stage, Ticket, Way, WorkerId,
};

/// Where a letter goes, and which attempt at which call it is about.
pub(super) struct Heading {
    pub to: GardenName,
    pub worker: Option<WorkerId>,
    pub ticket: Ticket,
    pub attempt: u32,
}

impl Heading {
    pub fn of(letter: &Letter) -> Self {
        let Letter { to, worker, ticket, attempt, .. } = letter;
        Self { to: to.clone(), worker: *worker, ticket: ticket.clone(), attempt: *attempt }
    }
}

impl Draft<'_> {
    pub(super) fn post(&mut self, heading: Heading, content: Content) {
        let Heading { to, worker, ticket, attempt } = heading;
        let (id, entity, order) = (LetterId(self.engine.id()), EntityName::remote(), self.order());
        let letter =
            Letter { id, entity, order, to, worker, ticket, attempt, content, is_posted: false };
        self.put(Item::Letter(letter.into()));
    }
}

impl Engine {
    /// For a record that belongs to no run.
    pub(super) fn housekeeping(&self, now: Timestamp) -> Draft<'_> {
        Draft::new(self, RunId(0), &EntityName::remote(), now)
    }

    /// `None` if another has taken its place.
    fn in_outbox(&self, letter: &Letter) -> Option<&Arc<Letter>> {
        self.state.letter(letter.key()).filter(|stored| stored.id == letter.id)
    }

    /// The server has it.
    pub fn posted(&self, letter: &Letter) -> Option<Change> {
        self.in_outbox(letter).map(|letter| match letter.content {
            Content::Cancel(_) => Change::Put(Item::Letter(
                Letter { is_posted: true, ..Letter::clone(letter) }.into(),
            )),
            _ => Change::Drop(ItemKey::Letter(letter.key())),
        })
    }

    /// It can never be sent as it is.
    pub fn unsendable(&self, letter: &Letter, why: &str, now: Timestamp) -> Record {
        // A rename may have mended its paths since.
        let Some(letter) = self.in_outbox(letter).filter(|stored| ***stored == *letter) else {
            return Record::default();
        };
        // An earlier copy may have arrived, so a retry must be the same call.
        let failed = |what| Returned {
            is_kept: true,
            ..Returned::failure(&format!("the {what} cannot be sent: {why}"))
        };
        let mut draft = self.housekeeping(now);
        match (&letter.content, self.on_trip(&letter.ticket)) {
            (Content::Call(_), Some(message)) => {
                return self.land(message.clone(), failed("call"), now);
            }
            (Content::Return(returned), _) => {
                let returned = Returned { spent: returned.spent, ..failed("reply") };
                draft.post(Heading::of(letter), Content::Return(returned.into()));
            }
            _ => draft.remove(ItemKey::Letter(letter.key())),
        }
        draft.seal_with(None)
    }

    /// What to remind other gardens of when the link comes up, since the server may have lost
    /// letters or this garden may have moved.
    pub fn open_matters(&self) -> Vec<ItemKey> {
        let away = self.state.away().map(|message| ItemKey::Message(message.id));
        let cancels = self.state.letters().filter(|letter| letter.is_posted);
        let cancels = cancels.map(|letter| ItemKey::Letter(letter.key()));
        away.chain(cancels).chain(self.state.visits().map(ItemKey::Run)).collect()
    }

    pub fn remind(&self, matter: ItemKey, now: Timestamp) -> Record {
        let is_unsaid = |ticket, way| self.state.letter(Letter::key_of(ticket, way)).is_none();
        let mut draft = self.housekeeping(now);
        match self.state.item(matter) {
            Some(Item::Message(message)) if message.stage == Stage::Away => {
                let trip = message.trip().filter(|trip| self.is_own(&trip.ticket));
                if trip.is_some_and(|trip| is_unsaid(&trip.ticket, Way::ToCallee)) {
                    draft = Draft::new(self, message.run, &message.entity, now);
                    draft.post_call(message);
                }
            }
            Some(Item::Letter(letter)) => draft.post(Heading::of(letter), letter.content.clone()),
            Some(Item::Run(run))
                if run.visit.as_ref().is_some_and(|it| is_unsaid(&it.ticket, Way::ToCaller)) =>
            {
                draft = Draft::new(self, run.id, &run.entity, now);
                draft.post_standing();
            }
            _ => {}
        }
        draft.seal_with(None)
    }
}
