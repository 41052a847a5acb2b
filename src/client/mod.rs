//! The way to a garden: through the runtime that has it, or else by becoming that runtime.

mod attach;
mod check;
mod compile;
mod conform;
mod contracts;
mod fork;
mod host;
mod link;
mod original;
mod takeover;
mod workdirs;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tokio::sync::broadcast;
use tokio::task::JoinHandle;

pub use check::{Checked, check};
pub use compile::{Compiled, compile_file, compile_folder};
pub use conform::{Conformance, Difference, State, Trial, conform};
pub use contracts::{contracts, run_folder};
pub use fork::{Forked, fork};
pub use link::Client;
pub use takeover::{Broken, outlast};

pub use crate::animate::{AGENT_PROGRAMS, AgentProgram};
pub use crate::contract::TEST_FAILED;
pub use crate::language::{AgentSegment, render as render_diagnostic};
pub use crate::process::{Layer, confinement};
pub use crate::protocol::Events;
pub use crate::runtime::{DEFAULT_ADDRESS, Options, Purpose, Role, Start};
use crate::store::Lock;
pub use crate::store::tail as read_tail;
pub use crate::telemetry::Telemetry;
pub use crate::workspace::{find, init, named_in, new_entity, read_stream, read_text, root_of};
use host::Host;

/// How long to wait for a process that has the garden's lock and no socket. That is a short
/// command, or a runtime that is starting or stopping.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Session {
    pub client: Client,
    events: Option<Events>,
    runtime: Whose,
}

enum Whose {
    Ours(Host),
    Theirs { pid: u32, relay: JoinHandle<()> },
}

impl Session {
    pub async fn open(options: &Options, with_events: bool) -> Result<Self> {
        let (began, mut pause) = (Instant::now(), Duration::from_millis(1));
        loop {
            if let Some(lock) = Lock::try_take(&options.root)? {
                return host::start(options.clone(), lock, with_events).await;
            }
            if let Some(session) = attach::attach(&options.root, with_events).await? {
                if !options.swaps.is_empty() {
                    bail!(
                        "--animate cannot change a runtime that is already running; stop that one first"
                    );
                }
                return Ok(session);
            }
            if began.elapsed() > PATIENCE {
                bail!("another process holds {} and does not answer", options.root.display());
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    /// The events since the session opened. They end at once unless it was opened with them.
    pub fn events(&mut self) -> Events {
        self.events.take().unwrap_or_else(|| Events::new(broadcast::channel(1).1))
    }

    /// The runtime's process, unless it is this one.
    pub fn attached_to(&self) -> Option<u32> {
        match self.runtime {
            Whose::Ours(_) => None,
            Whose::Theirs { pid, .. } => Some(pid),
        }
    }

    /// Stops the runtime if it is ours, and gives the error that stopped it, if one did.
    pub async fn close(self) -> Result<()> {
        match self.runtime {
            Whose::Ours(host) => host.stop().await,
            Whose::Theirs { relay, .. } => {
                // Hangs up even if a copy of the client is still about.
                relay.abort();
                Ok(())
            }
        }
    }
}

impl Options {
    /// With this program as the `garden` that steps use.
    pub fn new(root: PathBuf, role: Role, start: Start) -> Result<Self> {
        Ok(Self {
            root,
            role,
            start,
            purpose: Purpose::Any,
            swaps: Vec::new(),
            embedded: Default::default(),
            listen: DEFAULT_ADDRESS,
            binary: std::env::current_exe()?,
        })
    }
}
