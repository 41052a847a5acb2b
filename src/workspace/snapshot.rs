//! Files as they were at one time, and how they differ now.

use std::collections::HashMap;
use std::fmt;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

use super::Bytes;
use super::git::{self, Blobs};
use crate::model::{Digest, limit};

/// Past either of these, asking git is quicker than reading the files.
const FEW: (usize, u64) = (200, 8 << 20);
/// The most that one snapshot copies, in files and in bytes.
const COPIES: (usize, u64) = (2000, 16 << 20);
/// File times come from a coarse clock, so two writes this close together may look like one.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// Anything but a folder, by its path from some base.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    name: Bytes,
    pub(super) mode: u32,
    pub size: u64,
    inode: u64,
    /// In nanoseconds. Unlike the time of modification, no program can set it. 0 proves nothing.
    ctime: i64,
    contents: Contents,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Contents {
    Unknown,
    Digest(Digest),
    Blob(String),
    Copy(Bytes),
}

impl Entry {
    pub(super) fn new(name: PathBuf, found: &Metadata) -> Self {
        let ctime = found.ctime().saturating_mul(1_000_000_000).saturating_add(found.ctime_nsec());
        let (mode, size, inode) = (found.mode(), found.len(), found.ino());
        Self { name: name.into(), mode, size, inode, ctime, contents: Contents::Unknown }
    }

    pub fn at(base: &Path, name: &Path) -> Option<Self> {
        Some(Self::new(name.into(), &fs::symlink_metadata(base.join(name)).ok()?))
    }

    pub fn name(&self) -> &Path {
        self.name.as_path()
    }

    pub fn age(&self) -> Duration {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_nanos(self.ctime.unsigned_abs());
        changed.elapsed().unwrap_or_default()
    }

    pub(super) fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode)
    }

    pub(super) fn followed(self, base: &Path) -> Self {
        let target = self.kind().is_symlink().then(|| fs::metadata(base.join(self.name())).ok());
        match target.flatten() {
            Some(target) if target.is_file() => Self::new(self.name().into(), &target),
            _ => self,
        }
    }

    /// With its contents, unless it is larger than any message.
    pub fn copied(mut self, base: &Path) -> Self {
        self.copy(base);
        self
    }

    fn copy(&mut self, base: &Path) {
        let path = base.join(self.name());
        let copy = match self.kind() {
            FileType::Symlink => fs::read_link(path).ok().map(Bytes::from),
            FileType::RegularFile if self.size <= limit::MESSAGE_BYTES as u64 => {
                fs::read(path).ok().map(Bytes)
            }
            _ => None,
        };
        self.learn(copy.map(Contents::Copy));
    }

    fn learn(&mut self, contents: Option<Contents>) {
        let Some(contents) = contents else { return };
        self.contents = contents;
        if self.age() < CLOCK_TICK {
            self.ctime = 0;
        }
    }

    fn digest_now(&self, base: &Path) -> Option<Digest> {
        let path = base.join(self.name());
        match self.kind() {
            FileType::Symlink => Some(Digest::of(Bytes::from(fs::read_link(path).ok()?).0)),
            FileType::RegularFile => Digest::of_reader(File::open(path).ok()?).ok(),
            _ => None,
        }
    }

    /// What it held, if that was kept.
    pub fn original(&self, blobs: &mut Blobs) -> Option<Vec<u8>> {
        match &self.contents {
            Contents::Copy(copy) => Some(copy.0.clone()),
            // Under a filter, git holds something other than the file.
            Contents::Blob(blob) => blobs.read(blob).filter(|blob| blob.len() as u64 == self.size),
            Contents::Unknown | Contents::Digest(_) => None,
        }
    }

    fn difference(&self, now: &Self, blobs: &mut Blobs) -> Option<Difference> {
        let is_untouched = (self.inode, self.ctime) == (now.inode, now.ctime);
        let mut holds_the_same = || {
            let digest = match self.contents {
                Contents::Digest(digest) => Some(digest),
                _ => self.original(blobs).map(Digest::of),
            };
            digest.is_some() && digest == now.digest_now(blobs.folder)
        };
        if (self.kind(), self.size) != (now.kind(), now.size) || !is_untouched && !holds_the_same()
        {
            return Some(Difference::Changed);
        }
        (self.mode != now.mode).then_some(Difference::Mode)
    }
}

/// What a snapshot learns of the files that git does not have.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Digests,
    /// As many as there is room for, in the order given. A touch to any other counts as a change.
    Copies,
    CopiesElseDigests,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Added,
    Removed,
    Changed,
    /// Only its permissions changed.
    Mode,
}

impl Difference {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
            Self::Mode => "permissions changed",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub name: PathBuf,
    pub difference: Difference,
    pub before: Option<Entry>,
    pub now: Option<Entry>,
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.name.display(), self.difference.verb())
    }
}

/// In the order of their names.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot(Vec<Entry>);

impl FromIterator<Entry> for Snapshot {
    /// Of two entries with one name, the first stays.
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.dedup_by(|a, b| a.name == b.name);
        Self(entries)
    }
}

impl Snapshot {
    pub fn take(base: &Path, mut entries: Vec<Entry>, keep: Keep) -> Self {
        if entries.len() > FEW.0 || entries.iter().map(|entry| entry.size).sum::<u64>() > FEW.1 {
            // Outside a repository, every file is read instead.
            let index = git::index(base).unwrap_or_default();
            let indexed: HashMap<_, _> =
                git::indexed(&index).map(|file| (file.name.as_bytes(), file)).collect();
            for entry in &mut entries {
                let file = indexed.get(&*entry.name.0);
                let clean =
                    file.filter(|file| (file.ctime, file.size) == (entry.ctime, entry.size));
                entry.learn(clean.map(|file| Contents::Blob(file.blob.into())));
            }
        }
        let (mut files, mut bytes) = if keep == Keep::Digests { (0, 0) } else { COPIES };
        for entry in entries.iter_mut().filter(|entry| matches!(entry.contents, Contents::Unknown))
        {
            if files > 0 && entry.size <= bytes / 2 {
                (files, bytes) = (files - 1, bytes - entry.size);
                entry.copy(base);
            } else if keep != Keep::Copies {
                entry.learn(entry.digest_now(base).map(Contents::Digest));
            }
        }
        entries.into_iter().collect()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    /// How `now` differs, with what was added first.
    pub fn changes(&self, base: &Path, now: impl IntoIterator<Item = Entry>) -> Vec<Change> {
        let (mut changes, mut blobs) = (Vec::new(), Blobs::new(base));
        let mut note = |difference, before: Option<&Entry>, now: Option<Entry>| {
            let name = before.or(now.as_ref()).map(|entry| entry.name().to_owned());
            changes.extend(name.map(|name| Change {
                name,
                difference,
                before: before.cloned(),
                now,
            }));
        };
        let mut earlier = self.0.iter().peekable();
        for now in Self::from_iter(now).0 {
            while let Some(gone) = earlier.next_if(|before| before.name < now.name) {
                note(Difference::Removed, Some(gone), None);
            }
            let before = earlier.next_if(|before| before.name == now.name);
            let difference = before
                .map_or(Some(Difference::Added), |before| before.difference(&now, &mut blobs));
            if let Some(difference) = difference {
                note(difference, before, Some(now));
            }
        }
        earlier.for_each(|gone| note(Difference::Removed, Some(gone), None));
        changes.sort_by_key(|change| change.difference);
        changes
    }
}
