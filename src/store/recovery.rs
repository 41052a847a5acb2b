//! Opens the store: reads the item files, and replays the records that came after them.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use indexmap::IndexMap;

use super::item_file::{ItemFile, Unreadable};
use super::whereabouts::{Files, Whereabouts};
use super::{Applied, Journal, Lock, Mirror, Store, effects, renames, replay};
use crate::model::{
    Body, Change, Edit, EntityName, FORMAT, FileEffect, GardenPath, Item, ItemKey, Record, Renames,
    Reply, Seq, folder,
};
use crate::workspace::{Layout, in_parallel};

/// Bounds the memory that reading takes, beyond that of the items.
const READ_AT_ONCE: usize = 8_192;

pub struct Recovered {
    pub store: Store,
    pub mirror: Mirror,
    /// Applied in order, these give the engine its state.
    pub changes: Vec<Change>,
    /// The changes may still have names from before these.
    pub renames: Renames,
    pub warnings: Vec<String>,
}

impl Store {
    /// Opens the journal. Nothing is recovered yet.
    pub fn open(root: &Path, lock: Lock) -> Result<(Self, Option<Seq>)> {
        let journal = Journal::of(root)?;
        let (applied, written_through) = Applied::open(root)?;
        if written_through.is_none() {
            // Python does not sync its compiled files, and trusts a torn one.
            fs::remove_dir_all(root.join(folder::PRIVATE).join(folder::PYTHON)).ok();
        }
        let (stale, long_pass, unsynced, suspect, moved) = Default::default();
        let store = Self {
            root: root.to_owned(),
            journal,
            applied,
            stale,
            long_pass,
            unsynced,
            suspect,
            moved,
            last_drop: 0,
            _lock: lock,
        };
        Ok((store, written_through))
    }

    /// Reads every item. Effects are in their files as far as `written_through`.
    pub fn recover(
        self,
        layout: &Layout,
        entities: &BTreeSet<&EntityName>,
        written_through: Option<Seq>,
    ) -> Result<Recovered> {
        let root = &self.root.clone();
        let (mut tail, renames) =
            (self.journal.tail()?, renames::renamed_folders(root, entities.iter().copied()));
        tail.iter_mut().for_each(|(_, record)| renames.record(record));
        let mut recovered = Recovered { renames, ..self.with(Vec::new()) };
        if !tail.is_empty() {
            entities.iter().for_each(|entity| recovered.mirror.doubt_folders_of(entity));
        }
        let replayed = recovered.replay(tail, written_through.unwrap_or(0))?;
        recovered.read_items(layout, entities)?;
        // The engine's indexes fill much faster in order.
        recovered.changes.sort_by_cached_key(|change| match change {
            Change::Put(item) => item.key(),
            Change::Drop(key) => *key,
        });
        recovered.changes.extend(replayed);
        let (Recovered { changes, renames, .. }, mut texts) = (&mut recovered, HashMap::new());
        renames::follow_replies(root, entities, changes, renames);
        for change in changes {
            if let Change::Put(item) = change {
                replies_of(item, |reply| read_long_text(root, reply, renames, &mut texts));
            }
        }
        Ok(recovered)
    }

    /// The items of these files, unless one of them has to be mended, followed or warned of.
    pub fn glance(&self, files: &[ItemFile]) -> Option<Vec<(Item, GardenPath)>> {
        let root = &self.root;
        let read = |file: &ItemFile| {
            let (item, original) = file.read(root).ok()?;
            (original == *file.entity).then(|| (item, file.path.clone()))
        };
        in_parallel(files, read).into_iter().collect()
    }

    /// With no other items than these. Only after a clean stop.
    pub fn with(self, items: Vec<(Item, GardenPath)>) -> Recovered {
        let (mirror, (changes, renames, warnings)) = (Mirror::new(&self.root), Default::default());
        let mut recovered = Recovered { store: self, mirror, changes, renames, warnings };
        for (item, path) in items {
            recovered.mirror.files.set(item.key(), Files::of(&item, path));
            recovered.changes.push(Change::Put(item));
        }
        recovered
    }
}

impl Recovered {
    fn read_items(&mut self, layout: &Layout, entities: &BTreeSet<&EntityName>) -> Result<()> {
        let root = &self.store.root.clone();
        let folders = entities.iter().flat_map(|&it| folder::OF_ITEMS.map(|kept| (it, kept)));
        let mut places = Vec::new();
        let mut all = folders.flat_map(|(entity, kept)| ItemFile::all(layout, entity, kept));
        loop {
            let files = Vec::from_iter(all.by_ref().take(READ_AT_ONCE));
            if files.is_empty() {
                self.mirror.files = Whereabouts::new(places);
                return Ok(());
            }
            let stale = &self.store.stale;
            // A stale item's file may be torn, and the journal has the item anyway.
            let found = in_parallel(&files, |file| {
                file.key_among(stale).is_none().then(|| file.read(root))
            });
            for (file, found) in files.into_iter().zip(found) {
                match (file.key_among(&self.store.stale), found) {
                    // Or another folder's file has just been adopted as this item.
                    (Some(key), _) => places.push((key, file.path.into())),
                    (None, Some(found)) => places.extend(self.sort(file, found, entities)?),
                    (None, None) => {}
                }
            }
        }
    }

    /// Gives the item that the file counts as, if any.
    fn sort(
        &mut self,
        ItemFile { entity, path, .. }: ItemFile,
        found: Result<(Item, EntityName), Unreadable>,
        entities: &BTreeSet<&EntityName>,
    ) -> Result<Option<(ItemKey, Files)>> {
        let item = match found {
            Err(Unreadable::Newer(format)) => {
                bail!(
                    "{path} has format {format}, and this version reads up to {FORMAT}; use a newer garden"
                )
            }
            Err(Unreadable::Because(why)) => {
                self.warnings.push(format!("{path} is left alone until it is mended: {why}"));
                return Ok(None);
            }
            Ok((item, original)) if original == *entity => self.take(item),
            // What a trigger has seen holds for a copy too.
            Ok((Item::Mark(mark), original)) => {
                self.adopt(Item::Mark(mark.moved(&original, entity).into()))
            }
            Ok((item, original)) => {
                let present = entities.get(&original).copied().unwrap_or(entity);
                if self.renames.0.get(&original).unwrap_or(present) == entity {
                    self.renames.0.insert(original, entity.clone());
                    self.adopt(item)
                } else {
                    self.ignore_copy(&item, &original);
                    item
                }
            }
        };
        Ok(Some((item.key(), Files::of(&item, path))))
    }

    fn take(&mut self, item: Item) -> Item {
        self.changes.push(Change::Put(item.clone()));
        item
    }

    /// An item whose file was written for another entity.
    fn adopt(&mut self, item: Item) -> Item {
        self.store.stale.entry(item.key()).or_insert_with(|| Some(item.clone()));
        self.take(item)
    }

    /// Work goes on in the folder where it began. The copy is removed when that work moves on, or
    /// it would come back to life if the original were removed.
    fn ignore_copy(&mut self, item: &Item, original: &EntityName) {
        let entity = item.entity();
        let warning = format!(
            "the work that waits in {entity} was copied from {original}, so it is ignored; if \
             {original} was renamed instead, run `garden status` once while no entity has that name"
        );
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn replay(&mut self, tail: Vec<(Seq, Record)>, written_through: Seq) -> Result<Vec<Change>> {
        let mut by_file: IndexMap<&GardenPath, Vec<&FileEffect>> = IndexMap::new();
        let mut formers = HashMap::new();
        for (seq, record) in &tail {
            for (index, effect) in record.effects.iter().enumerate() {
                if *seq > written_through {
                    by_file.entry(&effect.path).or_default().push(effect);
                    if matches!(effect.edit, Edit::Write { .. }) {
                        formers.entry(&effect.path).or_insert(record.formers.get(index));
                    }
                }
            }
            self.warnings.extend(self.store.write_own_files(record)?);
            self.store.track(record);
        }
        for (path, effects) in by_file {
            let before = || self.store.journal.contents_before(path, (*formers.get(path)?)?);
            let file = super::make_safe(&self.store.root, path);
            let replayed = file.and_then(|file| replay::replay(&file, &effects, before));
            let replayed = replayed.map(|copy| {
                let kept = |copy| {
                    format!(
                        "{path} had been changed since the crash; that version is kept as {copy}"
                    )
                };
                self.warnings.extend(copy.map(kept));
            });
            let text: String = effects.iter().map(|effect| &*effect.text).collect();
            self.warnings.extend(effects::rescue(&self.store.root, path, &text, replayed)?);
        }
        self.store.applied.set(self.store.journal.head())?;
        Ok(tail.into_iter().flat_map(|(_, record)| record.changes).collect())
    }
}

fn replies_of(item: &mut Item, visit: impl FnMut(&mut Reply)) {
    match item {
        Item::Message(message) => {
            let message = Arc::make_mut(message);
            let results = match &mut message.body {
                Body::Resume(resume) => Some(resume.results.values_mut()),
                _ => None,
            };
            results
                .into_iter()
                .flatten()
                .chain(message.caller.carried.as_deref_mut())
                .for_each(visit);
        }
        Item::Frame(frame) => {
            let frame = Arc::make_mut(frame);
            frame
                .resume
                .results
                .values_mut()
                .chain(frame.caller.carried.as_deref_mut())
                .for_each(visit);
        }
        // A join reads its own. Only a contract's machine is rebuilt from them.
        Item::Return(returned) if returned.arrival.is_none() => {}
        Item::Return(returned) => [&mut Arc::make_mut(returned).reply].into_iter().for_each(visit),
        Item::Ask(_)
        | Item::Run(_)
        | Item::Text(_)
        | Item::Mark(_)
        | Item::Ledger(_)
        | Item::Letter(_) => {}
    }
}

fn read_long_text(
    root: &Path,
    reply: &mut Reply,
    renames: &Renames,
    texts: &mut HashMap<GardenPath, Option<Arc<str>>>,
) {
    if let (None, Some(file)) = (&reply.text, &reply.file) {
        reply.text = texts
            .entry(file.clone())
            .or_insert_with(|| super::reply_text(root, &renames.path(file)))
            .clone();
    }
}
