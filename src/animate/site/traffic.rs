//! Who else ran beside a step, so that it is not blamed for what they wrote.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::model::{ActivationId, EntityName, folder};

/// Where a step is expected to write.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Lot {
    /// Its folder, without those of its children.
    Entity(EntityName),
    Folder(PathBuf),
    Branch(String),
}

#[derive(Clone, Default)]
pub struct Neighbours(HashSet<Lot>);

impl Neighbours {
    pub fn share(&self, branch: &str) -> bool {
        self.0.contains(&Lot::Branch(branch.into()))
    }

    pub fn work_in(&self, top: &Path) -> bool {
        self.0.iter().any(|lot| matches!(lot, Lot::Folder(folder) if folder.starts_with(top)))
    }

    pub fn explain(&self, root: &Path, path: &Path) -> bool {
        let entity = || {
            path.ancestors().find_map(|home| {
                let lot = Lot::Entity(EntityName::new(home.strip_prefix(root).ok()?.to_str()?));
                // A neighbour is an entity whatever the letter case of its file.
                (self.0.contains(&lot) || crate::workspace::is_home(home)).then_some(lot)
            })
        };
        let branch = path.to_str().and_then(|path| path.split_once("/.git/refs/heads/"));
        // A worktree is no part of the checkout that it lies in.
        let mut folders = path.ancestors().take_while(|it| !it.ends_with(folder::WORKTREES));
        !self.0.is_empty()
            && (branch.is_some_and(|(_, name)| self.share(name))
                || folders.any(|folder| self.0.contains(&Lot::Folder(folder.into())))
                || entity().is_some_and(|entity| self.0.contains(&entity)))
    }
}

#[derive(Default)]
pub struct Traffic {
    running: RefCell<HashMap<ActivationId, Vec<Lot>>>,
    watching: RefCell<HashMap<ActivationId, Neighbours>>,
}

/// The step counts as running until this is dropped.
pub struct Presence<'a>(&'a Traffic, ActivationId);

impl Traffic {
    pub fn arrive(&self, id: ActivationId, lots: Vec<Lot>) -> Presence<'_> {
        let presence = Presence(self, id);
        presence.occupy(lots);
        presence
    }

    pub fn running(&self) -> HashSet<ActivationId> {
        self.running.borrow().keys().copied().collect()
    }
}

impl Presence<'_> {
    /// Replaces its lots.
    pub fn occupy(&self, lots: Vec<Lot>) {
        for neighbours in self.0.watching.borrow_mut().values_mut() {
            neighbours.0.extend(lots.iter().cloned());
        }
        self.0.running.borrow_mut().insert(self.1, lots);
    }

    /// Starts to gather its neighbours.
    pub fn watch(&self) {
        let running = self.0.running.borrow();
        let others = running.iter().filter(|(id, _)| **id != self.1);
        let lots = others.flat_map(|(_, lots)| lots.iter().cloned()).collect();
        self.0.watching.borrow_mut().insert(self.1, Neighbours(lots));
    }

    pub fn neighbours(&self) -> Neighbours {
        self.0.watching.borrow().get(&self.1).cloned().unwrap_or_default()
    }
}

impl Drop for Presence<'_> {
    fn drop(&mut self) {
        self.0.running.borrow_mut().remove(&self.1);
        self.0.watching.borrow_mut().remove(&self.1);
    }
}
