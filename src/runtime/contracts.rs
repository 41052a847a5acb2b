//! What the runtime does for contracts that the engine cannot.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use super::Runtime;
use crate::engine::Surroundings;
use crate::language::Need;
use crate::model::GardenPath;
use crate::model::folder;
use crate::store;
use crate::workspace;

pub(super) struct Host {
    pub root: PathBuf,
    /// A fork or a scratch copy keeps all its state to itself.
    pub is_copy: bool,
}

impl Surroundings for Host {
    fn lack(&self, need: &Need) -> Option<String> {
        workspace::lack(&self.root, need)
    }

    fn user_root(&self) -> Option<PathBuf> {
        Some(std::env::home_dir().filter(|_| !self.is_copy)?.join(folder::PROSE_ROOT))
    }

    fn has_reply(&self, file: &GardenPath) -> bool {
        file.under(&self.root).is_file()
    }

    fn reply_text(&self, file: &GardenPath) -> Option<Arc<str>> {
        store::reply_text(&self.root, file)
    }
}

impl Runtime {
    /// Removes the folders that contracts held work in, as far as they are empty.
    pub(super) fn sweep_contracts(&self) {
        let entities = self.engine.garden().entities.values().rev();
        for entity in entities.filter(|entity| entity.contract.is_some()) {
            let home = entity.name.folder(self.engine.root());
            if home.exists() {
                folder::ALL.iter().for_each(|kept| _ = fs::remove_dir(home.join(kept)));
                _ = fs::remove_dir(home);
            }
        }
    }
}
