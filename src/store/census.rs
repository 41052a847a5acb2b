//! Keeps the journal able to give the state at any record.
//!
//! Items can change while nothing runs: a person edits a message, or removes `.garden/`. When the
//! items at a start are not those of the last stop, all of them are written down, as a census.

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, params};

use super::journal::{Journal, keep_text, signed, unsigned};
use crate::model::{Digest, Item, Seq};
use crate::workspace::in_parallel;

const ITEMS_A_ROW: usize = 256;
const DIGESTS_A_PART: usize = 16;

/// Of a set of items. That of a union is the exclusive or of its parts'.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    fn with<'a>(self, items: impl IntoIterator<Item = &'a Item>) -> Result<Self> {
        let digest = |item: &&Item| serde_json::to_vec(item).map(Digest::of);
        let part =
            |items: &&[&Item]| items.iter().try_fold(0, |sum, it| digest(it).map(|it| sum ^ it.0));
        let items = Vec::from_iter(items);
        let mut parts =
            in_parallel(&Vec::from_iter(items.chunks(DIGESTS_A_PART)), part).into_iter();
        parts.try_fold(self, |sum, part| Ok(Self(sum.0 ^ part?)))
    }

    fn store(self, db: &Connection) -> Result<()> {
        Ok(db.execute("REPLACE INTO fingerprint VALUES (1, ?)", [signed(self.0)]).map(drop)?)
    }
}

pub(super) fn put_census(db: &Connection, seq: Seq, items: &[&Item]) -> Result<()> {
    let seq = seq.cast_signed();
    db.execute("DELETE FROM censuses WHERE seq = ?", [seq])?;
    // An empty census is a row too.
    for items in items.chunks(ITEMS_A_ROW).chain(items.is_empty().then_some(items)) {
        let row = params![seq, serde_json::to_string(items)?];
        db.execute("INSERT INTO censuses VALUES (?, ?)", row)?;
    }
    items.iter().try_for_each(|item| keep_text(db, item))
}

impl Journal {
    /// Call it at a start, with the state that was recovered.
    pub fn take_census<'a>(&mut self, items: impl Iterator<Item = &'a Item>) -> Result<()> {
        let items: Vec<_> = items.collect();
        let found = Fingerprint::default().with(items.iter().copied())?;
        self.fingerprinted = self.head();
        if found == self.stored_fingerprint()? {
            return Ok(());
        }
        self.write_census(&items)
    }

    /// Call it instead at a start that recovered only these. Gives the fingerprint that the others
    /// must have, so that the next census still notices an edit to any.
    pub fn pass_over_census<'a>(
        &mut self,
        items: impl Iterator<Item = &'a Item>,
    ) -> Result<Fingerprint> {
        self.fingerprinted = self.head();
        self.stored_fingerprint()?.with(items)
    }

    pub(super) fn write_census(&self, items: &[&Item]) -> Result<()> {
        let fingerprint = Fingerprint::default().with(items.iter().copied())?;
        self.in_one_commit(|db| {
            put_census(db, self.head(), items)?;
            fingerprint.store(db)
        })
    }

    /// Call it at a stop, when no step is under way.
    pub fn note_stop<'a>(
        &mut self,
        items: impl Iterator<Item = &'a Item>,
        unread: Fingerprint,
        next_order: u64,
    ) -> Result<()> {
        if self.last_stop()?.is_some_and(|noted| noted >= next_order) {
            return Ok(());
        }
        let found = (self.fingerprinted != self.head()).then(|| unread.with(items)).transpose()?;
        self.in_one_commit(|db| {
            let stop = [self.head(), next_order].map(u64::cast_signed);
            db.execute("REPLACE INTO last_stop VALUES (1, ?, ?)", stop)?;
            found.map_or(Ok(()), |found| found.store(db))
        })
    }

    /// The next place in line, if the last runtime stopped cleanly and so left nothing to recover.
    pub fn last_stop(&self) -> Result<Option<u64>> {
        let sql = "SELECT next_order FROM last_stop WHERE seq = ?1 AND seq = ?2";
        let places = [self.head(), self.checkpoint].map(Seq::cast_signed);
        let noted = self.db.query_row(sql, places, |row| row.get(0).map(i64::cast_unsigned));
        noted.optional().map_err(|error| self.unreadable(error.into()))
    }

    fn stored_fingerprint(&self) -> Result<Fingerprint> {
        let sql = "SELECT coalesce(max(items), ?) FROM fingerprint";
        let stored = self.db.query_row(sql, [signed(0)], |row| row.get(0).map(unsigned));
        stored.map(Fingerprint).map_err(|error| self.unreadable(error.into()))
    }

    /// The last census up to this record: the record that it follows, and its items.
    pub(super) fn census(&self, through: Seq) -> Result<(Seq, Vec<Item>)> {
        let sql = "SELECT coalesce(max(seq), 0) FROM censuses WHERE seq <= ?";
        let seq: i64 = self.db.query_row(sql, [through.cast_signed()], |row| row.get(0))?;
        let mut select = self.db.prepare("SELECT items FROM censuses WHERE seq = ?")?;
        let mut items = Vec::new();
        for row in select.query_map([seq], |row| row.get::<_, String>(0))? {
            items.extend(serde_json::from_str::<Vec<Item>>(&row?)?);
        }
        Ok((seq.cast_unsigned(), items))
    }
}
