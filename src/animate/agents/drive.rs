//! The loop that runs an agent: it writes, reads, asks, and in the end judges.

use std::future::pending;
use std::io;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::time::{Instant, MissedTickBehavior, interval};

use super::dialect::{Dialect, Launch, Order};
use super::lines::Lines;
use super::report::{Report, Request};
use super::transcript::Transcript;
use super::trouble::{Cause, Trouble};
use crate::animate::capture::{self, Capture};
use crate::animate::kept::{Kept, Pipes};
use crate::animate::pace::Clock;
use crate::animate::secrets::Secrets;
use crate::animate::{Finish, Job, Shared, Stop};
use crate::model::{AgentEvent, Cost, Ending, Price, Stream};
use crate::process::NOT_FOUND;

const GLANCE: Duration = Duration::from_millis(100);
/// How long a program has to give its cost and go, once it is asked to.
const GRACE: Duration = Duration::from_secs(3);

pub async fn run(
    shared: &Shared,
    job: &Job,
    order: &Order<'_>,
    launch: Launch,
    stop: &mut Stop,
) -> Finish {
    let Launch { name, arguments, dialect, if_missing, login } = launch;
    let started = order.stage.start(shared, job, &arguments.argv, &arguments.environment).await;
    let (mut kept, pipes) = match started {
        Ok(started) => started,
        Err(error) => return Finish { cost: Some(Cost::default()), ..Finish::not_started(error) },
    };
    let mut session = Session {
        shared,
        job,
        price: order.work.price,
        dialect,
        report: Report::default(),
        transcript: Transcript::default(),
        capture: Capture::new(shared, job, Stream::Stderr),
        cut_short: None,
    };
    session.dialect.begin(&order.work.brief, &mut session.report);
    let status = session.converse(&mut kept, pipes, stop).await;
    kept.end().await;

    let Session { report, capture, cut_short, .. } = session;
    let finish = match (cut_short, status) {
        (Some(finish), _) => finish,
        (None, Err(error)) => Finish::failed(1, error),
        (None, Ok(status)) => match (report.verdict, status) {
            (Some(Ok(())), Some(0) | None) => Finish::default(),
            _ if shared.pool.is_closed() => Finish::stopped(),
            (Some(Err(trouble)), _) => explain(trouble, &name, &login),
            (None, Some(NOT_FOUND)) => {
                Finish { ending: Ending::Hopeless, ..Finish::failed(NOT_FOUND, if_missing) }
            }
            (_, Some(0) | None) => Finish::failed(1, format!("{name} ended without finishing")),
            (_, Some(status)) => Finish::failed(status, format!("{name} exited with {status}")),
        },
    };
    let (cost, model) = (Some(report.cost.priced(order.work.price)), report.model);
    let message = Secrets::of(&job.site.secrets).hidden_in(&report.message);
    match (capture::hold(shared, job, &message).await, capture.finish().await) {
        (Ok(stdout), Ok(stderr)) => Finish { stdout, stderr, cost, model, ..finish },
        (Err(error), _) | (_, Err(error)) => Finish { cost, model, ..Finish::failed(1, error) },
    }
}

/// The status is always 1: these programs' own may be 0, or look like a signal's.
fn explain(Trouble { cause, text }: Trouble, name: &str, login: &str) -> Finish {
    let (ending, error) = match cause {
        Cause::LoggedOut => {
            (Ending::Hopeless, format!("{name} is not logged in: {login} ({text})"))
        }
        Cause::Limited(reset) => {
            (Ending::Limited(reset), format!("{name} met its provider's limit: {text}"))
        }
        Cause::Capped => (Ending::Capped, format!("{name} stopped at its budget: {text}")),
        Cause::Other => (Ending::Exited, format!("{name} failed: {text}")),
    };
    Finish { ending, ..Finish::failed(1, error) }
}

struct Session<'a> {
    shared: &'a Shared,
    job: &'a Job,
    price: Option<Price>,
    dialect: Box<dyn Dialect>,
    report: Report,
    transcript: Transcript,
    capture: Capture<'a>,
    /// How the step ends, if that was not the agent's doing.
    cut_short: Option<Finish>,
}

impl Session<'_> {
    /// Gives the program's exit status, or `None` if it had to be killed.
    async fn converse(
        &mut self,
        kept: &mut Kept,
        pipes: Pipes,
        stop: &mut Stop,
    ) -> io::Result<Option<i32>> {
        let mut stdin = Some(pipes.stdin);
        let (mut stdout, mut stderr) = (Lines::new(pipes.stdout), Lines::new(pipes.stderr));
        let mut answers = FuturesUnordered::<LocalBoxFuture<(usize, Option<usize>)>>::new();
        let mut glances = interval(GLANCE);
        glances.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let clock = Clock::default();
        let mut enough = Stop::Possible(self.shared.listener.enough(self.job.id));
        // Set once the program is to go.
        let mut deadline = None;
        let status = loop {
            for Request { key, question, choices } in std::mem::take(&mut self.report.requests) {
                let answer = self.shared.listener.permission(self.job.id, question, choices);
                answers.push(Box::pin(async move { (key, answer.await.ok()) }));
            }
            if deadline.is_none() && (self.cut_short.is_some() || self.report.is_settled) {
                deadline = Some(Instant::now() + GRACE);
                answers.clear();
                self.dialect.interrupt(&mut self.report).inspect(|&signal| kept.signal(signal));
            }
            stdin.take_if(|_| self.report.is_input_whole && self.report.input.is_empty());
            clock.pause();
            if answers.is_empty() {
                clock.resume();
            }
            self.publish().await?;
            tokio::select! {
                status = kept.wait() => break Some(status),
                () = either(stop, &mut enough), if deadline.is_none() => match self.report.verdict {
                    // The work is done and paid for, so it is left to exit.
                    Some(Ok(())) => deadline = Some(Instant::now() + GRACE),
                    _ => self.cut_short = Some(Finish::stopped()),
                },
                _ = glances.tick() => {
                    self.dialect.glance(&mut self.report);
                    match (deadline, self.job.timeout) {
                        (Some(deadline), _) if Instant::now() >= deadline => break None,
                        (None, Some(limit)) if clock.elapsed() >= limit => {
                            self.cut_short = Some(Finish::timed_out(limit));
                        }
                        _ => {}
                    }
                }
                written = write(&mut stdin, self.report.input.as_slices().0) => match written {
                    Ok(bytes) => drop(self.report.input.drain(..bytes)),
                    // Its exit status will say why it no longer reads.
                    Err(_) => stdin = None,
                },
                Some((key, choice)) = answers.next() => {
                    self.dialect.answer(key, choice, &mut self.report);
                }
                lines = stdout.next() => self.read(lines?),
                lines = stderr.next() => self.overhear(lines?),
            }
        };
        kept.end().await;
        self.read(stdout.rest()?);
        self.overhear(stderr.rest()?);
        self.dialect.glance(&mut self.report);
        status.inspect(|&status| self.dialect.exited(status, &mut self.report));
        self.publish().await?;
        self.transcript.end_line();
        self.publish().await?;
        Ok(status)
    }

    fn read(&mut self, lines: Vec<String>) {
        for line in lines.iter().filter(|line| !line.is_empty()) {
            let event = serde_json::from_str(line).ok();
            if event.and_then(|event| self.dialect.read(&event, &mut self.report)).is_none() {
                self.report.note(&format!("not understood: {line}"));
            }
        }
    }

    fn overhear(&mut self, lines: Vec<String>) {
        for line in lines {
            self.dialect.overhear(&line, &mut self.report);
            self.transcript.aside(&line);
        }
    }

    async fn publish(&mut self) -> io::Result<()> {
        for mut event in self.report.events.drain(..) {
            if let AgentEvent::Usage(cost) = &mut event {
                *cost = cost.priced(self.price);
                self.shared.listener.used(self.job.id, *cost);
            }
            self.transcript.event(&event);
        }
        self.capture.append(&self.transcript.take()).await
    }
}

async fn either(one: &mut Stop, other: &mut Stop) {
    one.unless(other.requested()).await;
}

/// Waits for ever if there is nothing to write, or nowhere to.
async fn write(stdin: &mut Option<pipe::Sender>, bytes: &[u8]) -> io::Result<usize> {
    match stdin {
        Some(stdin) if !bytes.is_empty() => stdin.write(bytes).await,
        _ => pending().await,
    }
}
