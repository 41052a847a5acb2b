//! Brings the item files up to date with the journal, and syncs them. Runs off the commit path.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{effects, item_file};
use crate::model::{GardenPath, Item, ItemKey, Seq};

/// Item files are written under this prefix and then renamed, so that none is ever half written.
pub(super) const DRAFT: &str = ".writing-";
/// Past this many files, one sync of the file system beats a sync of each.
const MANY: usize = 64;

pub struct Pass {
    pub(super) through: Seq,
    pub(super) items: HashMap<ItemKey, Option<Item>>,
    /// Effects and replies, which are written but not synced.
    pub(super) files: HashSet<GardenPath>,
}

pub struct Mirror {
    pub(super) root: PathBuf,
    /// Where each item's file is. A crash while a message changes folders leaves it in two.
    pub(super) files: HashMap<ItemKey, Vec<GardenPath>>,
}

impl Mirror {
    /// Adds to the pass those of `items` whose files somebody has removed while the runtime ran.
    /// Says whether the pass has any item to write.
    pub fn restore<'a>(&self, pass: &mut Pass, items: impl Iterator<Item = &'a Item>) -> bool {
        for item in items {
            let mut files = self.files.get(&item.key()).into_iter().flatten();
            if !files.any(|file| file.under(&self.root).exists()) {
                pass.items.insert(item.key(), Some(item.clone()));
            }
        }
        !pass.items.is_empty()
    }

    /// Gives the newest record that the files now hold.
    pub fn run(&mut self, pass: Pass) -> Result<Seq> {
        let mut drafts = Vec::new();
        let mut obsolete = Vec::new();
        for (key, item) in pass.items {
            let mut old = self.files.remove(&key).unwrap_or_default();
            if let Some(item) = item {
                let path = item_file::path(&item);
                let file = path.under(&self.root);
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                let draft = file.with_file_name(format!("{DRAFT}{name}"));
                effects::overwrite(&draft, &item_file::render(&item)?)
                    .with_context(|| format!("cannot write {path}"))?;
                old.retain(|old| *old != path);
                self.files.insert(key, vec![path]);
                drafts.push((draft, file));
            }
            obsolete.extend(old.iter().map(|path| path.under(&self.root)));
        }
        let written: Vec<_> = pass.files.iter().map(|path| path.under(&self.root)).collect();
        self.sync(
            drafts.iter().map(|(draft, _)| draft).chain(&written).map(PathBuf::as_path).collect(),
        )?;
        for (draft, file) in &drafts {
            fs::rename(draft, file).with_context(|| format!("cannot write {}", file.display()))?;
        }
        obsolete.iter().try_for_each(|file| remove(file))?;
        // Any folder on the way may be new, too.
        let touched = drafts.iter().map(|(_, file)| file).chain(&obsolete).chain(&written);
        let folders = touched
            .flat_map(|file| file.ancestors().skip(1).take_while(|f| f.starts_with(&self.root)));
        self.sync(folders.collect())?;
        Ok(pass.through)
    }

    fn sync(&self, paths: BTreeSet<&Path>) -> Result<()> {
        if paths.len() > MANY {
            let synced = File::open(&self.root).and_then(|root| Ok(rustix::fs::syncfs(root)?));
            return synced.context("cannot sync the garden's files");
        }
        paths.into_iter().try_for_each(sync)
    }
}

/// A step may have removed or hidden the file since, which is its own affair.
pub(super) fn sync(path: &Path) -> Result<()> {
    use ErrorKind::{NotADirectory, NotFound, PermissionDenied};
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
