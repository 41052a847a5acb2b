//! A record in the making, for one run.

use std::collections::HashMap;
use std::ops::Add;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{Engine, TriggerMark};
use crate::language::Method;
use crate::model::{
    Activation, Ask, AskId, AskKind, Change, Chirp, EntityName, FrameId, Hop, HopKind, Item,
    ItemKey, Ledger, Mark, Message, MessageId, Moment, Record, Reply, Return, Run, RunEnd, RunId,
    Spent, Stage, Total, Value, limit,
};

pub(super) struct Draft<'a> {
    pub engine: &'a Engine,
    pub now: Timestamp,
    pub run: Run,
    pub activation: Option<Activation>,
    /// What this draft adds to the run's spending.
    pub charged: Option<Spent>,
    /// A call that has come back from another garden, as it then stood.
    pub landed: Option<Arc<Message>>,
    /// Its `moment` and `changes` are filled in by [`Draft::seal`].
    pub record: Record,
    changes: IndexMap<ItemKey, Option<Item>>,
    /// One input brings at most one return to each frame.
    arrived: HashMap<FrameId, Arc<Return>>,
    hops: Vec<Hop>,
    next_order: u64,
}

impl<'a> Draft<'a> {
    /// `entity` keeps the run if the run is new, or had ended.
    pub fn new(engine: &'a Engine, run: RunId, entity: &EntityName, now: Timestamp) -> Self {
        let stored = engine.state.run(run).map(|run| Run::clone(run));
        Self {
            engine,
            now,
            run: stored.unwrap_or_else(|| Run::new(run, entity.clone(), now)),
            activation: None,
            charged: None,
            landed: None,
            record: Record::default(),
            changes: IndexMap::new(),
            arrived: HashMap::new(),
            hops: Vec::new(),
            next_order: engine.state.next_order(),
        }
    }

    pub fn put(&mut self, item: Item) {
        if let Item::Return(returned) = &item {
            self.arrived.insert(returned.to.frame, returned.clone());
        }
        self.changes.insert(item.key(), Some(item));
    }

    pub fn remove(&mut self, key: ItemKey) {
        self.changes.insert(key, None);
    }

    pub fn changes(&self) -> impl Iterator<Item = (ItemKey, Option<&Item>)> {
        self.changes.iter().map(|(key, item)| (*key, item.as_ref()))
    }

    pub fn is_changed(&self, key: ItemKey) -> bool {
        self.changes.contains_key(&key)
    }

    /// The frame's returns, with any that this draft has added.
    pub fn returns_of(&self, frame: FrameId) -> Vec<Arc<Return>> {
        let added = self.arrived.get(&frame);
        self.engine.state.returns(frame).chain(added).cloned().collect()
    }

    pub fn hop(&mut self, from: Option<&EntityName>, to: &EntityName, kind: HopKind) {
        self.hops.push(Hop { from: from.cloned(), to: to.clone(), kind });
    }

    /// A hop that stays on one lane.
    pub fn note(&mut self, entity: &EntityName, kind: HopKind) {
        self.hop(Some(entity), entity, kind);
    }

    pub fn order(&mut self) -> u64 {
        self.next_order += 1;
        self.next_order - 1
    }

    /// A message of this run that is not sent yet.
    pub fn message(&self, chirp: Chirp) -> Message {
        Message::new(MessageId(self.engine.id()), self.run.id, 0, chirp)
    }

    /// Puts the message at the back of its hopper, now or after a delay.
    pub fn send(&mut self, message: Message, after: Option<Duration>) {
        let stage = after.map_or(Stage::Ready, |delay| {
            Stage::Timed(self.now.checked_add(delay).unwrap_or(Timestamp::MAX))
        });
        let order = self.order();
        self.keep(Message { order, ..message }, stage);
    }

    pub fn keep(&mut self, message: Message, stage: Stage) {
        self.put(Item::Message(Message { stage, ..message }.into()));
    }

    pub fn ask(&mut self, entity: &EntityName, text: Value, kind: AskKind) -> AskId {
        let (id, order) = (AskId(self.engine.id()), self.order());
        // An entity of another garden has no inbox here.
        let is_here = self.engine.address_of(entity).is_none();
        let entity = if is_here { entity } else { &self.run.entity };
        let ask =
            Ask { id, run: self.run.id, entity: entity.clone(), order, at: self.now, text, kind };
        self.put(Item::Ask(ask.into()));
        id
    }

    /// Keeps the method's text, for the calls that go on in it and for history.
    pub fn pin(&mut self, method: &Method) {
        if self.engine.state.text(method.text.digest).is_none() {
            self.put(Item::Text(method.text.clone()));
        }
    }

    pub fn mark(&mut self, entity: &EntityName, name: String, value: String) {
        self.put(Item::Mark(Mark { entity: entity.clone(), name, value }.into()));
    }

    /// Gives the reply a file in `entity`'s folder, unless it has one.
    pub fn filed(&mut self, mut reply: Reply, entity: &EntityName) -> Reply {
        if let (None, Some(text)) = (&reply.file, &reply.text) {
            let file = self.engine.home_of(entity).reply_file(self.engine.id());
            self.record.replies.push((file.clone(), Arc::clone(text)));
            reply.file = Some(file);
        }
        reply
    }

    /// A reply that can be stored, however long its text is.
    pub fn reply(&mut self, status: i32, text: &str, entity: &EntityName) -> Reply {
        let reply = Reply::new(status, text);
        if text.len() <= limit::INLINE_BYTES {
            return reply;
        }
        let filed = self.filed(reply, entity);
        Reply { text: filed.text.filter(|text| text.len() <= limit::MESSAGE_BYTES), ..filed }
    }

    /// Finishes the record, and ends the run if this was the last of its work.
    pub fn seal(mut self) -> Record {
        let was_live = self.engine.state.live_in(self.run.id);
        let is_live = |message: &Message| message.stage != Stage::Failed;
        let live = self.changes.iter().fold(was_live, |live, (key, item)| {
            let ItemKey::Message(id) = key else { return live };
            let before = self.engine.state.message(*id).is_some_and(|message| is_live(message));
            let after = matches!(item, Some(Item::Message(message)) if is_live(message));
            live + usize::from(after) - usize::from(before)
        });
        let end = (was_live > 0 && live == 0).then(|| self.end());
        match &end {
            Some(end) => self.answer_visit(end),
            None => self.release_share(),
        }
        if was_live == 0 && live > 0 && self.engine.state.run(self.run.id).is_some() {
            self.run.resumed = Some(self.now);
        }
        let is_stored = end.is_some() || self.engine.state.run(self.run.id).is_some();
        if is_stored && live == 0 && self.run.failure.is_none() && !self.is_suggested_on() {
            let own = self.engine.state.items_of(self.run.id).map(Item::key);
            let all: Vec<_> = own.chain(self.changes.keys().copied()).collect();
            let is_spent = |key: &ItemKey| match key {
                ItemKey::Ledger(id) => *id != Ledger::day_id(),
                key => matches!(key, ItemKey::Run(_)),
            };
            all.into_iter().filter(is_spent).for_each(|key| self.remove(key));
        } else if live > 0 || end.is_some() {
            self.put(Item::Run(self.run.clone().into()));
        }
        self.seal_with(end)
    }

    /// Whether a notice could take the run up again, with its spending and its counts as they are.
    fn is_suggested_on(&self) -> bool {
        let stored = self
            .engine
            .state
            .asks_of(self.run.id)
            .filter(|ask| !self.is_changed(ItemKey::Ask(ask.id)));
        let added = self.changes.values().filter_map(|item| match item {
            Some(Item::Ask(ask)) => Some(ask),
            _ => None,
        });
        added.chain(stored).any(|ask| matches!(ask.kind, AskKind::Notice { suggests: Some(_), .. }))
    }

    fn end(&mut self) -> RunEnd {
        if let Some(failure) = &self.run.failure {
            return RunEnd::Failed(failure.clone());
        }
        if let Some(title) = self.run.trigger.clone() {
            let entity = self.run.entity.clone();
            if let Some(fired) = self.engine.state.mark(&entity, &TriggerMark::Fired.name(&title)) {
                self.mark(&entity, TriggerMark::Succeeded.name(&title), fired.to_owned());
            }
        }
        RunEnd::Done(self.run.reply.clone())
    }

    pub fn total(&self) -> Option<Total> {
        let before = self.engine.ledger(Ledger::run_id(self.run.id), self.now);
        let parts = before.map(|ledger| ledger.spent).into_iter().chain(self.charged);
        Some(Total { began: self.run.began?, spent: parts.reduce(Add::add) })
    }

    pub fn seal_with(mut self, end: Option<RunEnd>) -> Record {
        self.recall_trips();
        let total = end.as_ref().and_then(|_| self.total());
        let Self { engine, now: at, run, activation, record, changes, hops, .. } = self;
        let shown = activation.is_some() || !hops.is_empty() || end.is_some();
        let change =
            |(key, item): (ItemKey, Option<Item>)| item.map_or(Change::Drop(key), Change::Put);
        let matters =
            |(key, item): &(ItemKey, Option<Item>)| item.is_some() || engine.state.has(*key);
        Record {
            moment: shown.then_some(Moment { at, run: run.id, activation, hops, end, total }),
            changes: changes.into_iter().filter(matters).map(change).collect(),
            ..record
        }
    }
}
