//! The journal: SQLite in WAL mode, fully synced. A commit appends to one table, and the look-up
//! tables catch up in batches.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, ensure};
use rusqlite::{Connection, params};

use super::wal::Wal;
use super::{applied, database, mirror};
use crate::model::{Change, GardenPath, Item, Record, Seq, folder};

pub struct Journal {
    pub(super) db: Connection,
    /// `None` while a fork is built, which is synced once, when it is complete.
    wal: Option<Wal>,
    path: PathBuf,
    pub(super) head: Seq,
    /// The files hold, synced, everything up to here.
    pub(super) checkpoint: Seq,
    /// The look-up tables hold everything up to here.
    pub(super) indexed: Seq,
    /// Each file's last write, until the look-up tables have it.
    pub(super) recent_writes: HashMap<GardenPath, (Seq, Arc<str>)>,
    /// The stored fingerprint is known to be that of the state after this record.
    pub(super) fingerprinted: Seq,
    /// The WAL's name is known to be on disk.
    is_anchored: Cell<bool>,
    has_failed: Cell<bool>,
}

/// An ID as SQLite's signed integer, in the same order, so that a prefix is a range.
pub(super) fn signed(id: u64) -> i64 {
    (id ^ 1 << 63).cast_signed()
}

pub(super) fn unsigned(column: i64) -> u64 {
    column.cast_unsigned() ^ 1 << 63
}

impl Journal {
    /// A garden's journal, which is made if it is missing. Nobody else may have it open.
    pub fn of(root: &Path) -> Result<Self> {
        let path = root.join(folder::PRIVATE).join("journal.db");
        database::make_room(root, &path)?;
        Self::open(&path, applied::witnessed(root))
    }

    pub(super) fn open(path: &Path, witnessed: Seq) -> Result<Self> {
        let (db, wal) = database::open(path, witnessed)?;
        let number = |sql| {
            let number = db.query_row(sql, [], |row| row.get(0).map(i64::cast_unsigned));
            number.map_err(|error| database::blame(Some(&db), path, "read", error.into()))
        };
        let head = number(database::HEAD)?;
        let checkpoint = number("SELECT checkpoint FROM progress")?;
        let indexed = number("SELECT indexed FROM progress")?;
        let (recent_writes, fingerprinted, is_anchored, has_failed) = Default::default();
        Ok(Self {
            db,
            wal: Some(wal),
            path: path.to_owned(),
            head,
            checkpoint,
            indexed,
            recent_writes,
            fingerprinted,
            is_anchored,
            has_failed,
        })
    }

    pub(super) fn stop_syncing(&mut self) -> Result<()> {
        self.wal = None;
        Ok(self.db.execute_batch("PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 1000")?)
    }

    /// Names the journal in an error from reading it.
    pub fn unreadable(&self, error: Error) -> Error {
        database::blame(Some(&self.db), &self.path, "read", error)
    }

    pub(super) fn unwritable(&self, error: Error) -> Error {
        self.has_failed.set(true);
        database::blame(Some(&self.db), &self.path, "write", error)
    }

    /// After a write has failed, nothing more may be committed.
    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    pub fn head(&self) -> Seq {
        self.head
    }

    pub(super) fn append(&mut self, records: &mut [Record]) -> Result<Seq> {
        let first = self.head + 1;
        self.in_one_commit(|db| {
            (first..).zip(&mut *records).try_for_each(|(seq, r)| insert(db, seq, r))
        })?;
        self.head += records.len() as Seq;
        Ok(first)
    }

    /// Brings the look-up tables up to date, and moves the checkpoint if a pass has synced.
    pub fn catch_up(&mut self, synced: Option<Seq>) -> Result<()> {
        ensure!(self.path.exists(), "the journal {} was removed while in use", self.path.display());
        let checkpoint = synced.unwrap_or(self.checkpoint);
        self.in_one_commit(|db| {
            for column in ["run", "activation"] {
                let sql = format!(
                    "INSERT OR IGNORE INTO by_{column} SELECT {column}, seq FROM records
                     WHERE seq > ? AND {column} NOT NULL"
                );
                db.prepare_cached(&sql)?.execute([self.indexed.cast_signed()])?;
            }
            let progress = [checkpoint, self.head].map(Seq::cast_signed);
            db.prepare_cached("UPDATE progress SET checkpoint = ?, indexed = ?")?
                .execute(progress)?;
            self.save_recent_writes()
        })?;
        self.recent_writes.clear();
        (self.checkpoint, self.indexed) = (checkpoint, self.head);
        Ok(())
    }

    /// Any error ends the runtime, and closing the connection rolls the transaction back.
    pub(super) fn in_one_commit(&self, work: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
        let commit = || {
            // SQLite syncs the folder too, but ignores a failure.
            if !self.is_anchored.replace(true) {
                self.path.parent().map(mirror::sync).transpose()?;
            }
            self.db.prepare_cached("BEGIN")?.execute([])?;
            work(&self.db)?;
            self.db.prepare_cached("COMMIT")?.execute([])?;
            self.wal.as_ref().map_or(Ok(()), |wal| wal.sync(&self.db))
        };
        commit().map_err(|error| self.unwritable(error))
    }

    /// The records after the checkpoint, with their places and without their moments.
    pub(super) fn tail(&self) -> Result<Vec<(Seq, Record)>> {
        let read = || {
            let mut select =
                self.db.prepare("SELECT seq, rest FROM records WHERE seq > ? ORDER BY seq")?;
            let rows = select.query_and_then([self.checkpoint.cast_signed()], |row| {
                let seq = row.get::<_, i64>(0)?.cast_unsigned();
                anyhow::Ok((seq, serde_json::from_str(row.get_ref(1)?.as_str()?)?))
            })?;
            rows.collect::<Result<_>>()
        };
        read().map_err(|error| self.unreadable(error))
    }
}

fn insert(db: &Connection, seq: Seq, record: &mut Record) -> Result<()> {
    // The moment has its own column, so that reading the log does not parse the rest.
    let taken = record.moment.take();
    let rest = serde_json::to_string(record);
    record.moment = taken;
    let moment = record.moment.as_ref();
    db.prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
        seq.cast_signed(),
        moment.map(|moment| signed(moment.run.0)),
        moment.and_then(|moment| Some(signed(moment.activation.as_ref()?.id.0))),
        moment.map(|moment| moment.at.as_microsecond()),
        moment.map(serde_json::to_string).transpose()?,
        rest?,
    ])?;
    keep_texts(db, record)
}

pub(super) fn keep_texts(db: &Connection, record: &Record) -> Result<()> {
    record.changes.iter().try_for_each(|change| match change {
        Change::Put(item) => keep_text(db, item),
        Change::Drop(_) => Ok(()),
    })
}

/// History needs a method's text after the state has let go of it.
pub(super) fn keep_text(db: &Connection, item: &Item) -> Result<()> {
    if let Item::Text(text) = item {
        let row = params![signed(text.digest.0), serde_json::to_string(text)?];
        db.prepare_cached("INSERT OR IGNORE INTO texts VALUES (?, ?)")?.execute(row)?;
    }
    Ok(())
}
