//! Notices edits to programs, new folders and files dropped in hoppers. Everything else that is
//! written in a garden is filtered out on the watcher's own thread.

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

pub struct Watch {
    watcher: RecommendedWatcher,
    watched: HashSet<PathBuf>,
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
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        Ok(Self { watcher: RecommendedWatcher::new(handle, config)?, watched: HashSet::new() })
    }

    /// Watches `folders`, and says whether any is new. The others are watched again too, since a
    /// folder that was removed and made again has lost its watch.
    pub fn cover(&mut self, folders: HashSet<PathBuf>) -> notify::Result<bool> {
        for folder in &folders {
            match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                Err(error) if folder.exists() => return Err(error),
                _ => {}
            }
        }
        let grew = !folders.is_subset(&self.watched);
        self.watched = folders;
        Ok(grew)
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
