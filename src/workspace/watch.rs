//! Notices edits to programs, new folders and files dropped in hoppers.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use notify::event::{CreateKind, ModifyKind, RemoveKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, Watcher};
use tokio::sync::mpsc::UnboundedSender;

use crate::model::{EntityName, folder};

pub enum Disturbance {
    /// A program or a config is being edited.
    Program,
    /// A folder came or went, a name is not UTF-8, or events were lost.
    Folders,
    Dropped {
        entity: EntityName,
        name: String,
        whole: bool,
    },
}

/// The places where a change matters.
#[derive(Default)]
pub struct Places {
    /// Folders in which only names matter: what is made, removed or renamed.
    pub folders: HashSet<PathBuf>,
    /// Programs, and the folders in which writes matter too.
    pub contents: HashSet<PathBuf>,
}

/// Two watchers, so that a step's writes beside its `entity.md` wake no thread at all.
pub struct Watch {
    names: Cover,
    contents: Cover,
}

impl Watch {
    pub fn new(root: &Path, disturbances: UnboundedSender<Disturbance>) -> notify::Result<Self> {
        let root = root.to_owned();
        let handle = move |event: notify::Result<Event>| {
            let found = match event {
                Ok(event) if !event.need_rescan() => {
                    event.paths.last().and_then(|path| classify(&root, path, event.kind))
                }
                _ => Some(Disturbance::Folders),
            };
            found.and_then(|found| disturbances.send(found).ok());
        };
        let watcher = |kinds| {
            let watcher =
                RecommendedWatcher::new(handle.clone(), Config::default().with_event_kinds(kinds))?;
            notify::Result::Ok(Cover { watcher, watched: HashSet::new() })
        };
        Ok(Self {
            names: watcher(
                EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME,
            )?,
            contents: watcher(EventKindMask::MODIFY_DATA | EventKindMask::MODIFY_META)?,
        })
    }

    /// Watches those of `places` that are new, and says whether any were.
    pub fn cover(&mut self, places: Places) -> notify::Result<bool> {
        Ok(self.names.cover(places.folders)? | self.contents.cover(places.contents)?)
    }
}

struct Cover {
    watcher: RecommendedWatcher,
    /// With its inode and birth, since a path that was removed and made again has lost its watch.
    watched: HashSet<(PathBuf, u64, Option<SystemTime>)>,
}

impl Cover {
    fn cover(&mut self, paths: HashSet<PathBuf>) -> notify::Result<bool> {
        let identify = |path: PathBuf| {
            path.metadata().ok().map(|found| (path, found.ino(), found.created().ok()))
        };
        let present: HashSet<_> = paths.into_iter().filter_map(identify).collect();
        let new = present.difference(&self.watched);
        let mut watches: Vec<_> = new.map(|(path, ..)| PathOp::watch_non_recursive(path)).collect();
        let grew = !watches.is_empty();
        while let Err(error) = self.watcher.update_paths(watches) {
            if error.origin.is_none_or(|failed| failed.as_path().exists()) {
                return Err(error.source);
            }
            watches = error.remaining;
        }
        self.watched = present;
        Ok(grew)
    }
}

fn classify(root: &Path, path: &Path, kind: EventKind) -> Option<Disturbance> {
    // Listing the garden again warns of a name that cannot be read.
    let Some(name) = path.file_name()?.to_str() else { return Some(Disturbance::Folders) };
    let parent = path.parent()?;
    let is_in =
        |folder: &str| parent.file_name().is_some_and(|name| name.eq_ignore_ascii_case(folder));
    let programs = [folder::GARDEN_FILE, folder::ENTITY_FILE, folder::CONFIG_FILE, ".gitignore"];
    let is_rename = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
    if programs.iter().any(|program| name.eq_ignore_ascii_case(program)) && !is_in(folder::HOPPER) {
        Some(Disturbance::Program)
    } else if name.starts_with('.') {
        None
    } else if folder::is_contract(name) && !is_in(folder::HOPPER) {
        Some(Disturbance::Program)
    } else if super::is_run_folder(path) {
        None
    } else if is_in(folder::HOPPER) && folder::is_dropped_file(name) {
        let entity = EntityName::new(parent.parent()?.strip_prefix(root).ok()?.to_str()?);
        let whole = kind == EventKind::Modify(ModifyKind::Name(RenameMode::To));
        Some(Disturbance::Dropped { entity, name: name.to_owned(), whole })
    } else if is_in(folder::METHODS) || is_rename && path.join(folder::ENTITY_FILE).exists() {
        Some(Disturbance::Program)
    } else if [folder::INBOX, folder::REPLIES, folder::WAITING].contains(&name) {
        None
    } else {
        let is_folder = matches!(
            kind,
            EventKind::Create(CreateKind::Folder) | EventKind::Remove(RemoveKind::Folder)
        ) || is_rename && (path.is_dir() || path.extension().is_none());
        is_folder.then_some(Disturbance::Folders)
    }
}
