//! The items, and the indexes that are derived from them.

mod abroad;
mod turns;
mod upkeep;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;

use super::hoppers::Hoppers;
use crate::model::{
    Ask, AskId, Chirp, Digest, EntityName, Frame, FrameId, Item, ItemKey, Ledger, Letter, Mark,
    Message, MessageId, MethodText, Return, ReturnTo, Run, RunId, Stage, fold,
};

type Timers = BTreeSet<(Timestamp, MessageId)>;

#[derive(Default)]
struct Members {
    keys: BTreeSet<ItemKey>,
    /// Its limits and permission requests, which are few however many notices it has.
    holdups: BTreeSet<AskId>,
    /// Messages that have not failed. The run is over when there are none.
    live: usize,
    running: usize,
    /// Messages that are in hoppers, or running.
    ready: usize,
    /// The entity that another garden called, if that is how the run began.
    visited: Option<EntityName>,
}

/// How much of each kind one entity has open.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub frames: usize,
    pub decisions: usize,
    pub notices: usize,
    pub failures: usize,
    /// Messages that would be ready, had a person not held them.
    pub held: usize,
}

#[derive(Default)]
pub struct State {
    root: PathBuf,
    items: BTreeMap<ItemKey, Item>,
    pub hoppers: Hoppers,
    runs: HashMap<RunId, Members>,
    homes: HashMap<EntityName, BTreeSet<ItemKey>>,
    returned: HashMap<FrameId, usize>,
    timers: Timers,
    own_timers: HashMap<EntityName, Timers>,
    /// The messages that a person has held, and how many of those have timers.
    held: BTreeSet<(u64, MessageId)>,
    held_timers: usize,
    /// The decisions that are settled without a person, in time.
    deadlines: BTreeSet<(Timestamp, AskId)>,
    inbox: BTreeSet<(u64, AskId)>,
    suggestions: BTreeSet<(Digest, u64, AskId)>,
    tallies: HashMap<EntityName, Tally>,
    lines: HashMap<EntityName, turns::Line>,
    abroad: abroad::Abroad,
    next_order: u64,
}

macro_rules! getter {
    ($name:ident, $variant:ident, $id:ty, $item:ty) => {
        pub fn $name(&self, id: $id) -> Option<&Arc<$item>> {
            match self.items.get(&ItemKey::$variant(id)) {
                Some(Item::$variant(item)) => Some(item),
                _ => None,
            }
        }
    };
}

impl State {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
    }

    getter!(message, Message, MessageId, Message);
    getter!(frame, Frame, FrameId, Frame);
    getter!(ask, Ask, AskId, Ask);
    getter!(run, Run, RunId, Run);
    getter!(text, Text, Digest, MethodText);
    getter!(ledger, Ledger, Digest, Ledger);
    getter!(letter, Letter, Digest, Letter);
    getter!(mark_by_key, Mark, Digest, Mark);

    pub fn mark(&self, entity: &EntityName, name: &str) -> Option<&str> {
        self.mark_by_key(Mark::key(entity, name)).map(|mark| mark.value.as_str())
    }

    pub fn item(&self, key: ItemKey) -> Option<&Item> {
        self.items.get(&key)
    }

    pub fn has(&self, key: ItemKey) -> bool {
        self.items.contains_key(&key)
    }

    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.values()
    }

    pub fn next_order(&self) -> u64 {
        self.next_order
    }

    pub fn run_ids(&self) -> impl Iterator<Item = RunId> {
        self.runs.keys().copied()
    }

    /// Those that this entity's folder holds.
    pub fn items_in<'a>(&'a self, entity: &EntityName) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.homes.get(entity).into_iter().flatten().filter_map(|key| self.items.get(key))
    }

    /// Its messages first.
    pub fn items_of(&self, run: RunId) -> impl Iterator<Item = &Item> {
        let keys = self.runs.get(&run).into_iter().flat_map(|members| &members.keys);
        keys.filter_map(|key| self.items.get(key))
    }

    pub fn messages_of(&self, run: RunId) -> impl Iterator<Item = &Arc<Message>> {
        self.items_of(run).map_while(|item| match item {
            Item::Message(message) => Some(message),
            _ => None,
        })
    }

    /// Those that wait for this decision.
    pub fn parked_by(&self, ask: &Ask) -> impl Iterator<Item = &Arc<Message>> {
        let (stage, asker) = (Stage::Asked(ask.id), ask.kind.message());
        // Only a limit parks more than the message that asks.
        let others = asker.is_none().then(|| self.messages_of(ask.run)).into_iter().flatten();
        asker
            .and_then(|id| self.message(id))
            .into_iter()
            .chain(others)
            .filter(move |message| message.stage == stage)
    }

    pub fn asks_of(&self, run: RunId) -> impl Iterator<Item = &Arc<Ask>> {
        let all = ItemKey::Ask(AskId(0))..=ItemKey::Ask(AskId(u64::MAX));
        let keys = self.runs.get(&run).map(|members| members.keys.range(all));
        keys.into_iter().flatten().filter_map(|key| match self.items.get(key) {
            Some(Item::Ask(ask)) => Some(ask),
            _ => None,
        })
    }

    /// Its open limits and permission requests.
    pub fn holdups_of(&self, run: RunId) -> impl Iterator<Item = &Arc<Ask>> {
        let ids = self.runs.get(&run).into_iter().flat_map(|members| &members.holdups);
        ids.filter_map(|&id| self.ask(id))
    }

    pub fn live_in(&self, run: RunId) -> usize {
        self.runs.get(&run).map_or(0, |members| members.live)
    }

    pub fn running_in(&self, run: RunId) -> usize {
        self.runs.get(&run).map_or(0, |members| members.running)
    }

    pub fn returned(&self, frame: FrameId) -> usize {
        self.returned.get(&frame).copied().unwrap_or(0)
    }

    /// In written order.
    pub fn returns(&self, frame: FrameId) -> impl Iterator<Item = &Arc<Return>> {
        let key = |call| ItemKey::Return(ReturnTo { frame, call });
        self.items.range(key(0)..=key(usize::MAX)).filter_map(|(_, item)| match item {
            Item::Return(returned) => Some(returned),
            _ => None,
        })
    }

    /// Soonest first.
    pub fn timers(&self) -> impl Iterator<Item = (Timestamp, &Arc<Message>)> {
        self.timers.iter().filter_map(|&(due, id)| Some((due, self.message(id)?)))
    }

    /// Soonest first.
    pub fn timers_of<'a>(
        &'a self,
        entity: &EntityName,
    ) -> impl ExactSizeIterator<Item = MessageId> + use<'a> {
        static NONE: Timers = Timers::new();
        self.own_timers.get(entity).unwrap_or(&NONE).iter().map(|&(_, id)| id)
    }

    pub fn timer_count(&self) -> usize {
        self.timers.len()
    }

    /// Whether a timer will give a hopper work.
    pub fn awaits_timer(&self) -> bool {
        self.timers.len() > self.held_timers
    }

    /// Oldest first.
    pub fn held(&self) -> impl Iterator<Item = &Arc<Message>> {
        self.held.iter().filter_map(|&(_, id)| self.message(id))
    }

    /// Whether it waits for nothing but its turn.
    pub fn is_in_line(&self, message: &Message) -> bool {
        message.stage == Stage::Ready
            && message.remote.is_none()
            && !message.is_held
            && !self.hoppers.is_taken(message.id)
            && self.ahead_of(message).is_none()
    }

    pub fn overdue(&self, now: Timestamp) -> impl Iterator<Item = &Arc<Ask>> {
        self.deadlines.range(..=(now, AskId(u64::MAX))).filter_map(|&(_, id)| self.ask(id))
    }

    /// When a timer next ends or a decision is next overdue.
    pub fn next_tick(&self) -> Option<Timestamp> {
        let timer = self.timers.first().map(|&(due, _)| due);
        timer.into_iter().chain(self.deadlines.first().map(|&(at, _)| at)).min()
    }

    /// Oldest first.
    pub fn inbox(&self) -> impl Iterator<Item = &Arc<Ask>> {
        self.inbox.iter().filter_map(|&(_, id)| self.ask(id))
    }

    pub fn tally(&self, entity: &EntityName) -> Tally {
        self.tallies.get(entity).copied().unwrap_or_default()
    }

    pub fn tallies(&self) -> impl Iterator<Item = &Tally> {
        self.tallies.values()
    }

    /// The oldest open notice that suggests this very chirp.
    pub fn suggesting(&self, chirp: &Chirp) -> Option<&Arc<Ask>> {
        let digest = self.digest(chirp);
        let &(found, _, id) = self.suggestions.range((digest, 0, AskId(0))..).next()?;
        self.ask(id).filter(|_| found == digest)
    }

    fn digest(&self, chirp: &Chirp) -> Digest {
        let args = chirp.call.args.iter().map(|(name, value)| (name, value.resolve(&self.root)));
        let args: BTreeMap<_, _> = args.collect();
        Digest::of(format!("{} {} {args:?}", chirp.entity, fold(&chirp.call.method)))
    }
}
