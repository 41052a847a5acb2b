//! What an agent could have written is not believed until its step has been checked: the runtime
//! keeps the programs that it had, takes no dropped files from there, and writes its own files again.

use std::collections::HashMap;
use std::path::Path;

use super::Runtime;
use crate::engine::Step;
use crate::language::{GardenSource, SourceFile};
use crate::model::{EntityName, folder};
use crate::workspace::within;

impl Runtime {
    fn exposes(&self, entity: &EntityName, file: &str) -> bool {
        self.steps.animators.exposes(&entity.file(file).under(self.engine.root()))
    }

    pub(super) fn trusts_hopper_of(&self, entity: &EntityName) -> bool {
        !self.exposes(entity, &format!("{}/message.md", folder::HOPPER))
    }

    /// `found`, with the files that a running agent could have written as they were in `before`.
    pub(super) fn believed(&self, found: GardenSource, before: &GardenSource) -> GardenSource {
        let method = format!("{}/method.md", folder::METHODS);
        let is_exposed = |entity| {
            [folder::ENTITY_FILE, folder::CONFIG_FILE, &method]
                .iter()
                .any(|file| self.exposes(entity, file))
        };
        let kept: HashMap<_, _> = before
            .entities
            .iter()
            .filter(|old| is_exposed(&old.name))
            .map(|old| (&old.name, old))
            .collect();
        let fresh = found.entities.iter().filter(|new| !is_exposed(&new.name));
        let garden_file = self.engine.root().join(folder::GARDEN_FILE);
        let files = |found: Vec<SourceFile>, before: &[SourceFile]| {
            let root = self.engine.root();
            let is_exposed =
                |file: &SourceFile| self.steps.animators.exposes(&file.path.under(root));
            let kept = before.iter().filter(|file| is_exposed(file)).cloned();
            let mut files: Vec<_> =
                found.into_iter().filter(|file| !is_exposed(file)).chain(kept).collect();
            files.sort_by(|one, other| one.path.cmp(&other.path));
            files
        };
        // Contracts would otherwise go on without its budgets.
        let is_away = found.garden.text.as_deref() == Ok("") && !garden_file.exists();
        GardenSource {
            unread: found.unread,
            contracts: files(found.contracts, &before.contracts),
            configs: files(found.configs, &before.configs),
            entities: fresh.chain(kept.into_values()).cloned().collect(),
            garden: if is_away || self.steps.animators.exposes(&garden_file) {
                before.garden.clone()
            } else {
                found.garden
            },
        }
    }

    /// Call it when an agent's step is over.
    pub(super) fn look_over_reach_of(&mut self, step: &Step) {
        let root = self.engine.root();
        let workdir = self.site(step).workdir.unwrap_or_else(|| step.entity.name.folder(root));
        let workdir = workdir.canonicalize().unwrap_or(workdir);
        if let Some(inside) = within(root, &workdir).as_deref().and_then(Path::to_str) {
            let entities = self.engine.garden().entities.range(EntityName::new(inside)..);
            let names =
                entities.map(|(name, _)| name).take_while(|it| it.as_str().starts_with(inside));
            let homes = names.cloned().chain([EntityName::remote()]);
            let reached: Vec<_> =
                homes.filter(|it| Path::new(it.as_str()).starts_with(inside)).collect();
            let items = reached.iter().flat_map(|entity| self.engine.state().items_in(entity));
            self.store.audit(&reached, items.cloned());
        }
        self.programs.look_again();
    }
}
