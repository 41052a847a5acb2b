//! Takes a copy of a garden back to just before an activation.

mod drops;
mod files;
mod items;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rusqlite::params;
use tempfile::TempDir;
use tokio::task::yield_now;

pub(super) use drops::is_one as is_drop;
pub use files::Restored;

use super::journal::{keep_texts, signed};
use super::{Horizon, Journal, item_file, mirror, overwrite, trust};
use crate::model::{ActivationId, Captured, Change, Former, Item, ItemKey, Record, Seq, folder};
use crate::protocol::{Row, Table};
use crate::workspace::Relocation;
use drops::Drops;
use files::Files;

/// The start of the activation that a fork stands before.
#[derive(Clone, Copy)]
pub struct Point {
    pub id: ActivationId,
    pub started: Timestamp,
    /// Its start is when it was asked.
    pub is_human: bool,
}

impl Point {
    /// Whether a file with this time may have been written since. File times lag the clock.
    pub fn precedes(self, written: Timestamp) -> bool {
        written > self.started - Duration::from_millis(4)
    }
}

pub struct Fork<'a> {
    original: &'a Path,
    copy: &'a Path,
    point: Point,
    /// All of the original's journal, which the caller fills.
    pub source: Journal,
    journal: Journal,
    scratch: TempDir,
}

impl<'a> Fork<'a> {
    /// `copy` has the original's files as they are now, without its items and `.garden/`.
    pub fn new(original: &'a Path, copy: &'a Path, point: Point) -> Result<Self> {
        let mut journal = Journal::of(copy)?;
        let scratch = TempDir::new_in(copy.join(folder::PRIVATE))?;
        let mut source = Journal::open(&scratch.path().join("source.db"), 0)?;
        journal.stop_syncing()?;
        source.stop_syncing()?;
        Ok(Self { original, copy, point, source, journal, scratch })
    }

    /// The last record from before the point. Work that overlapped the activation is undone too.
    fn cut(&self) -> Result<Seq> {
        let Point { id, started, is_human } = self.point;
        let find = |sql: &str, values: &[&dyn rusqlite::ToSql]| {
            self.source.db.query_row(sql, values, |row| row.get::<_, Option<i64>>(0))
        };
        let own = find("SELECT min(seq) FROM records WHERE activation = ?", params![signed(id.0)])?;
        let end = own.unwrap_or(self.source.head().cast_signed() + 1);
        let earlier = "SELECT max(seq) FROM records WHERE seq < ? AND at <= ?";
        let last = find(earlier, params![end, started.as_microsecond()])?.unwrap_or(0);
        // Housekeeping has no time. What follows a question could be its timeout, so it stays out.
        let next =
            find("SELECT min(seq) FROM records WHERE seq > ? AND at NOT NULL", params![last])?;
        Ok(if is_human { last } else { next.unwrap_or(end).min(end) - 1 }.cast_unsigned())
    }

    /// Restores the files and brings the history along. Gives the items as they were.
    pub async fn rewind(&mut self, moved: &Relocation) -> Result<(Vec<Item>, Restored)> {
        let Horizon { seq: pruned, at } = self.source.horizon()?.unwrap_or_default();
        ensure!(
            self.point.started > at,
            "history up to {at:.0} has been pruned, so a fork cannot go back to this activation"
        );
        let cut = self.cut()?.max(pruned);
        let (counted, items) = self.source.census(cut)?;
        ensure!(counted >= pruned, "the garden was pruned while it was being read; try again");
        let mut items: BTreeMap<ItemKey, _> = items.into_iter().map(|it| (it.key(), it)).collect();
        let mut files = Files::new(self.original, self.copy, self.point);
        let mut drops = Drops::new(self.point);
        for table in [Table::Censuses, Table::Records, Table::Horizons] {
            for rows in self.source.pages(table, 0) {
                let mut rows = rows?;
                for row in rows.iter().filter(|_| table == Table::Records) {
                    let mut record = read(row)?;
                    let is_past = row.seq <= cut;
                    // What came between the records up to the horizon is not known.
                    if row.seq <= pruned {
                        (record.effects, record.taken) = Default::default();
                    }
                    drops.note(&record, is_past);
                    let is_own = row.columns[1] == Some(signed(self.point.id.0));
                    let effects = record.effects.iter().zip(&record.formers);
                    for (effect, former) in effects.filter(|(effect, _)| !drops::is_one(effect)) {
                        match is_past {
                            true => files.before(row.seq, effect),
                            false => files.after(effect, former, is_own)?,
                        }
                    }
                    self.mend_outputs(&record, is_past)?;
                    for change in record.changes.drain(..).filter(|_| is_past && row.seq > counted)
                    {
                        match change {
                            Change::Put(item) => items.insert(item.key(), item),
                            Change::Drop(key) => items.remove(&key),
                        };
                    }
                }
                rows.retain(|row| row.seq <= cut);
                for row in &mut rows {
                    row.moment
                        .iter_mut()
                        .chain([&mut row.text])
                        .try_for_each(|it| moved.json(it))?;
                }
                self.journal.add_rows(table, &rows)?;
                self.keep_texts(table, &rows)?;
                yield_now().await;
            }
        }
        drops.restore(self.copy, moved)?;
        let restored = files.finish(&self.source, cut, moved).await?;
        Ok((items.into_values().collect(), restored))
    }

    fn keep_texts(&self, table: Table, rows: &[Row]) -> Result<()> {
        self.journal.in_one_commit(|db| {
            // Few rows hold a method's text, and the rest need not be read again.
            for row in rows.iter().filter(|row| row.text.contains(r#"{"text":{"digest""#)) {
                let record = match table {
                    Table::Records => serde_json::from_str(&row.text)?,
                    Table::Horizons => continue,
                    Table::Censuses => {
                        let items: Vec<Item> = serde_json::from_str(&row.text)?;
                        let changes = items.into_iter().map(Change::Put).collect();
                        Record { changes, ..Record::default() }
                    }
                };
                keep_texts(db, &record)?;
            }
            Ok(())
        })
    }

    /// The replies and long outputs of the past are there, and no later ones.
    fn mend_outputs(&self, record: &Record, is_past: bool) -> Result<()> {
        for (path, text) in &record.replies {
            match path.under(self.copy) {
                file if !files::is_within(self.copy, &file) => {}
                file if !is_past => mirror::remove(&file)?,
                file if !file.exists() => overwrite(&file, &**text)?,
                _ => {}
            }
        }
        for stream in record.detail.iter().flat_map(|detail| [&detail.stdout, &detail.stderr]) {
            let Captured::Spilled { file: path, .. } = stream else { continue };
            let (file, original) = (path.under(self.copy), path.under(self.original));
            match file {
                file if !files::is_within(self.copy, &file) => {}
                file if !is_past => mirror::remove(&file)?,
                file if !file.exists() && original.is_file() => {
                    file.parent().map(fs::create_dir_all).transpose()?;
                    fs::copy(original, file)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Makes these the fork's items, under new keys.
    pub fn plant(mut self, items: Vec<Item>, moved: &Relocation) -> Result<()> {
        let items = items::renew(items, self.point, moved)?;
        items.iter().try_for_each(|item| item_file::write(self.copy, item))?;
        self.journal.write_census(&Vec::from_iter(&items))?;
        self.journal.catch_up(Some(self.journal.head()))?;
        trust::mark_as_fork(self.copy)?;
        drop(self.source);
        Ok(self.scratch.close()?)
    }
}

/// With its moment only where a fork needs that.
fn read(row: &Row) -> Result<Record> {
    let mut record: Record = serde_json::from_str(&row.text)?;
    if record.taken.is_some() {
        record.moment = row.moment.as_deref().map(serde_json::from_str).transpose()?;
    }
    record.formers.resize(record.effects.len(), Former::Present);
    Ok(record)
}
