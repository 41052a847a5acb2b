//! Keeps the indexes in step with the items.

use std::collections::BTreeSet;

use super::{Members, State, turns};
use crate::model::{AskKind, Item, ItemKey, Message, RunId, Stage};

impl State {
    pub(in crate::engine) fn take(&mut self, message: &Message) {
        self.hoppers.take(message);
        self.change_members(message.run, |members| members.running += 1);
    }

    pub(in crate::engine) fn release(&mut self, message: &Message) {
        self.hoppers.release(message);
        self.change_members(message.run, |members| members.running -= 1);
    }

    pub(in crate::engine) fn number_from(&mut self, order: u64) {
        self.next_order = self.next_order.max(order);
    }

    pub(in crate::engine) fn put(&mut self, item: Item) {
        self.remove(item.key());
        self.index(&item, true);
        self.items.insert(item.key(), item);
    }

    pub(in crate::engine) fn remove(&mut self, key: ItemKey) {
        if let Some(item) = self.items.remove(&key) {
            self.index(&item, false);
        }
    }

    /// Enters an item in every index, or takes it out of every index.
    fn index(&mut self, item: &Item, present: bool) {
        let count = |count: &mut usize| *count = if present { *count + 1 } else { *count - 1 };
        mark(self.homes.entry(item.entity().clone()).or_default(), item.key(), present);
        if let Some(run) = item.run() {
            self.change_members(run, |members| {
                mark(&mut members.keys, item.key(), present);
                if let Item::Message(message) = item {
                    if message.stage != Stage::Failed {
                        count(&mut members.live);
                    }
                    if matches!(message.stage, Stage::Ready | Stage::Started { .. }) {
                        count(&mut members.ready);
                    }
                }
                if let Item::Run(run) = item {
                    members.visited = (present && run.visit.is_some()).then(|| run.entity.clone());
                }
                if let Item::Ask(ask) = item
                    && matches!(ask.kind, AskKind::Limit { .. } | AskKind::Permission { .. })
                {
                    mark(&mut members.holdups, ask.id, present);
                }
            });
        }
        match item {
            Item::Message(message) => {
                self.next_order = self.next_order.max(message.order.saturating_add(1));
                if message.is_held {
                    mark(&mut self.held, (message.order, message.id), present);
                    count(match message.stage {
                        Stage::Timed(_) => &mut self.held_timers,
                        _ => &mut self.tallies.entry(message.entity.clone()).or_default().held,
                    });
                }
                if message.remote.is_some() {
                    self.abroad.index_message(message, present);
                    if !present && message.trip().is_some_and(|trip| trip.has_share()) {
                        // An agent may be waiting for what it held.
                        self.hoppers.unstall_all();
                    }
                }
                match message.stage {
                    Stage::Ready | Stage::Started { .. }
                        if message.is_held || message.remote.is_some() => {}
                    Stage::Ready | Stage::Started { .. } if turns::takes_turns(message) => {
                        self.index_wake(message, present)
                    }
                    Stage::Ready | Stage::Started { .. } if present => self.hoppers.add(message),
                    Stage::Ready | Stage::Started { .. } => self.hoppers.remove(message),
                    Stage::Timed(due) => {
                        mark(&mut self.timers, (due, message.id), present);
                        let own = self.own_timers.entry(message.entity.clone()).or_default();
                        mark(own, (due, message.id), present);
                    }
                    Stage::Asked(_) | Stage::Away | Stage::Unfunded | Stage::Failed => {}
                }
            }
            Item::Frame(frame) if !frame.failed => {
                count(&mut self.tallies.entry(frame.entity.clone()).or_default().frames);
                self.index_turn(frame, present);
            }
            Item::Return(returned) => {
                count(self.returned.entry(returned.to.frame).or_default());
                if self.returned(returned.to.frame) == 0 {
                    self.returned.remove(&returned.to.frame);
                }
            }
            Item::Ask(ask) => {
                self.next_order = self.next_order.max(ask.order.saturating_add(1));
                mark(&mut self.inbox, (ask.order, ask.id), present);
                if let Some(at) = ask.kind.deadline() {
                    mark(&mut self.deadlines, (at, ask.id), present);
                }
                if let AskKind::Notice { suggests: Some(chirp), .. } = &ask.kind {
                    let digest = self.digest(chirp);
                    mark(&mut self.suggestions, (digest, ask.order, ask.id), present);
                }
                let tally = self.tallies.entry(ask.entity.clone()).or_default();
                count(match ask.kind {
                    AskKind::Failure => &mut tally.failures,
                    AskKind::Notice { .. } => &mut tally.notices,
                    _ => &mut tally.decisions,
                });
            }
            Item::Letter(letter) => {
                self.next_order = self.next_order.max(letter.order.saturating_add(1));
                self.abroad.index_letter(letter, present);
            }
            Item::Run(run) if run.visit.is_some() => mark(&mut self.abroad.visits, run.id, present),
            Item::Frame(_) | Item::Run(_) | Item::Text(_) | Item::Mark(_) | Item::Ledger(_) => {}
        }
    }

    fn change_members(&mut self, run: RunId, change: impl FnOnce(&mut Members)) {
        let members = self.runs.entry(run).or_default();
        let host = |members: &Members| members.visited.clone().filter(|_| members.ready > 0);
        host(members).into_iter().for_each(|it| *self.abroad.hosting.entry(it).or_default() -= 1);
        change(members);
        host(members).into_iter().for_each(|it| *self.abroad.hosting.entry(it).or_default() += 1);
        if members.keys.is_empty() && members.running == 0 {
            self.runs.remove(&run);
        }
    }
}

pub(super) fn mark<T: Ord>(set: &mut BTreeSet<T>, member: T, present: bool) {
    if present {
        set.insert(member);
    } else {
        set.remove(&member);
    }
}
