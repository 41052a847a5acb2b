//! Tells an entity's own writes from other people's.
//!
//! The system does not say who changed a file, only when. So this keeps the spans of time in which
//! the entity's steps were writing anything but their output, or its effects were being written. An edit
//! made while a step sleeps, computes, prints or waits for the network falls outside them.

use std::collections::{HashMap, VecDeque};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant, SystemTime};

use crate::model::{ActivationId, EntityName};
use crate::process::file_time;
use crate::runtime::Runtime;

const SAMPLING: Duration = Duration::from_millis(20);
/// A scan comes long before this many have passed, but `garden run` scans only at its end.
const MOST_SPANS: usize = 100_000;

#[derive(Default)]
pub struct OwnWrites {
    /// In order, for each entity that has a `changed` trigger.
    spans: HashMap<EntityName, VecDeque<RangeInclusive<SystemTime>>>,
    steps: HashMap<ActivationId, Sample>,
    due: Option<Instant>,
}

struct Sample {
    entity: EntityName,
    at: SystemTime,
    /// The most that it has been seen to have written.
    written: Option<u64>,
}

impl OwnWrites {
    pub(super) fn follow<'a>(&mut self, entities: impl Iterator<Item = &'a EntityName>) {
        entities.for_each(|entity| _ = self.spans.entry(entity.clone()).or_default());
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn started(&mut self, id: ActivationId, entity: &EntityName) {
        if self.spans.contains_key(entity) {
            self.steps
                .insert(id, Sample { entity: entity.clone(), at: file_time(), written: None });
            self.due.get_or_insert_with(|| Instant::now() + SAMPLING);
        }
    }

    /// Once its effects are in their files.
    pub fn finished(&mut self, id: ActivationId) {
        if let Some(Sample { entity, at, .. }) = self.steps.remove(&id) {
            add(self.spans.entry(entity).or_default(), at);
        }
    }

    pub(super) fn has_any(&self, entity: &EntityName) -> bool {
        self.spans.get(entity).is_some_and(|spans| !spans.is_empty())
    }

    pub(super) fn include(&self, entity: &EntityName, changed: SystemTime) -> bool {
        self.spans.get(entity).is_some_and(|spans| {
            let first_later = spans.partition_point(|span| *span.end() < changed);
            spans.get(first_later).is_some_and(|span| span.contains(&changed))
        })
    }
}

/// Adds the span from `start` to now.
fn add(spans: &mut VecDeque<RangeInclusive<SystemTime>>, mut start: SystemTime) {
    while let Some(overlapped) = spans.pop_back_if(|last| *last.end() >= start) {
        start = start.min(*overlapped.start());
    }
    spans.push_back(start..=SystemTime::now());
    if spans.len() > MOST_SPANS {
        spans.pop_front();
    }
}

impl Runtime {
    pub(super) fn sample_own_writes(&mut self) {
        let own = &mut self.triggers.own_writes;
        for (id, sample) in &mut own.steps {
            let (at, written) = (file_time(), self.steps.written(*id));
            if written > sample.written {
                add(own.spans.entry(sample.entity.clone()).or_default(), sample.at);
            }
            (sample.at, sample.written) = (at, written.max(sample.written));
        }
        own.due = (!own.steps.is_empty()).then(|| Instant::now() + SAMPLING);
    }
}
