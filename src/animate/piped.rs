//! Runs a command that reads a text on standard input and replies on standard output.

use std::future::pending;
use std::time::Duration;

use tokio::io::AsyncWriteExt;

use super::capture::{Capture, conclude};
use super::kept::Pipes;
use super::{Finish, Job, Shared, Stage, Stop};
use crate::model::Stream;

pub async fn run(
    shared: &Shared,
    job: &Job,
    command: &str,
    text: &str,
    stage: &Stage,
    stop: &mut Stop,
) -> Finish {
    let started = stage.start(shared, job, &["sh", "-c", command], &[]).await;
    let (mut kept, Pipes { mut stdin, stdout: mut printed, stderr: mut complained }) = match started
    {
        Ok(started) => started,
        Err(error) => return Finish::not_started(error),
    };
    let [mut stdout, mut stderr] =
        [Stream::Stdout, Stream::Stderr].map(|stream| Capture::new(shared, job, stream));
    let feed = async move {
        // A command need not read its input.
        _ = stdin.write_all(text.as_bytes()).await;
        drop(stdin);
        pending().await
    };
    let limit = job.timeout.unwrap_or(Duration::MAX);
    let finish = tokio::select! {
        biased;
        status = kept.wait() => Finish { status, ..Finish::default() },
        () = stop.requested() => Finish::stopped(),
        () = tokio::time::sleep(limit) => Finish::timed_out(limit),
        finish = feed => finish,
        error = stdout.follow(&mut printed) => Finish::failed(1, error),
        error = stderr.follow(&mut complained) => Finish::failed(1, error),
    };
    kept.end().await;
    let drained = stdout.drain(&printed).and(stderr.drain(&complained));
    conclude(finish, drained, stdout, stderr).await
}
