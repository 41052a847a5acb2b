//! A garden on a disk that remembers each write point, and can go wrong at one.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::model::Disk;
use super::trap::{self, Action, Call, Verdict};
use crate::support::Garden;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// One short write, and then no room.
    Full,
    ReadOnly,
    /// Files that are open can still be written.
    Forbidden,
    /// Once, and what the file had not synced is gone.
    FailedSync,
}

impl Fault {
    pub fn number(self) -> i32 {
        match self {
            Self::Full => libc::ENOSPC,
            Self::ReadOnly => libc::EROFS,
            Self::Forbidden => libc::EACCES,
            Self::FailedSync => libc::EIO,
        }
    }

    pub fn hits(self, action: Action) -> bool {
        use Action::{Make, Open, Remove, Rename, Sync, SyncAll, Write};
        match self {
            Self::Full => matches!(action, Write | Open | Make | Rename),
            Self::ReadOnly => !matches!(action, Sync | SyncAll),
            Self::Forbidden => matches!(action, Open | Make | Rename | Remove),
            Self::FailedSync => action == Sync,
        }
    }
}

pub type Acknowledged = BTreeSet<&'static str>;

/// The moment just before a call.
pub struct Point {
    pub action: Action,
    pub path: PathBuf,
    pub disk: Disk,
    pub acknowledged: Acknowledged,
}

pub struct Machine {
    pub garden: Garden,
    pub disk: Disk,
    pub points: Vec<Point>,
    pub acknowledged: Acknowledged,
    /// It strikes once this many of the calls that it hits have gone by.
    pub fault: Option<(Fault, usize)>,
    /// The point at which it did.
    pub struck: Option<usize>,
    /// The files whose syncs do nothing.
    pub is_deaf_to: fn(&Path) -> bool,
}

impl Machine {
    pub fn new(garden: Garden) -> Self {
        let (disk, (points, acknowledged, fault, struck)) =
            (Disk::of(&garden.root), Default::default());
        Self { garden, disk, points, acknowledged, fault, struck, is_deaf_to: |_| false }
    }

    /// `work` is given the garden, and a way to say what has been acknowledged.
    pub fn run<T: Send>(
        &mut self,
        work: impl FnOnce(&Garden, &dyn Fn(&'static str)) -> T + Send,
    ) -> T {
        let Self { garden, disk, points, acknowledged, fault, struck, is_deaf_to } = self;
        let (garden, acknowledged) = (&*garden, Mutex::new(acknowledged));
        let work = || work(garden, &|what| _ = acknowledged.lock().unwrap().insert(what));
        let judge = |call: &Call| {
            let Ok(path) = call.path.strip_prefix(&garden.root) else { return Verdict::Proceed };
            let acknowledged = acknowledged.lock().unwrap().clone();
            disk.observe(&garden.root);
            let (action, path) = (call.action, path.to_owned());
            points.push(Point { action, path, disk: disk.clone(), acknowledged });
            let inode = fs::metadata(&call.handle).map_or(0, |found| found.ino());
            let is_ours = Path::new(&format!("/proc/self/task/{}", call.thread)).exists();
            match fault.as_mut().filter(|(fault, _)| fault.hits(action) && !is_ours) {
                Some((_, spared @ 1..)) => *spared -= 1,
                Some((Fault::Full, _)) if action == Action::Open && call.path.exists() => {}
                Some((Fault::FailedSync, _)) if struck.is_some() => {}
                Some(&mut (fault, _)) => {
                    let is_first = struck.is_none();
                    struck.get_or_insert(points.len() - 1);
                    return strike(fault, is_first, call, disk, inode);
                }
                None => {}
            }
            match action {
                Action::Sync | Action::SyncAll if is_deaf_to(&call.path) => {}
                Action::Sync => disk.sync(inode),
                Action::SyncAll => disk.sync_all(),
                _ => return Verdict::Proceed,
            }
            Verdict::Return(0)
        };
        let result = trap::watch(work, judge);
        self.disk.observe(&self.garden.root);
        let (disk, acknowledged) = (self.disk.clone(), self.acknowledged.clone());
        self.points.push(Point {
            action: Action::SyncAll,
            path: "the end".into(),
            disk,
            acknowledged,
        });
        result
    }
}

fn strike(fault: Fault, is_first: bool, call: &Call, disk: &mut Disk, inode: u64) -> Verdict {
    if fault == Fault::FailedSync && call.handle.is_file() {
        disk.discard(inode).map(|left| fs::write(&call.handle, left)).transpose().unwrap();
    }
    let is_short = fault == Fault::Full && is_first && call.action == Action::Write;
    let written = is_short.then(|| call.write_half()).flatten();
    written.map_or(Verdict::Fail(fault.number()), Verdict::Return)
}
