//! Parks a run at a limit, as a decision, and lets it go on.

use std::sync::Arc;

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use crate::language::{Entity, Settings};
use crate::model::{
    Account, Answer, Ask, AskKind, Budget, Change, Ending, HopKind, Item, ItemKey, Ledger, Limit,
    Message, Stage,
};

impl Draft<'_> {
    /// The run's other messages that reach the same limit wait for the same decision.
    fn park(&mut self, message: Message, limit: Limit, lifts: Option<Timestamp>, text: String) {
        let is_same = |ask: &&_| matches!(ask, Ask { kind: AskKind::Limit { limit: open, .. }, .. } if *open == limit);
        let open = self
            .engine
            .state
            .holdups_of(self.run.id)
            .map(|ask| &**ask)
            .find(is_same)
            .map(|ask| ask.id);
        let ask = open.unwrap_or_else(|| {
            self.note(&message.lane(), HopKind::Asked { method: message.label() });
            self.ask(&message.lane(), text.into(), AskKind::Limit { limit, lifts })
        });
        self.keep(message, Stage::Asked(ask));
    }

    /// Says whether the message is parked, because its run has reached this maximum.
    pub fn parks_at_maximum(&mut self, message: &Message, entity: &Entity, limit: Limit) -> bool {
        let for_agents = limit == Limit::AgentActivations;
        let (engine, run) = (self.engine, self.run.id);
        let of = |settings: &Settings| {
            if for_agents { settings.max_agent_activations } else { settings.max_activations }
        };
        // The entity's own maximum holds if it sets one, and otherwise that of the run's first entity.
        let first = engine.garden.entities.get(&self.run.entity).map_or(entity, |first| first);
        let maximum = of(if of(&entity.settings) == of(&engine.defaults) {
            &first.settings
        } else {
            &entity.settings
        });
        let (name, done, running) = if for_agents {
            let running = engine
                .meters
                .keys()
                .filter_map(|id| engine.running.get(id))
                .filter(|step| step.message.run == run);
            ("max-agent-activations", self.run.agent_activations, running.count())
        } else {
            ("max-activations", self.run.activations, engine.state.running_in(run))
        };
        let is_reached = done + running as u64 >= maximum;
        if is_reached {
            let text = format!(
                "This run has reached its `{name}` of {maximum} at `{}`, and may be in a loop. \
                 **Raise** it by as many again, or **stop** the run?",
                message.label()
            );
            self.park(message.clone(), limit, None, text);
        }
        is_reached
    }

    pub fn park_for_budget(&mut self, message: &Message, account: &Account) {
        if self.asks_caller_for(message, account) {
            return;
        }
        let Account { ledger, limit, name } = account;
        let spent =
            self.engine.ledger(*ledger, self.now).map(|ledger| ledger.spent).unwrap_or_default();
        let lifts = self.engine.midnight(self.now).filter(|_| *ledger == Ledger::day_id());
        let is_held = self.engine.held_abroad(account) > 0.0;
        let abroad = if is_held { ", and calls to other gardens hold the rest" } else { "" };
        let text = format!(
            "`{}` needs an agent, and {name} of {limit} is spent: {} in all{abroad}. **Raise** it by another \
             {}, or **stop** the run?{}",
            message.label(),
            limit.used(spent),
            account.raise_after(spent),
            if lifts.is_some() { " It goes on by itself at midnight." } else { "" },
        );
        self.park(message.clone(), Limit::Budget(*ledger), lifts, text);
    }

    pub fn park_for_unknown_cost(&mut self, message: &Message, account: &Account, tokens: u64) {
        let Account { ledger, limit, name } = account;
        let lifts = self.engine.midnight(self.now).filter(|_| *ledger == Ledger::day_id());
        let text = format!(
            "`{}` needs an agent, but an earlier one used {} and reported no dollars, so {name} of \
             {limit} may be spent. A `price` setting would count them. **Continue** without counting \
             those, or **stop** the run?",
            message.label(),
            Budget::Tokens(tokens),
        );
        self.park(message.clone(), Limit::Unpriced(*ledger), lifts, text);
    }

    pub fn park_for_provider(&mut self, message: Message, reason: &str, lifts: Timestamp) {
        let text = format!(
            "`{}` has reached its provider's usage limit, and goes on by itself at {}. **Retry** it \
             now, or **stop** the run?\n\n> {}",
            message.label(),
            self.engine.zone.to_datetime(lifts).strftime("%Y-%m-%d %H:%M:%S"),
            reason.lines().next().unwrap_or_default(),
        );
        self.park(message, Limit::Provider, Some(lifts), text);
    }

    /// Grants more, counted from what has been used.
    pub fn raise(&mut self, ask: &Ask, limit: Limit) {
        let engine = self.engine;
        let mut answered = vec![ask];
        match limit {
            Limit::Activations => self.run.activations = 0,
            Limit::AgentActivations => self.run.agent_activations = 0,
            Limit::Provider => {}
            Limit::Budget(id) | Limit::Unpriced(id) => {
                if let Some(mut ledger) = engine.ledger(id, self.now).cloned() {
                    match limit {
                        Limit::Budget(_) => ledger.forgiven = ledger.spent,
                        _ => ledger.overlooked = ledger.spent.unpriced_tokens,
                    }
                    self.put(Item::Ledger(ledger.into()));
                }
                // Other runs may wait for the daily budget too.
                answered.extend(
                    engine
                        .state
                        .inbox()
                        .map(|other| &**other)
                        .filter(|other| other.kind == ask.kind),
                );
            }
        }
        let asker = engine.state.parked_by(ask).next().filter(|message| message.remote.is_some());
        self.note(&asker.map_or_else(|| ask.entity.clone(), |it| it.lane()), HopKind::Answered);
        for change in answered.into_iter().flat_map(|ask| engine.lift(ask)) {
            match change {
                Change::Put(item) => self.put(item),
                Change::Drop(key) => self.remove(key),
            }
        }
    }
}

impl Engine {
    /// Closes a decision that nobody answered, or a limit's. Its messages keep their places in line.
    pub(super) fn lift(&self, ask: &Ask) -> impl Iterator<Item = Change> {
        let answer = matches!(ask.kind, AskKind::Question { .. }).then(|| Answer {
            text: String::new(),
            status: Ending::TIMEOUT_STATUS,
            asked: ask.at,
            timed_out: true,
        });
        let ready = move |message: &Arc<Message>| {
            let answer = answer.clone().map(Box::new).or_else(|| message.answer.clone());
            Change::Put(Item::Message(
                Message { stage: Stage::Ready, answer, ..Message::clone(message) }.into(),
            ))
        };
        self.state.parked_by(ask).map(ready).chain([Change::Drop(ItemKey::Ask(ask.id))])
    }
}
