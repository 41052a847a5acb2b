//! What the runtime asks of an animator, and what comes back.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::EntityLock;
use crate::language::code::Code;
use crate::language::{Agent, Gate, OwnAnimator, Worktree};
use crate::model::{
    ActivationId, Call, Captured, Cost, Ending, EntityName, FileDiff, MessageId, Price, RunId,
};
use crate::process::{CANNOT_RUN, NOT_FOUND};
use crate::workspace::Fence;

pub struct Job {
    pub id: ActivationId,
    pub run: RunId,
    pub key: MessageId,
    pub entity: EntityName,
    pub attempt: u32,
    /// Time spent waiting for a worker or for the entity's lock does not count.
    pub timeout: Option<Duration>,
    /// The entity's concurrency is above 1.
    pub shared: bool,
    pub work: Work,
    pub site: Site,
}

impl Job {
    /// What tells a process which step it is part of.
    pub(super) fn variables(&self) -> [(&'static str, String); 4] {
        [
            ("GARDEN_ENTITY", self.entity.as_str().to_owned()),
            ("GARDEN_RUN", self.run.to_string()),
            ("GARDEN_ATTEMPT", self.attempt.to_string()),
            ("GARDEN_KEY", self.key.to_string()),
        ]
    }
}

pub enum Work {
    Code {
        code: Arc<Code>,
        /// One for each hole.
        values: Vec<String>,
        /// Python's `args`.
        args: Vec<(String, String)>,
    },
    /// An own animator with `reads`. It is code, not an agent.
    Piped {
        reader: OwnAnimator,
        text: String,
    },
    Agent(AgentWork),
    /// A person is about to be asked, in a segment with a gate or `about`.
    Question,
    /// They answered with status 0, and this is the output.
    Answer(String),
}

pub struct AgentWork {
    pub agent: Agent,
    pub brief: String,
    pub model: Option<String>,
    pub cap_usd: Option<f64>,
    pub price: Option<Price>,
}

/// Where a step runs, and what it is held to. Globs are relative to the working folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    /// Absolute. `None` is the entity's folder.
    pub workdir: Option<PathBuf>,
    pub worktree: Option<Worktree>,
    pub writes: Option<Vec<String>>,
    pub gate: Gate,
    pub about: Vec<String>,
    /// A file outside the working folder that it may write too.
    pub notes: Option<PathBuf>,
    /// The variables whose values are kept out of what it prints.
    pub secrets: Vec<String>,
    /// In a fork, for a step with a `workdir` or a `worktree`.
    pub fence: Option<Arc<Fence>>,
}

#[derive(Debug, Default)]
pub struct Finish {
    pub status: i32,
    pub ending: Ending,
    /// Why the step failed, when its standard error does not say.
    pub error: Option<String>,
    pub stdout: Captured,
    pub stderr: Captured,
    /// A step that failed has no writes, sends or lock.
    pub writes: Vec<FileWrite>,
    /// The files that an agent was seen to change.
    pub changed: Vec<FileDiff>,
    /// Each entity's name is as the step wrote it.
    pub sends: Vec<(String, Call)>,
    /// `None` unless an agent ran.
    pub cost: Option<Cost>,
    /// The model that an agent said it used.
    pub model: Option<String>,
    /// Files that an agent may not change and that changed while it ran. They have been put back
    /// as they were, and the changes are kept until [`super::Animators::settle_aside`].
    pub set_aside: Vec<String>,
    /// The folders in which a person can read those changes.
    pub kept_in: Vec<String>,
    /// What a person should be told, however the step ended. One line each.
    pub notices: Vec<String>,
    /// To be dropped once the writes are in their files.
    pub lock: Option<EntityLock>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileWrite {
    /// Relative to the entity's folder.
    pub path: String,
    pub text: Arc<str>,
    pub append: bool,
}

impl Finish {
    pub(super) fn failed(status: i32, error: impl ToString) -> Self {
        Self { status, error: Some(error.to_string()), ..Self::default() }
    }

    pub(super) fn hopeless(error: impl ToString) -> Self {
        Self { ending: Ending::Hopeless, ..Self::failed(1, error) }
    }

    /// Fails the step, and keeps what it printed and cost. An earlier failure keeps its status.
    pub(super) fn overrule(&mut self, failure: Self) {
        let is_final = failure.ending == Ending::Hopeless && self.ending != Ending::Stopped;
        if self.status == 0 {
            (self.status, self.ending) = (failure.status, failure.ending);
        } else if is_final {
            self.ending = Ending::Hopeless;
        }
        let errors = self.error.take().into_iter().chain(failure.error);
        self.error = errors.reduce(|first, second| format!("{first}\n{second}"));
        self.notices.extend(failure.notices);
        (self.writes, self.sends, self.lock) = Default::default();
    }

    pub(super) fn not_started(error: io::Error) -> Self {
        let is_missing = error.kind() == io::ErrorKind::NotFound;
        Self::failed(if is_missing { NOT_FOUND } else { CANNOT_RUN }, error)
    }

    pub(super) fn timed_out(limit: Duration) -> Self {
        let error = format!("timed out after {}", humantime::format_duration(limit));
        Self { ending: Ending::TimedOut, ..Self::failed(Ending::TIMEOUT_STATUS, error) }
    }

    pub(super) fn stopped() -> Self {
        Self { status: 130, ending: Ending::Stopped, ..Self::default() }
    }
}
