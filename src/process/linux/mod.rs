//! All that only Linux has. Another system needs a module with the same public items.

mod confine;

use std::fs::{self, File};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use rustix::event::PollFlags;
use rustix::fs::{MemfdFlags, Mode, OFlags, memfd_create};
use rustix::net::{RecvFlags, SendFlags};
use rustix::process::{self, Pid, Signal};
use rustix::time::{ClockId, clock_gettime};

pub use confine::{confinement, enter_cage};

/// The other end of a socket will send no more, though there may be more to read.
pub const PEER_CLOSED: PollFlags = PollFlags::RDHUP;
/// Sending to a closed socket is an error, and raises no SIGPIPE.
pub const NO_SIGPIPE: SendFlags = SendFlags::NOSIGNAL;
/// A file that is received is not passed on to programs.
pub const CLOSE_ON_EXEC: RecvFlags = RecvFlags::CMSG_CLOEXEC;

/// The descriptor by which a child is given a file beside its standard three.
const PASSED: RawFd = 3;
/// What a shell calls the script that it is passed. Each opening reads from the start.
pub const SCRIPT_PATH: &str = "/dev/fd/3";

/// Makes orphaned descendants into children of this process.
pub fn adopt_orphans() -> io::Result<()> {
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

/// Under another name, a keeper survives `killall garden` and can clean up after it.
pub fn rename_to_keeper() -> io::Result<()> {
    Ok(rustix::thread::set_name(c"keeper")?)
}

/// The command will lead a process group, and be killed if this process is.
pub fn bind_to_parent(command: &mut Command) {
    let parent = process::getpid();
    let bind = move || {
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        if process::getppid() == Some(parent) {
            Ok(())
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.process_group(0).pre_exec(bind) };
}

pub fn make_subreaper(command: &mut Command) {
    // SAFETY: the function only makes system calls.
    unsafe { command.pre_exec(adopt_orphans) };
}

/// A file with no name. Its descriptor is above those that a shell can redirect.
pub fn anonymous_file() -> io::Result<File> {
    let file = memfd_create(c"script", MemfdFlags::CLOEXEC)?;
    Ok(rustix::io::fcntl_dupfd_cloexec(file, 10)?.into())
}

/// The command will have `file` as descriptor [`PASSED`], which must be open in this process.
pub fn pass_file(command: &mut Command, file: OwnedFd) {
    let pass = move || {
        // SAFETY: the descriptor is open, and the child has no other use for it.
        let mut target = ManuallyDrop::new(unsafe { OwnedFd::from_raw_fd(PASSED) });
        Ok(rustix::io::dup2(&file, &mut target)?)
    };
    // SAFETY: the closure only makes a system call.
    unsafe { command.pre_exec(pass) };
}

/// A plain path by which other processes can reach `file` while it is open.
pub fn alias(file: &File) -> PathBuf {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd()).into()
}

struct Stat {
    state: char,
    parent: u32,
    session: u32,
}

fn stat(pid: u32) -> Option<Stat> {
    let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The name before these fields may hold anything, brackets too.
    let mut fields = text.rsplit_once(") ")?.1.split(' ');
    let state = fields.next()?.chars().next()?;
    Some(Stat {
        state,
        parent: fields.next()?.parse().ok()?,
        session: fields.nth(1)?.parse().ok()?,
    })
}

fn all_processes(wanted: impl Fn(Stat) -> bool) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| stat(pid).is_some_and(&wanted)).collect()
}

/// The children of a process's first thread. Not every kernel keeps the quick list.
pub fn children(pid: u32) -> Vec<u32> {
    match fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")) {
        Ok(list) => list.split(' ').filter_map(|child| child.parse().ok()).collect(),
        Err(_) => all_processes(|stat| stat.parent == pid),
    }
}

pub fn living_in_session(session: u32) -> Vec<u32> {
    all_processes(|stat| stat.session == session && stat.state != 'Z')
}

/// The process itself, then its parent, and so on.
pub fn ancestors(pid: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(pid), |&pid| Some(stat(pid)?.parent).filter(|&parent| parent > 1))
}

/// The process and all its descendants.
fn tree(pid: u32) -> impl Iterator<Item = u32> {
    let mut unvisited = vec![pid];
    std::iter::from_fn(move || unvisited.pop().inspect(|&pid| unvisited.extend(children(pid))))
}

/// Whether a process and all its descendants are waiting, and so have no use for a core.
pub fn is_asleep(pid: u32) -> bool {
    tree(pid).all(|pid| stat(pid).is_some_and(|stat| !matches!(stat.state, 'R' | 'D')))
}

/// By a process and its descendants, the ended ones included, less what waits unread in its output
/// pipes. For a moment it can be too low, and never too high.
pub fn bytes_written(pid: u32) -> u64 {
    let tables: String =
        tree(pid).filter_map(|pid| fs::read_to_string(format!("/proc/{pid}/io")).ok()).collect();
    let counts =
        tables.lines().filter_map(|line| line.strip_prefix("wchar: ")?.parse::<u64>().ok());
    let unread = |number: u8| {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let pipe = rustix::fs::open(format!("/proc/{pid}/fd/{number}"), flags, Mode::empty());
        pipe.and_then(rustix::io::ioctl_fionread).unwrap_or(0)
    };
    counts.sum::<u64>().saturating_sub(unread(1) + unread(2))
}

/// Signals a process and any group that it leads. One that has already gone needs no signal.
pub fn signal(pid: u32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(pid.cast_signed()) {
        _ = process::kill_process_group(pid, signal);
        _ = process::kill_process(pid, signal);
    }
}

/// Signals the eldest child of the eldest child, and so on, and not the group that it leads.
pub fn signal_descendant(pid: u32, generations: usize, signal: Signal) {
    let heir = (0..generations).try_fold(pid, |pid, _| children(pid).first().copied());
    if let Some(heir) = heir.and_then(|heir| Pid::from_raw(heir.cast_signed())) {
        _ = process::kill_process(heir, signal);
    }
}

/// Syncs the whole file system that holds `folder`.
pub fn sync_file_system(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

/// The clock that files are stamped with, which lags the true one by a few milliseconds.
pub fn file_time() -> SystemTime {
    SystemTime::UNIX_EPOCH
        + Duration::try_from(clock_gettime(ClockId::RealtimeCoarse)).unwrap_or_default()
}

/// Differs after each start of the machine.
pub fn boot_id() -> Option<String> {
    Some(fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}
