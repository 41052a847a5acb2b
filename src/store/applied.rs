//! `.garden/applied`: the last record whose effects have been written. It is never synced.
//!
//! While the machine has not restarted, what was written is still there, so recovery leaves it
//! alone, along with any change made to it since. And as it never runs ahead of a commit, a journal
//! that ends before it has lost records.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::model::{Seq, folder};

const DIGITS: usize = 20;

pub(super) struct Applied {
    file: File,
    boot: String,
}

pub(super) fn path(root: &Path) -> PathBuf {
    root.join(folder::PRIVATE).join("applied")
}

fn read(root: &Path) -> Option<(String, Seq)> {
    let stored = fs::read_to_string(path(root)).ok()?;
    let (boot, seq) = stored.lines().next()?.split_once(' ')?;
    Some((boot.into(), seq.parse().ok().filter(|_| seq.len() == DIGITS)?))
}

/// The journal has had at least this many records.
pub(super) fn witnessed(root: &Path) -> Seq {
    read(root).map_or(0, |(_, seq)| seq)
}

/// After a failed sync, what was written may be gone, as after a power cut.
pub(super) fn withdraw(root: &Path) {
    fs::remove_file(path(root)).ok();
}

impl Applied {
    /// With how far effects are written, unless unsynced writes may have been lost.
    pub fn open(root: &Path) -> Result<(Self, Option<Seq>)> {
        let (path, boot) = (path(root), crate::process::boot_id());
        let written = read(root).filter(|(stored, _)| Some(stored) == boot.as_ref());
        let file = File::options().create(true).write(true).truncate(false).open(&path);
        let file = file.with_context(|| format!("cannot write {}", path.display()))?;
        Ok((Self { file, boot: boot.unwrap_or_default() }, written.map(|(_, seq)| seq)))
    }

    pub fn set(&self, seq: Seq) -> Result<()> {
        let line = format!("{} {seq:0DIGITS$}\n", self.boot);
        self.file.write_all_at(line.as_bytes(), 0).context("cannot write .garden/applied")
    }
}
