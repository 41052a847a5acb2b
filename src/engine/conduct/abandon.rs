//! Drops the calls that a machine no longer waits for, with all that they have set going.

use std::collections::{HashMap, HashSet};

use super::{Conductor, REMINDER, key_of};
use crate::contract::{CallKey, Turn};
use crate::engine::draft::Draft;
use crate::model::{AskKind, Frame, FrameId, Item, ItemKey, ReturnTo, Stage};

impl Draft<'_> {
    /// The run's messages and frames, by the frame that waits for each.
    fn calls(&self) -> HashMap<FrameId, Vec<(ReturnTo, ItemKey)>> {
        let mut calls: HashMap<_, Vec<_>> = HashMap::new();
        for item in self.engine.state.items_of(self.run.id) {
            let to = match item {
                Item::Message(message) => message.caller.return_to,
                Item::Frame(frame) => frame.caller.return_to,
                _ => None,
            };
            to.into_iter().for_each(|to| calls.entry(to.frame).or_default().push((to, item.key())));
        }
        calls
    }

    /// The runtime stops any step whose message is gone.
    pub(super) fn abandon(&mut self, frame: &Frame, is_chosen: impl Fn(CallKey) -> bool) {
        let (engine, state, mut calls) = (self.engine, &self.engine.state, self.calls());
        let mut doomed = calls.remove(&frame.id).unwrap_or_default();
        doomed.retain(|&(to, _)| is_chosen(key_of(to)) && !state.has(ItemKey::Return(to)));
        let (mut gone, mut asks) = (HashSet::new(), Vec::new());
        while let Some((_, key)) = doomed.pop() {
            self.remove(key);
            match key {
                ItemKey::Frame(id) => {
                    engine.conductors.borrow_mut().remove(&id);
                    state.returns(id).for_each(|it| self.remove(ItemKey::Return(it.to)));
                    doomed.extend(calls.remove(&id).unwrap_or_default());
                }
                ItemKey::Message(id) => {
                    gone.insert(id);
                    if let Some(Stage::Asked(ask)) = state.message(id).map(|it| &it.stage) {
                        asks.extend(state.ask(*ask));
                    }
                }
                _ => {}
            }
        }
        for ask in asks {
            // A change that was set aside may be a person's own work, so that question stays.
            if !matches!(ask.kind, AskKind::Intrusion { .. })
                && state.parked_by(ask).all(|message| gone.contains(&message.id))
            {
                self.remove(ItemKey::Ask(ask.id));
            }
        }
        for (id, _) in engine.running.iter().filter(|(_, step)| gone.contains(&step.message.id)) {
            self.close_permissions(*id);
        }
    }

    /// Makes the calls that are under way be those that a rebuilt machine waits for. They differ if
    /// its inputs or returns do, as when they hold paths and the garden has moved.
    pub(super) fn reconcile(&self, frame: &Frame, back: ReturnTo, to: &Conductor, turn: &mut Turn) {
        let calls = self.calls().remove(&frame.id).unwrap_or_default().into_iter().map(|it| it.0);
        let is_under_way = |call: &ReturnTo| {
            *call != back && call.call != REMINDER && !self.engine.state.has(ItemKey::Return(*call))
        };
        let under_way: HashSet<_> = calls.filter(is_under_way).map(key_of).collect();
        turn.requests =
            to.open().values().filter(|it| !under_way.contains(&it.key)).cloned().collect();
        turn.cancelled = under_way.into_iter().filter(|key| !to.open().contains_key(key)).collect();
    }
}
