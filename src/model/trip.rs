//! A call between two gardens, as each of them keeps it: a trip for the caller, a visit for the callee.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Address, Budget, Digest, EntityName, GardenName, MessageId, RunId, Spent, Worker, WorkerId,
    is_default,
};

/// Names a call wherever it goes, however often it is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    /// The caller's.
    pub garden: GardenName,
    pub message: MessageId,
    /// The attempt at that message with which the call began.
    pub first: u32,
}

impl Ticket {
    /// The callee's run. History therefore knows a repeat, and no caller can name another's run.
    pub fn run(&self) -> RunId {
        RunId(Digest::of(format!("{} {} {}", self.garden, self.message, self.first)).0)
    }
}

/// What a message to another garden has besides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remote {
    pub to: Address,
    /// `None` is a person or a program outside the garden.
    pub from: Option<EntityName>,
    /// From when it leaves until the callee keeps nothing of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trip: Option<Trip>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trip {
    pub ticket: Ticket,
    /// When this attempt left.
    pub began: Timestamp,
    /// Once it has been heard from.
    pub taker: Option<Worker>,
    /// What the callee has reported, all of which is in the ledgers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub charged: Spent,
    /// The part of that which earlier attempts spent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub logged: Spent,
    pub terms: Terms,
    #[serde(default, skip_serializing_if = "is_default")]
    pub need: Need,
}

impl Trip {
    /// How much of a budget in this unit the callee may yet spend.
    pub fn share(&self, unit: Budget) -> f64 {
        let ceiling = self.terms.ceiling.iter().find(|it| it.has_unit_of(unit));
        let ceiling = ceiling.filter(|_| self.need == Need::Using);
        ceiling.map_or(0.0, |it| (it.amount() - it.used(self.charged).amount()).max(0.0))
    }

    pub fn has_share(&self) -> bool {
        self.terms.ceiling.iter().any(|&unit| self.share(unit) > 0.0)
    }
}

/// What a caller's budgets allow a call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// Later terms have a higher one.
    pub round: u32,
    /// The most that it may have spent in all, in dollars, tokens or both. Empty for no limit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ceiling: Vec<Budget>,
}

/// Within one round of terms it only goes up, so letters about it may come in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Need {
    #[default]
    Using,
    /// The call waits for something else, and has given its share back.
    Nothing,
    /// An agent waits for a new share.
    Share,
    /// A share was too little, so it waits for all that is left.
    Whole,
}

/// What a run has besides, if another garden's call began it and has not had its last answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    pub ticket: Ticket,
    /// Where answers go.
    pub caller: WorkerId,
    /// How history names the caller.
    pub lane: EntityName,
    pub attempt: u32,
    /// How many calls between gardens led to it.
    pub depth: u32,
    pub terms: Terms,
    #[serde(default, skip_serializing_if = "is_default")]
    pub need: Need,
}
