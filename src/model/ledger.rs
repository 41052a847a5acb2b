//! Budgets in force, and what has been spent against them.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Budget, Digest, EntityName, RunId, Spent};

/// A budget that a step answers to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub ledger: Digest,
    pub limit: Budget,
    /// For people: `the run's budget`.
    pub name: String,
}

impl Account {
    pub fn remainder(&self, ledger: &Ledger) -> f64 {
        let used = |spent| self.limit.used(spent).amount();
        self.raise_after(ledger.forgiven).amount() - (used(ledger.spent) - used(ledger.forgiven))
    }

    /// What a raise grants. It doubles the total, so a step too big for the budget soon fits.
    pub fn raise_after(&self, spent: Spent) -> Budget {
        let used = self.limit.used(spent);
        if used.amount() > self.limit.amount() { used } else { self.limit }
    }
}

/// It exists only once an agent has finished under it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub id: Digest,
    /// The entity that spent last.
    pub entity: EntityName,
    pub period: Period,
    pub spent: Spent,
    /// What had been spent when a person last raised the budget.
    pub forgiven: Spent,
    /// How many tokens of unknown price a person has agreed to leave uncounted.
    pub overlooked: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Period {
    /// For the run itself, or a call in it.
    Run(RunId),
    /// In local time.
    Day(Date),
}

impl Ledger {
    pub fn run_id(run: RunId) -> Digest {
        Digest(run.0)
    }

    /// There is one for the garden, and each day starts it again.
    pub fn day_id() -> Digest {
        Digest(0)
    }

    pub fn run(&self) -> Option<RunId> {
        match self.period {
            Period::Run(run) => Some(run),
            Period::Day(_) => None,
        }
    }
}
