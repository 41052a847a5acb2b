//! A message, and all that rides on it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Account, ActivationId, Animator, Args, AskId, Bindings, Call, Chirp, Cost, Digest, EntityName,
    Finished, MessageId, Named, Remote, Reply, ReturnTo, RunId, Trip, is_default,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: MessageId,
    pub run: RunId,
    pub entity: EntityName,
    /// Its place in line, among all the messages of the garden.
    pub order: u64,
    #[serde(flatten)]
    pub call: Call,
    pub body: Body,
    pub stage: Stage,
    #[serde(default, skip_serializing_if = "is_default")]
    pub caller: Caller,
    /// Attempts that are over.
    #[serde(default, skip_serializing_if = "is_default")]
    pub attempts: u32,
    /// Those of them that count against `retries`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failures: u32,
    /// A person's answer, which stands in for the animator.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Box<Answer>>,
    /// An attempt that is over, and waited for a person's word before it could count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held: Option<Box<Held>>,
    /// Why the last attempt failed, for the next one's brief.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setback: Option<Box<str>>,
    /// A share of a budget was too little for it, so it waits until it can have all that is left.
    #[serde(default, skip_serializing_if = "is_default")]
    pub needs_whole_budget: bool,
    /// A person has set it aside, and others pass it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_held: bool,
    /// The animator that a person chose for it, in place of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub swap: Option<Animator>,
    /// Set if it is for another garden. Its `entity` is then only the folder that keeps it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<Box<Remote>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub attempt: Attempt,
    pub finished: Finished,
}

/// The continuation that rides on a call. A Do and a tail call hand it on as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Caller {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub return_to: Option<ReturnTo>,
    /// The reply so far, which stands unless a later output replaces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried: Option<Box<Reply>>,
    /// Whether the call's reply is the run's reply.
    #[serde(default, skip_serializing_if = "is_default")]
    pub leads_run: bool,
    /// How many calls wait above it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depth: u32,
    /// The budgets of the calls that caused it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub accounts: Box<[Account]>,
    /// The run folder of a contract that another calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<super::GardenPath>,
    /// Who made the call, if that was not the activation that waits for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<Sender>,
}

/// An activation that made a tail call or sent a message.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sender {
    pub id: ActivationId,
    /// How many such calls in a row led to it.
    pub depth: u8,
}

impl Caller {
    /// For a call that `id` makes and does not wait for. Far down a chain of those it stays as it
    /// is, so that a loop between two entities does not nest without end.
    pub fn sender_after(&self, id: ActivationId) -> Option<Sender> {
        const DEEPEST: u8 = 15;
        match self.sender {
            None => Some(Sender { id, depth: 0 }),
            Some(Sender { depth: depth @ ..DEEPEST, .. }) => Some(Sender { id, depth: depth + 1 }),
            deepest => deepest,
        }
    }
}

impl Message {
    /// The method of a dropped file that holds no Do.
    pub const UNREADABLE: &str = "(unreadable)";

    /// A call that has not begun and that nobody waits for.
    pub fn new(id: MessageId, run: RunId, order: u64, chirp: Chirp) -> Self {
        Self {
            id,
            run,
            entity: chirp.entity,
            order,
            call: chirp.call,
            body: Body::New,
            stage: Stage::Ready,
            caller: Caller::default(),
            attempts: 0,
            failures: 0,
            answer: None,
            held: None,
            setback: None,
            needs_whole_budget: false,
            is_held: false,
            swap: None,
            remote: None,
        }
    }

    /// Whom it is for, as history names them.
    pub fn lane(&self) -> EntityName {
        self.remote.as_ref().map_or_else(|| self.entity.clone(), |remote| remote.to.lane())
    }

    pub fn trip(&self) -> Option<&Trip> {
        self.remote.as_ref()?.trip.as_ref()
    }

    pub fn with_trip(&self, trip: Option<Trip>) -> Self {
        let remote = self.remote.clone().map(|remote| Remote { trip, ..*remote }.into());
        Self { remote, ..self.clone() }
    }

    /// Whether it is back in its hopper only to finish an attempt that waited for a person.
    pub fn is_under_way(&self) -> bool {
        self.answer.is_some() || self.held.is_some()
    }

    /// How a sentence names it.
    pub fn title(&self) -> String {
        format!("`{} {}`", self.lane(), self.label())
    }

    /// The call, with the method named as the log names it.
    pub fn labelled(&self) -> Call {
        Call { method: self.label(), args: self.call.args.clone() }
    }

    /// `open`, or `open+1`.
    pub fn label(&self) -> String {
        match &self.body {
            Body::Resume(resume) => resume.label(&self.call.method),
            _ => self.call.method.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// A call that has not begun, and will use the files as they are when it does.
    New,
    /// A `receive` whose text suggests a chirp.
    Suggesting(Box<Chirp>),
    /// A call that has begun, and finishes in the text that it began with.
    Resume(Resume),
    /// A dropped file that holds no Do. It fails in its turn, so that history keeps it.
    Unreadable { reason: String },
}

/// A point in a pinned method.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Resume {
    pub text: Digest,
    pub segment: usize,
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    pub results: Named<Reply>,
}

impl Resume {
    pub fn label(&self, method: &str) -> String {
        match self.segment {
            0 => method.to_owned(),
            segment => format!("{method}+{segment}"),
        }
    }

    pub fn bindings(&self, args: &Args) -> Bindings {
        Bindings { args: args.clone(), results: self.results.clone() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// In the hopper.
    Ready,
    /// In the hopper, with an attempt known to have started. Short steps never record this.
    Started {
        attempt: Box<Attempt>,
        once: bool,
        /// What its agent had used when this was last recorded.
        cost: Option<Box<Cost>>,
    },
    /// Joins the hopper at this time.
    Timed(Timestamp),
    /// Waits for a person's decision.
    Asked(AskId),
    /// Waits for its return from another garden.
    Away,
    /// Waits for a share of the budget of the garden that called.
    Unfunded,
    /// Failed for good, and is kept for `garden retry`.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub id: ActivationId,
    pub animator: Animator,
    pub started: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    pub status: i32,
    pub asked: Timestamp,
    /// Nobody gave it: the question's `timeout` ran out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub timed_out: bool,
}
