//! Keeps concurrent steps of one entity from losing each other's updates.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

use super::site::Turn;
use super::{Finish, Job, Stop};
use crate::model::EntityName;

#[derive(Debug)]
#[allow(dead_code, reason = "the guards do their work by being dropped")]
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

    /// Waits until a step that only wrote can commit without spoiling another's update.
    pub async fn guard_writes(&self, job: &Job, mut finish: Finish, stop: &mut Stop) -> Finish {
        if job.shared && finish.lock.is_none() && !finish.writes.is_empty() {
            finish.lock =
                stop.unless(self.of(&job.entity).read_owned()).await.map(EntityLock::Shared);
            if finish.lock.is_none() {
                return Finish {
                    stdout: finish.stdout,
                    stderr: finish.stderr,
                    ..Finish::stopped()
                };
            }
        }
        finish
    }

    fn of(&self, entity: &EntityName) -> Arc<RwLock<()>> {
        self.0.borrow_mut().entry(entity.clone()).or_default().clone()
    }
}
