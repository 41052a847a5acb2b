//! Opens the journal's SQLite database, and says what is wrong with it.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Error, Result};
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
use rusqlite::{Connection, ErrorCode};
use rustix::io::Errno;

use super::wal::{self, Wal};
use super::{mirror, seal};
use crate::model::{FORMAT, Seq, folder};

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
    CREATE TABLE IF NOT EXISTS last_stop (
        one INTEGER PRIMARY KEY, seq INTEGER NOT NULL, next_order INTEGER NOT NULL
    );
    CREATE TABLE IF NOT EXISTS horizons (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL);
";

/// Pruning can remove the last records, but none after the checkpoint.
pub(super) const HEAD: &str =
    "SELECT max(checkpoint, (SELECT coalesce(max(seq), 0) FROM records)) FROM progress";

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Damage(String);

fn length(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |found| found.len())
}

/// Makes `.garden/` ready for a journal, unless it has one.
pub(super) fn make_room(root: &Path, journal: &Path) -> Result<()> {
    let private = root.join(folder::PRIVATE);
    if length(journal) > 0 {
        return Ok(());
    }
    let ignore = private.join(".gitignore");
    (DirBuilder::new().recursive(true).mode(0o700).create(&private))
        .and_then(|()| fs::write(&ignore, "*\n"))
        .with_context(|| format!("cannot make {}", private.display()))?;
    [&ignore, root].into_iter().try_for_each(mirror::sync)
}

/// It must have had `witnessed` records. One that is refused is left exactly as it was.
pub(super) fn open(path: &Path, witnessed: Seq) -> Result<(Connection, Wal)> {
    let has_wal = length(&wal::path(path)) > 0;
    // SQLite would take it for a new database, and delete the WAL.
    if length(path) == 0 && (has_wal || witnessed > 0) {
        let damage = Damage(if path.exists() { "it is empty" } else { "it is missing" }.into());
        return Err(blame(None, path, "open", damage.into()));
    }
    // SQLite would fall back to reading, and never say why.
    (File::options().create(true).write(true).truncate(false).open(path))
        .map_err(|error| blame(None, path, "open", error.into()))?;
    let mut db = Connection::open(path).map_err(|error| blame(None, path, "open", error.into()))?;
    match prepare(&db, witnessed, has_wal).and_then(|()| Wal::take_over(&mut db, path)) {
        Ok(wal) => Ok((db, wal)),
        Err(error) => Err(blame(Some(&db), path, "open", error)),
    }
}

fn prepare(db: &Connection, witnessed: Seq, has_wal: bool) -> Result<()> {
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // The garden's lock already keeps others out, so SQLite need not lock for each commit.
    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    let number = |sql| db.query_row(sql, [], |row| row.get(0).map(i64::cast_unsigned));
    let format = number("PRAGMA user_version")?;
    anyhow::ensure!(
        format <= FORMAT.into(),
        "it has format {format}, and this version reads up to {FORMAT}; use a newer garden"
    );
    let is_new = number("PRAGMA page_count")? == 0;
    seal::install(db, is_new)?;
    let head = if format == 0 { 0 } else { number(HEAD)? };
    if head < witnessed {
        // SQLite takes a damaged WAL for one that a crash cut short.
        return Err(Damage(format!("it ends at record {head}, and it had {witnessed}")).into());
    }
    if is_new {
        // So that what is pruned goes back to the file system.
        db.execute_batch(&format!("PRAGMA page_size = {}; PRAGMA auto_vacuum = FULL", seal::PAGE))?;
    }
    // A failure to change the mode comes only after its row, so that is read to the end.
    db.pragma(None, "journal_mode", "WAL", |_| Ok(()))?;
    db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON")?;
    db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    if has_wal {
        // Its last commit may have been written and never synced.
        empty_wal(db)?;
    }
    let schema = (format == 0).then(|| format!("{SCHEMA} PRAGMA user_version = {FORMAT};"));
    let schema = schema.unwrap_or_default();
    Ok(db.execute_batch(&format!("BEGIN; {schema} {FURTHER_TABLES} COMMIT"))?)
}

pub(super) fn empty_wal(db: &Connection) -> Result<()> {
    Ok(db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
}

/// When SQLite cannot open a file for writing it tries reading, and keeps only what came of that.
fn system_error(db: &Connection, path: &Path) -> Option<io::Error> {
    // SAFETY: the connection is open.
    let number = unsafe { rusqlite::ffi::sqlite3_system_errno(db.handle()) };
    if ![0, Errno::NOENT.raw_os_error(), Errno::BADF.raw_os_error()].contains(&number) {
        return Some(io::Error::from_raw_os_error(number));
    }
    tempfile::NamedTempFile::new_in(path.parent()?).err()
}

/// Names the journal, and the cause as the system gave it.
pub(super) fn blame(db: Option<&Connection>, path: &Path, action: &str, error: Error) -> Error {
    use ErrorCode::{
        CannotOpen, DatabaseCorrupt, DiskFull, NotADatabase, ReadOnly, SystemIoFailure,
    };
    let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
    let cause = match (code, db) {
        (Some(DiskFull), _) => io::Error::from(Errno::NOSPC).into(),
        (Some(SystemIoFailure | CannotOpen | ReadOnly), Some(db)) => {
            system_error(db, path).map_or(error, Error::from)
        }
        _ => error,
    };
    let path = path.display();
    if matches!(code, Some(DatabaseCorrupt | NotADatabase))
        || cause.is::<Damage>()
        || cause.is::<serde_json::Error>()
    {
        return anyhow::anyhow!(
            "the journal {path} is damaged: {cause}. Restore .garden/ from a copy, or move it \
             away to go on from the entities' folders, without the history"
        );
    }
    cause.context(format!("cannot {action} the journal {path}"))
}
