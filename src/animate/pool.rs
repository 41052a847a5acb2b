//! Decides when a step may start, and keeps workers between steps.

use std::cell::{Cell, LazyCell, RefCell};
use std::collections::{HashMap, HashSet, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::unix::pipe;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::model::{ActivationId, Digest, EntityName};
use crate::process::{Control, Keeper};

const MAX_WORKERS: u64 = 256;
/// Two for its socket, two pipes, its process, and two files of output.
const FILES_PER_WORKER: u64 = 7;
/// For the journal, clients and the rest of the runtime.
const OTHER_FILES: u64 = 128;
/// So that a core has a step to go on with while the runtime deals with the last one.
const SPARE_TURNS: usize = 2;
const IDLE_TIME: Duration = Duration::from_secs(30);

/// Workers of one kind can take each other's steps.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Kind {
    Python(EntityName),
    Shell,
}

pub struct Worker {
    pub keeper: Keeper,
    pub outputs: [pipe::Receiver; 2],
    /// It has said that it is ready.
    pub is_warm: bool,
    /// The code that it has compiled.
    pub known: HashSet<Digest>,
    kind: Kind,
    _entry: RosterEntry,
}

/// Every worker, by its keeper's process ID.
type Roster = Rc<RefCell<HashMap<u32, Duty>>>;

struct Duty {
    control: Control,
    activation: Option<ActivationId>,
}

pub struct RosterEntry(Roster, u32);

impl Drop for RosterEntry {
    fn drop(&mut self) {
        self.0.borrow_mut().remove(&self.1);
    }
}

/// Leave for one step to run.
pub struct Admission {
    /// Each kind has about a turn for each core. A step gives up its turn once it blocks or runs
    /// long, and only that makes the pool grow.
    pub turn: Option<CoreTurn>,
    _place: OwnedSemaphorePermit,
}

pub struct CoreTurn {
    permit: OwnedSemaphorePermit,
    held: Rc<Cell<usize>>,
}

impl CoreTurn {
    pub fn is_last(&self) -> bool {
        self.permit.semaphore().available_permits() == 0
    }
}

impl Drop for CoreTurn {
    fn drop(&mut self) {
        self.held.update(|held| held - 1);
    }
}

struct Limits {
    cores: usize,
    workers: usize,
    places: Arc<Semaphore>,
}

impl Limits {
    fn measure() -> Self {
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        let wanted =
            (MAX_WORKERS * FILES_PER_WORKER + OTHER_FILES).min(maximum.unwrap_or(u64::MAX));
        let mut files = current.unwrap_or(u64::MAX);
        if files < wanted
            && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok()
        {
            files = wanted;
        }
        let workers =
            (files.saturating_sub(OTHER_FILES) / FILES_PER_WORKER).clamp(1, MAX_WORKERS) as usize;
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self { cores, workers, places: Arc::new(Semaphore::new(workers)) }
    }
}

pub struct Pool {
    limits: LazyCell<Limits>,
    turns: RefCell<HashMap<Kind, Arc<Semaphore>>>,
    turns_held: Rc<Cell<usize>>,
    /// Longest idle first.
    idle: RefCell<VecDeque<(Worker, Instant)>>,
    roster: Roster,
    is_closed: Cell<bool>,
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            limits: LazyCell::new(Limits::measure),
            turns: RefCell::default(),
            turns_held: Rc::default(),
            idle: RefCell::default(),
            roster: Roster::default(),
            is_closed: Cell::new(false),
        }
    }
}

impl Pool {
    /// Admits steps of a kind in the order that they ask. `None` once the pool is closed.
    pub async fn admit(&self, kind: &Kind) -> Option<Admission> {
        let turns = || Arc::new(Semaphore::new(self.limits.cores + SPARE_TURNS));
        let turns = self.turns.borrow_mut().entry(kind.clone()).or_insert_with(turns).clone();
        let permit = turns.acquire_owned().await.ok()?;
        self.turns_held.update(|held| held + 1);
        let turn = Some(CoreTurn { permit, held: self.turns_held.clone() });
        let _place = self.limits.places.clone().acquire_owned().await.ok()?;
        (!self.is_closed()).then_some(Admission { turn, _place })
    }

    /// Whether the steps that hold a turn are enough to keep every core busy.
    pub fn is_crowded(&self) -> bool {
        self.turns_held.get() >= self.limits.cores
    }

    /// For a command with a keeper of its own, which counts as a worker but needs no turn.
    pub async fn admit_command(&self) -> Option<OwnedSemaphorePermit> {
        self.limits.places.clone().acquire_owned().await.ok()
    }

    /// Takes the most recently used, so that workers beyond need stay idle and retire.
    pub fn take(&self, kind: &Kind) -> Option<Worker> {
        let mut idle = self.idle.borrow_mut();
        let index = idle.iter().rposition(|(worker, _)| worker.kind == *kind)?;
        idle.remove(index).map(|(worker, _)| worker)
    }

    pub fn enrol(&self, kind: Kind, keeper: Keeper, outputs: [pipe::Receiver; 2]) -> Worker {
        let _entry = self.list(&keeper, None);
        Worker { keeper, outputs, is_warm: false, known: HashSet::new(), kind, _entry }
    }

    /// Takes on a new keeper, and retires an idle worker if there are now too many.
    pub fn list(&self, keeper: &Keeper, activation: Option<ActivationId>) -> RosterEntry {
        let duty = Duty { control: keeper.control.clone(), activation };
        if self.is_closed() {
            duty.control.close();
        }
        self.roster.borrow_mut().insert(keeper.pid, duty);
        if self.roster.borrow().len() > self.limits.workers {
            self.idle.borrow_mut().pop_front();
        }
        RosterEntry(self.roster.clone(), keeper.pid)
    }

    pub fn assign(&self, worker: &Worker, activation: Option<ActivationId>) {
        if let Some(duty) = self.roster.borrow_mut().get_mut(&worker.keeper.pid) {
            duty.activation = activation;
        }
    }

    pub fn give_back(&self, worker: Worker) {
        self.assign(&worker, None);
        if !self.is_closed() {
            self.idle.borrow_mut().push_back((worker, Instant::now()));
        }
    }

    pub fn activation_under(&self, keeper: u32) -> Option<ActivationId> {
        self.roster.borrow().get(&keeper)?.activation
    }

    pub fn keeper_of(&self, activation: ActivationId) -> Option<u32> {
        self.roster
            .borrow()
            .iter()
            .find(|(_, duty)| duty.activation == Some(activation))
            .map(|(&pid, _)| pid)
    }

    pub fn retire_idle(&self) {
        self.idle.borrow_mut().retain(|(_, since)| since.elapsed() < IDLE_TIME);
    }

    pub fn has_workers(&self) -> bool {
        !self.roster.borrow().is_empty()
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.get()
    }

    /// Tells every keeper to end, and gives up the idle workers.
    pub fn close(&self) -> Vec<Worker> {
        self.is_closed.set(true);
        self.roster.borrow().values().for_each(|duty| duty.control.close());
        self.idle.take().into_iter().map(|(worker, _)| worker).collect()
    }
}
