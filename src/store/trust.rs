//! Whether this user has sent to or run this very folder. A clone or a copy is another folder,
//! even if it brings `.garden/` along; a moved garden is the same one.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::model::{WorkerId, folder};

fn file(root: &Path) -> PathBuf {
    root.join(folder::PRIVATE).join("trusted")
}

pub(super) fn identity(folder: &Path) -> Option<String> {
    let folder = fs::metadata(folder).ok()?;
    let user = rustix::process::getuid().as_raw();
    Some(format!("{user} {} {:?}\n", folder.ino(), folder.created().ok()))
}

pub fn is_trusted(root: &Path) -> bool {
    identity(root)
        .is_some_and(|identity| fs::read_to_string(file(root)).is_ok_and(|s| s == identity))
}

/// If this fails, the console opens paused once more, which is safe.
pub fn trust(root: &Path) {
    if let Some(identity) = identity(root).filter(|_| !is_trusted(root)) {
        fs::write(file(root), identity).ok();
    }
}

/// What this very folder is called in a cluster. It is synced, since calls are claimed in its name.
/// Also says whether it is new.
pub fn worker_id(root: &Path) -> anyhow::Result<(WorkerId, bool)> {
    let file = root.join(folder::PRIVATE).join("worker");
    let (stored, folder) = (fs::read_to_string(&file), identity(root).unwrap_or_default());
    if let Some(id) = stored.ok().and_then(|text| text.strip_prefix(&folder)?.parse().ok()) {
        return Ok((id, false));
    }
    let id = WorkerId(fastrand::u64(..));
    fs::write(&file, format!("{folder}{id}"))?;
    file.ancestors().take(2).try_for_each(super::mirror::sync)?;
    Ok((id, true))
}

fn fork_mark(root: &Path) -> PathBuf {
    root.join(folder::PRIVATE).join("forked")
}

pub(super) fn mark_as_fork(root: &Path) -> std::io::Result<()> {
    fs::write(fork_mark(root), "")
}

/// A fork opens paused until it has been set going once, whatever was sent to it or stepped.
pub fn is_unstarted_fork(root: &Path) -> bool {
    fork_mark(root).exists()
}

pub fn mark_as_started(root: &Path) {
    fs::remove_file(fork_mark(root)).ok();
}
