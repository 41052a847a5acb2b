//! Work follows an entity whose folder is renamed or moved.

use super::Runtime;
use crate::model::{Change, Record, Renames, folder};
use crate::store;

impl Runtime {
    /// Call it when the programs have been loaded again.
    pub(super) fn look_for_renames(&mut self) {
        let (root, entities) = (self.engine.root(), &self.engine.garden().entities);
        let renames = store::renamed_folders(root, entities.keys());
        if renames != self.renames {
            // Every path that such a step was given is wrong now, so it runs again.
            self.stop_steps(|step| renames.0.contains_key(&step.entity.name));
            self.store.expect_files_at(&renames);
            self.renames = renames;
            self.follow(&self.renames.clone());
        }
    }

    pub(super) fn has_lost_an_entity(&self) -> bool {
        let mut entities = self.engine.garden().entities.keys();
        entities.any(|it| !it.file(folder::ENTITY_FILE).under(self.engine.root()).exists())
    }

    /// Commits the new names like any other change, so that a crash cannot leave half of them.
    pub(super) fn follow(&mut self, renames: &Renames) {
        let mut changes = Vec::new();
        for item in self.engine.state().items().take_while(|_| !renames.is_empty()) {
            let mut renamed = item.clone();
            renames.item(&mut renamed);
            if renamed != *item {
                changes.extend((renamed.key() != item.key()).then(|| Change::Drop(item.key())));
                changes.push(Change::Put(renamed));
            }
        }
        // Not staged, which would take each decision for a new one.
        if !changes.is_empty() {
            self.engine.apply(&changes);
            self.batch.records.push(Record { changes, ..Record::default() });
        }
    }
}
