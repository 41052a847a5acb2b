//! What agents may spend. Each running agent holds a share of every budget above it, so that
//! agents side by side cannot each spend the same remainder.

use std::sync::Arc;

use jiff::Timestamp;

use super::draft::Draft;
use super::remote::{run_ledgers, visit_accounts};
use super::{Engine, Step};
use crate::model::{
    Account, ActivationId, Budget, Cost, Digest, EntityName, Item, Ledger, Message, Period, RunId,
    Spent,
};

/// Less than this is nothing, in dollars or in tokens.
pub(super) const CRUMB: f64 = 1e-9;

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
        let visit = self.state.run(message.run).into_iter().flat_map(|run| visit_accounts(run));
        message.caller.accounts.iter().rev().cloned().chain(visit).chain(wide).collect()
    }

    pub(super) fn answers_to(&self, message: &Message, account: &Account) -> bool {
        self.accounts(message).iter().any(|of| of.ledger == account.ledger)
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

    /// What the running agents of a run have used so far.
    pub(super) fn spending_in(&self, run: RunId) -> impl Iterator<Item = Spent> {
        let is_its = move |id| self.running.get(id).is_some_and(|step| step.message.run == run);
        self.meters.iter().filter(move |(id, _)| is_its(*id)).map(|(_, meter)| meter.cost.into())
    }

    pub(super) fn remainder(&self, account: &Account, now: Timestamp) -> f64 {
        let ledger = self.ledger(account.ledger, now);
        ledger.map_or(account.limit.amount(), |ledger| account.remainder(ledger))
    }

    /// How much of it running agents hold, and calls to other gardens.
    pub(super) fn held(&self, account: &Account) -> f64 {
        self.held_here(account) + self.held_abroad(account)
    }

    pub(super) fn held_here(&self, account: &Account) -> f64 {
        let held = |meter: &Meter| {
            let share = meter.shares.iter().find(|(of, _)| of.ledger == account.ledger);
            share.map_or(0.0, |(_, share)| share.max(meter.used(account)))
        };
        self.meters.values().map(held).sum()
    }

    /// Why no agent can start under these accounts, however they are shared.
    pub(super) fn obstacle(&self, accounts: &[Account], now: Timestamp) -> Option<Allowance> {
        if let Some(spent) = accounts.iter().find(|account| self.remainder(account, now) < CRUMB) {
            // The decision waits for the agents that are still stopping, so its figure is final.
            let is_held = self.held(spent) > 0.0;
            return Some(if is_held { Allowance::Later } else { Allowance::Spent(spent.clone()) });
        }
        let mut in_dollars = accounts.iter().filter(|it| matches!(it.limit, Budget::Dollars(_)));
        in_dollars.find_map(|account| {
            let ledger = self.ledger(account.ledger, now)?;
            let tokens = ledger.spent.unpriced_tokens.saturating_sub(ledger.overlooked);
            (tokens > 0).then(|| Allowance::Unknown(account.clone(), tokens))
        })
    }

    pub(super) fn allowance(&self, message: &Message, now: Timestamp) -> Allowance {
        let accounts = self.accounts(message);
        if let Some(obstacle) = self.obstacle(&accounts, now) {
            return obstacle;
        }
        let places = self.garden.limits.max_agents.saturating_sub(self.meters.len());
        if places == 0 {
            return Allowance::Later;
        }
        let mut meter = Meter::default();
        for account in accounts {
            let held = self.held_here(&account);
            let free = self.remainder(&account, now) - self.held(&account);
            // The calls that hold the rest of the day's may be waiting for this very agent.
            if free < CRUMB && held == 0.0 && account.ledger == Ledger::day_id() {
                return Allowance::Spent(account);
            }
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
        messages
            .filter_map(|id| state.message(id))
            .filter(|message| self.answers_to(message, account))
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
    pub fn charge(&mut self, message: &Message, cost: Cost) {
        self.charge_accounts(message, cost.into());
        self.run.agent_activations += 1;
    }

    /// The run and the day are charged even with no budget, since one may be set later.
    pub fn charge_accounts(&mut self, message: &Message, more: Spent) {
        let calls = message.caller.accounts.iter().map(|account| account.ledger);
        let wide = run_ledgers(&self.run).chain([Ledger::day_id()]);
        calls.chain(wide).for_each(|id| self.charge_ledger(id, &message.entity, more));
        self.charged = Some(more);
    }

    pub fn charge_ledger(&mut self, id: Digest, spender: &EntityName, more: Spent) {
        let (spent, forgiven, overlooked) = self
            .engine
            .ledger(id, self.now)
            .map(|l| (l.spent, l.forgiven, l.overlooked))
            .unwrap_or_default();
        // A contract's nodes come and go with its edits, and their folders should too.
        let is_node =
            self.engine.garden.entities.get(spender).is_some_and(|it| it.contract.is_some());
        let keeper = if is_node { &self.run.entity } else { spender };
        let (entity, period) = (keeper.clone(), self.engine.period(id, self.run.id, self.now));
        self.put(Item::Ledger(
            Ledger { id, entity, period, spent: spent + more, forgiven, overlooked }.into(),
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
            let account = Account { ledger, limit: budget.limit, name };
            message.caller.accounts = [&message.caller.accounts[..], &[account]].concat().into();
        }
    }
}
