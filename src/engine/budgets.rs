//! What agents may spend. Each running agent holds a share of every budget above it, so that
//! agents side by side cannot each spend the same remainder.

use std::sync::Arc;

use jiff::Timestamp;

use super::draft::Draft;
use super::{Engine, Step};
use crate::model::{
    Account, ActivationId, Budget, Cost, Digest, Item, Ledger, Message, Period, RunId, Spent,
};

/// Less than this is nothing, in dollars or in tokens.
const CRUMB: f64 = 1e-9;

/// A running agent's shares, and what it has used.
#[derive(Default)]
pub(super) struct Meter {
    shares: Vec<(Account, f64)>,
    pub cost: Cost,
    /// It was stopped for crossing a share.
    pub is_over: bool,
}

pub(super) enum Allowance {
    Granted(Meter),
    /// Other agents hold all that is left, or every place.
    Later,
    Spent(Account),
    /// So many tokens were used under it at an unknown price.
    Unknown(Account, u64),
}

impl Meter {
    pub fn cap_usd(&self) -> Option<f64> {
        let in_dollars =
            self.shares.iter().filter(|(account, _)| matches!(account.limit, Budget::Dollars(_)));
        in_dollars.map(|&(_, share)| share).reduce(f64::min)
    }

    fn used(&self, account: &Account) -> f64 {
        account.limit.used(self.cost.into()).amount()
    }
}

impl Engine {
    /// Every budget that a message answers to, the innermost first.
    pub(super) fn accounts(&self, message: &Message) -> Vec<Account> {
        let limits = &self.garden.limits;
        let wide = [
            (Ledger::run_id(message.run), limits.run_budget, "the run's budget"),
            (Ledger::day_id(), limits.daily_budget, "the daily budget"),
        ];
        let wide = wide.into_iter().filter_map(|(ledger, limit, name)| {
            Some(Account { ledger, limit: limit?, name: name.into() })
        });
        message.caller.accounts.iter().rev().cloned().chain(wide).collect()
    }

    fn period(&self, ledger: Digest, run: RunId, now: Timestamp) -> Period {
        if ledger == Ledger::day_id() { self.today(now) } else { Period::Run(run) }
    }

    fn today(&self, now: Timestamp) -> Period {
        Period::Day(self.zone.to_datetime(now).date())
    }

    pub(super) fn midnight(&self, now: Timestamp) -> Option<Timestamp> {
        let tomorrow = self.zone.to_datetime(now).date().tomorrow().ok()?;
        self.zone.to_timestamp(tomorrow.at(0, 0, 0, 0)).ok()
    }

    /// Not yesterday's.
    pub(super) fn ledger(&self, id: Digest, now: Timestamp) -> Option<&Ledger> {
        let ledger = self.state.ledger(id)?;
        (ledger.run().is_some() || ledger.period == self.today(now)).then_some(ledger)
    }

    /// With what running agents have used so far.
    pub fn spent_today(&self, now: Timestamp) -> Option<Spent> {
        let live = self
            .meters
            .values()
            .filter(|meter| meter.cost.usd.is_some())
            .map(|meter| meter.cost.into());
        self.ledger(Ledger::day_id(), now)
            .map(|ledger| ledger.spent)
            .into_iter()
            .chain(live)
            .reduce(|a, b| a + b)
    }

    pub fn cost_so_far(&self, id: ActivationId) -> Option<Cost> {
        self.meters.get(&id).map(|meter| meter.cost)
    }

    fn remainder(&self, account: &Account, now: Timestamp) -> f64 {
        let ledger = self.ledger(account.ledger, now);
        ledger.map_or(account.limit.amount(), |ledger| account.remainder(ledger))
    }

    /// How much of it running agents hold.
    fn held(&self, account: &Account) -> f64 {
        let held = |meter: &Meter| {
            let share = meter.shares.iter().find(|(of, _)| of.ledger == account.ledger);
            share.map_or(0.0, |(_, share)| share.max(meter.used(account)))
        };
        self.meters.values().map(held).sum()
    }

    pub(super) fn allowance(&self, message: &Message, now: Timestamp) -> Allowance {
        let accounts = self.accounts(message);
        if let Some(spent) = accounts.iter().find(|account| self.remainder(account, now) < CRUMB) {
            // The decision waits for the agents that are still stopping, so its figure is final.
            return if self.held(spent) > 0.0 {
                Allowance::Later
            } else {
                Allowance::Spent(spent.clone())
            };
        }
        for account in accounts.iter().filter(|account| matches!(account.limit, Budget::Dollars(_)))
        {
            let unknown =
                |ledger: &Ledger| ledger.spent.unpriced_tokens.saturating_sub(ledger.overlooked);
            if let Some(tokens @ 1..) = self.ledger(account.ledger, now).map(unknown) {
                return Allowance::Unknown(account.clone(), tokens);
            }
        }
        let places = self.garden.limits.max_agents.saturating_sub(self.meters.len());
        if places == 0 {
            return Allowance::Later;
        }
        let mut meter = Meter::default();
        for account in accounts {
            let held = self.held(&account);
            let free = self.remainder(&account, now) - held;
            if free < CRUMB || message.needs_whole_budget && held > 0.0 {
                return Allowance::Later;
            }
            let sharers =
                if message.needs_whole_budget { 1 } else { self.sharers(&account, places).max(1) };
            meter.shares.push((account, free / sharers as f64));
        }
        Allowance::Granted(meter)
    }

    /// How many agents, up to `most`, look about to start under this account.
    fn sharers(&self, account: &Account, most: usize) -> usize {
        let (state, hoppers) = (&self.state, &self.state.hoppers);
        let entities =
            hoppers.heads().filter_map(|id| self.garden.entities.get(&state.message(id)?.entity));
        let messages = entities
            .filter(|entity| entity.has_agents)
            .flat_map(|entity| hoppers.startable(&entity.name));
        let shares =
            |message: &&_| self.accounts(message).iter().any(|of| of.ledger == account.ledger);
        messages
            .filter_map(|id| state.message(id).map(|message| &**message))
            .filter(shares)
            .take(most)
            .count()
    }

    /// Notes what a running agent has used. Says whether it must now be stopped.
    pub fn meter(&mut self, id: ActivationId, cost: Cost, now: Timestamp) -> bool {
        let Some(mut meter) = self.meters.remove(&id) else { return false };
        meter.cost = cost;
        for (account, share) in &mut meter.shares {
            let used = account.limit.used(cost.into()).amount();
            if used > *share {
                // Others may have finished with some to spare.
                *share = share.max(self.remainder(account, now) - self.held(account));
                meter.is_over |= used > *share;
            }
        }
        let is_over = meter.is_over;
        self.meters.insert(id, meter);
        is_over
    }
}

impl Draft<'_> {
    /// The run and the day are charged even with no budget, since one may be set later.
    pub fn charge(&mut self, message: &Message, cost: Cost) {
        let calls = message.caller.accounts.iter().map(|account| account.ledger);
        for id in calls.chain([Ledger::run_id(message.run), Ledger::day_id()]) {
            self.charge_ledger(id, message, cost);
        }
        self.run.agent_activations += 1;
        self.charged = Some(cost.into());
    }

    pub fn charge_ledger(&mut self, id: Digest, message: &Message, cost: Cost) {
        let (spent, forgiven, overlooked) = self
            .engine
            .ledger(id, self.now)
            .map(|l| (l.spent, l.forgiven, l.overlooked))
            .unwrap_or_default();
        // A contract's nodes come and go with its edits, and their folders should too.
        let spender = self.engine.garden.entities.get(&message.entity);
        let is_node = spender.is_some_and(|spender| spender.contract.is_some());
        let keeper = if is_node { &self.run.entity } else { &message.entity };
        let (entity, period) = (keeper.clone(), self.engine.period(id, message.run, self.now));
        self.put(Item::Ledger(
            Ledger { id, entity, period, spent: spent + cost.into(), forgiven, overlooked }.into(),
        ));
    }
}

impl Step {
    /// Puts the call under its segment's `budget`, unless that very setting already covers it.
    pub(super) fn open_account(&mut self) {
        let Some(budget) = &self.settings.budget else { return };
        let name = format!("the budget at {}", budget.source);
        if self.message.caller.accounts.iter().all(|account| account.name != name) {
            let ledger = Digest::of(format!("{} {name}", self.message.id));
            let message = Arc::make_mut(&mut self.message);
            message.caller.accounts.push(Account { ledger, limit: budget.limit, name });
        }
    }
}
