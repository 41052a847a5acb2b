//! One command under a keeper of its own.

use rustix::process::Signal;
use tokio::net::unix::pipe;

use super::pool::RosterEntry;
use crate::process::{self, Exit, Keeper};

/// Dropping it ends the command and its descendants, without waiting.
pub struct Kept {
    pub(super) keeper: Keeper,
    /// How many processes stand between the keeper and the command.
    pub(super) wrappers: usize,
    pub(super) _entry: RosterEntry,
}

pub struct Pipes {
    /// Dropping it gives the command the end of its input.
    pub stdin: pipe::Sender,
    pub stdout: pipe::Receiver,
    pub stderr: pipe::Receiver,
}

impl Kept {
    /// Signals the command's own process, and none of its children.
    pub fn signal(&self, signal: Signal) {
        process::signal_descendant(self.keeper.pid, self.wrappers + 1, signal);
    }

    /// The command's status, once it has exited and all its descendants are dead: 127 if there is
    /// no such program, and 128 more than a signal that ended it. Cancelling it loses nothing.
    pub async fn wait(&mut self) -> i32 {
        let (Exit::Kept(status) | Exit::KeeperKilled(status)) = self.keeper.wait().await;
        status
    }

    /// Kills whatever still lives, and then is as [`Self::wait`].
    pub async fn end(&mut self) -> i32 {
        let (Exit::Kept(status) | Exit::KeeperKilled(status)) = self.keeper.end().await;
        status
    }
}
