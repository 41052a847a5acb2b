//! A node's wakes take turns. Only the oldest is in the hopper, and none while a wake's frame is open.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::State;
use crate::engine::conduct::REMINDER;
use crate::model::wake::Cause;
use crate::model::{EntityName, Frame, FrameId, Message, MessageId};

#[derive(Default)]
pub(super) struct Line {
    open: BTreeSet<FrameId>,
    waiting: BTreeMap<(u64, MessageId), Arc<Message>>,
}

impl Line {
    fn head(&self) -> Option<&Arc<Message>> {
        self.waiting.values().next().filter(|_| self.open.is_empty())
    }
}

pub(super) fn takes_turns(message: &Message) -> bool {
    Cause::of(&message.call).is_some()
        && message.caller.return_to.is_none_or(|to| to.call != REMINDER)
}

impl State {
    /// Whether anything has been woken.
    pub fn has_nodes(&self) -> bool {
        !self.lines.is_empty()
    }

    /// The wake that the node is working on.
    pub fn turn_holder(&self, node: &EntityName) -> Option<&Arc<Frame>> {
        self.frame(*self.lines.get(node)?.open.first()?)
    }

    /// The frame that has to end before this message can begin.
    pub fn ahead_of(&self, message: &Message) -> Option<&Arc<Frame>> {
        takes_turns(message).then(|| self.turn_holder(&message.entity))?
    }

    /// Oldest first.
    pub fn wakes_of(&self, node: &EntityName) -> impl Iterator<Item = &Arc<Message>> {
        self.lines.get(node).into_iter().flat_map(|line| line.waiting.values())
    }

    pub(super) fn index_wake(&mut self, message: &Arc<Message>, present: bool) {
        let place = (message.order, message.id);
        self.change_line(&message.entity, |line| match present {
            true => drop(line.waiting.insert(place, message.clone())),
            false => drop(line.waiting.remove(&place)),
        });
    }

    pub(super) fn index_turn(&mut self, frame: &Frame, present: bool) {
        if frame.conducted.is_some() && Cause::of(&frame.call).is_some() {
            self.change_line(&frame.entity, |line| {
                super::upkeep::mark(&mut line.open, frame.id, present);
            });
        }
    }

    fn change_line(&mut self, node: &EntityName, change: impl FnOnce(&mut Line)) {
        let line = self.lines.entry(node.clone()).or_default();
        line.head().into_iter().for_each(|head| self.hoppers.remove(head));
        change(line);
        line.head().into_iter().for_each(|head| self.hoppers.add(head));
    }
}
