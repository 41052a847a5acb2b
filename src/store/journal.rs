//! The journal: SQLite in WAL mode, fully synced. A commit appends to one table, and the look-up
//! tables catch up in batches.

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, params};

use crate::model::{Change, FORMAT, GardenPath, Item, Record, Seq, folder};

const SCHEMA: &str = "
    CREATE TABLE records (
        seq INTEGER PRIMARY KEY, run INTEGER, activation INTEGER, at INTEGER,
        moment TEXT, rest TEXT NOT NULL
    );
    CREATE TABLE by_run (run INTEGER, seq INTEGER, PRIMARY KEY (run, seq)) WITHOUT ROWID;
    CREATE TABLE by_activation (activation INTEGER PRIMARY KEY, seq INTEGER NOT NULL);
    CREATE TABLE texts (digest INTEGER PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE progress (checkpoint INTEGER NOT NULL, indexed INTEGER NOT NULL);
    INSERT INTO progress VALUES (0, 0);
";

/// A journal of this format may lack these.
const FURTHER_TABLES: &str = "
    CREATE TABLE IF NOT EXISTS last_writes (
        path TEXT PRIMARY KEY, seq INTEGER NOT NULL, digest INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS censuses (seq INTEGER NOT NULL, items TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS fingerprint (one INTEGER PRIMARY KEY, items INTEGER NOT NULL);
";

pub struct Journal {
    pub(super) db: Connection,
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
        let private = root.join(folder::PRIVATE);
        if !private.is_dir() {
            (DirBuilder::new().mode(0o700).create(&private))
                .and_then(|()| fs::write(private.join(".gitignore"), "*\n"))
                .with_context(|| format!("cannot make {}", private.display()))?;
            super::mirror::sync(root)?;
        }
        Self::open(&private.join("journal.db"))
    }

    pub(super) fn open(path: &Path) -> Result<Self> {
        Self::connect(path).with_context(|| format!("cannot open the journal {}", path.display()))
    }

    fn connect(path: &Path) -> Result<Self> {
        let db = Connection::open(path)?;
        // The garden's lock already keeps others out, so SQLite need not lock for each commit.
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        let format: u32 = db.query_row("PRAGMA user_version", [], |row| row.get(0))?;
        if format > FORMAT {
            bail!(
                "it has format {format}, and this version reads up to {FORMAT}; use a newer garden"
            );
        }
        db.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
        )?;
        let schema = (format == 0).then(|| format!("{SCHEMA} PRAGMA user_version = {FORMAT};"));
        db.execute_batch(&format!(
            "BEGIN; {} {FURTHER_TABLES} COMMIT",
            schema.unwrap_or_default()
        ))?;
        let number = |sql| db.query_row(sql, [], |row| row.get(0).map(i64::cast_unsigned));
        let head = number("SELECT coalesce(max(seq), 0) FROM records")?;
        let checkpoint = number("SELECT checkpoint FROM progress")?;
        let indexed = number("SELECT indexed FROM progress")?;
        let (recent_writes, fingerprinted) = Default::default();
        Ok(Self {
            db,
            path: path.to_owned(),
            head,
            checkpoint,
            indexed,
            recent_writes,
            fingerprinted,
        })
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
            self.db.prepare_cached("BEGIN")?.execute([])?;
            work(&self.db)?;
            self.db.prepare_cached("COMMIT")?.execute([])?;
            anyhow::Ok(())
        };
        commit().with_context(|| format!("cannot write the journal {}", self.path.display()))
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
        read().with_context(|| format!("the journal {} is damaged", self.path.display()))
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
