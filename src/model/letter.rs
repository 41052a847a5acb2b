//! What one garden tells another about a call. Hearing any of it twice changes nothing.

use serde::{Deserialize, Serialize};

use super::{
    Call, Chirp, Digest, EntityName, GardenName, LetterId, Need, Reply, RunId, Spent, Terms,
    Ticket, WorkerId, is_default,
};

/// An item of the outbox. A later letter about the same call takes its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub id: LetterId,
    /// The folder that holds it.
    pub entity: EntityName,
    pub order: u64,
    pub to: GardenName,
    /// `None` for whichever worker takes it.
    pub worker: Option<WorkerId>,
    pub ticket: Ticket,
    pub attempt: u32,
    pub content: Content,
    /// The server has it. Only a `Cancel` stays after that, until it is answered.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_posted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    ToCallee,
    ToCaller,
}

impl Letter {
    pub fn key_of(ticket: &Ticket, way: Way) -> Digest {
        // A garden may call its own name, and is then on both ends.
        Digest(ticket.run().0 ^ way as u64)
    }

    pub fn key(&self) -> Digest {
        Self::key_of(&self.ticket, self.content.way())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Call(Box<RemoteCall>),
    /// For a call that has been taken: a new share, a retry, or a reminder to answer.
    Terms(Terms),
    Cancel(Box<Bill>),
    /// The call has been taken, and is not over.
    Standing {
        round: u32,
        need: Need,
        spent: Option<Spent>,
    },
    Return(Box<Returned>),
}

impl Content {
    pub fn terms(&self) -> Option<&Terms> {
        match self {
            Self::Call(call) => Some(&call.terms),
            Self::Terms(terms) => Some(terms),
            _ => None,
        }
    }

    pub fn way(&self) -> Way {
        match self {
            Self::Call(_) | Self::Terms(_) | Self::Cancel(_) => Way::ToCallee,
            Self::Standing { .. } | Self::Return(_) => Way::ToCaller,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RemoteCall {
    pub entity: EntityName,
    #[serde(flatten)]
    pub call: Call,
    pub from: Option<EntityName>,
    /// What a `receive` suggests, with an address for its entity.
    pub suggests: Option<Chirp>,
    pub depth: u32,
    pub terms: Terms,
}

/// Who pays for what a cancelled call turns out to have spent. Only the caller reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bill {
    /// What has been paid already.
    pub charged: Spent,
    pub run: RunId,
    /// Those of the calls above it.
    pub ledgers: Vec<Digest>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Returned {
    pub reply: Reply,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    pub spent: Option<Spent>,
    /// The callee keeps the failed run, so a retry goes on at the step that failed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_kept: bool,
}

impl Returned {
    pub fn failure(reason: &str) -> Self {
        let reason = super::clip(reason, super::limit::INLINE_BYTES / 2);
        Self { reply: Reply::new(1, &reason), reason, spent: None, is_kept: false }
    }
}
