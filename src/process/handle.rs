//! The runtime's side of a keeper.

use std::ffi::OsString;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::io::Errno;
use rustix::net::Shutdown;
use rustix::process::Signal;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};

use super::{frame, os, parcel, status_number};
use crate::model::limit;

pub enum Role {
    /// Runs each script that it is sent, with its words before the shell's name.
    Shell,
    /// Runs its words as a command, which then speaks over the keeper's socket.
    Program,
    /// Runs its words as a command, with this pipe as standard input.
    Command(io::PipeReader),
}

/// How a keeper ended, with a status for the step.
pub enum Exit {
    /// The status is that of what it kept.
    Kept(i32),
    KeeperKilled(i32),
}

/// Dropping it tells the keeper to end, without waiting.
pub struct Keeper {
    pub pid: u32,
    pub control: Control,
    child: Child,
    /// Watched for reading alone, or each request that a worker took would wake the runtime.
    socket: AsyncFd<UnixStream>,
    received: Vec<u8>,
}

/// A second handle on a keeper's socket, for use while a step has the first.
#[derive(Clone)]
pub struct Control(Rc<OwnedFd>);

impl Control {
    /// Tells the keeper to end.
    pub fn close(&self) {
        _ = rustix::net::shutdown(&self.0, Shutdown::Write);
    }

    pub fn has_unread(&self) -> bool {
        rustix::io::ioctl_fionread(&self.0).is_ok_and(|bytes| bytes > 0)
    }
}

impl Keeper {
    /// `garden` is the program, with the environment that steps are to have. The pipes carry
    /// the standard output and standard error of all the keeper's descendants.
    pub fn start(
        mut garden: Command,
        root: &Path,
        role: Role,
        words: &[OsString],
    ) -> io::Result<(Self, [pipe::Receiver; 2])> {
        let (ours, theirs) = UnixStream::pair()?;
        garden.arg(super::KEEP).arg(root);
        match role {
            Role::Shell => garden.arg("shell"),
            Role::Program => garden.arg("program"),
            Role::Command(input) => {
                parcel::send(&ours, input)?;
                garden.arg("command")
            }
        };
        garden.args(words);
        ours.set_nonblocking(true)?;
        let control = Control(Rc::new(ours.try_clone()?.into()));
        let ((stdout, printed), (stderr, complained)) = (io::pipe()?, io::pipe()?);
        garden.stdin(Stdio::from(OwnedFd::from(theirs))).stdout(printed).stderr(complained);
        let outputs = [
            pipe::Receiver::from_owned_fd(stdout.into())?,
            pipe::Receiver::from_owned_fd(stderr.into())?,
        ];
        let socket = watch(ours, Interest::READABLE)?;
        let child = garden.spawn()?;
        let pid = child.id().ok_or(io::ErrorKind::NotFound)?;
        Ok((Self { pid, control, child, socket, received: Vec::new() }, outputs))
    }

    /// False if the keeper has ended.
    pub async fn send(&mut self, frame: &[u8]) -> bool {
        self.write_all(frame).await.is_ok()
    }

    async fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match rustix::net::send(&self.socket, bytes, os::NO_SIGPIPE) {
                Err(Errno::AGAIN) => {
                    let room = watch(self.socket.get_ref().try_clone()?, Interest::WRITABLE)?;
                    drop(room.writable().await?);
                }
                sent => bytes = &bytes[sent?..],
            }
        }
        Ok(())
    }

    /// The next frame, or `None` once the keeper has ended.
    pub async fn receive(&mut self) -> io::Result<Option<Vec<String>>> {
        loop {
            let length = frame::body_length(&self.received).unwrap_or(0);
            if length > limit::STEP_BYTES as u64 {
                let limit = limit::STEP_BYTES >> 20;
                return Err(io::Error::other(format!(
                    "its effects are over the limit of {limit} MiB"
                )));
            }
            let end = frame::HEADER_BYTES + length as usize;
            if self.received.len() >= end {
                let rest = self.received.split_off(end);
                let whole = std::mem::replace(&mut self.received, rest);
                return frame::decode(&whole[frame::HEADER_BYTES..]).map(Some);
            }
            self.received.reserve((end - self.received.len()).max(1000));
            tokio::select! {
                biased;
                read = read_some(&self.socket, &mut self.received) => if !matches!(read, Ok(1..)) {
                    return Ok(None);
                },
                // A process that outlives a killed keeper may hold the socket open.
                _ = self.child.wait() => if !self.control.has_unread() {
                    return Ok(None);
                } else {
                    drop(self.socket.readable().await?);
                },
            }
        }
    }

    /// Tells the keeper to end, and waits.
    pub async fn end(&mut self) -> Exit {
        self.control.close();
        if let Some(pid) = self.child.id() {
            os::signal(pid, Signal::CONT);
        }
        self.wait().await
    }

    /// Waits until the keeper and its descendants are dead.
    pub async fn wait(&mut self) -> Exit {
        let status = self.child.wait().await.ok();
        let Some(signal) = status.and_then(|status| status.signal()) else {
            return Exit::Kept(status.and_then(|status| status.code()).unwrap_or(1));
        };
        // Nobody now holds its descendants together, but most are still in its session.
        for _ in 0..200 {
            let survivors = os::living_in_session(self.pid);
            if survivors.is_empty() {
                break;
            }
            survivors.into_iter().for_each(|pid| os::signal(pid, Signal::KILL));
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Exit::KeeperKilled(status_number(None, Some(signal)))
    }
}

fn watch(socket: UnixStream, interest: Interest) -> io::Result<AsyncFd<UnixStream>> {
    // SAFETY: a stream owns its descriptor, and never changes it.
    Ok(unsafe { AsyncFd::register_with_interest(socket, interest) }?)
}

async fn read_some(socket: &AsyncFd<UnixStream>, buffer: &mut Vec<u8>) -> io::Result<usize> {
    loop {
        let mut ready = socket.readable().await?;
        let read = |_: &_| Ok(rustix::io::read(socket, spare_capacity(buffer))?);
        if let Ok(read) = ready.try_io(read) {
            // A short read has emptied it, which saves asking again.
            if buffer.len() < buffer.capacity() {
                ready.clear_ready();
            }
            return read;
        }
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.control.close();
    }
}
