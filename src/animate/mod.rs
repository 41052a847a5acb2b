//! Runs segments: code in Python workers and shells, and agents, all watched over by keepers.

mod agents;
mod capture;
mod disk;
pub mod embedded;
mod job;
mod kept;
mod launch;
mod lock;
mod pace;
mod piped;
mod pool;
mod python;
mod secrets;
mod shell;
mod site;
mod stage;
mod step;
mod stop;

use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub use agents::{PROGRAMS as AGENT_PROGRAMS, Program as AgentProgram, state_of_agents};
use futures_util::future::join_all;
pub use job::{AgentWork, FileWrite, Finish, Job, Site, Work};
pub use lock::EntityLock;
pub use site::{Exhibit, Showing, recover, without_staged};
use tokio::sync::oneshot;

use self::launch::Launcher;
use self::lock::Locks;
use self::pool::Pool;
use self::site::{Gallery, Lot, Sites};
use self::stage::Stage;
use self::stop::Stop;
use crate::model::{ActivationId, Cost, EntityName, MessageId, Stream};
use crate::process;

/// Is told what steps do while they run.
pub trait Listener {
    fn output(&self, id: ActivationId, stream: Stream, text: &str);

    /// All that an agent has used so far.
    fn used(&self, id: ActivationId, cost: Cost);

    /// Resolves when this agent has used its budget. Unlike a stop, that ends only the agent: if it
    /// has just finished, its work still goes to the gate.
    fn enough(&self, id: ActivationId) -> oneshot::Receiver<()>;

    /// An agent's request for permission. It resolves to the index of a choice, and dropping the
    /// sender refuses it.
    fn permission(
        &self,
        id: ActivationId,
        question: String,
        choices: Vec<String>,
    ) -> oneshot::Receiver<usize>;
}

#[derive(Clone)]
pub struct Animators(Rc<Shared>);

struct Shared {
    launcher: Launcher,
    pool: Pool,
    locks: Locks,
    sites: Sites,
    embedded: embedded::Animators,
    listener: Box<dyn Listener>,
}

impl Animators {
    /// Does no I/O. `root` is absolute.
    pub fn new(
        root: &Path,
        garden_binary: PathBuf,
        embedded: embedded::Animators,
        listener: impl Listener + 'static,
    ) -> Self {
        Self(Rc::new(Shared {
            launcher: Launcher::new(root, garden_binary),
            pool: Pool::default(),
            locks: Locks::default(),
            sites: Sites::new(root),
            embedded,
            listener: Box::new(listener),
        }))
    }

    /// When this is done, no process of the step lives and all its output is captured. Sending on
    /// `stop` ends the step early; dropping the sender does not.
    pub fn run(
        &self,
        job: Job,
        stop: oneshot::Receiver<()>,
    ) -> impl Future<Output = Finish> + 'static + use<> {
        let shared = self.0.clone();
        async move {
            let mut stop = Stop::Possible(stop);
            match &job.work {
                Work::Code { code, values, args } if job.site == Site::default() => {
                    let lots = vec![Lot::Entity(job.entity.clone())];
                    let _presence = shared.sites.traffic.arrive(job.id, lots);
                    let script = step::Script { code, values, args, stage: None };
                    step::run(&shared, &job, script, &mut stop).await
                }
                // Boxed, so that thousands of queued jobs do not each carry room for it.
                _ => Box::pin(site::run(&shared, &job, &mut stop)).await,
            }
        }
    }

    /// Keeps those for NATS from the processes that start from now on.
    pub fn withhold_credentials(&self, are_withheld: bool) {
        self.0.launcher.is_linked.set(are_withheld);
    }

    /// Why the disk refused a write that a step needed, if it has.
    pub fn disk_fault(&self) -> Option<&str> {
        self.0.launcher.disk.fault().or(self.0.sites.ledger.disk.fault())
    }

    /// Whether a running agent could write this absolute path. It stays true until that agent's
    /// changes have been checked.
    pub fn exposes(&self, path: &Path) -> bool {
        self.0.sites.guards.exposes(path)
    }

    /// Call it when the programs have been read again.
    pub fn programs_changed(&self) {
        self.0.sites.guards.forget_links();
    }

    /// A person has answered for the changes of [`Finish::set_aside`]. Theirs are made again.
    pub fn settle_aside(
        &self,
        entity: &EntityName,
        key: MessageId,
        are_theirs: bool,
    ) -> io::Result<()> {
        self.0.sites.settle_aside(&self.0.launcher.root, entity, key, are_theirs)
    }

    /// Whether the `about` files are no longer as they were shown. If that cannot be told, the
    /// answer's own job says why.
    pub fn is_stale(&self, entity: &EntityName, key: MessageId, site: &Site) -> bool {
        let (root, ledger) = (&self.0.launcher.root, &self.0.sites.ledger);
        Gallery { root, entity, ledger }.is_stale(key, site).unwrap_or(false)
    }

    /// The `about` files, if they are no longer as they were shown.
    pub fn look_again(
        &self,
        entity: &EntityName,
        key: MessageId,
        site: Site,
    ) -> impl Future<Output = io::Result<Option<Showing>>> + use<> {
        site::blocking(self.in_gallery(entity, Box::new(move |it| it.look_again(key, &site))))
    }

    pub fn have_shown(
        &self,
        entity: &EntityName,
        key: MessageId,
        showing: Showing,
    ) -> io::Result<()> {
        self.0.sites.have_shown(entity, key, showing)
    }

    /// The files that a question is about, then those that `text` names.
    pub fn exhibits(
        &self,
        entity: &EntityName,
        question: Option<(MessageId, Site)>,
        text: String,
        folders: Vec<PathBuf>,
    ) -> impl Future<Output = io::Result<Vec<Exhibit>>> + use<> {
        site::blocking(
            self.in_gallery(entity, Box::new(move |it| it.exhibits(question, &text, folders))),
        )
    }

    /// Work that another thread can do.
    fn in_gallery<T>(
        &self,
        entity: &EntityName,
        work: Box<dyn FnOnce(Gallery) -> T + Send>,
    ) -> impl FnOnce() -> T + Send + use<T> {
        let (root, ledger) = (self.0.launcher.root.clone(), self.0.sites.ledger.clone());
        let entity = entity.clone();
        move || work(Gallery { root: &root, entity: &entity, ledger: &ledger })
    }

    /// Drops what was remembered between the attempts at a message that is over.
    pub fn forget(&self, entity: &EntityName, key: MessageId) {
        self.0.sites.ledger.forget(entity, key);
    }

    /// The same, for any that a crash came too soon after.
    pub fn sweep(&self, entities: &[&EntityName], is_over: impl Fn(MessageId) -> bool) {
        self.0.sites.ledger.sweep(entities, is_over);
    }

    /// The running activation that this process descends from.
    pub fn caller(&self, pid: u32) -> Option<ActivationId> {
        process::ancestors(pid).find_map(|ancestor| self.0.pool.activation_under(ancestor))
    }

    /// How much the processes of this running activation have written, to files and pipes alike.
    pub fn bytes_written(&self, id: ActivationId) -> Option<u64> {
        self.0.pool.keeper_of(id).map(process::bytes_written)
    }

    /// Ends the workers that have had nothing to do for a while.
    pub fn retire_idle(&self) {
        self.0.pool.retire_idle();
    }

    /// Whether the steps in flight have a use for every core.
    pub fn is_crowded(&self) -> bool {
        self.0.pool.is_crowded()
    }

    pub fn has_workers(&self) -> bool {
        self.0.pool.has_workers()
    }

    /// Ends all workers and waits for their keepers. Jobs still in flight end as stopped.
    pub async fn shut_down(&self) {
        let mut idle = self.0.pool.close();
        join_all(idle.iter_mut().map(|worker| worker.keeper.end())).await;
        let root = self.0.launcher.root.clone();
        // The keepers have been told to end, whether or not their lock can be watched.
        _ = tokio::task::spawn_blocking(move || process::wait_for_keepers(&root)).await;
    }
}
