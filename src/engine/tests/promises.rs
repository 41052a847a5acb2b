//! What must hold at every moment, whatever the program: hoppers' order and room, and the maximum.

use std::collections::HashMap;

use crate::engine::Engine;
use crate::model::{AskKind, Change, Item, ItemKey, Limit, Message, MessageId, Record, Stage};

#[derive(Default)]
pub struct Promises {
    /// When each message last joined the back of its hopper.
    arrivals: HashMap<MessageId, usize>,
    clock: usize,
    /// Since the run began, or its maximum was raised.
    activations: u64,
}

impl Promises {
    /// Call it before the record is applied.
    pub fn observe(&mut self, record: &Record, engine: &Engine) {
        let state = engine.state();
        let maximum = engine.garden().entities.values().next().unwrap().settings.max_activations;
        let is_maximum =
            |kind: &_| matches!(kind, AskKind::Limit { limit: Limit::Activations, .. });
        self.activations += record.moment.iter().flat_map(|it| &it.activation).count() as u64;
        assert!(self.activations <= maximum, "the run went past its maximum");
        for change in &record.changes {
            match change {
                Change::Put(Item::Message(message)) if message.stage == Stage::Ready => {
                    let joins = |was: &Message| match was.stage {
                        Stage::Timed(_) | Stage::Failed => true,
                        _ => was.answer.is_none() && message.answer.is_some(),
                    };
                    if state.message(message.id).is_none_or(|was| joins(was)) {
                        self.clock += 1;
                        self.arrivals.insert(message.id, self.clock);
                    }
                }
                Change::Put(Item::Ask(ask)) if is_maximum(&ask.kind) => {
                    let begun = self.activations + engine.running().len() as u64;
                    assert_eq!(begun, maximum, "the run was parked early");
                }
                Change::Drop(ItemKey::Ask(id)) if is_maximum(&state.ask(*id).unwrap().kind) => {
                    self.activations = 0;
                }
                _ => {}
            }
        }
    }

    /// The message that has waited longest, of those whose entity has room.
    pub fn next(&self, engine: &Engine) -> Option<MessageId> {
        let running = || engine.running().values().map(|step| &step.message);
        let can_start = |message: &Message| {
            let room = engine.garden().entities[&message.entity].settings.concurrency;
            message.stage == Stage::Ready
                && running().all(|other| other.id != message.id)
                && running().filter(|other| other.entity == message.entity).count() < room
        };
        let waiting = engine.state().items().filter_map(|item| match item {
            Item::Message(message) if can_start(message) => Some(message.id),
            _ => None,
        });
        waiting.min_by_key(|id| self.arrivals[id])
    }
}
