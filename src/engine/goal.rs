//! Stepping over and out: which messages may start while the rest wait, and when that is over.
//!
//! None of this is stored. It follows the records as they are decided, and changes none of them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{Engine, State};
use crate::model::{
    AskKind, Change, EntityName, FrameId, HopKind, Item, ItemKey, Message, MessageId, Record,
    RunId, Stage,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stride {
    /// Until the message's own continuation is next.
    Over,
    /// Until its caller's is.
    Out,
}

pub(super) struct Goal {
    stride: Stride,
    run: RunId,
    /// The messages that the continuation waits for.
    awaited: HashSet<MessageId>,
    /// What their steps have sent, which runs beside them and is not waited for.
    beside: HashSet<MessageId>,
    /// A message with fewer calls above it than this is the continuation. For a step over, that is
    /// not known until the first message has been performed.
    floor: Option<u32>,
    /// Both kinds, in line. One that has since started or gone is taken out when it comes up.
    lines: HashMap<EntityName, BTreeSet<(u64, MessageId)>>,
}

enum Progress {
    OnItsWay,
    /// With the continuation, if there is one.
    Over(Option<MessageId>),
}

impl Engine {
    /// Call it before the message's first record is followed.
    pub fn aim(&mut self, message: &Message, stride: Stride) {
        let mut goal = Goal {
            stride,
            run: message.run,
            awaited: [message.id].into(),
            beside: HashSet::new(),
            floor: (stride == Stride::Out).then_some(message.caller.depth),
            lines: HashMap::new(),
        };
        if let (Stride::Out, Some(to)) = (stride, message.caller.return_to) {
            goal.await_calls_of(to.frame, &self.state, &HashSet::new());
        }
        self.goal = Some(goal);
    }

    pub fn abandon_goal(&mut self) {
        self.goal = None;
    }

    pub fn stride(&self) -> Option<Stride> {
        self.goal.as_ref().map(|goal| goal.stride)
    }

    /// Makes this message the next to be stepped, whenever it is ready.
    pub fn focus_on(&mut self, message: Option<MessageId>) {
        self.focus = message;
    }

    /// The oldest message that can start.
    pub fn oldest(&self) -> Option<&Arc<Message>> {
        self.state.message(self.state.hoppers.next()?)
    }

    /// What a step would perform.
    pub fn next_to_step(&self) -> Option<&Arc<Message>> {
        let focus = self.focus.and_then(|id| self.state.message(id));
        focus.filter(|message| self.state.is_in_line(message)).or_else(|| self.oldest())
    }

    /// The oldest message that can start and that the goal needs.
    pub fn next_for_goal(&mut self) -> Option<Arc<Message>> {
        let (state, lines) = (&self.state, &mut self.goal.as_mut()?.lines);
        let in_line = |&(order, id): &(u64, MessageId)| {
            state.message(id).filter(|message| message.order == order && state.is_in_line(message))
        };
        lines.retain(|_, line| {
            while line.first().is_some_and(|place| in_line(place).is_none()) {
                line.pop_first();
            }
            !line.is_empty()
        });
        let open = lines.iter().filter(|(entity, _)| state.hoppers.is_open(entity));
        open.filter_map(|(_, line)| line.first()).min().and_then(in_line).cloned()
    }

    /// Whether the goal is getting nearer without a person, a timer or unrelated work.
    pub fn nears_goal(&mut self) -> bool {
        let Some(goal) = &self.goal else { return false };
        let asks_leave = |id| {
            self.state.holdups_of(goal.run).any(
                |ask| matches!(ask.kind, AskKind::Permission { activation, .. } if activation == id),
            )
        };
        self.running.iter().any(|(id, step)| goal.includes(step.message.id) && !asks_leave(*id))
            || self.next_for_goal().is_some()
    }

    /// Call it before the record is applied.
    pub fn follow(&mut self, record: &Record) {
        let Some(goal) = &mut self.goal else { return };
        if let Progress::Over(continuation) = goal.follow(record, &self.state) {
            (self.goal, self.focus) = (None, continuation);
        }
    }
}

impl Goal {
    fn includes(&self, id: MessageId) -> bool {
        self.awaited.contains(&id) || self.beside.contains(&id)
    }

    fn line_up(&mut self, message: &Message) {
        self.lines.entry(message.entity.clone()).or_default().insert((message.order, message.id));
    }

    fn follow(&mut self, record: &Record, state: &State) -> Progress {
        if record.asks().any(|ask| ask.run == self.run && ask.kind == AskKind::Failure) {
            return Progress::Over(None);
        }
        let (mut new, mut ended, mut returned_to) = (Vec::new(), HashSet::new(), None);
        for change in &record.changes {
            match change {
                Change::Drop(ItemKey::Message(id)) => _ = ended.insert(*id),
                Change::Put(Item::Message(message)) => match message.stage {
                    Stage::Failed => _ = ended.insert(message.id),
                    _ if self.includes(message.id) => self.line_up(message),
                    _ => new.extend(state.message(message.id).is_none().then_some(message)),
                },
                Change::Put(Item::Return(returned)) => returned_to = Some(returned.to.frame),
                _ => {}
            }
        }
        let (awaited, beside) = (self.awaited.len(), self.beside.len());
        for id in &ended {
            self.awaited.remove(id);
            self.beside.remove(id);
        }
        if self.awaited.len() == awaited {
            if self.beside.len() < beside {
                new.into_iter().for_each(|message| self.run_beside(message));
            }
            return Progress::OnItsWay;
        }

        let hops = || record.moment.iter().flat_map(|moment| &moment.hops).map(|hop| &hop.kind);
        // What a step sends comes before what its statements do.
        let sends = hops().filter(|hop| matches!(hop, HopKind::Send { .. })).count();
        let (sent, onward) = new.split_at(sends.min(new.len()));
        if self.floor.is_some() {
            sent.iter().for_each(|message| self.run_beside(message));
        } else if hops()
            .take_while(|hop| !matches!(hop, HopKind::Return { .. }))
            .any(|hop| matches!(hop, HopKind::Have { .. }))
        {
            // A Have that follows a return is that of the contract which it returned to.
            self.floor = onward.first().map(|call| call.caller.depth);
        }
        for message in onward {
            if self.floor.is_none_or(|floor| message.caller.depth < floor) {
                return Progress::Over(Some(message.id));
            }
            self.awaited.insert(message.id);
            self.line_up(message);
        }
        // The caller had nothing left to do, and its own reply now waits in a join further up.
        if let Some(frame) = returned_to
            && self.stride == Stride::Out
            && self.awaited.is_empty()
        {
            self.await_calls_of(frame, state, &ended);
        }
        if self.awaited.is_empty() { Progress::Over(None) } else { Progress::OnItsWay }
    }

    fn run_beside(&mut self, message: &Message) {
        self.beside.insert(message.id);
        self.line_up(message);
    }

    fn await_calls_of(&mut self, top: FrameId, state: &State, ended: &HashSet<MessageId>) {
        let Some(frame) = state.frame(top) else { return };
        self.floor = Some(frame.caller.depth + 1);
        let mut frames: Vec<_> = (state.items_of(self.run))
            .filter_map(|item| match item {
                Item::Frame(frame) => Some((frame.caller.depth, frame.id, frame.caller.return_to?)),
                _ => None,
            })
            .collect();
        frames.sort_unstable();
        let mut under = HashSet::from([top]);
        for (_, frame, to) in frames {
            if under.contains(&to.frame) {
                under.insert(frame);
            }
        }
        for message in state.messages_of(self.run) {
            if message.caller.return_to.is_some_and(|to| under.contains(&to.frame))
                && message.stage != Stage::Failed
                && !ended.contains(&message.id)
            {
                self.awaited.insert(message.id);
                self.line_up(message);
            }
        }
    }
}
