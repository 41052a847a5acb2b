//! A gate's `run` check.

use std::ffi::OsStr;
use std::io::Write;
use std::time::Duration;

use tokio::io::AsyncReadExt;

use super::checks::{Objection, Verdict};
use crate::animate::kept::Pipes;
use crate::animate::{Job, Shared, Stage, Stop};
use crate::language::code::{Code, Dialect, assignments};
use crate::model::{Stream, last_lines};
use crate::process::{CANNOT_RUN, NOT_FOUND};

/// How much of the end of its output a refusal quotes.
const TAIL_BYTES: usize = 4 << 10;
const TAIL_LINES: usize = 40;

/// `None` if the step was stopped.
pub async fn run(
    shared: &Shared,
    job: &Job,
    (code, values): (&Code, &[String]),
    stage: &Stage,
    stop: &mut Stop,
) -> Option<Verdict> {
    let start = async {
        let mut script = tempfile::NamedTempFile::new_in(&stage.tmp)?;
        let variables = assignments(code, values, &[]).map_err(std::io::Error::other)?;
        let lines_before = "\n".repeat(code.line.saturating_sub(1));
        write!(script, "exec 2>&1;{variables}{lines_before}{}", code.source)?;
        let shell: &[&str] = if code.dialect == Dialect::Bash {
            &["bash", "-eo", "pipefail"]
        } else {
            &["sh", "-e"]
        };
        let argv: Vec<_> = shell.iter().map(OsStr::new).chain([script.path().as_ref()]).collect();
        let started = stage.start(shared, job, &argv, &[]).await?;
        std::io::Result::Ok((script, started))
    };
    let (script, (mut kept, Pipes { stdin, stdout, stderr })) = match start.await {
        Ok(started) => started,
        Err(error) => return Some(Err(Objection::CannotRun(error.to_string()))),
    };
    drop(stdin);
    // Only a failure to start the shell is on standard error.
    let (mut output, mut tail) = (stdout.chain(stderr), Vec::new());
    let limit = job.timeout.unwrap_or(Duration::MAX);
    let follow = async {
        let mut chunk = vec![0; 64 << 10];
        while let Ok(bytes @ 1..) = output.read(&mut chunk).await {
            shared.listener.output(
                job.id,
                Stream::Stderr,
                &String::from_utf8_lossy(&chunk[..bytes]),
            );
            tail.extend(&chunk[..bytes]);
            tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
        }
    };
    let whole = tokio::time::timeout(limit, async { tokio::join!(kept.wait(), follow).0 });
    let ended = stop.unless(whole).await;
    kept.end().await;
    let tail = String::from_utf8_lossy(&tail)
        .replace(&*script.path().to_string_lossy(), code.file.as_str());
    let tail: String =
        last_lines(&tail, TAIL_LINES).into_iter().flat_map(|line| ["\n    ", line]).collect();
    Some(match ended? {
        Ok(0) => Ok(()),
        Ok(status @ (CANNOT_RUN | NOT_FOUND)) => {
            Err(Objection::CannotRun(format!("status {status}{tail}")))
        }
        Ok(status) => Err(Objection::No(format!("status {status}{tail}"))),
        Err(_) => {
            let limit = humantime::format_duration(limit);
            Err(Objection::CannotRun(format!("timed out after {limit}{tail}")))
        }
    })
}
