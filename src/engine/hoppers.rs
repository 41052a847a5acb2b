//! Which message goes next: the oldest one whose entity has room for it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::model::{EntityName, Message, MessageId};

type Place = (u64, MessageId);

#[derive(Default)]
struct Hopper {
    waiting: BTreeSet<Place>,
    running: usize,
    /// Zero while the entity is broken or missing.
    capacity: usize,
    /// Its oldest message is for an agent, and has to wait until another agent is done.
    is_stalled: bool,
    /// Its entry in [`Hoppers::heads`].
    head: Option<Place>,
}

#[derive(Default)]
pub struct Hoppers {
    hoppers: HashMap<EntityName, Hopper>,
    /// The oldest message of each entity that could start one.
    heads: BTreeSet<Place>,
    taken: HashSet<MessageId>,
    stalled: Vec<EntityName>,
}

impl Hoppers {
    pub fn next(&self) -> Option<MessageId> {
        self.heads.first().map(|&(_, id)| id)
    }

    /// Oldest first, without those that are running or held.
    pub fn waiting<'a>(
        &'a self,
        entity: &EntityName,
    ) -> impl ExactSizeIterator<Item = MessageId> + use<'a> {
        static NONE: BTreeSet<Place> = BTreeSet::new();
        self.hoppers.get(entity).map_or(&NONE, |hopper| &hopper.waiting).iter().map(|&(_, id)| id)
    }

    pub fn queued(&self) -> usize {
        self.hoppers.values().map(|hopper| hopper.waiting.len()).sum()
    }

    pub fn is_taken(&self, message: MessageId) -> bool {
        self.taken.contains(&message)
    }

    pub fn is_running(&self, entity: &EntityName) -> bool {
        self.hoppers.get(entity).is_some_and(|hopper| hopper.running > 0)
    }

    pub(super) fn has_room(&self, entity: &EntityName) -> bool {
        self.hoppers.get(entity).is_some_and(|hopper| hopper.running < hopper.capacity)
    }

    /// Whether it could start a message now.
    pub(super) fn is_open(&self, entity: &EntityName) -> bool {
        self.hoppers.get(entity).is_some_and(|hopper| hopper.head.is_some())
    }

    /// How many steps it may run at once.
    pub fn capacity(&self, entity: &EntityName) -> usize {
        self.hoppers.get(entity).map_or(0, |hopper| hopper.capacity)
    }

    /// Whether the entity keeps its messages until it is mended.
    pub fn holds(&self, entity: &EntityName) -> bool {
        self.capacity(entity) == 0
    }

    /// Whether it is among those that wait.
    pub fn has(&self, message: &Message) -> bool {
        let hopper = self.hoppers.get(&message.entity);
        hopper.is_some_and(|hopper| hopper.waiting.contains(&(message.order, message.id)))
    }

    pub(super) fn set_capacities<'a>(
        &mut self,
        capacities: impl Iterator<Item = (&'a EntityName, usize)>,
    ) {
        self.heads.clear();
        for hopper in self.hoppers.values_mut() {
            (hopper.capacity, hopper.head) = (0, None);
        }
        for (entity, capacity) in capacities {
            self.change(entity, |hopper| hopper.capacity = capacity);
        }
    }

    /// The messages that could start now, if no agent had to wait.
    pub(super) fn startable<'a>(
        &'a self,
        entity: &EntityName,
    ) -> impl Iterator<Item = MessageId> + use<'a> {
        let room = self
            .hoppers
            .get(entity)
            .map_or(0, |hopper| hopper.capacity.saturating_sub(hopper.running));
        self.waiting(entity).take(room)
    }

    pub(super) fn heads(&self) -> impl Iterator<Item = MessageId> {
        self.heads.iter().map(|&(_, id)| id)
    }

    pub(super) fn stall(&mut self, entity: &EntityName) {
        self.stalled.push(entity.clone());
        self.change(entity, |hopper| hopper.is_stalled = true);
    }

    pub(super) fn unstall_all(&mut self) {
        for entity in std::mem::take(&mut self.stalled) {
            self.change(&entity, |hopper| hopper.is_stalled = false);
        }
    }

    pub(super) fn add(&mut self, message: &Message) {
        if !self.taken.contains(&message.id) {
            self.change(&message.entity, |hopper| {
                hopper.waiting.insert((message.order, message.id))
            });
        }
    }

    pub(super) fn remove(&mut self, message: &Message) {
        self.change(&message.entity, |hopper| hopper.waiting.remove(&(message.order, message.id)));
    }

    pub(super) fn take(&mut self, message: &Message) {
        self.taken.insert(message.id);
        self.remove(message);
        self.change(&message.entity, |hopper| hopper.running += 1);
    }

    pub(super) fn release(&mut self, message: &Message) {
        self.taken.remove(&message.id);
        self.change(&message.entity, |hopper| hopper.running -= 1);
    }

    fn change<T>(&mut self, entity: &EntityName, change: impl FnOnce(&mut Hopper) -> T) {
        let hopper = self.hoppers.entry(entity.clone()).or_default();
        change(hopper);
        let head = hopper
            .waiting
            .first()
            .copied()
            .filter(|_| hopper.running < hopper.capacity && !hopper.is_stalled);
        if let Some(old) = std::mem::replace(&mut hopper.head, head) {
            self.heads.remove(&old);
        }
        self.heads.extend(head);
    }
}
