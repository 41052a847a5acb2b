//! Keeps the steps of a fork or a scratch copy out of the folders where the original works.
//!
//! A `workdir` can come from a message or a reply, so it is checked when its step starts.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{git, real};
use crate::model::{folder, unmarked};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fence {
    /// Each `workdir`, and the folder that is used for it. Relative paths start at the garden.
    pub workdirs: std::collections::BTreeMap<PathBuf, PathBuf>,
}

impl Fence {
    /// How each of its refusals starts.
    pub const REFUSAL: &str = "a copy of a garden may not work in";

    /// `None` unless the garden is such a copy.
    pub fn read(root: &Path) -> Result<Option<Self>> {
        let file = root.join(folder::FENCE_FILE);
        let read = || match fs::read_to_string(&file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            text => anyhow::Ok(Some(serde_json::from_str(unmarked(&text?))?)),
        };
        read().with_context(|| format!("cannot read {}", file.display()))
    }

    pub fn write(&self, root: &Path) -> Result<()> {
        Ok(fs::write(root.join(folder::FENCE_FILE), serde_json::to_string_pretty(self)? + "\n")?)
    }

    /// The folder to use for a `workdir`.
    pub fn moved(&self, root: &Path, workdir: &Path) -> PathBuf {
        let under = |path: &Path| {
            // In order, a folder comes after those that hold it.
            let (old, new) = self.workdirs.iter().rfind(|(old, _)| path.starts_with(old))?;
            Some(root.join(new).iter().chain(path.strip_prefix(old).ok()?).collect())
        };
        let whole = root.join(workdir);
        let found = real(&whole);
        let as_written = workdir.is_relative().then(|| under(workdir)).flatten();
        let elsewhere = || (!self.encloses(root, &found)).then(|| under(&found).or(under(workdir)));
        as_written.or_else(|| elsewhere()?).unwrap_or(whole)
    }

    fn encloses(&self, root: &Path, path: &Path) -> bool {
        path.starts_with(root)
            || self.workdirs.values().any(|new| path.starts_with(real(&root.join(new))))
    }

    /// Refuses a folder outside the fence, and a worktree of a repository that the original has.
    pub fn admit(&self, root: &Path, workdir: &Path, makes_worktree: bool) -> io::Result<()> {
        let refuse = |place: &Path, why: &str| {
            Err(io::Error::other(format!(
                "{} {}: {why}. Name a folder for it under `workdirs` in {}",
                Self::REFUSAL,
                place.display(),
                folder::FENCE_FILE
            )))
        };
        let workdir = real(workdir);
        if !self.encloses(root, &workdir) {
            return refuse(&workdir, "it is outside the garden");
        }
        let asked = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        let nearest = workdir.ancestors().find(|folder| folder.is_dir()).filter(|_| makes_worktree);
        let Some(Ok(common)) = nearest.map(|folder| git::run(folder, &asked)) else {
            return Ok(());
        };
        let common = real(common.as_ref());
        let is_shared =
            self.workdirs.iter().any(|(old, new)| old == new && common.starts_with(old));
        if is_shared && !common.starts_with(root) || !self.encloses(root, &common) {
            let why = "its worktrees would be the original's, so it needs a repository of its own";
            return refuse(common.parent().unwrap_or(&common), why);
        }
        Ok(())
    }
}
