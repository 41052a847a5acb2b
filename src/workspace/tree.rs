//! Lists the files under a folder, quickly and without following links.

use std::fs;
use std::path::{Path, PathBuf};

use super::in_parallel;
use super::saved::is_kept;
use super::snapshot::Entry;
use crate::model::folder;

/// Caches that appear wherever Python code is run.
const CACHES: [&str; 2] = ["__pycache__", ".pytest_cache"];

/// Both tests are given paths relative to `base`. What the runtime keeps is left out.
pub fn list(
    base: &Path,
    enters: impl Fn(&Path) -> bool + Sync,
    wants: impl Fn(&Path) -> bool + Sync,
) -> Vec<Entry> {
    let read = |parent: &PathBuf| {
        let (mut entries, mut folders) = (Vec::new(), Vec::new());
        for file in fs::read_dir(base.join(parent)).into_iter().flatten().flatten() {
            let path = parent.join(file.file_name());
            if !file.file_type().is_ok_and(|kind| kind.is_dir()) {
                let found = wants(&path).then(|| file.metadata().ok()).flatten();
                entries.extend(found.map(|found| Entry::new(path, &found)));
            } else if enters(&path) && !is_passed_over(&file.path()) {
                folders.push(path);
            }
        }
        (entries, folders)
    };
    let (mut entries, mut level) = (Vec::new(), vec![PathBuf::new()]);
    while !level.is_empty() {
        let (found, below): (Vec<_>, Vec<_>) = in_parallel(&level, read).into_iter().unzip();
        entries.extend(found.into_iter().flatten());
        level = below.concat();
    }
    entries
}

fn is_passed_over(path: &Path) -> bool {
    let is_named = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
    is_named(&CACHES) || is_named(&[folder::PRIVATE, folder::WORKTREES]) || is_kept(path)
}
