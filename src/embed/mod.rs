//! The library's public surface: a garden that runs inside another program.

mod outcome;
mod program;

use std::path::{Path, PathBuf};

pub use outcome::{Decision, Outcome};
pub use program::Program;

pub use crate::animate::embedded::{Animators, Output, Step, StepError};
use crate::client::{self, Options, Role, Session, Start, Telemetry};
pub use crate::model::RunId;
use crate::protocol::Question;
use crate::protocol::request::{Answer, Cancel, Chirp, Retry, Settle, Typed};

/// Why a garden could not be opened, or a request was refused. It is written for people to read.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);

/// A message to send.
#[derive(Clone, Debug)]
pub struct Message(Chirp);

impl Message {
    /// `statement` is a Do, such as `do greet`.
    pub fn new(entity: impl Into<String>, statement: impl Into<String>) -> Self {
        let message =
            Typed { entity: entity.into(), statement: statement.into(), args: Vec::new() };
        Self(Chirp { message, key: None })
    }

    /// Adds an argument. Its value is never read as program text.
    #[must_use]
    pub fn with(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.message.args.push((name.into(), value.into()));
        self
    }

    /// If the entity has had a message with this key, nothing is sent, and the run is that one's.
    #[must_use]
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.0.key = Some(key.into());
        self
    }
}

/// A garden that this process runs, on a thread of its own, as `garden serve` would. The console
/// and the other commands reach it as usual.
pub struct Garden {
    root: PathBuf,
    session: Session,
}

impl Garden {
    /// Recovers the garden at or above `folder`, and starts on the work that waits there. Fails if
    /// another process runs it.
    pub async fn open(
        _program: Program,
        folder: impl AsRef<Path>,
        animators: Animators,
    ) -> Result<Self, Error> {
        let open = async {
            let root = client::find(Some(folder.as_ref()))?;
            let options = Options::new(root.clone(), Role::Server, Start::Running)?;
            let session = Session::open(&Options { embedded: animators, ..options }, false).await?;
            if let Some(pid) = session.attached_to() {
                anyhow::bail!("process {pid} already runs the garden {}", root.display());
            }
            Ok(Self { root, session })
        };
        open.await.map_err(Error)
    }

    /// Puts a message in its entity's hopper. When this returns, the message is on disk.
    pub async fn send(&self, message: Message) -> Result<RunId, Error> {
        Ok(self.ask(message.0).await?.run)
    }

    /// Waits until a run is over, or cannot go on without a person. It waits out timers.
    pub async fn wait(&self, run: RunId) -> Result<Outcome, Error> {
        let rest = self.ask(Settle { run: Some(run), whole_garden: false }).await?;
        Outcome::of(*rest, &self.root).map_err(Error)
    }

    /// Answers a decision, by its [`Decision::id`].
    pub async fn answer(&self, decision: &str, text: impl Into<String>) -> Result<(), Error> {
        self.ask(Answer { id: decision.into(), text: Some(text.into()), status: 0 }).await.map(drop)
    }

    /// Ends a run, and waits until none of its steps is left.
    pub async fn cancel(&self, run: RunId) -> Result<(), Error> {
        self.ask(Cancel { run: run.to_string() }).await.map(drop)
    }

    /// Takes a failed run up again where it failed.
    pub async fn retry(&self, run: RunId) -> Result<(), Error> {
        self.ask(Retry { run: run.to_string() }).await.map(drop)
    }

    /// Stops the running steps, which run again next time, and brings the entities' folders up to
    /// date. Dropping a garden does the same without waiting.
    pub async fn close(self) -> Result<(), Error> {
        let closed = self.session.close().await;
        if let Some(telemetry) = Telemetry::from_env() {
            tokio::task::spawn_blocking(move || telemetry.flush()).await.ok();
        }
        closed.map_err(Error)
    }

    async fn ask<Q: Question>(&self, question: Q) -> Result<Q::Answer, Error> {
        self.session.client.ask(question).await.map_err(|refusal| Error(refusal.into()))
    }
}
