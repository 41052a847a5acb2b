//! Decisions and notices.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ActivationId, AskId, Chirp, Digest, EntityName, MessageId, RunId, Value};

/// Something in an inbox.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ask {
    pub id: AskId,
    pub run: RunId,
    pub entity: EntityName,
    pub order: u64,
    pub at: Timestamp,
    pub text: Value,
    pub kind: AskKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AskKind {
    /// A segment that a person animates.
    Question {
        message: MessageId,
        choices: Vec<String>,
        expires: Option<Timestamp>,
    },
    /// A `once` step was cut short, and may or may not have done its work.
    Interrupted {
        message: MessageId,
    },
    /// The run is parked, until a person decides or the limit lifts by itself.
    Limit {
        limit: Limit,
        lifts: Option<Timestamp>,
    },
    /// A running agent asks leave to do something.
    Permission {
        activation: ActivationId,
        choices: Vec<String>,
    },
    /// Programs changed while an agent could write them. The change is set aside under this message.
    Intrusion {
        message: MessageId,
    },
    Notice {
        channel: String,
        suggests: Option<Chirp>,
    },
    /// The runtime's notice that a run failed.
    Failure,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Activations,
    AgentActivations,
    /// The budget that this ledger counts against.
    Budget(Digest),
    /// This ledger has tokens of unknown price, so its dollar budget may be spent.
    Unpriced(Digest),
    Provider,
}

impl AskKind {
    pub const AGAIN: &str = "again";
    pub const DONE: &str = "done";
    pub const FAIL: &str = "fail";
    pub const RAISE: &str = "raise";
    pub const RETRY: &str = "retry";
    pub const CONTINUE: &str = "continue";
    pub const YES: &str = "yes";
    pub const NO: &str = "no";
    pub const STOP: &str = "stop";

    /// When it is settled without a person.
    pub fn deadline(&self) -> Option<Timestamp> {
        match self {
            Self::Question { expires, .. } => *expires,
            Self::Limit { lifts, .. } => *lifts,
            _ => None,
        }
    }

    /// The message that asks.
    pub fn message(&self) -> Option<MessageId> {
        match self {
            Self::Question { message, .. }
            | Self::Interrupted { message }
            | Self::Intrusion { message } => Some(*message),
            _ => None,
        }
    }

    pub fn is_decision(&self) -> bool {
        !matches!(self, Self::Notice { .. } | Self::Failure)
    }

    /// Empty when any text will do.
    pub fn choices(&self) -> Vec<String> {
        match self {
            Self::Question { choices, .. } | Self::Permission { choices, .. } => choices.clone(),
            Self::Interrupted { .. } => {
                [Self::AGAIN, Self::DONE, Self::FAIL].map(String::from).into()
            }
            Self::Intrusion { .. } => [Self::YES, Self::NO].map(String::from).into(),
            Self::Limit { limit: Limit::Provider, .. } => {
                [Self::RETRY, Self::STOP].map(String::from).into()
            }
            Self::Limit { limit: Limit::Unpriced(_), .. } => {
                [Self::CONTINUE, Self::STOP].map(String::from).into()
            }
            Self::Limit { .. } => [Self::RAISE, Self::STOP].map(String::from).into(),
            Self::Notice { .. } | Self::Failure => Vec::new(),
        }
    }
}
