//! What must be remembered of a step beyond one attempt.
//!
//! Memory is the authority, since an agent may be able to write the files. Each page is also in
//! `.garden/ledger/`, and those of a message that waits are in its entity's folder as well.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::animate::disk::Disk;
use crate::animate::launch::cannot;
use crate::model::{EntityName, MessageId, folder};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Page {
    Baseline,
    Shown,
    /// What was shown the time before.
    Earlier,
    Aside,
    Staged,
    Orders,
    Scope,
    Repository,
}

impl Page {
    /// Those that last until the message is over.
    const LASTING: [Self; 4] = [Self::Baseline, Self::Shown, Self::Earlier, Self::Aside];
    /// Those that outlast an attempt only if a crash cuts it short, in the order for undoing it.
    pub const OF_ATTEMPTS: [Self; 4] = [Self::Staged, Self::Orders, Self::Scope, Self::Repository];

    fn file(self, key: MessageId) -> String {
        let kind = match self {
            Self::Baseline => "baseline",
            Self::Shown => "shown",
            Self::Earlier => "earlier",
            Self::Aside => "aside",
            Self::Staged => "staged",
            Self::Orders => "orders",
            Self::Scope => "scope",
            Self::Repository => "repository",
        };
        format!("{key}.{kind}.json")
    }

    fn of_file(name: &str) -> Option<(MessageId, Self)> {
        let key = name.split('.').next()?.parse().ok()?;
        let mut all = Self::LASTING.into_iter().chain(Self::OF_ATTEMPTS);
        Some((key, all.find(|page| page.file(key) == name)?))
    }
}

type Pages = HashMap<(MessageId, Page), Arc<[u8]>>;

pub struct Ledger {
    root: PathBuf,
    /// `None` until it is first needed.
    memory: Mutex<Option<Pages>>,
    /// The entities whose own copies have been read.
    visited: Mutex<HashSet<EntityName>>,
    writing: Mutex<()>,
    pub disk: Disk,
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ledger {
    pub fn new(root: &Path) -> Self {
        let (memory, visited, writing, disk) = Default::default();
        Self { root: root.to_owned(), memory, visited, writing, disk }
    }

    fn folder(&self) -> PathBuf {
        self.root.join(folder::PRIVATE).join("ledger")
    }

    fn folder_of(&self, entity: &EntityName) -> PathBuf {
        entity.folder(&self.root).join(folder::WAITING).join(".ledger")
    }

    fn pages<T>(&self, with: impl FnOnce(&mut Pages) -> T) -> T {
        with(lock(&self.memory).get_or_insert_with(|| read(&self.folder())))
    }

    /// Takes in an entity's own copies, which are all there is once `.garden/` has been deleted.
    pub fn visit(&self, entity: &EntityName) {
        let mut visited = lock(&self.visited);
        if visited.insert(entity.clone()) {
            let mut copies = read(&self.folder_of(entity));
            copies.retain(|(_, page), _| Page::LASTING.contains(page));
            self.pages(|pages| {
                copies.into_iter().for_each(|(at, text)| _ = pages.entry(at).or_insert(text))
            });
        }
    }

    pub fn get<T: DeserializeOwned>(&self, key: MessageId, page: Page) -> io::Result<Option<T>> {
        let text = self.pages(|pages| pages.get(&(key, page)).cloned());
        let damaged = |error| io::Error::other(format!("{} is damaged: {error}", page.file(key)));
        text.map(|text| serde_json::from_slice(&text).map_err(damaged)).transpose()
    }

    /// It is on disk when this returns.
    pub fn put(&self, key: MessageId, page: Page, value: &impl Serialize) -> io::Result<()> {
        let text: Arc<[u8]> = serde_json::to_vec(value)?.into();
        let _writing = lock(&self.writing);
        self.pages(|pages| pages.insert((key, page), text.clone()));
        self.write(&self.folder(), &page.file(key), &text)
    }

    fn write(&self, folder: &Path, name: &str, text: &[u8]) -> io::Result<()> {
        let action = format!("write {}", folder.join(name).display());
        write(folder, name, text).map_err(|error| match error.kind() {
            // An agent can bring that about, and then only its step should fail.
            io::ErrorKind::PermissionDenied => error,
            _ => self.disk.note(cannot(&action)(error)),
        })
    }

    pub fn remove(&self, key: MessageId, page: Page) -> io::Result<()> {
        let _writing = lock(&self.writing);
        if self.pages(|pages| pages.remove(&(key, page))).is_some()
            && fs::remove_file(self.folder().join(page.file(key))).is_ok()
        {
            File::open(self.folder())?.sync_all()?;
        }
        Ok(())
    }

    /// Notes that the attempt is still running.
    pub fn touch(&self, key: MessageId, page: Page) {
        let file = File::open(self.folder().join(page.file(key)));
        _ = file.and_then(|file| file.set_modified(SystemTime::now()));
    }

    pub fn touched(&self, key: MessageId, page: Page) -> io::Result<SystemTime> {
        fs::metadata(self.folder().join(page.file(key)))?.modified()
    }

    /// The pages of attempts that were cut short, without reading any.
    pub fn unfinished(&self) -> Vec<(MessageId, Page)> {
        let found = &names(&self.folder());
        let of_kind = |kind| found.iter().copied().filter(move |(_, page)| *page == kind);
        Page::OF_ATTEMPTS.into_iter().flat_map(of_kind).collect()
    }

    /// Copies a message's pages to its entity's folder.
    pub fn shelve(&self, entity: &EntityName, key: MessageId) -> io::Result<()> {
        let _writing = lock(&self.writing);
        for page in Page::LASTING {
            if let Some(text) = self.pages(|pages| pages.get(&(key, page)).cloned()) {
                self.write(&self.folder_of(entity), &page.file(key), &text)?;
            }
        }
        Ok(())
    }

    pub fn forget(&self, entity: &EntityName, key: MessageId) {
        if self.pages(|pages| pages.is_empty()) && lock(&self.visited).contains(entity) {
            return;
        }
        self.visit(entity);
        for page in Page::LASTING {
            if self.pages(|pages| pages.remove(&(key, page))).is_some() {
                // A file that stays is only litter, since no other message has this key.
                self.unshelve(entity, key, page);
                _ = fs::remove_file(self.folder().join(page.file(key)));
            }
        }
    }

    fn unshelve(&self, entity: &EntityName, key: MessageId, page: Page) {
        let file = self.folder_of(entity).join(page.file(key));
        _ = fs::remove_file(draft_of(&file));
        _ = fs::remove_file(file);
        _ = fs::remove_dir(self.folder_of(entity));
    }

    /// Forgets the messages that ended just before a crash, in whichever entity they were.
    pub fn sweep(&self, entities: &[&EntityName], is_over: impl Fn(MessageId) -> bool) {
        for (key, page) in names(&self.folder()).into_iter().filter(|(key, _)| is_over(*key)) {
            entities.iter().for_each(|entity| self.unshelve(entity, key, page));
            _ = self.remove(key, page);
        }
    }

    /// Makes `.garden/ledger/` agree with memory again.
    pub fn mend(&self) -> io::Result<()> {
        let _writing = lock(&self.writing);
        let (folder, pages) = (self.folder(), self.pages(|pages| pages.clone()));
        for (key, page) in names(&folder).into_iter().filter(|at| !pages.contains_key(at)) {
            _ = fs::remove_file(folder.join(page.file(key)));
        }
        for ((key, page), text) in pages {
            if !fs::read(folder.join(page.file(key))).is_ok_and(|found| *found == *text) {
                write(&folder, &page.file(key), &text)?;
            }
        }
        Ok(())
    }
}

fn names(folder: &Path) -> Vec<(MessageId, Page)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files.filter_map(|file| Page::of_file(file.file_name().to_str()?)).collect()
}

fn read(folder: &Path) -> Pages {
    let read = |(key, page): (MessageId, Page)| {
        Some(((key, page), fs::read(folder.join(page.file(key))).ok()?.into()))
    };
    names(folder).into_iter().filter_map(read).collect()
}

fn write(folder: &Path, name: &str, text: &[u8]) -> io::Result<()> {
    if !folder.is_dir() {
        fs::create_dir_all(folder)?;
        folder.parent().map(|parent| File::open(parent)?.sync_all()).transpose()?;
    }
    let draft = draft_of(&folder.join(name));
    _ = fs::remove_file(&draft);
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
    file.write_all(text)?;
    file.sync_all()?;
    fs::rename(draft, folder.join(name))?;
    File::open(folder)?.sync_all()
}

/// Not a random name, so that one which a crash leaves can be found and removed.
fn draft_of(file: &Path) -> PathBuf {
    file.with_extension("draft")
}
