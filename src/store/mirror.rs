//! Brings the item files up to date with the journal, and syncs them. Runs off the commit path.
//!
//! Files are written in place. One that a crash tears has a record after the checkpoint, which
//! gives its whole value again.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::backlog::Backlog;
use super::whereabouts::{Files, Whereabouts};
use super::{applied, item_file};
use crate::model::{EntityName, GardenPath, Item, Renames, Seq, folder};
use crate::process::sync_file_system;
use crate::workspace::{in_parallel, unless_gone};

/// More files than this are synced less often, since those of a wide fan-out are soon gone again.
const FEW: usize = 64;
const SELDOM: Duration = Duration::from_secs(3);
/// Past this, syncing the whole file system is quicker, though it waits for others' writes too.
const MANY: usize = 500;
/// Past this, their names are not even kept.
const COUNTLESS: usize = 20_000;

pub struct Pass {
    pub(super) through: Seq,
    pub(super) items: Backlog,
    /// Effects and replies, which are written but not synced.
    pub(super) files: HashSet<GardenPath>,
    pub(super) suspect: HashSet<EntityName>,
    pub(super) moved: Vec<Renames>,
}

pub struct Passed {
    /// The newest record that the files now hold, if they were synced.
    pub synced: Option<Seq>,
    pub warnings: Vec<String>,
}

pub struct Mirror {
    root: PathBuf,
    pub(super) files: Whereabouts,
    /// `None` if they are countless.
    unsynced: Option<HashSet<GardenPath>>,
    /// Those that have gained or lost a file since the last sync.
    folders: HashSet<PathBuf>,
    synced: Instant,
}

impl Mirror {
    pub(super) fn new(root: &Path) -> Self {
        let ((files, folders), unsynced) = (Default::default(), Some(HashSet::new()));
        Self { root: root.to_owned(), files, unsynced, folders, synced: Instant::now() }
    }

    /// The last runtime may have removed files from them, and not synced that.
    pub(super) fn doubt_folders_of(&mut self, entity: &EntityName) {
        self.folders.extend(folder::OF_ITEMS.map(|kept| entity.file(kept).as_str().into()));
    }

    /// Adds to the pass those of `items` whose files somebody has removed while the runtime ran.
    /// Says whether the pass has any item to write.
    pub fn restore<'a>(&self, pass: &Pass, items: impl Iterator<Item = &'a Item>) -> bool {
        let lost = in_parallel(&Vec::from_iter(items), |&item| {
            let files = self.files.of(item.key());
            (!files.iter().any(|file| file.under(&self.root).exists())).then_some(item)
        });
        let mut items = pass.items.items();
        items.extend(lost.into_iter().flatten().map(|item| (item.key(), Some(item.clone()))));
        !items.is_empty()
    }

    pub fn run(&mut self, pass: Pass, must_sync: bool) -> Result<Passed> {
        pass.files.into_iter().for_each(|path| self.touched(path, true));
        pass.moved.iter().for_each(|renames| self.files.follow(renames));
        while let Some((key, item)) = pass.items.next() {
            let mut obsolete = self.files.take(key);
            if let Some(item) = item {
                let path = item_file::path(&item);
                if pass.suspect.contains(item.entity()) && path.under(&self.root).is_symlink() {
                    remove(&path.under(&self.root))?;
                }
                item_file::write(&self.root, &item)?;
                obsolete.retain(|old| *old != path);
                self.files.set(key, Files::of(&item, path.clone()));
                self.touched(path, true);
            }
            for path in obsolete {
                remove(&path.under(&self.root))?;
                self.touched(path, false);
            }
        }
        let warnings =
            pass.suspect.iter().flat_map(|entity| self.set_aside_strangers(entity)).collect();
        let are_few = self.unsynced.as_ref().is_some_and(|files| files.len() <= FEW);
        let is_time = must_sync || are_few || self.synced.elapsed() >= SELDOM;
        let synced = is_time.then(|| self.sync().map(|()| pass.through)).transpose();
        Ok(Passed { synced: synced.inspect_err(|_| applied::withdraw(&self.root))?, warnings })
    }

    /// Hides the item files that the runtime did not write, which the next one would believe.
    fn set_aside_strangers(&self, entity: &EntityName) -> Vec<String> {
        let strangers = item_file::list(&self.root, entity)
            .filter(|(key, path)| key.is_none_or(|key| !self.files.of(key).contains(path)));
        let hide = |(_, path): (_, GardenPath)| {
            let file = path.under(&self.root);
            match fs::rename(&file, file.with_extension("set-aside")) {
                Ok(()) => format!("the runtime did not write {path}, so it now ends in .set-aside"),
                Err(error) => {
                    format!("the runtime did not write {path}, and cannot set it aside: {error}")
                }
            }
        };
        strangers.map(hide).collect()
    }

    fn touched(&mut self, path: GardenPath, exists: bool) {
        self.folders.extend(Path::new(path.as_str()).parent().map(Path::to_owned));
        let Some(unsynced) = &mut self.unsynced else { return };
        if exists {
            unsynced.insert(path);
        } else {
            unsynced.remove(&path);
        }
        self.unsynced.take_if(|files| files.len() > COUNTLESS);
    }

    fn sync(&mut self) -> Result<()> {
        let (files, folders) =
            (self.unsynced.replace(HashSet::new()), std::mem::take(&mut self.folders));
        // Any folder on the way may be new, too.
        let folders: BTreeSet<_> = folders.iter().flat_map(|folder| folder.ancestors()).collect();
        if let Some(files) = files.filter(|files| files.len() + folders.len() <= MANY) {
            let files = files.iter().map(|file| Path::new(file.as_str()));
            files.chain(folders).try_for_each(|path| sync(&self.root.join(path)))?;
        } else {
            sync_file_system(&self.root).context("cannot sync the garden's files")?;
        }
        self.synced = Instant::now();
        Ok(())
    }
}

/// A step may have removed or hidden the file since, which is its own affair.
pub(super) fn sync(path: &Path) -> Result<()> {
    use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
    // Opening a pipe would wait for a writer.
    if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        return Ok(());
    }
    match File::open(path).and_then(|file| file.sync_all()) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | PermissionDenied) => Ok(()),
        other => other.with_context(|| format!("cannot sync {}", path.display())),
    }
}

pub(super) fn remove(file: &Path) -> Result<()> {
    unless_gone(fs::remove_file(file)).with_context(|| format!("cannot remove {}", file.display()))
}
