//! The chain of calls that wait above an activation.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::Runtime;
use super::inspect::source_of;
use crate::engine::Step;
use crate::language::{Entity, Method};
use crate::model::{
    Activation, ActivationId, Call, Change, Detail, Digest, EntityName, Frame, FrameId, Item,
    Message, Reply, Resume, clip,
};
use crate::protocol::{Level, Stack};

const MOST_LEVELS: usize = 50;
const REPLY_BYTES: usize = 1000;
const MOST_STATUSES: usize = 100;

/// Frames that were last read from the journal. The record of a wide fan-out is slow to read, and
/// every one of its calls has that frame above it.
#[derive(Default)]
pub(super) struct PastFrames(RefCell<HashMap<FrameId, Arc<Frame>>>);

/// Each text is parsed once, however deep a recursion goes.
type Methods = HashMap<Digest, Option<Arc<Method>>>;

impl Runtime {
    pub(super) fn stack_of_step(&self, step: &Step) -> Stack {
        let mut stack = self.stack_of_message(&step.pinned(), Some(&step.point()));
        stack.levels[0].source = source_of(&step.method, step.segment);
        stack
    }

    pub(super) fn stack_of_message(&self, message: &Message, point: Option<&Resume>) -> Stack {
        let caller = message.caller.return_to.map(|to| to.frame);
        self.stack(&message.entity, &message.labelled(), point, caller)
    }

    pub(super) fn stack_of_finished(&self, activation: &Activation, detail: &Detail) -> Stack {
        self.stack(&activation.entity, &activation.call, detail.point.as_ref(), detail.caller)
    }

    fn stack(
        &self,
        entity: &EntityName,
        call: &Call,
        point: Option<&Resume>,
        mut caller: Option<FrameId>,
    ) -> Stack {
        let mut methods = Methods::new();
        let mut levels = vec![self.level(entity, call, point, &mut methods)];
        let mut beyond = usize::from(caller.is_some());
        while levels.len() < MOST_LEVELS
            && let Some(frame) = caller.and_then(|id| self.frame(id))
        {
            let call =
                Call { method: frame.resume.label(&frame.call.method), ..frame.call.clone() };
            levels.push(self.level(&frame.entity, &call, Some(&frame.resume), &mut methods));
            (caller, beyond) =
                (frame.caller.return_to.map(|to| to.frame), frame.caller.depth as usize);
        }
        Stack { levels, beyond }
    }

    fn level(
        &self,
        entity: &EntityName,
        call: &Call,
        point: Option<&Resume>,
        methods: &mut Methods,
    ) -> Level {
        let source = point.and_then(|point| {
            let entity = self.engine.garden().entities.get(entity)?;
            let method = methods.entry(point.text);
            let method =
                method.or_insert_with(|| self.method_as_it_was(entity, point.text)).clone()?;
            // A call that ends with a join waits in its last segment.
            source_of(&method, point.segment.min(method.segments.len().saturating_sub(1)))
        });
        let results = point.iter().flat_map(|point| &point.results);
        let results = results.map(|(name, reply)| (name.clone(), clipped(reply))).collect();
        Level { entity: entity.clone(), call: call.clipped(), results, source }
    }

    pub(super) fn method_as_it_was(&self, entity: &Entity, text: Digest) -> Option<Arc<Method>> {
        if let Some(current) = entity.methods.values().find(|method| method.text.digest == text) {
            return Some(current.clone());
        }
        let stored = || Some(Arc::new(self.store.journal.text(text).ok()??));
        entity.pinned(self.engine.state().text(text).cloned().or_else(stored)?).ok().map(Arc::new)
    }

    fn frame(&self, id: FrameId) -> Option<Arc<Frame>> {
        let mut past = self.past_frames.0.borrow_mut();
        if let Some(frame) = self.engine.state().frame(id).or(past.get(&id)) {
            return Some(frame.clone());
        }
        let record = self.store.journal.record_of(ActivationId(id.0)).ok()??;
        let frame = record.changes.into_iter().find_map(|change| match change {
            Change::Put(Item::Frame(frame)) if frame.id == id => Some(frame),
            _ => None,
        })?;
        if past.len() >= 2 * MOST_LEVELS {
            past.clear();
        }
        // Only what a level shows is kept.
        let frame = Arc::new(Frame { call: frame.call.clipped(), ..Arc::unwrap_or_clone(frame) });
        past.insert(id, frame.clone());
        Some(frame)
    }
}

fn clipped(reply: &Reply) -> Reply {
    Reply {
        text: reply.text.as_ref().map(|text| clip(text, REPLY_BYTES).into()),
        statuses: reply.statuses.as_ref().map(|all| all[..all.len().min(MOST_STATUSES)].into()),
        ..reply.clone()
    }
}
