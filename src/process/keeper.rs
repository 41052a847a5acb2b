//! `garden keep ROOT ROLE [COMMAND…]`. Standard input is a socket to the runtime. When that closes,
//! the keeper ends all its descendants, and only then exits.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, ExitCode};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, WaitOptions, wait, waitpid};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::low_level::pipe;

use super::{CANNOT_RUN, NOT_FOUND, lock_path, os, parcel, shell_host, status_number};

/// The status of a step whose processes the keeper had to kill.
pub const KILLED: i32 = 128 + Signal::KILL.as_raw();

/// Exits with the status of the program that it kept.
pub fn keep(args: impl Iterator<Item = OsString>) -> ExitCode {
    let status = serve(&args.collect::<Vec<_>>()).unwrap_or_else(|error| {
        eprintln!("garden: {error}");
        if error.kind() == io::ErrorKind::NotFound { NOT_FOUND } else { CANNOT_RUN }
    });
    ExitCode::from(status as u8)
}

fn serve(args: &[OsString]) -> io::Result<i32> {
    match args {
        [option, rest @ ..] if option == "--confined" => Err(os::enter_cage(rest)),
        [root, role, prefix @ ..] if role == "shell" => Watch::begin(root.as_ref())?
            .map_or(Ok(KILLED), |watch| shell_host::serve(&watch, prefix)),
        [root, role, program, args @ ..] if role == "program" || role == "command" => {
            let mut command = Command::new(program);
            command.args(args);
            if role == "command" {
                command.stdin(parcel::receive(io::stdin())?);
            } else {
                os::make_subreaper(&mut command);
            }
            let Some(watch) = Watch::begin(root.as_ref())? else { return Ok(KILLED) };
            Ok(watch.until_exit(spawn(command)?)?.unwrap_or(KILLED))
        }
        _ => Err(io::Error::other("`keep` is only for the runtime's own use")),
    }
}

pub fn spawn(mut command: Command) -> io::Result<u32> {
    os::bind_to_parent(&mut command);
    command
        .spawn()
        .map(|child| child.id())
        .map_err(|error| cannot_start(command.get_program(), error))
}

pub fn cannot_start(program: &OsStr, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot start {}: {error}", program.display()))
}

/// A keeper on duty. Dropping it ends every descendant, and then gives up the lock.
pub struct Watch {
    pub control: File,
    child_ended: UnixStream,
    told_to_end: UnixStream,
    _lock: File,
}

enum Event {
    End,
    ChildEnded,
    Request,
}

impl Watch {
    /// `None` if the runtime has gone: the next one may already have stopped waiting for keepers.
    fn begin(root: &Path) -> io::Result<Option<Self>> {
        rustix::process::setsid()?;
        os::adopt_orphans()?;
        os::rename_to_keeper()?;
        let lock = File::open(lock_path(root))?;
        lock.lock_shared()?;
        let watch = Self {
            control: io::stdin().as_fd().try_clone_to_owned()?.into(),
            child_ended: signal_socket(&[SIGCHLD])?,
            told_to_end: signal_socket(&[SIGTERM, SIGHUP, SIGINT, SIGQUIT])?,
            _lock: lock,
        };
        let mut control = [PollFd::new(&watch.control, os::PEER_CLOSED)];
        let is_gone = poll(&mut control, Some(&Timespec::default()))? > 0;
        Ok((!is_gone).then_some(watch))
    }

    /// The child's status, or `None` if the keeper must end.
    pub fn until_exit(&self, child: u32) -> io::Result<Option<i32>> {
        loop {
            let must_end = matches!(self.next_event(PollFlags::empty())?, Event::End);
            match reap(child) {
                None if !must_end => {}
                status => return Ok(status),
            }
        }
    }

    /// Waits for the runtime to send something. False if the keeper must end.
    pub fn until_request(&self) -> io::Result<bool> {
        loop {
            match self.next_event(PollFlags::IN)? {
                Event::End => return Ok(false),
                Event::Request => return Ok(true),
                Event::ChildEnded => {}
            }
        }
    }

    fn next_event(&self, requests: PollFlags) -> io::Result<Event> {
        let mut sources = [
            PollFd::new(&self.control, os::PEER_CLOSED | requests),
            PollFd::new(&self.told_to_end, PollFlags::IN),
            PollFd::new(&self.child_ended, PollFlags::IN),
        ];
        rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
        let [control, told_to_end, child_ended] = sources.map(|source| source.revents());
        if !(control - PollFlags::IN).is_empty() || !told_to_end.is_empty() {
            Ok(Event::End)
        } else if child_ended.is_empty() {
            Ok(Event::Request)
        } else {
            (&self.child_ended).read(&mut [0; 256]).map(|_| Event::ChildEnded)
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        end_descendants(&[]);
    }
}

/// A socket that becomes readable on any of these signals.
fn signal_socket(signals: &[i32]) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    for &signal in signals {
        pipe::register(signal, writer.try_clone()?)?;
    }
    Ok(reader)
}

/// Collects children that have ended, until it finds `child`.
fn reap(child: u32) -> Option<i32> {
    while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
        if pid.as_raw_pid().cast_unsigned() == child {
            return Some(status_number(status.exit_status(), status.terminating_signal()));
        }
    }
    None
}

/// Each child that dies leaves its own children to the keeper, so this goes on until there are none.
pub fn end_descendants(spared: &[u32]) {
    loop {
        let mut children = os::children(std::process::id());
        children.retain(|child| !spared.contains(child));
        if children.is_empty() {
            return;
        }
        children.iter().for_each(|&child| os::signal(child, Signal::KILL));
        for child in children {
            _ = waitpid(Pid::from_raw(child.cast_signed()), WaitOptions::empty());
        }
    }
}
