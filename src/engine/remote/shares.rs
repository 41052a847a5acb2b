//! Budgets across gardens. A budget stays with the caller, and a call holds a share of it as a
//! running agent does. The callee gives the share back when it has to wait, and asks when it needs more.

use jiff::Timestamp;

use crate::engine::Engine;
use crate::engine::budgets::{Allowance, CRUMB};
use crate::engine::draft::Draft;
use crate::model::{
    Account, Budget, Digest, Item, ItemKey, Ledger, Message, Need, Record, Run, RunId, Spent,
    Stage, Visit,
};

const UNITS: [Budget; 2] = [Budget::Dollars(0.0), Budget::Tokens(0)];

fn ledger_of(run: RunId, unit: Budget) -> Digest {
    let unit = if let Budget::Dollars(_) = unit { "dollars" } else { "tokens" };
    Digest::of(format!("{run} visit {unit}"))
}

/// Those that count a run's spending: against its caller's terms, and against its own budget.
pub(in crate::engine) fn run_ledgers(run: &Run) -> impl Iterator<Item = Digest> + use<> {
    let (id, units) = (run.id, run.visit.is_some().then_some(UNITS).into_iter().flatten());
    units.map(move |unit| ledger_of(id, unit)).chain([Ledger::run_id(id)])
}

/// What its caller's terms allow a run.
pub(in crate::engine) fn visit_accounts(run: &Run) -> impl Iterator<Item = Account> {
    run.visit.iter().flat_map(|visit| {
        visit.terms.ceiling.iter().map(|&ceiling| Account {
            ledger: ledger_of(run.id, ceiling),
            limit: if visit.need == Need::Using { ceiling } else { ceiling.of(0.0) },
            name: format!("the budget of {}", visit.lane),
        })
    })
}

impl Engine {
    /// How much of it calls to other gardens hold.
    pub(in crate::engine) fn held_abroad(&self, account: &Account) -> f64 {
        let sharing = self.state.sharing().filter(|message| self.answers_to(message, account));
        sharing.filter_map(|message| message.trip()).map(|trip| trip.share(account.limit)).sum()
    }

    /// For a call that leaves. With no share to be had, it leaves with none: it may never need one.
    pub(super) fn first_ceiling(
        &self,
        message: &Message,
        charged: Spent,
        now: Timestamp,
    ) -> Vec<Budget> {
        let accounts = self.accounts(message);
        let places = self.garden.limits.max_agents.saturating_sub(self.state.sharing().count());
        let shares = self.shares(message, &accounts, places, false, now);
        ceiling(&accounts, &shares.unwrap_or_default(), charged)
    }

    /// Answers a call whose agent waits for a share. `None` while others hold all that is left.
    pub fn grant(&self, message: &Message, now: Timestamp) -> Option<Record> {
        let trip =
            message.trip().filter(|it| it.need >= Need::Share && message.stage == Stage::Away)?;
        let accounts = self.accounts(message);
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        match self.obstacle(&accounts, now) {
            Some(Allowance::Spent(account)) => {
                let needs_whole_budget = trip.need == Need::Whole;
                draft.park_for_budget(&Message { needs_whole_budget, ..message.clone() }, &account);
            }
            Some(Allowance::Unknown(account, tokens)) => {
                draft.park_for_unknown_cost(message, &account, tokens);
            }
            Some(_) => return None,
            None => {
                // A call that no worker has taken may never be, so it keeps nobody from a place.
                let taken = self.state.sharing().filter_map(|it| it.trip()?.taker.as_ref()).count();
                // And a visit may be what the calls that hold the places are waiting for.
                let places = self
                    .garden
                    .limits
                    .max_agents
                    .saturating_sub(taken)
                    .max(draft.run.visit.is_some().into());
                let shares =
                    self.shares(message, &accounts, places, trip.need == Need::Whole, now)?;
                draft.set_terms(message, trip.clone(), ceiling(&accounts, &shares, trip.charged));
            }
        }
        Some(draft.seal())
    }

    /// One of each account, if there is a place for the call and something of each is free.
    fn shares(
        &self,
        message: &Message,
        accounts: &[Account],
        places: usize,
        needs_whole: bool,
        now: Timestamp,
    ) -> Option<Vec<f64>> {
        let share = |account: &Account| {
            let free = self.remainder(account, now) - self.held(account);
            if places == 0 || free < CRUMB || needs_whole && self.held_here(account) > 0.0 {
                return None;
            }
            // The rest of the run may come to an agent while the call is still away.
            let sharers = self.state.messages_of(message.run).filter(|other| {
                other.stage != Stage::Failed
                    && !(other.stage == Stage::Away && is_spending(other))
                    && self.answers_to(other, account)
            });
            let sharers = sharers.take(places.max(2));
            // Other runs need the day's too, and a call can be away for long.
            let least = if account.ledger == Ledger::day_id() { 2 } else { 1 };
            Some(if needs_whole { free } else { free / sharers.count().max(least) as f64 })
        };
        accounts.iter().map(share).collect()
    }
}

/// In each unit that has a budget: what has been spent, and the least of the shares.
fn ceiling(accounts: &[Account], shares: &[f64], charged: Spent) -> Vec<Budget> {
    let in_unit = |unit: Budget| {
        let own = accounts.iter().enumerate().filter(|(_, it)| it.limit.has_unit_of(unit));
        let least =
            own.map(|(index, _)| shares.get(index).copied().unwrap_or(0.0)).reduce(f64::min)?;
        Some(unit.of(unit.used(charged).amount() + least))
    };
    UNITS.into_iter().filter_map(in_unit).collect()
}

/// Whether it is at work, or about to be.
fn is_spending(message: &Message) -> bool {
    match message.stage {
        Stage::Ready | Stage::Started { .. } => !message.is_held,
        Stage::Away => message.trip().is_some_and(|trip| trip.has_share()),
        _ => false,
    }
}

impl Draft<'_> {
    /// If the account is the caller's, parks the message until that gives more, and says so.
    pub fn asks_caller_for(&mut self, message: &Message, account: &Account) -> bool {
        if account.ledger != ledger_of(self.run.id, account.limit) {
            return false;
        }
        self.keep(message.clone(), Stage::Unfunded);
        self.tell_need(if message.needs_whole_budget { Need::Whole } else { Need::Share });
        true
    }

    fn tell_need(&mut self, need: Need) {
        if let Some(visit) = self.run.visit.as_mut().filter(|visit| need > visit.need) {
            visit.need = need;
            self.post_standing();
        }
    }

    pub(super) fn wake_unfunded(&mut self) {
        let messages = self.engine.state.messages_of(self.run.id);
        for message in messages.filter(|message| message.stage == Stage::Unfunded) {
            self.keep(Message::clone(message), Stage::Ready);
        }
    }

    /// Gives the caller's share back, if this record leaves the run with nothing to do but wait.
    pub fn release_share(&mut self) {
        let holds_one =
            |visit: &Visit| visit.need == Need::Using && !visit.terms.ceiling.is_empty();
        if !self.run.visit.as_deref().is_some_and(holds_one) {
            return;
        }
        let stored = self.engine.state.messages_of(self.run.id);
        let stored = stored.filter(|message| !self.is_changed(ItemKey::Message(message.id)));
        let changed = self.changes().filter_map(|(_, item)| match item {
            Some(Item::Message(message)) => Some(message),
            _ => None,
        });
        if !changed.chain(stored).any(|message| is_spending(message)) {
            self.tell_need(Need::Nothing);
        }
    }
}
