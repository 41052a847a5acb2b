//! The unit of the journal.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    ActivationId, Args, Ask, Body, Captured, Chirp, Digest, FileDiff, FrameId, GardenPath, Hop,
    HopKind, Item, ItemKey, Moment, Resume, Seq,
};

/// Everything that one input brought about. It happens whole or not at all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// `None` for housekeeping that history does not show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moment: Option<Moment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<Detail>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// The step's `effects`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<FileEffect>,
    /// What the file of each effect held just before it. The store fills these in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub formers: Vec<Former>,
    /// Replies that need a file from now on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<(GardenPath, Arc<str>)>,
    /// The dropped file that this record's message came from, which is now removed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub taken: Option<GardenPath>,
    /// When that file was written. The store fills this in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dropped: Option<Timestamp>,
}

impl Record {
    /// The new calls that it sends.
    pub fn sent(&self) -> impl Iterator<Item = Chirp> {
        self.changes.iter().filter_map(|change| match change {
            Change::Put(Item::Message(message))
                if message.attempts == 0
                    && message.trip().is_none()
                    && matches!(message.body, Body::New | Body::Suggesting(_)) =>
            {
                Some(Chirp { entity: message.lane(), call: message.call.clone() })
            }
            _ => None,
        })
    }

    /// For the record of a letter: whether anything may need the files that came with that.
    pub fn takes_letter_in(&self) -> bool {
        let is_refusal = |hop: &Hop| matches!(hop.kind, HopKind::Refused { .. });
        self.moment.as_ref().is_some_and(|moment| !moment.hops.iter().any(is_refusal))
    }

    /// The decisions and notices that it files.
    pub fn asks(&self) -> impl Iterator<Item = &Ask> {
        self.changes.iter().filter_map(|change| match change {
            Change::Put(Item::Ask(ask)) => Some(&**ask),
            _ => None,
        })
    }
}

/// What `garden show` needs of an activation, beyond its line in the log.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Detail {
    /// `None` for a built-in method and for a message that was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub point: Option<Resume>,
    /// The call that waited for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caller: Option<FrameId>,
    /// The activation that made its call without waiting for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<ActivationId>,
    /// The casts that the method names, as they were.
    #[serde(default, skip_serializing_if = "Args::is_empty")]
    pub casts: Args,
    #[serde(default, skip_serializing_if = "Captured::is_empty")]
    pub stdout: Captured,
    #[serde(default, skip_serializing_if = "Captured::is_empty")]
    pub stderr: Captured,
    /// What an agent was given, word for word. Other briefs are made again from `point`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub brief: Option<Arc<str>>,
    /// The model that its agent named, or else the one that it was asked to use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The files that its agent was seen to change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<FileDiff>,
}

/// A change says what an item now is, never how it differs. Replaying changes over files that
/// already show some of them therefore gives the right state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Put(Item),
    Drop(ItemKey),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEffect {
    pub path: GardenPath,
    pub text: Arc<str>,
    pub edit: Edit,
}

/// Each says what the file held before, so that recovery can tell how far it got.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Write { was: Option<Digest> },
    Append { at: u64 },
}

/// A file before an effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Former {
    Absent,
    /// With contents that are not kept: the effect appends, or they are too large.
    Present,
    /// As this record wrote it.
    Written(Seq),
    Text {
        text: String,
        modified: Timestamp,
    },
    Binary {
        hex: String,
        modified: Timestamp,
    },
}

impl Former {
    /// The contents that it holds itself, and when they were written.
    pub fn copy(&self) -> Option<(Vec<u8>, Timestamp)> {
        match self {
            Self::Text { text, modified } => Some((text.as_bytes().into(), *modified)),
            Self::Binary { hex, modified } => Some((hex::decode(hex).ok()?, *modified)),
            Self::Absent | Self::Present | Self::Written(_) => None,
        }
    }
}
