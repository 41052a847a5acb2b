//! Brings the item files up to date with the journal, and syncs them. Runs off the commit path.
//!
//! Files are written in place. One that a crash tears has a record after the checkpoint, which
//! gives its whole value again.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::{applied, item_file};
use crate::model::{EntityName, GardenPath, Item, ItemKey, Renames, Seq, folder};
use crate::process::sync_file_system;
use crate::workspace::in_parallel;

/// More files than this are synced less often, since those of a wide fan-out are soon gone again.
const FEW: usize = 64;
const SELDOM: Duration = Duration::from_secs(3);
/// Past this, syncing the whole file system is quicker, though it waits for others' writes too.
const MANY: usize = 500;

pub struct Pass {
    pub(super) through: Seq,
    pub(super) items: HashMap<ItemKey, Option<Item>>,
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
    /// Where each item's file is. A crash while a message changes folders leaves it in two.
    pub(super) files: HashMap<ItemKey, Vec<GardenPath>>,
    unsynced: HashSet<GardenPath>,
    /// Those that have gained or lost a file since the last sync.
    folders: HashSet<PathBuf>,
    synced: Instant,
}

impl Mirror {
    pub(super) fn new(root: &Path) -> Self {
        let (files, unsynced, folders) = Default::default();
        Self { root: root.to_owned(), files, unsynced, folders, synced: Instant::now() }
    }

    pub(super) fn found(&mut self, key: ItemKey, path: GardenPath) {
        self.files.entry(key).or_insert_with(|| Vec::with_capacity(1)).push(path);
    }

    /// The last runtime may have removed files from them, and not synced that.
    pub(super) fn doubt_folders_of(&mut self, entity: &EntityName) {
        self.folders.extend(folder::OF_ITEMS.map(|kept| entity.file(kept).as_str().into()));
    }

    /// Adds to the pass those of `items` whose files somebody has removed while the runtime ran.
    /// Says whether the pass has any item to write.
    pub fn restore<'a>(&self, pass: &mut Pass, items: impl Iterator<Item = &'a Item>) -> bool {
        let lost = in_parallel(&Vec::from_iter(items), |&item| {
            let mut files = self.files.get(&item.key()).into_iter().flatten();
            (!files.any(|file| file.under(&self.root).exists())).then_some(item)
        });
        pass.items.extend(lost.into_iter().flatten().map(|item| (item.key(), Some(item.clone()))));
        !pass.items.is_empty()
    }

    pub fn run(&mut self, pass: Pass, must_sync: bool) -> Result<Passed> {
        pass.files.into_iter().for_each(|path| self.touched(path, true));
        for renames in &pass.moved {
            for files in self.files.values_mut() {
                let moved = files.iter().map(|file| renames.path(file));
                files.extend(moved.filter(|moved| !files.contains(moved)).collect::<Vec<_>>());
            }
        }
        for (key, item) in pass.items {
            let mut obsolete = self.files.remove(&key).unwrap_or_default();
            if let Some(item) = item {
                let path = item_file::path(&item);
                if pass.suspect.contains(item.entity()) && path.under(&self.root).is_symlink() {
                    remove(&path.under(&self.root))?;
                }
                item_file::write(&self.root, &item)?;
                obsolete.retain(|old| *old != path);
                self.files.insert(key, vec![path.clone()]);
                self.touched(path, true);
            }
            for path in obsolete {
                remove(&path.under(&self.root))?;
                self.touched(path, false);
            }
        }
        let warnings =
            pass.suspect.iter().flat_map(|entity| self.set_aside_strangers(entity)).collect();
        let is_time = must_sync || self.unsynced.len() <= FEW || self.synced.elapsed() >= SELDOM;
        let synced = is_time.then(|| self.sync().map(|()| pass.through)).transpose();
        Ok(Passed { synced: synced.inspect_err(|_| applied::withdraw(&self.root))?, warnings })
    }

    /// Hides the item files that the runtime did not write, which the next one would believe.
    fn set_aside_strangers(&self, entity: &EntityName) -> Vec<String> {
        let strangers = item_file::list(&self.root, entity).filter(|(key, path)| {
            key.and_then(|key| self.files.get(&key)).is_none_or(|ours| !ours.contains(path))
        });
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
        if exists {
            self.unsynced.insert(path);
        } else {
            self.unsynced.remove(&path);
        }
    }

    fn sync(&mut self) -> Result<()> {
        let (files, folders) =
            (std::mem::take(&mut self.unsynced), std::mem::take(&mut self.folders));
        // Any folder on the way may be new, too.
        let folders: BTreeSet<_> = folders.iter().flat_map(|folder| folder.ancestors()).collect();
        if files.len() + folders.len() > MANY {
            sync_file_system(&self.root).context("cannot sync the garden's files")?;
        } else {
            let files = files.iter().map(|file| Path::new(file.as_str()));
            files.chain(folders).try_for_each(|path| sync(&self.root.join(path)))?;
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
    match fs::remove_file(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", file.display())),
    }
}
