//! The engine's whole state is a set of items. Each is one file in an entity's folder.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Ask, AskId, Digest, EntityName, Failure, Frame, FrameId, GardenPath, Ledger, Letter, Message,
    MessageId, Reply, Return, ReturnTo, RunId, Visit, is_default,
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
    Ledger(Arc<Ledger>),
    Letter(Arc<Letter>),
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
    Ledger(Digest),
    Letter(Digest),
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
            Self::Ledger(ledger) => ItemKey::Ledger(ledger.id),
            Self::Letter(letter) => ItemKey::Letter(letter.key()),
        }
    }

    /// The run that it is part of.
    pub fn run(&self) -> Option<RunId> {
        match self {
            Self::Message(message) => Some(message.run),
            Self::Frame(frame) => Some(frame.run),
            Self::Ask(ask) => Some(ask.run),
            Self::Run(run) => Some(run.id),
            Self::Ledger(ledger) => ledger.run(),
            Self::Return(_) | Self::Text(_) | Self::Mark(_) | Self::Letter(_) => None,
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
            Self::Ledger(ledger) => &ledger.entity,
            Self::Letter(letter) => &letter.entity,
        }
    }
}

/// A run that has work left, or that a retry or a suggested chirp can take up again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub entity: EntityName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub began: Option<Timestamp>,
    /// When a retry or a suggested chirp last took it up again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumed: Option<Timestamp>,
    /// Since the run began, or since a person last raised its maximum.
    pub activations: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub agent_activations: u64,
    /// The first message's reply, once it has returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply: Option<Reply>,
    /// The first failure that nobody handled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Arc<Failure>>,
    /// The trigger that sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trigger: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visit: Option<Box<Visit>>,
}

impl Run {
    pub fn new(id: RunId, entity: EntityName, now: Timestamp) -> Self {
        Self {
            id,
            entity,
            began: Some(now),
            resumed: None,
            activations: 0,
            agent_activations: 0,
            reply: None,
            failure: None,
            trigger: None,
            visit: None,
        }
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
