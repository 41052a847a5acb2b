//! The paths that a step's processes are able to write, whether or not they may.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::survey::Survey;
use crate::model::{EntityName, folder};

/// Bubblewrap reads the whole table of mounts for each that it adds.
const MOST_SEALED: usize = 400;

type Identity = (u64, Option<SystemTime>);

#[derive(Clone, Serialize, Deserialize)]
pub struct Reach {
    pub folders: Vec<PathBuf>,
    /// A mount is lost when something outside replaces what it is on.
    sealed: BTreeMap<PathBuf, Identity>,
}

fn identity(path: &Path) -> Option<Identity> {
    let found = fs::symlink_metadata(path).ok().filter(|found| !found.is_symlink())?;
    Some((found.ino(), found.created().ok()))
}

impl Reach {
    pub fn of(folders: Vec<PathBuf>) -> Self {
        Self { folders, sealed: BTreeMap::new() }
    }

    /// Whether it lies in one of the folders, sealed or not.
    pub fn spans(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    pub fn exposes(&self, path: &Path) -> bool {
        let is_sealed =
            |path: &Path| self.sealed.get(path).is_some_and(|was| identity(path) == Some(*was));
        self.spans(path) && !path.ancestors().any(is_sealed)
    }

    /// Chooses what is to be made read-only, the step's own entity first.
    pub fn seal(&mut self, root: &Path, own: &EntityName, survey: &Survey) {
        let mut paths = vec![root.join(folder::PRIVATE)];
        for home in survey.entities.iter().map(|entity| entity.folder(root)) {
            for kept in folder::ALL.map(|name| home.join(name)) {
                // A mount needs something to be on. What cannot be made is checked afterwards.
                _ = self.spans(&kept).then(|| fs::create_dir(&kept));
                paths.push(kept);
            }
        }
        let is_methods = |path: &&Path| {
            path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(folder::METHODS))
        };
        let programs = survey.programs.iter();
        paths.extend(programs.map(|file| file.parent().filter(is_methods).unwrap_or(file).into()));
        paths
            .extend(survey.entities.iter().map(|entity| entity.folder(root).join(folder::METHODS)));
        paths.retain(|path| {
            self.spans(path) || self.folders.iter().any(|folder| folder.starts_with(path))
        });
        let own = own.folder(root);
        paths.sort_by_key(|path| path.parent() != Some(root) && path.parent() != Some(&own));
        let present = paths.into_iter().filter_map(|path| identity(&path).map(|was| (path, was)));
        self.sealed = present.take(MOST_SEALED).collect();
    }

    pub fn sealed(&self) -> Vec<PathBuf> {
        self.sealed.keys().cloned().collect()
    }

    /// The folders that could be renamed, with the sealed paths in them, and then made again.
    pub fn pinned(&self) -> Vec<PathBuf> {
        let above = self.sealed.keys().flat_map(|path| path.ancestors().skip(1));
        let movable =
            above.filter(|folder| folder.parent().is_some_and(|parent| self.spans(parent)));
        movable.collect::<BTreeSet<_>>().into_iter().map(Path::to_owned).collect()
    }
}
