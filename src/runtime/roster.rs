//! Tells a console only of the entities that have changed since it last asked.

use std::sync::{Arc, Weak};

use super::Runtime;
use crate::language::Garden;
use crate::protocol::{EntityState, Roll};

#[derive(Default)]
pub(super) struct Roster {
    garden: Weak<Garden>,
    /// Counts the times that it has been asked for.
    edition: u64,
    /// The first edition with these programs.
    first: u64,
    /// Each entity's state and hopper, and the edition in which they last changed.
    standings: Vec<((EntityState, usize), u64)>,
}

impl Runtime {
    pub(super) fn roll(&mut self, since: u64) -> Roll {
        let (garden, mut roster) = (self.engine.garden(), std::mem::take(&mut self.roster));
        let edition = roster.edition + 1;
        let standings = garden.entities.values().map(|entity| self.standing(entity));
        if roster.garden.ptr_eq(&Arc::downgrade(garden)) {
            let all = roster.standings.iter_mut().zip(standings);
            all.filter(|(was, now)| was.0 != *now).for_each(|(was, now)| *was = (now, edition));
        } else {
            (roster.garden, roster.first) = (Arc::downgrade(garden), edition);
            roster.standings = standings.map(|standing| (standing, edition)).collect();
        }
        let all = garden.entities.values().zip(&roster.standings);
        let changed = all.filter(|(_, (_, changed))| *changed > since);
        let entities = changed.map(|(entity, _)| self.entity(entity)).collect();
        let is_whole = since < roster.first;
        self.roster = Roster { edition, ..roster };
        Roll { edition, is_whole, entities }
    }
}
