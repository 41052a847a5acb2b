//! The files and method texts that runs leave behind.
//!
//! Each is named by a random ID, and a path can travel as plain text. So whatever stays is searched
//! for IDs, and anything whose ID is found stays too, and is searched in its turn.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::children;
use crate::model::{EntityName, folder, limit};
use crate::protocol::Pruned;
use crate::store::Journal;
use crate::store::journal::unsigned;
use crate::workspace::unless_gone;

const ID_DIGITS: usize = 16;
const LISTED: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Replies,
    /// In `.garden/`.
    Private,
    /// Where items, dropped files and what is remembered of waiting steps lie.
    Work,
}

struct Leftover {
    path: PathBuf,
    place: Place,
    /// From before the date, or of a run that goes.
    is_old: bool,
}

pub struct Leftovers {
    before: Timestamp,
    unlisted: Box<dyn Iterator<Item = (PathBuf, Place)>>,
    /// Those that nothing is known to need yet.
    files: HashMap<u64, Vec<Leftover>>,
    texts: HashSet<u64>,
    /// Those of the steps that have been seen running.
    spared: HashSet<u64>,
    unsearched: Vec<PathBuf>,
    doomed: Vec<Leftover>,
}

fn ids_in(text: &[u8]) -> impl Iterator<Item = u64> {
    let digits = text.split(|byte| !byte.is_ascii_hexdigit());
    let ids = digits.flat_map(|digits| digits.windows(ID_DIGITS).take(4));
    ids.filter_map(|id| u64::from_str_radix(str::from_utf8(id).ok()?, 16).ok())
}

/// The ID in a name that the runtime gave.
fn id_of(name: &str, place: Place) -> Option<u64> {
    let id = match place {
        Place::Replies => name.strip_suffix(".md").or(name.strip_prefix("refused-"))?,
        Place::Private | Place::Work => name,
    };
    ids_in(id.as_bytes()).next().filter(|_| id.len() == ID_DIGITS)
}

/// Its bytes and the number of its files.
fn size(path: &Path) -> (u64, usize) {
    match fs::symlink_metadata(path) {
        Ok(found) if !found.is_dir() => (found.len(), 1),
        _ => children(path).map(|it| size(&it)).fold((0, 0), |a, b| (a.0 + b.0, a.1 + b.1)),
    }
}

/// A file that is renamed keeps its time of writing, so a set-aside one goes by its last change.
fn changed(path: &Path, place: Place) -> Option<Timestamp> {
    use std::os::unix::fs::MetadataExt;
    let found = fs::symlink_metadata(path).ok()?;
    let own = match place {
        Place::Work => Timestamp::new(found.ctime(), found.ctime_nsec() as i32).ok(),
        Place::Replies | Place::Private => found.modified().ok()?.try_into().ok(),
    };
    let within = found.is_dir().then(|| children(path)).into_iter().flatten();
    within.map(|it| changed(&it, Place::Work)).fold(own, Option::max)
}

impl Leftovers {
    pub fn new<'a>(
        root: &Path,
        before: Timestamp,
        entities: impl Iterator<Item = &'a EntityName>,
    ) -> Self {
        let private = root.join(folder::PRIVATE);
        let kept = [folder::STDERR, folder::ASIDE, folder::UNWRITTEN];
        let mut folders = Vec::from(kept.map(|kept| (private.join(kept), Place::Private)));
        for home in entities.map(|entity| entity.folder(root)) {
            folders.push((home.join(folder::REPLIES), Place::Replies));
            folders.extend(folder::OF_ITEMS.map(|kept| (home.join(kept), Place::Work)));
        }
        let list = |(folder, place): (PathBuf, _)| children(&folder).map(move |it| (it, place));
        let unlisted = Box::new(folders.into_iter().flat_map(list));
        let (files, texts, spared, unsearched, doomed) = Default::default();
        Self { before, unlisted, files, texts, spared, unsearched, doomed }
    }

    /// Says whether there is more. What is made after it has been listed is safe.
    pub fn list_some(&mut self) -> bool {
        for _ in 0..LISTED {
            let Some((path, place)) = self.unlisted.next() else { return false };
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_old = || changed(&path, place).is_some_and(|at| at < self.before);
            match (id_of(&name, place), place) {
                (_, Place::Work) if !name.ends_with(".set-aside") => self.unsearched.push(path),
                (None, Place::Replies) => {}
                (Some(id), _) if self.spared.contains(&id) => {}
                (Some(id), _) => {
                    let leftover = Leftover { is_old: is_old(), path, place };
                    self.files.entry(id).or_default().push(leftover);
                }
                (None, _) => self.doomed.push(Leftover { is_old: is_old(), path, place }),
            }
        }
        true
    }

    pub fn add_texts(&mut self, journal: &Journal) -> Result<()> {
        let mut select = journal.db.prepare("SELECT digest FROM texts")?;
        let digests = select.query_map([], |row| row.get(0).map(unsigned))?;
        self.texts = digests.collect::<Result<_, _>>()?;
        Ok(())
    }

    /// The methods that nothing has named.
    pub fn texts(&mut self) -> Vec<u64> {
        self.texts.drain().collect()
    }

    /// What a running step writes.
    pub fn spare(&mut self, id: u64) {
        self.spared.insert(id);
        self.files.remove(&id);
    }

    pub fn spare_named_in(&mut self, text: &[u8]) {
        for id in ids_in(text) {
            self.texts.remove(&id);
            let files = self.files.remove(&id).into_iter().flatten();
            self.unsearched.extend(files.filter(|it| it.place == Place::Replies).map(|it| it.path));
        }
    }

    /// A copy of a garden can have new times on old files.
    pub fn age_named_in(&mut self, text: &[u8]) {
        for id in ids_in(text) {
            self.files.get_mut(&id).into_iter().flatten().for_each(|it| it.is_old = true);
        }
    }

    /// Says whether there was a file left to search.
    pub fn search_one(&mut self) -> Result<bool> {
        let Some(path) = self.unsearched.pop() else { return Ok(false) };
        if !path.is_file() {
            self.unsearched.extend(children(&path));
            return Ok(true);
        }
        let (mut text, most) = (Vec::new(), limit::MESSAGE_BYTES as u64);
        let read = File::open(&path).and_then(|file| file.take(most).read_to_end(&mut text));
        unless_gone(read.map(drop)).with_context(|| format!("cannot read {}", path.display()))?;
        self.spare_named_in(&text);
        Ok(true)
    }

    /// Says whether there was one left.
    pub fn remove_one(&mut self, pruned: &mut Pruned) -> Result<bool> {
        self.doomed.extend(std::mem::take(&mut self.files).into_values().flatten());
        let Some(Leftover { path, place, is_old }) = self.doomed.pop() else { return Ok(false) };
        if is_old {
            let (bytes, files) = size(&path);
            let removed =
                if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
            unless_gone(removed).with_context(|| format!("cannot remove {}", path.display()))?;
            pruned.bytes += bytes;
            *if place == Place::Replies { &mut pruned.replies } else { &mut pruned.files } += files;
        }
        Ok(true)
    }
}
