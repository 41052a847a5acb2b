//! Where each item's files are.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use super::item_file;
use crate::model::{EntityName, GardenPath, Item, ItemKey, Renames};

pub(super) enum Files {
    /// Just one, named as the runtime names it. There can be a great many, so the path is not kept.
    Usual { entity: EntityName, order: Option<NonZeroU64> },
    /// A crash while a message changes folders leaves it in two, and people rename files.
    Listed(Box<[GardenPath]>),
}

impl Files {
    pub fn of(item: &Item, path: GardenPath) -> Self {
        let order = item_file::place_in_line(item).and_then(NonZeroU64::new);
        match item_file::path_of(item.key(), item.entity(), order.map(u64::from)) == path {
            true => Self::Usual { entity: item.entity().clone(), order },
            false => path.into(),
        }
    }

    fn paths(&self, key: ItemKey) -> Vec<GardenPath> {
        match self {
            Self::Usual { entity, order } => {
                vec![item_file::path_of(key, entity, order.map(u64::from))]
            }
            Self::Listed(paths) => paths.to_vec(),
        }
    }

    fn join(&mut self, key: ItemKey, more: impl IntoIterator<Item = GardenPath>) {
        let mut paths = self.paths(key);
        let more: Vec<_> = more.into_iter().filter(|path| !paths.contains(path)).collect();
        if !more.is_empty() {
            paths.extend(more);
            *self = Self::Listed(paths.into());
        }
    }
}

impl From<GardenPath> for Files {
    fn from(path: GardenPath) -> Self {
        Self::Listed([path].into())
    }
}

#[derive(Default)]
pub(super) struct Whereabouts(BTreeMap<ItemKey, Files>);

impl Whereabouts {
    /// A tree that is built at once has full nodes, and so is half the size.
    pub fn new(mut found: Vec<(ItemKey, Files)>) -> Self {
        found.sort_unstable_by_key(|(key, _)| *key);
        found.dedup_by(|(key, more), (same, files)| {
            (key == same).then(|| files.join(*key, more.paths(*key))).is_some()
        });
        Self(found.into_iter().collect())
    }

    pub fn set(&mut self, key: ItemKey, files: Files) {
        self.0.insert(key, files);
    }

    pub fn of(&self, key: ItemKey) -> Vec<GardenPath> {
        self.0.get(&key).map(|files| files.paths(key)).unwrap_or_default()
    }

    pub fn take(&mut self, key: ItemKey) -> Vec<GardenPath> {
        self.0.remove(&key).map(|files| files.paths(key)).unwrap_or_default()
    }

    /// Each file may have gone with its folder.
    pub fn follow(&mut self, renames: &Renames) {
        for (&key, files) in &mut self.0 {
            files.join(key, files.paths(key).iter().map(|path| renames.path(path)));
        }
    }
}
