//! Where a garden keeps its contracts, and which folder is the root of those that are in none.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ignore::WalkBuilder;

use super::{is_garden, load, named_in};
use crate::model::folder::{self, PROSE_ROOT};

/// What shows that a folder is a root.
const SIGNS: [&str; 3] = [folder::PRIVATE, ".git", "prose.lock"];

/// Whether the runtime keeps `hopper/` and the like in this folder.
pub fn is_home(home: &Path) -> bool {
    let is_contracts = |home: &Path| {
        let beside = home.with_added_extension(&folder::CONTRACT_SUFFIX[1..]);
        beside.exists() || home.join(folder::INDEX_CONTRACT).exists()
    };
    // An inline component is an entity inside its file's.
    home.join(folder::ENTITY_FILE).exists()
        || home.ends_with(folder::REMOTE)
        || home.ancestors().take(2).any(is_contracts)
}

pub fn is_run_folder(path: &Path) -> bool {
    path.parent().is_some_and(|parent| parent.ends_with(folder::RUNS))
        && path.file_name().and_then(|name| name.to_str()).is_some_and(folder::is_run_folder)
}

/// Whether the folder at this path from the root holds what contracts produce, and so no programs.
pub(super) fn is_product(root: &Path, path: &Path) -> bool {
    is_run_folder(path)
        || [folder::DIST, folder::STATE].iter().any(|name| path.as_os_str() == *name)
            && named_in(&root.join(path), folder::ENTITY_FILE).is_none()
}

/// The folders of `deps/`, which git usually ignores.
pub(super) fn dependencies(root: &Path) -> impl Iterator<Item = PathBuf> {
    let mut walker = WalkBuilder::new(root.join(folder::DEPS));
    walker.standard_filters(false).hidden(true).follow_links(true).filter_entry(|entry| {
        entry.file_type().is_some_and(|kind| kind.is_dir())
            && entry.file_name() != "node_modules"
            && !is_run_folder(entry.path())
    });
    walker.build().flatten().map(ignore::DirEntry::into_path)
}

fn is_root(folder: &Path) -> bool {
    folder.ends_with(PROSE_ROOT) || SIGNS.iter().any(|sign| folder.join(sign).exists())
}

/// The garden or other root that a file or folder is in, and its path from there.
pub fn root_of(file: &Path, working: &Path) -> Result<(PathBuf, String)> {
    let cannot = || format!("cannot open {}", file.display());
    let (working, whole) = (working.canonicalize().with_context(cannot)?, working.join(file));
    fs::metadata(&whole).with_context(cannot)?;
    // The file may be a link, which is a contract where it stands.
    let split = whole.parent().zip(whole.file_name()).filter(|_| !whole.is_dir());
    let (parent, name) = split.unwrap_or((&whole, "".as_ref()));
    let parent = parent.canonicalize().with_context(cannot)?;
    let is_too_wide = working.parent().is_none() || std::env::home_dir().as_ref() == Some(&working);
    let above = || parent.ancestors();
    let root = (above().find(|folder| folder.ends_with(PROSE_ROOT) || is_garden(folder)))
        .or_else(|| above().find(|folder| is_root(folder)))
        .or_else(|| above().find(|folder| *folder == working && !is_too_wide))
        .or_else(|| parent.parent().filter(|_| name == folder::INDEX_CONTRACT))
        .unwrap_or(&parent);
    let path = parent.strip_prefix(root)?.join(name);
    ensure!(root.join(&path).to_str().is_some(), "the path {} is not UTF-8", whole.display());
    Ok((root.to_owned(), path.to_string_lossy().into_owned()))
}

/// The root of the contracts at or around `start`, which is in no garden.
pub(super) fn root_around(start: &Path) -> Option<PathBuf> {
    let lists_one = |folder: &Path| {
        let mut files = fs::read_dir(folder).into_iter().flatten().flatten();
        files.any(|file| file.file_name().to_str().is_some_and(folder::is_contract))
    };
    let nearest =
        start.ancestors().find(|folder| is_root(folder) || folder.join(PROSE_ROOT).is_dir());
    let mut roots = match nearest {
        Some(nearest) => vec![nearest.to_owned(), nearest.join(PROSE_ROOT)],
        None => Vec::new(),
    };
    roots.retain(|root| root.is_dir() && is_root(root));
    roots.sort_by_key(|root| !root.join(folder::PRIVATE).exists());
    roots.extend(lists_one(start).then(|| start.to_owned()));
    roots.into_iter().find(|root| !load(root).contracts.is_empty())
}
