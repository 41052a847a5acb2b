//! Runs the code of segments, in Python workers and shells that keepers watch over.

mod capture;
mod job;
mod launch;
mod lock;
mod pace;
mod pool;
mod python;
mod shell;
mod step;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use futures_util::future::join_all;
pub use job::{FileWrite, Finish, Job};
pub use lock::EntityLock;
use tokio::sync::oneshot;

use self::launch::Launcher;
use self::lock::Locks;
use self::pool::Pool;
use crate::model::{ActivationId, Stream};
use crate::process;

type OnOutput = dyn Fn(ActivationId, Stream, &str);

#[derive(Clone)]
pub struct Animators(Rc<Shared>);

struct Shared {
    launcher: Launcher,
    pool: Pool,
    locks: Locks,
    on_output: Box<OnOutput>,
}

impl Animators {
    /// Does no I/O. `root` is absolute, and `on_output` is given text as steps print it.
    pub fn new(
        root: &Path,
        garden_binary: PathBuf,
        on_output: impl Fn(ActivationId, Stream, &str) + 'static,
    ) -> Self {
        Self(Rc::new(Shared {
            launcher: Launcher::new(root, garden_binary),
            pool: Pool::default(),
            locks: Locks::default(),
            on_output: Box::new(on_output),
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
        async move { step::run(&shared, &job, stop).await }
    }

    /// The running activation that this process descends from.
    pub fn caller(&self, pid: u32) -> Option<ActivationId> {
        process::ancestors(pid).find_map(|ancestor| self.0.pool.activation_under(ancestor))
    }

    /// A number that moves whenever a process of this running activation reads or writes anything.
    pub fn activity(&self, id: ActivationId) -> Option<u64> {
        self.0.pool.keeper_of(id).map(process::reads_and_writes)
    }

    /// Ends the workers that have had nothing to do for a while.
    pub fn retire_idle(&self) {
        self.0.pool.retire_idle();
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
