//! Notices edits to programs, new folders and files dropped in hoppers.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use notify::event::{CreateKind, ModifyKind, RemoveKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use tokio::sync::mpsc::UnboundedSender;

use crate::model::{EntityName, folder};

pub enum Disturbance {
    /// A program or a config is being edited.
    Program,
    /// A folder came or went, or events were lost.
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
    names: RecommendedWatcher,
    contents: RecommendedWatcher,
    watched: Places,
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
            RecommendedWatcher::new(handle.clone(), Config::default().with_event_kinds(kinds))
        };
        Ok(Self {
            names: watcher(
                EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME,
            )?,
            contents: watcher(EventKindMask::MODIFY_DATA | EventKindMask::MODIFY_META)?,
            watched: Places::default(),
        })
    }

    /// Watches `places`, and says whether any is new. The others are watched again too, since one
    /// that was removed and made again has lost its watch.
    pub fn cover(&mut self, places: Places) -> notify::Result<bool> {
        for (watcher, paths) in
            [(&mut self.names, &places.folders), (&mut self.contents, &places.contents)]
        {
            for path in paths {
                match watcher.watch(path, RecursiveMode::NonRecursive) {
                    Err(error) if path.exists() => return Err(error),
                    _ => {}
                }
            }
        }
        let before = std::mem::replace(&mut self.watched, places);
        Ok(!self.watched.folders.is_subset(&before.folders)
            || !self.watched.contents.is_subset(&before.contents))
    }
}

fn classify(root: &Path, path: &Path, kind: EventKind) -> Option<Disturbance> {
    let name = path.file_name()?.to_str()?;
    let parent = path.parent()?;
    let is_in =
        |folder: &str| parent.file_name().is_some_and(|name| name.eq_ignore_ascii_case(folder));
    let programs = [folder::GARDEN_FILE, folder::ENTITY_FILE, folder::CONFIG_FILE, ".gitignore"];
    let is_rename = matches!(kind, EventKind::Modify(ModifyKind::Name(_)));
    if programs.iter().any(|program| name.eq_ignore_ascii_case(program)) && !is_in(folder::HOPPER) {
        Some(Disturbance::Program)
    } else if name.starts_with('.') {
        None
    } else if is_in(folder::HOPPER) && folder::is_dropped_file(name) {
        let entity = EntityName::new(parent.parent()?.strip_prefix(root).ok()?.to_str()?);
        let whole = kind == EventKind::Modify(ModifyKind::Name(RenameMode::To));
        Some(Disturbance::Dropped { entity, name: name.to_owned(), whole })
    } else if is_in(folder::METHODS) {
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
