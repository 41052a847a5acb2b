//! The one loop that owns a garden: it feeds the engine, commits what the engine decides, and only
//! then writes files, starts steps and answers.

mod answers;
mod breakpoints;
mod checkpoints;
mod commit;
mod contracts;
mod exhibits;
mod hopper_files;
mod ids;
mod inspect;
mod jobs;
mod live;
mod menu;
mod opening;
mod preview;
mod programs;
mod pruning;
mod purpose;
mod reach;
mod renames;
mod requests;
mod rest;
mod roster;
pub mod socket;
mod stack;
mod stepping;
mod steps;
mod triggers;
mod views;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::StreamExt;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use tokio::sync::{broadcast, mpsc, oneshot};

use crate::engine::{Engine, Input};
use crate::model::{Item, Renames, Stage};
use crate::process;
use crate::protocol::{Envelope, Event};
use crate::store::{self, Fingerprint, Intake, Lock, Passed, Recovered, Store};
use crate::telemetry::{Recorder, Telemetry};
use crate::workspace::{Fence, drop_aside, together};
use breakpoints::Breakpoints;
use checkpoints::Checkpoints;
use commit::Batch;
use exhibits::Reshowing;
use opening::Opened;
use programs::Programs;
use pruning::Pruning;
pub use purpose::Purpose;
use rest::Waiters;
use roster::Roster;
use stack::PastFrames;
use stepping::Stepping;
use steps::Steps;
pub use triggers::DEFAULT_ADDRESS;
use triggers::Triggers;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Holds the garden for one short command. Others wait for it rather than attach.
    Errand,
    /// Does the work that is waiting.
    Worker,
    /// Also sends the messages of triggers.
    Server,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Running,
    Paused,
    /// Running, but if this user has never used the garden, it pauses before it runs anything.
    Wary,
}

#[derive(Clone)]
pub struct Options {
    pub root: PathBuf,
    pub role: Role,
    pub start: Start,
    /// Of an errand.
    pub purpose: Purpose,
    /// An entity, and the animator that replaces its own.
    pub swaps: Vec<(String, String)>,
    /// The `garden` program, which keeps the steps' processes and is on their PATH.
    pub binary: PathBuf,
    pub embedded: crate::animate::embedded::Animators,
    /// Where webhooks are taken, if the garden has any.
    pub listen: SocketAddr,
}

/// The runtime's ends of its channels to a client in the same process.
pub struct Ports {
    pub requests: mpsc::UnboundedReceiver<Envelope>,
    pub events: broadcast::Sender<Event>,
    /// Stops the runtime when it is sent or dropped.
    pub stop: oneshot::Receiver<()>,
}

pub struct Runtime {
    engine: Engine,
    store: Store,
    checkpoints: Checkpoints,
    programs: Programs,
    /// Applied to every record, since a step that was running may hold the old names.
    renames: Renames,
    fence: Option<Arc<Fence>>,
    intake: Intake,
    steps: Steps,
    triggers: Triggers,
    batch: Batch,
    waiters: Waiters,
    roster: Roster,
    stepping: Stepping,
    breakpoints: Breakpoints,
    reshowing: Reshowing,
    past_frames: PastFrames,
    pruning: Pruning,
    recorder: Option<Recorder>,
    socket: socket::Server,
    ports: Ports,
    works: bool,
    /// Of the items that it has not read, if it is an errand with nothing to catch up with. It then
    /// does only what it is asked.
    unread: Option<Fingerprint>,
    paused: bool,
    /// Pause rather than run anything, unless the user has sent to the garden by then.
    wary: bool,
    /// It has paused for that reason, or as a new fork.
    is_untried: bool,
    warnings: Vec<String>,
}

/// Timers are set by the wall clock, which can jump, and the machine can sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);
const MOST_WARNINGS: usize = 50;

impl Runtime {
    /// Recovers the garden. Call it inside a tokio runtime.
    pub fn open(options: &Options, lock: Lock, ports: Ports) -> Result<Self> {
        let root = &options.root;
        let works = options.role != Role::Errand;
        process::wait_for_keepers(root).context("cannot wait for the last runtime's processes")?;
        // Before any program is read, since an agent that was cut short may have written one.
        let cut_short = crate::animate::recover(root);
        // Finding the zone takes as long as reading a small garden does.
        let (zone, opened) = together(TimeZone::system, || opening::open(options, lock));
        let Opened { programs, garden, recovered, extent } = opened?;
        let Recovered { mut store, mirror, changes, renames, warnings } = recovered;
        let mut engine = Engine::new(root, Arc::new(garden), zone, seed());
        let fence = Fence::read(root)?.map(Arc::new);
        engine.set_surroundings(contracts::Host { root: root.clone(), is_copy: fence.is_some() });
        engine.apply(&changes);
        let unread = extent.account(&mut engine, &mut store.journal)?;
        let copy = fence.as_ref().map(|_| root.as_path());
        let recorder = Telemetry::from_env().map(|it| it.recorder(copy, &ports.events));
        let mut runtime = Self {
            engine,
            store,
            checkpoints: Checkpoints::new(mirror),
            programs,
            renames: Renames::default(),
            fence,
            intake: Intake::new(root),
            steps: Steps::new(options, ports.events.clone()),
            triggers: Triggers::new(options),
            batch: Batch::default(),
            waiters: Waiters::default(),
            roster: Roster::default(),
            stepping: Stepping::default(),
            breakpoints: Breakpoints::default(),
            reshowing: Reshowing::default(),
            past_frames: PastFrames::default(),
            pruning: Pruning::default(),
            recorder,
            socket: socket::Server::new(works.then_some(root), &ports.events)?,
            ports,
            works,
            unread,
            paused: options.start == Start::Paused,
            wary: options.start == Start::Wary,
            is_untried: false,
            warnings: [cut_short, warnings].concat(),
        };
        if unread.is_some() {
            return Ok(runtime);
        }
        if runtime.wary && store::is_unstarted_fork(root) {
            runtime.set_paused(true);
            runtime.is_untried = true;
        }
        runtime.forget_ended(&changes);
        runtime.follow(&renames);
        runtime.log_interruptions();
        runtime.take_up_programs()?;
        runtime.take_dropped_files()?;
        runtime.attend_to_triggers()?;
        runtime.pause_if_wary();
        Ok(runtime)
    }

    /// Works until it is stopped, or until the disk fails it.
    pub async fn run(mut self) -> Result<()> {
        let worked = self.work().await;
        let stopped = match worked {
            Ok(()) => self.stop().await,
            Err(error) => Err(error),
        };
        if let Err(error) = &stopped {
            self.refuse_everyone(&format!("the runtime stopped: {error:#}"));
            self.checkpoints.abandon().await;
        }
        self.steps.shut_down().await;
        // Whoever still waits is told that the runtime has stopped.
        (self.waiters, self.stepping, self.breakpoints, self.reshowing) = Default::default();
        self.pruning = Pruning::default();
        self.socket.close().await;
        drop_aside((self.engine.into_parts(), self.checkpoints, self.programs));
        stopped
    }

    async fn work(&mut self) -> Result<()> {
        let sleep = tokio::time::sleep(LONGEST_SLEEP);
        tokio::pin!(sleep);
        loop {
            self.attend_to_clock()?;
            self.pause_if_wary();
            let has_more = self.begin_steps();
            self.commit()?;
            self.answer_steps();
            self.answer_waiters()?;
            let has_more = self.prune_some()? || has_more;
            let deadline = self.deadline();
            // Setting a timer costs more than a spurious wake-up does.
            if let Some(deadline) =
                deadline.filter(|at| sleep.is_elapsed() || *at < sleep.deadline().into_std())
            {
                sleep.as_mut().reset(deadline.into());
            }
            tokio::select! {
                _ = &mut self.ports.stop => return Ok(()),
                Some(envelope) = self.ports.requests.recv() => self.handle(envelope, None)?,
                Some((envelope, pid)) = self.socket.requests.recv() => {
                    self.handle(envelope, pid)?;
                    // Those that came together share a sync.
                    for _ in 0..self.socket.requests.len() {
                        let Ok((envelope, pid)) = self.socket.requests.try_recv() else { break };
                        self.handle(envelope, pid)?;
                    }
                }
                Some(news) = self.steps.next() => self.gather(news).await,
                Some(whence) = self.breakpoints.attending.next() => self.console_left(whence),
                Some(reshown) = self.reshowing.next() => self.reshown(reshown)?,
                Some(disturbance) = self.programs.disturbances.recv() => self.disturbed(disturbance),
                Some(stimulus) = self.triggers.next() => self.stimulated(stimulus),
                passed = self.checkpoints.finished() => self.passed(passed?)?,
                () = &mut sleep, if deadline.is_some() => {}
                () = tokio::task::yield_now(), if has_more => {}
            }
        }
    }

    fn attend_to_clock(&mut self) -> Result<()> {
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|at| at <= Instant::now());
        if is_due(self.programs.due()) {
            self.reload()?;
        }
        if is_due(self.drops_due()) {
            self.take_dropped_files()?;
        }
        if self.next_tick().is_some_and(|due| due <= Timestamp::now()) {
            self.decide_surely(Input::Tick);
        }
        if is_due(self.triggers_due()) {
            self.attend_to_triggers()?;
        }
        if is_due(self.steps.due()) {
            self.tend_steps();
        }
        if is_due(self.checkpoints.due()) {
            self.checkpoints.start(self.store.pass());
        }
        Ok(())
    }

    fn next_tick(&self) -> Option<Timestamp> {
        self.engine.state().next_tick().filter(|_| self.unread.is_none())
    }

    fn deadline(&mut self) -> Option<Instant> {
        self.checkpoints.schedule(self.store.is_behind());
        let timer = self.next_tick().map(instant_of);
        let parts =
            [self.programs.due(), self.drops_due(), self.steps.due(), self.checkpoints.due()];
        parts.into_iter().chain([timer, self.triggers_due()]).flatten().min()
    }

    /// Leaves everything that the entities need in their folders.
    async fn stop(&mut self) -> Result<()> {
        self.steps.stop_all();
        self.engine.abandon_goal();
        while let Some(news) = self.steps.next().await {
            self.hear(news);
            self.commit()?;
            self.answer_steps();
        }
        // The files must not be left under the name of a folder that has just moved.
        if self.works && self.has_lost_an_entity() {
            self.reload()?;
        }
        self.remember_own_writes();
        if self.unread.is_none() {
            self.decide_surely(Input::Tidy);
        }
        self.commit()?;
        let (state, unread) = (self.engine.state(), self.unread.unwrap_or_default());
        self.store.journal.note_stop(state.items(), unread, state.next_order())?;
        // What is removed during an errand might as well have been removed just after it.
        self.checkpoints.last(&mut self.store, state.items().take_while(|_| self.works)).await?;
        self.sweep_contracts();
        Ok(())
    }

    fn passed(&mut self, Passed { synced, warnings }: Passed) -> Result<()> {
        warnings.into_iter().for_each(|warning| self.warn(warning));
        self.store.journal.catch_up(synced)
    }

    fn log_interruptions(&mut self) {
        let started = self.engine.state().items().filter_map(|item| match item {
            Item::Message(message) if matches!(message.stage, Stage::Started { .. }) => {
                Some(message.id)
            }
            _ => None,
        });
        for message in started.collect::<Vec<_>>() {
            self.decide_surely(Input::Interrupted(message));
        }
    }

    fn pause_if_wary(&mut self) {
        if self.wary && (self.engine.is_busy() || self.intake.due().is_some()) {
            self.set_paused(!store::is_trusted(self.engine.root()));
            self.is_untried = self.paused;
        }
    }

    fn publish(&self, event: Event) {
        // An error only means that nobody is listening.
        self.ports.events.send(event).ok();
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning.clone());
            self.publish(Event::Warned(warning));
        }
    }
}

/// When to look at the wall clock again, to be in time for `at`.
fn instant_of(at: Timestamp) -> Instant {
    let wait = Duration::try_from(at.duration_since(Timestamp::now())).unwrap_or_default();
    Instant::now() + wait.min(LONGEST_SLEEP)
}

/// From the operating system's randomness, which seeds every `RandomState`.
fn seed() -> u64 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(0)
}
