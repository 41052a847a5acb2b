//! The engine's whole state is a set of items. Each is one file in an entity's folder.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    ActivationId, Animator, Args, AskId, Bindings, Call, Chirp, Digest, EntityName, FrameId,
    GardenPath, MessageId, Reply, RunId, Value,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    Message(Arc<Message>),
    Frame(Arc<Frame>),
    Return(Arc<Return>),
    Ask(Arc<Ask>),
    Run(Arc<Run>),
    Text(Arc<MethodText>),
    Mark(Arc<Mark>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKey {
    Message(MessageId),
    Frame(FrameId),
    Return(ReturnTo),
    Ask(AskId),
    Run(RunId),
    Text(Digest),
    Mark(Digest),
}

impl Item {
    pub fn key(&self) -> ItemKey {
        match self {
            Self::Message(message) => ItemKey::Message(message.id),
            Self::Frame(frame) => ItemKey::Frame(frame.id),
            Self::Return(returned) => ItemKey::Return(returned.to),
            Self::Ask(ask) => ItemKey::Ask(ask.id),
            Self::Run(run) => ItemKey::Run(run.id),
            Self::Text(text) => ItemKey::Text(text.digest),
            Self::Mark(mark) => ItemKey::Mark(Mark::key(&mark.entity, &mark.name)),
        }
    }

    /// The run that it is part of.
    pub fn run(&self) -> Option<RunId> {
        match self {
            Self::Message(message) => Some(message.run),
            Self::Frame(frame) => Some(frame.run),
            Self::Ask(ask) => Some(ask.run),
            Self::Run(run) => Some(run.id),
            Self::Return(_) | Self::Text(_) | Self::Mark(_) => None,
        }
    }

    /// The entity whose folder holds it.
    pub fn entity(&self) -> &EntityName {
        match self {
            Self::Message(message) => &message.entity,
            Self::Frame(frame) => &frame.entity,
            Self::Return(returned) => &returned.entity,
            Self::Ask(ask) => &ask.entity,
            Self::Run(run) => &run.entity,
            Self::Text(text) => &text.entity,
            Self::Mark(mark) => &mark.entity,
        }
    }
}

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
    pub answer: Option<Answer>,
}

/// The continuation that rides on a call. A Do and a tail call hand it on as it is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Caller {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub return_to: Option<ReturnTo>,
    /// The reply so far, which stands unless a later output replaces it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried: Option<Reply>,
    /// Whether the call's reply is the run's reply.
    #[serde(default, skip_serializing_if = "is_default")]
    pub leads_run: bool,
    /// How many calls wait above it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub depth: u32,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Message {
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
        }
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
    #[serde(default, skip_serializing_if = "indexmap::IndexMap::is_empty")]
    pub results: indexmap::IndexMap<String, Reply>,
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
    Started { attempt: Attempt, once: bool },
    /// Joins the hopper at this time.
    Timed(Timestamp),
    /// Waits for a person's decision.
    Asked(AskId),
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
}

/// One of the returns that a frame waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ReturnTo {
    pub frame: FrameId,
    pub call: usize,
}

/// A call that waits for its Haves to return.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub id: FrameId,
    pub run: RunId,
    pub entity: EntityName,
    #[serde(flatten)]
    pub call: Call,
    /// Where it goes on. Past the method's last segment for a last join.
    pub resume: Resume,
    /// The statements that were performed, in written order.
    pub slots: Vec<Slot>,
    /// Whether `reply` will be an array.
    pub joins: bool,
    pub caller: Caller,
    /// A failure passed through it, and it is kept for `garden retry`.
    pub failed: bool,
}

impl Frame {
    pub fn calls(&self) -> usize {
        self.slots.iter().map(Slot::calls).sum()
    }
}

/// One Have of a frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    /// Its `as` name.
    pub name: Option<String>,
    /// The length of its `for each` list.
    pub each: Option<usize>,
}

impl Slot {
    pub fn calls(&self) -> usize {
        self.each.unwrap_or(1)
    }
}

/// A reply that waits for the rest of its join.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Return {
    pub to: ReturnTo,
    /// The frame's entity.
    pub entity: EntityName,
    pub reply: Reply,
    pub wreck: Option<Wreck>,
}

/// What a failed call left for `garden retry`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wreck {
    Message(MessageId),
    Frame(FrameId),
}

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
    },
    /// A `once` step was cut short, and may or may not have done its work.
    Interrupted {
        message: MessageId,
    },
    /// The run reached `max-activations`.
    Maximum,
    Notice {
        channel: String,
        suggests: Option<Chirp>,
    },
    /// The runtime's notice that a run failed.
    Failure,
}

impl AskKind {
    pub const AGAIN: &str = "again";
    pub const DONE: &str = "done";
    pub const FAIL: &str = "fail";
    pub const RAISE: &str = "raise";
    pub const STOP: &str = "stop";

    pub fn is_decision(&self) -> bool {
        !matches!(self, Self::Notice { .. } | Self::Failure)
    }

    /// Empty when any text will do.
    pub fn choices(&self) -> Vec<String> {
        match self {
            Self::Question { choices, .. } => choices.clone(),
            Self::Interrupted { .. } => {
                [Self::AGAIN, Self::DONE, Self::FAIL].map(String::from).into()
            }
            Self::Maximum => [Self::RAISE, Self::STOP].map(String::from).into(),
            Self::Notice { .. } | Self::Failure => Vec::new(),
        }
    }
}

/// A run that has work left, or has failed and can be retried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub entity: EntityName,
    pub activations: u64,
    /// How many times a person has granted another `max-activations`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub raised: u64,
    /// The first message's reply, once it has returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Reply>,
    /// The first failure that nobody handled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Arc<super::Failure>>,
    /// The trigger that sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
}

impl Run {
    pub fn new(id: RunId, entity: EntityName) -> Self {
        Self { id, entity, activations: 0, raised: 0, reply: None, failure: None, trigger: None }
    }
}

/// A method as it was written when a call to it began.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodText {
    pub digest: Digest,
    pub entity: EntityName,
    pub file: GardenPath,
    /// The line of `file` on which `text` starts.
    pub line: usize,
    /// From the signature to the end of the body, with `\n` line ends.
    pub text: String,
}

impl MethodText {
    pub fn new(entity: EntityName, file: GardenPath, line: usize, text: String) -> Self {
        Self { digest: Digest::of(format!("{file}:{line}\n{text}")), entity, file, line, text }
    }
}

/// Something that an entity has seen: a chirp's key, or how far a trigger has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub entity: EntityName,
    pub name: String,
    pub value: String,
}

impl Mark {
    pub fn key(entity: &EntityName, name: &str) -> Digest {
        Digest::of(format!("{entity}\0{name}"))
    }
}
