//! Tells when a file that another program writes is complete.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

const QUIET: Duration = Duration::from_millis(500);

/// A file as it was last seen.
#[derive(Clone, Copy)]
pub struct Settling {
    stamp: Stamp,
    settles_at: Instant,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    inode: u64,
    bytes: u64,
    modified: SystemTime,
    /// Unlike the time of modification, not one that a copy can bring along.
    changed: SystemTime,
}

impl Settling {
    /// `None` unless it is a regular file. `whole` says that it was just renamed into place.
    pub fn observe(file: &Path, before: Option<&Self>, whole: bool) -> Option<Self> {
        let found = fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
        let changed =
            Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
        let (modified, changed) = (found.modified().ok()?, SystemTime::UNIX_EPOCH + changed);
        let stamp = Stamp { inode: found.ino(), bytes: found.len(), modified, changed };
        let quiet_for = changed.elapsed().unwrap_or_default();
        let settles_at = match before {
            _ if whole => Instant::now(),
            Some(before) if before.stamp == stamp => before.settles_at,
            _ => Instant::now() + QUIET.saturating_sub(quiet_for),
        };
        Some(Self { stamp, settles_at })
    }

    pub fn settles_at(&self) -> Instant {
        self.settles_at
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.stamp == other.stamp
    }

    pub fn changed(&self) -> SystemTime {
        self.stamp.changed
    }

    pub fn bytes(&self) -> u64 {
        self.stamp.bytes
    }

    pub fn modified(&self) -> SystemTime {
        self.stamp.modified
    }
}
