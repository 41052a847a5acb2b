//! What a disk may hold: every version of each file and folder since it was last synced.
//!
//! It promises no more than POSIX does. Syncing a file does not sync its name, and files and folders
//! reach the disk in any order, as do a file's sectors and its length. Only the changes to one
//! folder keep their order.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use fastrand::Rng;

const SECTOR: usize = 512;
type Inode = u64;

#[derive(PartialEq)]
enum Version {
    File(Vec<u8>),
    Folder(BTreeMap<OsString, Inode>),
    Link(PathBuf),
}

impl Version {
    fn bytes(&self) -> &[u8] {
        if let Self::File(bytes) = self { bytes } else { &[] }
    }
}

#[derive(Clone)]
struct Node {
    /// The first is on the disk.
    versions: Vec<Arc<Version>>,
    modified: SystemTime,
    /// While it is open, no other file gets its number.
    _pin: Arc<File>,
}

#[derive(Clone, Default)]
pub struct Disk {
    nodes: HashMap<Inode, Node>,
    root: Inode,
}

#[derive(Clone, Copy, Debug)]
pub enum Loss {
    /// Of everything that was not synced.
    Total,
    Torn(u64),
}

impl Disk {
    /// With everything in the folder synced.
    pub fn of(root: &Path) -> Self {
        let mut disk = Self::default();
        disk.root = disk.observe(root).unwrap();
        disk.sync_all();
        disk
    }

    /// Notes how this is now, with all that is in it.
    pub fn observe(&mut self, path: &Path) -> Option<Inode> {
        let link = fs::read_link(path).ok();
        let flags = libc::O_NOFOLLOW | if link.is_some() { libc::O_PATH } else { 0 };
        let mut file = File::options().read(true).custom_flags(flags).open(path).ok()?;
        let found = file.metadata().ok()?;
        let (blank, now) = match link {
            Some(target) => (Version::Link(target.clone()), Version::Link(target)),
            None if found.is_dir() => (Version::Folder(BTreeMap::new()), self.list(path)?),
            None => {
                let mut bytes = Vec::new();
                file.read_to_end(&mut bytes).ok()?;
                (Version::File(Vec::new()), Version::File(bytes))
            }
        };
        let modified = found.modified().ok()?;
        let new = || Node { versions: vec![blank.into()], modified, _pin: file.into() };
        let node = self.nodes.entry(found.ino()).or_insert_with(new);
        node.modified = modified;
        if **node.versions.last()? != now {
            node.versions.push(now.into());
        }
        Some(found.ino())
    }

    /// Starts again if a file goes meanwhile, or a rename would look like a removal.
    fn list(&mut self, folder: &Path) -> Option<Version> {
        loop {
            let files: Vec<_> = fs::read_dir(folder).ok()?.flatten().collect();
            let files = files.iter().filter(|file| file.file_name() != "socket");
            let entries = files.map(|file| Some((file.file_name(), self.observe(&file.path())?)));
            if let Some(entries) = entries.collect() {
                return Some(Version::Folder(entries));
            }
        }
    }

    pub fn sync(&mut self, inode: Inode) {
        if let Some(Node { versions, .. }) = self.nodes.get_mut(&inode) {
            versions.drain(..versions.len() - 1);
        }
    }

    pub fn sync_all(&mut self) {
        Vec::from_iter(self.nodes.keys().copied()).into_iter().for_each(|inode| self.sync(inode));
    }

    /// Forgets what was not synced of a file, and gives what is left.
    pub fn discard(&mut self, inode: Inode) -> Option<&[u8]> {
        let versions = &mut self.nodes.get_mut(&inode)?.versions;
        versions.truncate(1);
        Some(versions[0].bytes())
    }

    /// Fills an empty folder with what the next boot could find.
    pub fn after_power_cut(&self, loss: Loss, folder: &Path) {
        let mut rng = if let Loss::Torn(seed) = loss { Some(Rng::with_seed(seed)) } else { None };
        self.build(self.root, folder, &mut rng);
    }

    fn build(&self, inode: Inode, path: &Path, rng: &mut Option<Rng>) {
        let Node { versions, modified, .. } = &self.nodes[&inode];
        let pick = |rng: &mut Option<Rng>| {
            let last = versions.len() - 1;
            &*versions[rng.as_mut().map_or(0, |it| [0, last, it.usize(..=last)][it.usize(..3)])]
        };
        match pick(rng) {
            Version::Link(target) => symlink(target, path).unwrap(),
            Version::Folder(entries) => {
                fs::create_dir_all(path).unwrap();
                entries.iter().for_each(|(name, &inode)| self.build(inode, &path.join(name), rng));
            }
            Version::File(bytes) => {
                let mut bytes = bytes.clone();
                let is_torn = rng.as_mut().is_some_and(Rng::bool);
                for (index, sector) in bytes.chunks_mut(SECTOR).enumerate().filter(|_| is_torn) {
                    let other = pick(rng).bytes().get(index * SECTOR..).unwrap_or_default();
                    let length = other.len().min(sector.len());
                    sector.fill(0);
                    sector[..length].copy_from_slice(&other[..length]);
                }
                fs::write(path, as_of_another_boot(bytes)).unwrap();
                File::open(path).unwrap().set_modified(*modified).unwrap();
            }
        }
    }
}

/// The test cannot give the machine a new boot ID, so it gives the files an old one.
pub fn as_of_another_boot(mut bytes: Vec<u8>) -> Vec<u8> {
    let boot = promptran::internals::process::boot_id().unwrap();
    if bytes.starts_with(boot.as_bytes()) {
        bytes[..boot.len()].fill(b'0');
    }
    bytes
}
