//! Drops finished runs, a slice at a time, so that the runtime works in between.
//!
//! It reads everything first. One commit then sets the horizon: the state just after the last record
//! that goes, from which forks can still be made. Each later slice only removes what nothing needs,
//! so a crash leaves some of that for the next time.

mod horizon;
mod leftovers;
mod survey;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

pub use horizon::Horizon;

use super::{Journal, Store, database};
use crate::model::{ActivationId, EntityName, Item, RunId, Seq};
use crate::protocol::Pruned;
use leftovers::Leftovers;
use survey::{Reading, Survey};

const SLICE: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Listing,
    Surveying,
    Reading,
    Deleting,
    Sweeping,
    Done,
}

pub struct Prune {
    phase: Phase,
    /// The newest record at the start, which must be in the files before it can go.
    head: Seq,
    /// The state at the start, until it has been searched for what it needs.
    items: Vec<Item>,
    survey: Survey,
    reading: Reading,
    leftovers: Leftovers,
    journal_bytes: u64,
    pruned: Pruned,
}

impl Prune {
    /// Everything that was decided must be committed. `kept` are the runs that are not over.
    pub fn new<'a>(
        store: &Store,
        before: Timestamp,
        kept: HashSet<RunId>,
        items: Vec<Item>,
        entities: impl Iterator<Item = &'a EntityName>,
    ) -> Self {
        let head = store.journal.head();
        Self {
            phase: Phase::Listing,
            head,
            items,
            survey: Survey::new(before, kept, head),
            reading: Reading::default(),
            leftovers: Leftovers::new(&store.root, before, entities),
            journal_bytes: store.journal.bytes(),
            pruned: Pruned::default(),
        }
    }

    pub fn can_go_on(&self, store: &Store) -> bool {
        self.head <= store.journal.checkpoint
    }

    /// Does one slice, and after the last says what went. Everything must be committed.
    pub fn go_on(
        &mut self,
        store: &mut Store,
        running: impl Iterator<Item = ActivationId>,
    ) -> Result<Option<Pruned>> {
        let (journal, end) = (&mut store.journal, Instant::now() + SLICE);
        running.for_each(|id| self.leftovers.spare(id.0));
        while self.phase != Phase::Done && Instant::now() < end {
            self.phase = self.advance(journal)?;
        }
        Ok((self.phase == Phase::Done).then_some(self.pruned))
    }

    fn advance(&mut self, journal: &mut Journal) -> Result<Phase> {
        Ok(match self.phase {
            Phase::Listing if self.leftovers.list_some() => Phase::Listing,
            Phase::Listing => Phase::Surveying,
            Phase::Surveying => match self.survey_some(journal) {
                Ok(phase) => phase,
                Err(error) => return Err(journal.unreadable(error)),
            },
            Phase::Reading => match self.read_some(journal) {
                Ok(true) => Phase::Reading,
                // At once, before another record can come to need what goes.
                Ok(false) => {
                    self.reading.set_horizon(journal, self.leftovers.texts())?;
                    Phase::Deleting
                }
                Err(error) => return Err(journal.unreadable(error)),
            },
            Phase::Deleting if self.reading.delete_some(journal)? => Phase::Deleting,
            Phase::Deleting => {
                database::empty_wal(&journal.db).map_err(|error| journal.unwritable(error))?;
                self.pruned.bytes += self.journal_bytes.saturating_sub(journal.bytes());
                Phase::Sweeping
            }
            Phase::Sweeping if self.leftovers.remove_one(&mut self.pruned)? => Phase::Sweeping,
            Phase::Sweeping | Phase::Done => Phase::Done,
        })
    }

    fn survey_some(&mut self, journal: &Journal) -> Result<Phase> {
        if self.survey.go_on(journal)? {
            return Ok(Phase::Surveying);
        }
        self.leftovers.add_texts(journal)?;
        self.reading = self.survey.conclude(journal, &mut self.pruned)?;
        Ok(Phase::Reading)
    }

    /// Says whether there was anything left to read.
    fn read_some(&mut self, journal: &Journal) -> Result<bool> {
        if let Some(item) = self.items.pop() {
            self.leftovers.spare_named_in(&serde_json::to_vec(&item)?);
            return Ok(true);
        }
        Ok(self.reading.go_on(journal, &mut self.leftovers)? || self.leftovers.search_one()?)
    }
}

/// What is in a folder. A link could lead out of the garden, so it has nothing.
fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let files = (!folder.is_symlink()).then(|| std::fs::read_dir(folder).ok()).flatten();
    files.into_iter().flatten().flatten().map(|file| file.path())
}
