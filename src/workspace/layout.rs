//! Lists a garden's folders, each of them once, for all that a start wants to know of them.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::{IncrementalIgnore, WalkBuilder};

use super::contracts::is_product;
use super::{in_parallel, is_home};
use crate::model::{EntityName, folder};

pub struct Layout {
    pub(super) root: PathBuf,
    pub(super) top: Listing,
    /// The folders that may be entities, by name.
    pub(super) below: Vec<Listing>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Of the folders that the runtime keeps, lists only the inboxes at once.
    Inboxes,
    Whole,
}

impl Layout {
    pub fn of(root: &Path, depth: Depth) -> Self {
        Self::part(root, depth, |_| true)
    }

    /// Only the folders that are `wanted`, as all those above them must be.
    pub fn part(root: &Path, depth: Depth, wanted: impl Fn(&Path) -> bool) -> Self {
        let top = Listing::with_kept(root, "", depth);
        let (mut ignored, mut below) = (ignore_rules(root, &top), Vec::new());
        let mut level = top.folders.clone();
        while !level.is_empty() {
            level.retain(|path| {
                wanted(Path::new(path))
                    && !ignored.as_mut().is_some_and(|it| it.matched(path, true).is_ignore())
            });
            let mut found = in_parallel(&level, |path| {
                (!is_product(root, Path::new(path))).then(|| Listing::with_kept(root, path, depth))
            });
            // That is another garden.
            found.retain(|it| it.as_ref().is_some_and(|it| it.find(folder::GARDEN_FILE).is_none()));
            level = found.iter().flatten().flat_map(|it| &it.folders).cloned().collect();
            below.extend(found.into_iter().flatten());
        }
        below.sort_by(|one, other| one.folder.cmp(&other.folder));
        Self { root: root.to_owned(), top, below }
    }

    /// The names in one of the folders where the runtime keeps an entity's items, sorted.
    pub fn names_in(&self, entity: &EntityName, kept: &str) -> Cow<'_, [String]> {
        match self.below.binary_search_by(|it| it.folder.as_str().cmp(entity.as_str())) {
            Ok(place) => self.below[place].names_in(&self.root, kept),
            Err(_) => Listing::of(&self.root, entity.file(kept).as_str()).names.into(),
        }
    }

    /// Those that may be entities.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.below.iter().map(|it| it.folder.as_str())
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folders that have an `entity.md`, spelled just so.
    pub fn programmed(&self) -> impl Iterator<Item = &str> {
        let has_one = |it: &&Listing| it.names.iter().any(|name| name == folder::ENTITY_FILE);
        self.below.iter().filter(has_one).map(|it| it.folder.as_str())
    }
}

/// The part of the garden that lies in this folder, as a path from its root.
pub fn within(root: &Path, folder: &Path) -> Option<PathBuf> {
    let whole = root.starts_with(folder).then(PathBuf::new);
    whole.or_else(|| Some(folder.strip_prefix(root).ok()?.to_owned()))
}

fn ignore_rules(root: &Path, top: &Listing) -> Option<IncrementalIgnore> {
    let rules = |parents| {
        let mut rules = WalkBuilder::new(root);
        rules.ignore(false).git_global(false).require_git(false).parents(parents);
        rules.build_matchers().pop()
    };
    // A garden that the repository around it ignores as a whole still has its entities.
    let mut around = rules(true)?;
    match top.find(folder::GARDEN_FILE) {
        Some(file) if !around.matched(file, false).is_ignore() => Some(around),
        _ => rules(false),
    }
}

/// The names in one folder, sorted.
pub(super) struct Listing {
    pub folder: String,
    pub names: Vec<String>,
    /// The files whose names are not UTF-8, in it and in its listed folders of items.
    pub misnamed: Vec<PathBuf>,
    /// The paths of the folders in it that may be entities.
    folders: Vec<String>,
    /// The names in those of its folders that hold items, as far as they are listed.
    kept: Vec<(&'static str, Vec<String>)>,
}

impl Listing {
    pub fn of(root: &Path, folder: &str) -> Self {
        let (names, misnamed, folders, kept) = Default::default();
        let mut listing = Self { folder: folder.to_owned(), names, misnamed, folders, kept };
        for file in fs::read_dir(root.join(folder)).into_iter().flatten().flatten() {
            let Ok(name) = file.file_name().into_string() else {
                listing.misnamed.push(file.path());
                continue;
            };
            if file.file_type().is_ok_and(|kind| kind.is_dir()) {
                listing.folders.push(listing.path(&name));
            }
            listing.names.push(name);
        }
        listing.names.sort_unstable();
        listing
    }

    fn with_kept(root: &Path, folder: &str, depth: Depth) -> Self {
        let mut listing = Self::of(root, folder);
        for kept in folder::ALL {
            let is_it = |path: &String| path.rsplit('/').next() == Some(kept);
            let Some(place) = listing.folders.iter().position(is_it) else { continue };
            if listing.find(folder::ENTITY_FILE).is_none() && !is_home(&root.join(folder)) {
                continue;
            }
            let path = &listing.folders[place];
            let is_entity = if depth == Depth::Whole || kept == folder::INBOX {
                let inner = Self::of(root, path);
                let is_entity = inner.find(folder::ENTITY_FILE).is_some();
                listing.misnamed.extend(inner.misnamed);
                listing
                    .kept
                    .extend(folder::OF_ITEMS.contains(&kept).then_some((kept, inner.names)));
                is_entity
            } else {
                root.join(path).join(folder::ENTITY_FILE).exists()
            };
            if !is_entity {
                listing.folders.swap_remove(place);
            }
        }
        listing
    }

    pub fn names_in(&self, root: &Path, kept: &str) -> Cow<'_, [String]> {
        match self.kept.iter().find(|(name, _)| *name == kept) {
            Some((_, names)) => names.into(),
            None if self.find(kept).is_none() => Cow::default(),
            None => Self::of(root, &self.path(kept)).names.into(),
        }
    }

    /// In any letter case, as on the file systems that ignore it. Lower case sorts last, and wins.
    pub fn find(&self, name: &str) -> Option<&String> {
        self.names.iter().rfind(|found| found.eq_ignore_ascii_case(name))
    }

    pub fn path(&self, name: &str) -> String {
        if self.folder.is_empty() { name.to_owned() } else { [&self.folder, "/", name].concat() }
    }
}
