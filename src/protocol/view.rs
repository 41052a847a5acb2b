//! What the runtime shows of itself. Any text in here may come from a user or a program.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{DebugView, FileDiff, LinkView, Stack};
use crate::model::{
    Activation, ActivationId, Animator, AskId, Budget, Call, Chirp, Cost, Detail, Diagnostic,
    EntityName, FileEffect, GraphNode, MessageId, MethodText, Moment, RunId, Seq, Spent,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusView {
    pub root: PathBuf,
    /// False when no runtime is up, and a short command is looking for itself.
    pub works: bool,
    pub paused: bool,
    /// It paused because this user has never run it, and it has no console of its own.
    pub awaits_first_run: bool,
    /// Oldest first.
    pub active: Vec<Active>,
    /// Messages in hoppers that have not started.
    pub queued: usize,
    pub timers: usize,
    /// The first of them to end.
    #[serde(default)]
    pub next_timer: Option<Waiting>,
    pub decisions: usize,
    pub notices: usize,
    /// What a step would perform.
    pub next: Option<Waiting>,
    pub debug: DebugView,
    /// The newest entry of history.
    pub head: Seq,
    /// By agents, today. `None` until one has run.
    pub spent: Option<Spent>,
    pub daily_budget: Option<Budget>,
    /// Where webhooks are taken.
    pub hooks: Option<std::net::SocketAddr>,
    /// `None` unless the garden joins a cluster.
    #[serde(default)]
    pub link: Option<LinkView>,
    /// Trouble that stops no work, such as a file that could not be read.
    pub warnings: Vec<String>,
}

impl StatusView {
    /// Its warnings, after what keeps letters from other gardens.
    pub fn troubles(&self) -> impl Iterator<Item = &str> {
        let link = self.link.as_ref().and_then(LinkView::trouble);
        link.into_iter().chain(self.warnings.iter().map(String::as_str))
    }
}

/// An activation that is running. Its call is clipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Active {
    pub id: ActivationId,
    pub run: RunId,
    pub entity: EntityName,
    pub call: Call,
    pub animator: Animator,
    pub attempt: u32,
    pub started: Timestamp,
    /// So far. `None` unless it is an agent.
    pub cost: Option<Cost>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityView {
    pub entity: EntityName,
    pub state: EntityState,
    /// Messages that have not started.
    pub hopper: usize,
    pub animators: Vec<Animator>,
    pub methods: Vec<Signature>,
    /// Its nodes, if it is a contract that has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub graph: Vec<GraphNode>,
    /// Why it is broken.
    pub problems: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Roll {
    pub edition: u64,
    /// These are all that there are. Otherwise only their states and hoppers have changed.
    pub is_whole: bool,
    pub entities: Vec<EntityView>,
}

/// Where several hold, the first that is listed here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EntityState {
    Broken,
    Running,
    /// The notice of a failed run is open in its inbox.
    Failed,
    NeedsYou,
    /// For a return.
    Awaiting,
    Passive,
}

impl fmt::Display for EntityState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Broken => "broken",
            Self::Running => "running",
            Self::Failed => "failed",
            Self::NeedsYou => "needs you",
            Self::Awaiting => "awaiting",
            Self::Passive => "passive",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub method: String,
    pub params: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HopperView {
    /// Running ones, then waiting ones from the oldest, then timers.
    pub messages: Vec<Waiting>,
    /// How many there are in all.
    pub total: usize,
}

/// A message in a hopper. Its call is clipped, and names the method as the log does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub id: MessageId,
    pub run: RunId,
    pub entity: EntityName,
    pub call: Call,
    pub running: bool,
    /// A person has set it aside.
    pub is_held: bool,
    /// The animator that a person chose for it.
    pub swapped: Option<String>,
    /// When its timer ends.
    pub due: Option<Timestamp>,
    /// The continuation that rides on it: whose, and which.
    pub then: Option<(EntityName, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AskView {
    pub id: AskId,
    /// The message that asks. It stays the same when the question is put again.
    pub message: Option<MessageId>,
    /// The step was swapped to a person, and can be handed back.
    pub is_swapped: bool,
    pub run: RunId,
    pub kind: AskViewKind,
    pub entity: EntityName,
    /// Markdown for a decision, plain text for a notice.
    pub text: String,
    /// Empty when any text will do.
    pub choices: Vec<String>,
    /// The method that asks, or a notice's channel.
    pub subject: String,
    pub suggests: Option<Chirp>,
    /// It is the notice of a failed run, which can be retried.
    pub failure: bool,
    pub urgency: Urgency,
    pub at: Timestamp,
}

/// The most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Urgency {
    /// Work goes on once a person answers, or sends the suggested chirp.
    Waiting,
    Failure,
    News,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AskViewKind {
    Decision,
    Notice,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub seq: Seq,
    pub moment: Moment,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ActivationView {
    pub progress: Progress,
    /// Markdown.
    pub brief: String,
    pub detail: Detail,
    pub effects: Vec<FileEffect>,
    /// Its effects, and what its agent was seen to change.
    pub diffs: Vec<FileDiff>,
    pub sent: Vec<Chirp>,
    pub source: Option<SourceView>,
    pub stack: Stack,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    Running(Active),
    Finished { run: RunId, activation: Activation, ended: Timestamp },
}

/// A method as the activation saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceView {
    pub method: MethodText,
    /// The lines of the file that hold the segment and its statements.
    pub segment: std::ops::Range<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub run: RunId,
    pub chirp: Chirp,
    pub delivery: Delivery,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Queued,
    /// Queued, but the entity holds it until these are mended.
    Held(Vec<Diagnostic>),
    /// In the outbox, for another garden.
    Outbound,
    /// Its key was used before, so nothing was sent.
    Repeated,
    /// Sent from inside a step, and takes effect if that step succeeds.
    WithStep,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    pub ask: AskView,
    /// The suggested chirp, if it was performed.
    pub sent: Option<Chirp>,
    /// The files that it was about have changed since they were shown, so it will be asked again.
    pub is_stale: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stepped {
    /// Nothing was waiting.
    Idle,
    /// An activation finished, or put its decision to a person.
    Did(Box<Entry>),
}

/// What pruning dropped.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pruned {
    pub runs: usize,
    pub activations: usize,
    pub replies: usize,
    /// Long standard error, and files that were set aside.
    pub files: usize,
    pub bytes: u64,
}
