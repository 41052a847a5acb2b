//! Stops a thread, and every process that it starts, at each system call that could change a file.
//! A seccomp filter hands the call to another thread, which lets it go on or answers in its place.

use std::fs::{self, File};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::mpsc;

use libc::{c_long, sock_filter};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Write,
    Resize,
    Sync,
    SyncAll,
    /// For writing, and it may make the file.
    Open,
    Make,
    Rename,
    Remove,
}

/// Where a call's arguments name its file.
#[derive(Clone, Copy)]
enum Target {
    Descriptor,
    Path(usize),
    /// A folder's descriptor, and then a path.
    At(usize),
}

const CALLS: &[(c_long, Action, Target)] = &[
    (libc::SYS_write, Action::Write, Target::Descriptor),
    (libc::SYS_pwrite64, Action::Write, Target::Descriptor),
    (libc::SYS_writev, Action::Write, Target::Descriptor),
    (libc::SYS_ftruncate, Action::Resize, Target::Descriptor),
    (libc::SYS_fsync, Action::Sync, Target::Descriptor),
    (libc::SYS_fdatasync, Action::Sync, Target::Descriptor),
    (libc::SYS_syncfs, Action::SyncAll, Target::Descriptor),
    (libc::SYS_truncate, Action::Resize, Target::Path(0)),
    (libc::SYS_mkdirat, Action::Make, Target::At(0)),
    (libc::SYS_symlinkat, Action::Make, Target::At(1)),
    (libc::SYS_renameat, Action::Rename, Target::At(0)),
    (libc::SYS_renameat2, Action::Rename, Target::At(0)),
    (libc::SYS_unlinkat, Action::Remove, Target::At(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Action::Make, Target::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Action::Make, Target::Path(1)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Action::Rename, Target::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Action::Remove, Target::Path(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, Action::Remove, Target::Path(0)),
    // Last, since the filter goes on to look at its flags.
    (libc::SYS_openat, Action::Open, Target::At(0)),
];

pub struct Call {
    pub action: Action,
    pub path: PathBuf,
    /// The file that is open, by way of /proc.
    pub handle: PathBuf,
    pub thread: u32,
    data: libc::seccomp_data,
}

pub enum Verdict {
    Proceed,
    Return(usize),
    Fail(i32),
}

impl Call {
    fn of(&libc::seccomp_notif { pid: thread, data, .. }: &libc::seccomp_notif) -> Option<Self> {
        let &(_, action, target) = CALLS.iter().find(|it| it.0 == c_long::from(data.nr))?;
        let open = |descriptor: u64| match descriptor as i32 {
            libc::AT_FDCWD => PathBuf::from(format!("/proc/{thread}/cwd")),
            descriptor => format!("/proc/{thread}/fd/{descriptor}").into(),
        };
        let (handle, name) = match target {
            Target::Descriptor => (open(data.args[0]), None),
            Target::Path(at) => (open(libc::AT_FDCWD as u64), Some(data.args[at])),
            Target::At(at) => (open(data.args[at]), Some(data.args[at + 1])),
        };
        let mut path = fs::read_link(&handle).ok()?;
        if let Some(address) = name {
            let name = memory(thread, address, libc::PATH_MAX as usize)?;
            path.push(std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?);
        }
        Some(Self { action, path, handle, thread, data })
    }

    /// Does the first half of a positioned write or an append, and says how much that was.
    pub fn write_half(&self) -> Option<usize> {
        let [_, address, length, offset, ..] = self.data.args;
        let half = memory(self.thread, address, length as usize / 2).filter(|it| !it.is_empty())?;
        let file = File::options().write(true).open(&self.handle).ok()?;
        let offset = match c_long::from(self.data.nr) {
            libc::SYS_pwrite64 => offset,
            libc::SYS_write => file.metadata().ok()?.len(),
            _ => return None,
        };
        file.write_at(&half, offset).ok()
    }
}

fn memory(thread: u32, address: u64, most: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; most];
    let read = File::open(format!("/proc/{thread}/mem")).ok()?.read_at(&mut bytes, address).ok()?;
    bytes.truncate(read);
    Some(bytes)
}

/// Filters this thread alone, and what it starts from now on.
fn install() -> OwnedFd {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
    let op = |code: u32, jt: usize, jf, k| sock_filter { code: code as u16, jt: jt as u8, jf, k };
    let load = |offset| op(BPF_LD | BPF_W | BPF_ABS, 0, 0, offset);
    let (others, count) = (&CALLS[..CALLS.len() - 1], CALLS.len());
    let mut program = vec![load(0)];
    for (index, call) in others.iter().enumerate() {
        program.push(op(BPF_JMP | BPF_JEQ, count - index + 1, 0, call.0 as u32));
    }
    program.extend([
        op(BPF_JMP | BPF_JEQ, 0, 3, libc::SYS_openat as u32),
        load(std::mem::offset_of!(libc::seccomp_data, args) as u32 + 2 * 8),
        op(BPF_JMP | BPF_JSET, 0, 1, (libc::O_WRONLY | libc::O_RDWR) as u32),
        op(BPF_RET, 0, 0, libc::SECCOMP_RET_USER_NOTIF),
        op(BPF_RET, 0, 0, libc::SECCOMP_RET_ALLOW),
    ]);
    let program = libc::sock_fprog { len: program.len() as u16, filter: program.as_mut_ptr() };
    let flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    rustix::thread::set_no_new_privs(true).unwrap();
    // SAFETY: the program outlives the call, which gives a new descriptor.
    unsafe {
        let listener =
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program);
        assert!(listener >= 0, "this needs Linux 5.19: {}", std::io::Error::last_os_error());
        OwnedFd::from_raw_fd(listener as i32)
    }
}

fn serve_one(listener: &OwnedFd, judge: &mut impl FnMut(&Call) -> Verdict) {
    let fd = listener.as_raw_fd();
    let mut ready = libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
    // SAFETY: each call gets the structure that it takes, and zeros are a valid notice.
    unsafe {
        let mut notice: libc::seccomp_notif = std::mem::zeroed();
        libc::poll(&mut ready, 1, 10);
        // It also fails if the caller has been killed.
        if ready.revents & libc::POLLIN == 0
            || libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) != 0
        {
            return;
        }
        let (val, error, flags) = match Call::of(&notice).map_or(Verdict::Proceed, |it| judge(&it))
        {
            Verdict::Proceed => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Verdict::Return(value) => (value as i64, 0, 0),
            Verdict::Fail(number) => (0, -number, 0),
        };
        let answer = libc::seccomp_notif_resp { id: notice.id, val, error, flags };
        libc::ioctl(fd, libc::SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}

/// Does `work` on a thread of its own, with `judge` deciding on each call.
pub fn watch<T: Send>(
    work: impl FnOnce() -> T + Send,
    mut judge: impl FnMut(&Call) -> Verdict,
) -> T {
    let (give, take) = mpsc::channel();
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            give.send(install()).unwrap();
            work()
        });
        let listener = take.recv().unwrap();
        while !worker.is_finished() {
            serve_one(&listener, &mut judge);
        }
        drop(listener);
        worker.join().unwrap()
    })
}
