//! Syncs the journal's write-ahead log after each commit, and keeps it short.
//!
//! SQLite would use `fsync`, which also writes the file's times, and on most file systems that
//! costs a second write.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use anyhow::Result;
use rusqlite::Connection;
use rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;

/// A sync takes twice as long while the file grows, so it soon starts again from its beginning.
const MOST_PAGES: i32 = 256;

pub(super) struct Wal {
    file: File,
    /// How many it has, if a commit has added any since the last sync.
    pages: Arc<AtomicI32>,
}

pub(super) fn path(journal: &Path) -> PathBuf {
    let mut path = journal.as_os_str().to_owned();
    path.push("-wal");
    path.into()
}

impl Wal {
    /// From now on, a commit is on disk only after [`Self::sync`].
    pub fn take_over(db: &mut Connection, journal: &Path) -> Result<Self> {
        let (file, pages) = (File::open(path(journal))?, Arc::new(AtomicI32::new(0)));
        let counted = pages.clone();
        db.wal_hook(Some(move |_: &mut _, pages| {
            counted.store(pages, Relaxed);
            Ok(())
        }))?;
        Ok(Self { file, pages })
    }

    pub fn sync(&self, db: &Connection) -> Result<()> {
        let pages = self.pages.swap(0, Relaxed);
        if pages > 0
            && let Err(error) = self.file.sync_data()
        {
            // The pages may be lost, and only the next opening checks them before it copies them.
            db.set_db_config(SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            return Err(error.into());
        }
        if pages >= MOST_PAGES {
            // The commit stands either way, and the next one tries again.
            db.execute_batch("PRAGMA wal_checkpoint").ok();
        }
        Ok(())
    }
}
