//! The items that a pass has yet to write.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::model::{Item, ItemKey};

/// `None` is one that is gone.
pub(super) type Stale = BTreeMap<ItemKey, Option<Item>>;

pub(super) struct Backlog(Arc<Mutex<Stale>>);

/// A hold on a backlog from another thread, for as long as its pass runs.
#[derive(Default)]
pub(super) struct Reach(Weak<Mutex<Stale>>);

fn lock(items: &Mutex<Stale>) -> MutexGuard<'_, Stale> {
    items.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backlog {
    pub fn new(items: Stale) -> Self {
        Self(Arc::new(items.into()))
    }

    pub fn items(&self) -> MutexGuard<'_, Stale> {
        lock(&self.0)
    }

    pub fn next(&self) -> Option<(ItemKey, Option<Item>)> {
        self.items().pop_first()
    }

    pub fn reach(&self) -> Reach {
        Reach(Arc::downgrade(&self.0))
    }
}

impl Reach {
    /// Only for an item that a later record has changed. That record stays after the pass's
    /// checkpoint, so recovery does not look at the item's file.
    pub fn strike(&self, key: ItemKey) {
        if let Some(items) = self.0.upgrade() {
            lock(&items).remove(&key);
        }
    }
}
