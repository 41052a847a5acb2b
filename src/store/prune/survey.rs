//! Finds the records that go, and what those that stay need of them.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::Horizon;
use super::leftovers::Leftovers;
use crate::model::{Change, Edit, Former, GardenPath, Item, ItemKey, Record, RunId, Seq};
use crate::protocol::{Pruned, Row, Rows, Table};
use crate::store::Journal;
use crate::store::census::put_census;
use crate::store::journal::{signed, unsigned};

/// How many records are looked at, and how many are deleted, at once.
const SURVEYED: i64 = 2000;
const DELETED: usize = 500;

/// A record, without its text.
struct Stub {
    seq: i64,
    run: Option<i64>,
    activation: Option<i64>,
    at: Option<i64>,
}

pub struct Survey {
    before: Timestamp,
    kept: HashSet<RunId>,
    head: Seq,
    records: Vec<Stub>,
}

impl Survey {
    pub fn new(before: Timestamp, kept: HashSet<RunId>, head: Seq) -> Self {
        Self { before, kept, head, records: Vec::new() }
    }

    /// Says whether there is more.
    pub fn go_on(&mut self, journal: &Journal) -> Result<bool> {
        let mut select = journal.db.prepare_cached(
            "SELECT seq, run, activation, at FROM records WHERE seq > ? ORDER BY seq LIMIT ?",
        )?;
        let (after, count) = (self.records.last().map_or(0, |it| it.seq), self.records.len());
        for row in select.query_map([after, SURVEYED], |row| row.try_into())? {
            let (seq, run, activation, at) = row?;
            let is_recent = at >= Some(self.before.as_microsecond());
            if is_recent || seq > self.head.cast_signed() {
                self.kept.extend(Option::map(run, |run| RunId(unsigned(run))));
            }
            self.records.push(Stub { seq, run, activation, at });
        }
        Ok(self.records.len() - count == SURVEYED as usize)
    }

    pub fn conclude(&mut self, journal: &Journal, pruned: &mut Pruned) -> Result<Reading> {
        let mut doomed = std::mem::take(&mut self.records);
        doomed.retain(|it| it.run.is_none_or(|run| !self.kept.contains(&RunId(unsigned(run)))));
        let mut horizon = journal.horizon()?.unwrap_or_default();
        for (seq, at) in doomed.iter().filter_map(|it| Some((it.seq, it.at?))) {
            horizon.seq = horizon.seq.max(seq.cast_unsigned());
            horizon.at = horizon.at.max(Timestamp::from_microsecond(at)?);
        }
        // Housekeeping belongs to no run.
        doomed.retain(|it| it.seq <= horizon.seq.cast_signed());
        pruned.runs = doomed.iter().filter_map(|it| it.run).collect::<HashSet<_>>().len();
        pruned.activations = doomed.iter().filter(|it| it.activation.is_some()).count();
        let (counted, items) = journal.census(horizon.seq)?;
        let state = items.into_iter().map(|item| (item.key(), item)).collect();
        Ok(Reading { doomed, horizon, counted, state, ..Reading::default() })
    }
}

#[derive(Default)]
pub struct Reading {
    /// In order.
    doomed: Vec<Stub>,
    horizon: Horizon,
    /// The record that `state` began at.
    counted: Seq,
    /// As it was after the last record read, until that is the horizon.
    state: BTreeMap<ItemKey, Item>,
    read_through: Seq,
    /// The writes that are the former contents in a record that stays.
    needed: HashMap<Seq, HashSet<GardenPath>>,
}

impl Reading {
    fn is_doomed(&self, seq: Seq) -> bool {
        self.doomed.binary_search_by_key(&seq.cast_signed(), |it| it.seq).is_ok()
    }

    /// Says whether there were any records left.
    pub fn go_on(&mut self, journal: &Journal, leftovers: &mut Leftovers) -> Result<bool> {
        let rows = journal.rows(Rows { table: Table::Records, after: self.read_through })?;
        for row in &rows {
            self.read(row, leftovers)?;
            self.read_through = row.seq;
        }
        Ok(!rows.is_empty())
    }

    fn read(&mut self, row: &Row, leftovers: &mut Leftovers) -> Result<()> {
        let is_doomed = self.is_doomed(row.seq);
        for text in row.moment.iter().chain([&row.text]).map(String::as_bytes) {
            if is_doomed { leftovers.age_named_in(text) } else { leftovers.spare_named_in(text) }
        }
        let is_folded = self.counted < row.seq && row.seq <= self.horizon.seq;
        if !is_folded && (is_doomed || !row.text.contains(r#"{"written":"#)) {
            return Ok(());
        }
        let record: Record = serde_json::from_str(&row.text)?;
        for (effect, former) in record.effects.into_iter().zip(record.formers) {
            match former {
                Former::Written(seq) if !is_doomed && self.is_doomed(seq) => {
                    self.needed.entry(seq).or_default().insert(effect.path);
                }
                _ => {}
            }
        }
        for change in record.changes.into_iter().filter(|_| is_folded) {
            match change {
                Change::Put(item) => self.state.insert(item.key(), item),
                Change::Drop(key) => self.state.remove(&key),
            };
        }
        Ok(())
    }

    /// `texts` are the methods that no record that stays names.
    pub fn set_horizon(&mut self, journal: &mut Journal, texts: Vec<u64>) -> Result<()> {
        if self.doomed.is_empty() {
            return Ok(());
        }
        let (seq, at) = (self.horizon.seq.cast_signed(), self.horizon.at.as_microsecond());
        let state = std::mem::take(&mut self.state);
        journal.in_one_commit(|db| {
            for text in texts {
                db.prepare_cached("DELETE FROM texts WHERE digest = ?")?.execute([signed(text)])?;
            }
            put_census(db, self.horizon.seq, &Vec::from_iter(state.values()))?;
            db.execute("DELETE FROM censuses WHERE seq < ?", [seq])?;
            db.execute("DELETE FROM horizons", [])?;
            db.execute("INSERT INTO horizons VALUES (?, ?)", [seq, at])?;
            // The next write to each of these files makes a copy of it instead.
            db.execute("DELETE FROM last_writes WHERE seq <= ?", [seq])?;
            Ok(())
        })?;
        journal.recent_writes.retain(|_, (seq, _)| *seq > self.horizon.seq);
        Ok(())
    }

    /// The newest first, since they may refer to older ones. Says whether there were any left.
    pub fn delete_some(&mut self, journal: &Journal) -> Result<bool> {
        let batch = self.doomed.split_off(self.doomed.len().saturating_sub(DELETED));
        if batch.is_empty() {
            return Ok(false);
        }
        journal.in_one_commit(|db| batch.iter().try_for_each(|it| self.delete(journal, db, it)))?;
        Ok(true)
    }

    fn delete(&self, journal: &Journal, db: &Connection, stub: &Stub) -> Result<()> {
        let (seq, place) = (stub.seq, stub.seq.cast_unsigned());
        db.prepare_cached("DELETE FROM by_run WHERE run = ? AND seq = ?")?
            .execute(params![stub.run, seq])?;
        db.prepare_cached("DELETE FROM by_activation WHERE activation = ?")?
            .execute([stub.activation])?;
        let Some(paths) = self.needed.get(&place) else {
            db.prepare_cached("DELETE FROM records WHERE seq = ?")?.execute([seq])?;
            return Ok(());
        };
        // It stays as housekeeping, with only those writes.
        let mut effects = journal.record_at(place)?.0.effects;
        effects.retain(|it| paths.contains(&it.path) && matches!(it.edit, Edit::Write { .. }));
        let rest = serde_json::to_string(&Record { effects, ..Record::default() })?;
        db.prepare_cached("REPLACE INTO records (seq, rest) VALUES (?, ?)")?
            .execute(params![seq, rest])?;
        Ok(())
    }
}
