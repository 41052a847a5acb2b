//! One piece of code, from asking for a worker to its finish.

use std::borrow::Cow;
use std::io;

use super::capture::{Capture, conclude};
use super::pace::{Clock, stay_awake, supervise};
use super::pool::{Admission, Kind, Worker};
use super::{Finish, Job, Shared, Stage, Stop, python, shell};
use crate::language::code::{Code, Dialect};
use crate::model::Stream;
use crate::process::{Exit, Keeper, frame};

/// Code, with what it is given.
#[derive(Clone, Copy)]
pub struct Script<'a> {
    pub code: &'a Code,
    pub values: &'a [String],
    pub args: &'a [(String, String)],
    /// `None` is the entity's folder, unconfined.
    pub stage: Option<&'a Stage>,
}

impl<'a> Script<'a> {
    pub fn workdir(self) -> Option<Cow<'a, str>> {
        self.stage.map(|stage| stage.workdir.to_string_lossy())
    }

    /// A worker cannot leave its confinement, so such a step has one to itself.
    fn confined_stage(self) -> Option<&'a Stage> {
        self.stage.filter(|stage| stage.is_confined)
    }
}

pub async fn run(shared: &Shared, job: &Job, script: Script<'_>, stop: &mut Stop) -> Finish {
    let kind = match script.code.dialect {
        Dialect::Python => Kind::Python(job.entity.clone()),
        Dialect::Sh | Dialect::Bash => Kind::Shell,
    };
    let Some(Some(mut admission)) = stop.unless(shared.pool.admit(&kind)).await else {
        return Finish::stopped();
    };
    let finish = loop {
        let worker = match stop.unless(hire(shared, &kind, script.confined_stage())).await {
            Some(Ok(worker)) => worker,
            Some(Err(error)) => return Finish::not_started(error),
            None => return Finish::stopped(),
        };
        if let Some(finish) = attempt(shared, job, script, worker, &mut admission, stop).await {
            break finish;
        }
    };
    drop(admission);
    shared.locks.guard_writes(job, finish, stop).await
}

async fn hire(shared: &Shared, kind: &Kind, confined: Option<&Stage>) -> io::Result<Worker> {
    if confined.is_none()
        && let Some(worker) = shared.pool.take(kind)
    {
        return Ok(worker);
    }
    // Boxed, so that thousands of queued jobs do not each carry room for it.
    let (keeper, outputs) = Box::pin(shared.launcher.start(kind, confined)).await?;
    Ok(shared.pool.enrol(kind.clone(), keeper, outputs))
}

/// How a worker's part in a step ended.
enum Verdict {
    /// It can take another step.
    Ready(Finish),
    /// It must be ended.
    Spent(Finish),
    /// It died in the step, or while starting.
    Died,
    /// It had died while idle, so the step has not begun.
    Stale,
}

/// `None` if another worker should be tried.
async fn attempt(
    shared: &Shared,
    job: &Job,
    script: Script<'_>,
    mut worker: Worker,
    admission: &mut Admission,
    stop: &mut Stop,
) -> Option<Finish> {
    let request = match script.code.dialect {
        Dialect::Python => Ok(python::request(job, script, &mut worker.known)),
        Dialect::Sh | Dialect::Bash => shell::request(job, script),
    };
    let request = match request {
        Ok(request) => request,
        Err(objection) => {
            if script.confined_stage().is_none() {
                shared.pool.give_back(worker);
            }
            return Some(Finish::failed(1, objection));
        }
    };
    shared.pool.assign(&worker, Some(job.id));
    let [mut stdout, mut stderr] =
        [Stream::Stdout, Stream::Stderr].map(|s| Capture::new(shared, job, s));
    let Worker { keeper, outputs: [printed, complained], is_warm, .. } = &mut worker;
    let clock = Clock::default();
    let (pid, control) = (keeper.pid, keeper.control.clone());
    let may_be_short = *is_warm && script.code.dialect == Dialect::Python;
    let supervision = async {
        if may_be_short && !shared.pool.is_crowded() {
            stay_awake().await;
        }
        supervise(job.timeout, &clock, &mut admission.turn, pid, &control).await
    };
    let verdict = tokio::select! {
        biased;
        verdict = converse(shared, job, keeper, is_warm, &request, &clock) => {
            verdict.unwrap_or_else(|error| Verdict::Spent(Finish::failed(1, error)))
        }
        () = stop.requested() => Verdict::Spent(Finish::stopped()),
        limit = supervision => Verdict::Spent(Finish::timed_out(limit)),
        error = stdout.follow(printed) => Verdict::Spent(Finish::failed(1, error)),
        error = stderr.follow(complained) => Verdict::Spent(Finish::failed(1, error)),
    };
    let is_reusable = matches!(verdict, Verdict::Ready(_)) && script.confined_stage().is_none();
    let finish = match verdict {
        Verdict::Ready(finish) if is_reusable => finish,
        Verdict::Ready(finish) | Verdict::Spent(finish) => {
            keeper.end().await;
            finish
        }
        Verdict::Died | Verdict::Stale if shared.pool.is_closed() => {
            keeper.end().await;
            Finish::stopped()
        }
        Verdict::Died => post_mortem(keeper.end().await),
        Verdict::Stale => return None,
    };
    let drained = stdout.drain(printed).and(stderr.drain(complained));
    if is_reusable {
        shared.pool.give_back(worker);
    }
    admission.turn = None;
    Some(conclude(finish, drained, stdout, stderr).await)
}

fn post_mortem(exit: Exit) -> Finish {
    match exit {
        Exit::KeeperKilled(status) => {
            Finish::failed(status, "the process that kept the step was killed")
        }
        Exit::Kept(0) => Finish::failed(
            1,
            "Python was replaced by another program, so the step's effects are lost",
        ),
        Exit::Kept(status @ 129..) => {
            Finish::failed(status, format!("ended by signal {}", status - 128))
        }
        Exit::Kept(status) => Finish { status, ..Finish::default() },
    }
}

/// Sends the request, and grants the entity's lock if the worker asks for it.
async fn converse(
    shared: &Shared,
    job: &Job,
    keeper: &mut Keeper,
    is_warm: &mut bool,
    request: &[u8],
    clock: &Clock,
) -> io::Result<Verdict> {
    let was_warm = std::mem::replace(is_warm, true);
    if shared.pool.is_closed() || !was_warm && keeper.receive().await?.is_none() {
        return Ok(Verdict::Died);
    }
    clock.resume();
    if !keeper.send(request).await {
        return Ok(if was_warm { Verdict::Stale } else { Verdict::Died });
    }
    let mut lock = None;
    while let Some(fields) = keeper.receive().await? {
        if fields != ["lock"] {
            let garbled = || io::Error::other("the step wrote to its worker's private socket");
            let (mut finish, is_ready) = read_report(fields).ok_or_else(garbled)?;
            finish.lock = lock.filter(|_| finish.status == 0);
            return Ok(if is_ready { Verdict::Ready(finish) } else { Verdict::Spent(finish) });
        }
        if lock.is_none() {
            clock.pause();
            tokio::select! {
                biased;
                guard = shared.locks.exclusive(&job.entity) => lock = Some(guard),
                _ = keeper.receive() => break,
            }
            clock.resume();
        }
        keeper.send(&frame::encode(["granted"])).await;
    }
    Ok(Verdict::Died)
}

/// A report is `done`, a status, whether the worker is `ready` for more, and the effects.
fn read_report(fields: Vec<String>) -> Option<(Finish, bool)> {
    let mut fields = fields.into_iter();
    fields.next().filter(|word| word == "done")?;
    let mut finish = Finish { status: fields.next()?.parse().ok()?, ..Finish::default() };
    let is_ready = fields.next()? == "ready";
    python::read_effects(fields, &mut finish)?;
    Some((finish, is_ready))
}
