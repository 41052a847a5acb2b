//! Animators that are functions of the program which embeds the engine.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::JoinHandle;

use super::capture::{Capture, conclude};
use super::{FileWrite, Finish, Job, Shared, Stage, Stop};
use crate::model::{RunId, Stream, fold};

/// One attempt at a segment, as an animator is given it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The insets that the animator `reads`, filled in. Without that setting, the brief.
    pub text: String,
    /// The entity's path in the garden.
    pub entity: String,
    /// The folder to work in. It is not this process's working folder.
    pub workdir: PathBuf,
    /// The run that the step is part of.
    pub run: RunId,
    /// The same for every attempt, so it can serve as an idempotency key.
    pub key: String,
    /// From 1.
    pub attempt: u32,
}

/// What a step that succeeded prints, and the files that it writes exactly once.
#[derive(Clone, Debug, Default)]
pub struct Output {
    text: String,
    writes: Vec<FileWrite>,
}

impl Output {
    /// An output that writes no file.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), writes: Vec::new() }
    }

    /// Replaces a file in the entity's folder, when the step is committed.
    #[must_use]
    pub fn write(self, path: impl Into<String>, text: impl Into<Arc<str>>) -> Self {
        self.and(FileWrite { path: path.into(), text: text.into(), append: false })
    }

    /// Adds to the end of a file in the entity's folder, when the step is committed.
    #[must_use]
    pub fn append(self, path: impl Into<String>, text: impl Into<Arc<str>>) -> Self {
        self.and(FileWrite { path: path.into(), text: text.into(), append: true })
    }

    fn and(mut self, write: FileWrite) -> Self {
        self.writes.push(write);
        self
    }
}

/// Why a step failed. Its text goes to the log and to the caller.
pub type StepError = Box<dyn Error + Send + Sync>;

type Start = dyn Fn(Step) -> JoinHandle<Result<Output, StepError>> + Send + Sync;

/// The program's animators, each under the name of its `# Animator` facet.
#[derive(Clone, Default)]
pub struct Animators(HashMap<String, Arc<Start>>);

impl Animators {
    /// Adds one. Its steps are tasks of the tokio runtime that this is called in, and one that is
    /// cancelled or times out is dropped at its next `await`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    #[must_use]
    pub fn with<F>(
        mut self,
        name: &str,
        animate: impl Fn(Step) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Output, StepError>> + Send + 'static,
    {
        let (host, animate) = (Handle::current(), Arc::new(animate));
        let start = move |step| {
            // Even the call is made there, so that it can neither block nor crash the commit loop.
            let animate = animate.clone();
            host.spawn(async move { animate(step).await })
        };
        self.0.insert(fold(name), Arc::new(start));
        self
    }
}

pub(super) async fn run(
    shared: &Shared,
    job: &Job,
    name: &str,
    text: &str,
    stage: &Stage,
    stop: &mut Stop,
) -> Finish {
    let Some(start) = shared.embedded.0.get(&fold(name)) else {
        return Finish::hopeless(format!(
            "the animator `{name}` is embedded in another program; retry the run while that one \
             has the garden"
        ));
    };
    let mut task = start(Step {
        text: text.into(),
        entity: job.entity.to_string(),
        workdir: stage.workdir.clone(),
        run: job.run,
        key: job.key.to_string(),
        attempt: job.attempt,
    });
    let limit = job.timeout.unwrap_or(Duration::MAX);
    let cut_short = tokio::select! {
        biased;
        ended = &mut task => return match ended {
            Ok(Ok(output)) => succeed(shared, job, output, stop).await,
            Ok(Err(error)) => Finish::failed(1, error),
            Err(crash) if crash.is_panic() => Finish::failed(1, crash),
            // The host's runtime is shutting down, so the step runs again at the next start.
            Err(_) => {
                stop.requested().await;
                Finish::stopped()
            }
        },
        () = stop.requested() => Finish::stopped(),
        () = tokio::time::sleep(limit) => Finish::timed_out(limit),
    };
    // The next attempt must not overlap this one.
    task.abort();
    _ = task.await;
    cut_short
}

async fn succeed(
    shared: &Shared,
    job: &Job,
    Output { text, writes }: Output,
    stop: &mut Stop,
) -> Finish {
    let [mut stdout, stderr] =
        [Stream::Stdout, Stream::Stderr].map(|s| Capture::new(shared, job, s));
    let printed = stdout.append(&text).await.and_then(|()| stdout.show_rest());
    let finish = conclude(Finish { writes, ..Finish::default() }, printed, stdout, stderr).await;
    shared.locks.guard_writes(job, finish, stop).await
}
