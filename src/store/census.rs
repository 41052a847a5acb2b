//! Keeps the journal able to give the state at any record.
//!
//! Items can change while nothing runs: a person edits a message, or removes `.garden/`. When the
//! items at a start are not those of the last stop, all of them are written down, as a census.

use anyhow::Result;
use rusqlite::{Connection, params};

use super::journal::{Journal, keep_text, signed};
use crate::model::{Digest, Item, Seq};

const ITEMS_A_ROW: usize = 256;

/// The same in any order.
fn fingerprint<'a>(items: impl Iterator<Item = &'a Item>) -> Result<i64> {
    let mut sum = 0;
    for item in items {
        sum ^= Digest::of(serde_json::to_vec(item)?).0;
    }
    Ok(signed(sum))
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
        let found = fingerprint(items.iter().copied())?;
        self.fingerprinted = self.head();
        if found == self.stored_fingerprint()? {
            return Ok(());
        }
        self.write_census(&items)
    }

    pub(super) fn write_census(&self, items: &[&Item]) -> Result<()> {
        let fingerprint = fingerprint(items.iter().copied())?;
        self.in_one_commit(|db| {
            put_census(db, self.head(), items)?;
            db.execute("REPLACE INTO fingerprint VALUES (1, ?)", [fingerprint])?;
            Ok(())
        })
    }

    /// Call it at a stop.
    pub fn note_state<'a>(&mut self, items: impl Iterator<Item = &'a Item>) -> Result<()> {
        if self.fingerprinted == self.head() {
            return Ok(());
        }
        let found = fingerprint(items)?;
        if found != self.stored_fingerprint()? {
            self.in_one_commit(|db| {
                Ok(db.execute("REPLACE INTO fingerprint VALUES (1, ?)", [found]).map(drop)?)
            })?;
        }
        Ok(())
    }

    fn stored_fingerprint(&self) -> Result<i64> {
        let sql = "SELECT coalesce(max(items), ?) FROM fingerprint";
        let stored = self.db.query_row(sql, [signed(0)], |row| row.get(0));
        stored.map_err(|error| self.unreadable(error.into()))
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
