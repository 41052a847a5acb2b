//! The one loop that owns a garden: it feeds the engine, commits what the engine decides, and only
//! then writes files, starts steps and answers.

mod abroad;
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
mod letters;
mod link;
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
mod stopping;
mod triggers;
mod turns;
mod views;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use tokio::sync::{broadcast, mpsc, oneshot};

use crate::engine::{Engine, Input};
use crate::model::{Change, Item, Renames, Stage};
use crate::process;
use crate::protocol::{Envelope, Event};
use crate::store::{self, Fingerprint, Intake, Lock, Recovered, Store};
use crate::telemetry::{Recorder, Telemetry};
use crate::workspace::{Fence, together};
use breakpoints::Breakpoints;
use checkpoints::Checkpoints;
use commit::Batch;
use exhibits::Reshowing;
use link::Linking;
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
    link: Linking,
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
        let Recovered { mut store, mirror, mut changes, renames, warnings } = recovered;
        let mut engine = Engine::new(root, Arc::new(garden), zone, seed());
        let fence = Fence::read(root)?.map(Arc::new);
        engine.set_surroundings(contracts::Host { root: root.clone(), is_copy: fence.is_some() });
        engine.apply(&changes);
        // Only what has ended is still needed.
        changes.retain(|change| matches!(change, Change::Drop(_)));
        changes.shrink_to_fit();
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
            link: Linking::default(),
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
        let is_linked = self.engine.garden().link.is_some();
        if self.wary && (self.engine.is_busy() || self.intake.due().is_some() || is_linked) {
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

/// From the operating system's randomness, which seeds every `RandomState`.
fn seed() -> u64 {
    use std::hash::BuildHasher;
    std::hash::RandomState::new().hash_one(0)
}
