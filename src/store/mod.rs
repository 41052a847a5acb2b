//! Durability.
//!
//! The journal is the commit point. The item files in the entities' folders are the checkpoint:
//! they trail the journal, and the state at any time is those files with the later records
//! replayed over them. A crash, a moved garden and a deleted `.garden/` all recover that one way.

mod applied;
mod backlog;
mod bounds;
mod census;
mod database;
mod diffs;
mod effects;
mod fork;
mod formers;
mod history;
mod intake;
mod item_file;
mod journal;
mod lock;
mod mirror;
mod output;
mod prune;
mod recovery;
mod renames;
mod replay;
mod seal;
mod transfer;
mod trust;
mod wal;
mod whereabouts;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

pub use bounds::make_safe;
pub use census::Fingerprint;
pub use effects::{admit, overwrite};
pub use fork::{Fork, Point};
pub use history::Selection;
pub use intake::{Dropped, Intake};
pub use item_file::{ItemFile, day_ledger, write as write_item};
#[cfg(feature = "internals")]
pub use item_file::{parse as parse_item, render as render_item};
pub use journal::Journal;
pub use lock::Lock;
pub use mirror::{Mirror, Pass, Passed};
pub use output::{last_bytes, reply_text, tail, whole};
pub use prune::{Horizon, Prune};
pub use recovery::Recovered;
pub use renames::{are_noted, renamed_folders};
pub use replay::keep_conflict;
pub use trust::{is_trusted, is_unstarted_fork, mark_as_started, trust, worker_id};

use crate::model::{Change, EntityName, GardenPath, Item, Record, Renames, Seq};
use applied::Applied;
use backlog::{Backlog, Reach, Stale};

/// A pass over more items than this takes so long that many have changed again before their turn.
const LONG_PASS: usize = 5_000;

pub struct Store {
    root: PathBuf,
    pub journal: Journal,
    applied: Applied,
    /// Items whose files are behind.
    stale: Stale,
    long_pass: Reach,
    /// Written, but not synced.
    unsynced: HashSet<GardenPath>,
    /// Entities whose item files an agent could have written.
    suspect: HashSet<EntityName>,
    /// Folders that have moved since the last pass, with their item files.
    moved: Vec<Renames>,
    /// The last record whose effects put a message file in a hopper.
    last_drop: Seq,
    /// Last, so that the journal is closed before another process may open it.
    _lock: Lock,
}

impl Store {
    /// Syncs the records together, and gives the place of the first.
    pub fn commit(&mut self, records: &mut [Record]) -> Result<Seq> {
        self.journal.stamp(&self.root, records)?;
        self.journal.append(records)
    }

    /// Puts the effects and replies of committed records in their files. Gives any warnings.
    pub fn write_files(&mut self, records: &[Record]) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for record in records {
            for effect in &record.effects {
                let written = make_safe(&self.root, &effect.path)
                    .and_then(|file| effects::write(&file, effect));
                warnings.extend(effects::rescue(&self.root, &effect.path, &effect.text, written)?);
            }
            warnings.extend(self.write_own_files(record)?);
            self.track(record);
        }
        self.applied.set(self.journal.head())?;
        Ok(warnings)
    }

    /// These belong to the runtime alone, so doing this twice is harmless.
    fn write_own_files(&self, record: &Record) -> Result<Vec<String>> {
        if let Some(taken) = &record.taken {
            mirror::remove(&taken.under(&self.root))?;
        }
        let mut warnings = Vec::new();
        for (path, text) in &record.replies {
            let written = overwrite(&path.under(&self.root), &**text);
            warnings.extend(effects::rescue(&self.root, path, text, written)?);
        }
        Ok(warnings)
    }

    fn track(&mut self, record: &Record) {
        if record.effects.iter().any(fork::is_drop) {
            self.last_drop = self.journal.head();
        }
        let effects = record.effects.iter().map(|effect| &effect.path);
        let replies = record.replies.iter().map(|(path, _)| path);
        self.unsynced.extend(effects.chain(replies).chain(&record.taken).cloned());
        for change in &record.changes {
            let (key, item) = match change {
                Change::Put(item) => (item.key(), Some(item.clone())),
                Change::Drop(key) => (*key, None),
            };
            self.long_pass.strike(key);
            self.stale.insert(key, item);
        }
    }

    /// The next pass writes these items again, and sets aside any other item file of these entities.
    pub fn audit(&mut self, entities: &[EntityName], items: impl Iterator<Item = Item>) {
        self.suspect.extend(entities.iter().cloned());
        self.stale.extend(items.map(|item| (item.key(), Some(item))));
    }

    /// Not while recovery could write one of them again, and so send it twice.
    pub fn may_take_drops(&self) -> bool {
        self.last_drop <= self.journal.checkpoint
    }

    /// The next pass looks for item files in these entities' new folders.
    pub fn expect_files_at(&mut self, renames: &Renames) {
        self.moved.push(renames.clone());
        // A pass since the move could not remove the files of items that were over.
        self.suspect.extend(renames.0.values().cloned());
    }

    /// Whether the files trail the journal.
    pub fn is_behind(&self) -> bool {
        self.journal.checkpoint < self.journal.head()
            || !self.stale.is_empty()
            || !self.suspect.is_empty()
    }

    /// The work that brings the files up to date. Report its success to [`Journal::catch_up`].
    pub fn pass(&mut self) -> Pass {
        // The files of a suspect entity must all be put right before the pass looks for strangers.
        let may_skip = self.stale.len() > LONG_PASS && self.suspect.is_empty();
        let items = Backlog::new(std::mem::take(&mut self.stale));
        self.long_pass = if may_skip { items.reach() } else { Reach::default() };
        Pass {
            through: self.journal.head(),
            items,
            files: std::mem::take(&mut self.unsynced),
            suspect: std::mem::take(&mut self.suspect),
            moved: std::mem::take(&mut self.moved),
        }
    }
}
