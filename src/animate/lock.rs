//! Keeps concurrent steps of one entity from losing each other's updates.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use super::site::Turn;
use crate::model::EntityName;

#[derive(Debug)]
pub enum EntityLock {
    /// The step read a file, so no other may commit before it does.
    Exclusive(OwnedRwLockWriteGuard<()>),
    /// The step only wrote, so it can commit beside others of its kind.
    Shared(OwnedRwLockReadGuard<()>),
    /// With either of those, its turn in its folders: the next step must not be blamed for its writes.
    Turn(Turn, Option<Box<Self>>),
}

#[derive(Default)]
pub struct Locks(RefCell<HashMap<EntityName, Arc<RwLock<()>>>>);

impl Locks {
    pub async fn exclusive(&self, entity: &EntityName) -> EntityLock {
        EntityLock::Exclusive(self.of(entity).write_owned().await)
    }

    pub async fn shared(&self, entity: &EntityName) -> EntityLock {
        EntityLock::Shared(self.of(entity).read_owned().await)
    }

    fn of(&self, entity: &EntityName) -> Arc<RwLock<()>> {
        self.0.borrow_mut().entry(entity.clone()).or_default().clone()
    }
}
