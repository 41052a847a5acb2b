//! The indexes of calls to and from other gardens.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::State;
use super::upkeep::mark;
use crate::model::{
    Digest, EntityName, GardenName, Item, ItemKey, Letter, Message, MessageId, Need, RunId, Stage,
};

type Line = BTreeSet<(u64, MessageId)>;

#[derive(Default)]
pub(super) struct Abroad {
    departing: Line,
    away: Line,
    /// Those of them that wait for a share of a budget, and those that hold one.
    wanting: Line,
    sharing: Line,
    /// With the failed calls that their callees keep.
    trips: usize,
    unposted: BTreeMap<GardenName, usize>,
    pub visits: BTreeSet<RunId>,
    /// By the entity that was called, the visits that have work in a hopper.
    pub hosting: HashMap<EntityName, usize>,
}

impl Abroad {
    pub fn index_message(&mut self, message: &Message, present: bool) {
        let (place, trip) = ((message.order, message.id), message.trip());
        if trip.is_some() {
            self.trips = if present { self.trips + 1 } else { self.trips - 1 };
        }
        let is_away = message.stage == Stage::Away;
        let lines = [
            (&mut self.departing, message.stage == Stage::Ready && !message.is_held),
            (&mut self.away, is_away),
            (&mut self.wanting, is_away && trip.is_some_and(|trip| trip.need >= Need::Share)),
            (&mut self.sharing, is_away && trip.is_some_and(|trip| trip.has_share())),
        ];
        lines.into_iter().for_each(|(line, belongs)| mark(line, place, present && belongs));
    }

    pub fn index_letter(&mut self, letter: &Letter, present: bool) {
        if letter.is_posted {
            return;
        }
        let count = self.unposted.entry(letter.to.clone()).or_default();
        *count = if present { *count + 1 } else { *count - 1 };
        if *count == 0 {
            self.unposted.remove(&letter.to);
        }
    }
}

impl State {
    fn lined_up<'a>(&'a self, line: &'a Line) -> impl Iterator<Item = &'a Arc<Message>> {
        line.iter().filter_map(|&(_, id)| self.message(id))
    }

    /// Oldest first, as are the three below.
    pub fn departing(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.lined_up(&self.abroad.departing)
    }

    pub fn away(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.lined_up(&self.abroad.away)
    }

    pub fn wanting(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.lined_up(&self.abroad.wanting)
    }

    pub fn sharing(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.lined_up(&self.abroad.sharing)
    }

    pub fn away_count(&self) -> usize {
        self.abroad.away.len()
    }

    pub fn has_trips(&self) -> bool {
        self.abroad.trips > 0
    }

    pub fn letters(&self) -> impl Iterator<Item = &Arc<Letter>> {
        let all = ItemKey::Letter(Digest(0))..=ItemKey::Letter(Digest(u64::MAX));
        self.items.range(all).filter_map(|(_, item)| match item {
            Item::Letter(letter) => Some(letter),
            _ => None,
        })
    }

    /// How many letters wait for the server, by the garden that they are for.
    pub fn unposted(&self) -> &BTreeMap<GardenName, usize> {
        &self.abroad.unposted
    }

    /// With those that have failed.
    pub fn visits(&self) -> impl ExactSizeIterator<Item = RunId> {
        self.abroad.visits.iter().copied()
    }

    pub fn hosting(&self, entity: &EntityName) -> usize {
        self.abroad.hosting.get(entity).copied().unwrap_or(0)
    }
}
