//! Takes the files that other programs put in hoppers, once each and only when fully written.
//!
//! A file is first renamed to a claim, so that a new file of the same name is a new message. The
//! record of its message names the claim, which is removed after the commit.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::io::ErrorKind::{ReadOnlyFilesystem, StorageFull};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};

use super::mirror;
use crate::model::folder::CLAIM;
use crate::model::{EntityName, GardenPath, folder, limit};
use crate::workspace::{Settling, in_parallel, read_text};

/// The most that are read at once, in files and in bytes.
const BATCH: (usize, usize) = (1000, limit::MESSAGE_BYTES);

pub struct Dropped {
    pub entity: EntityName,
    pub name: String,
    pub claim: GardenPath,
    pub text: Result<String, String>,
}

pub struct Intake {
    root: PathBuf,
    seen: BTreeMap<(EntityName, String), Settling>,
    /// None of them settles before this.
    soonest: Option<Instant>,
    /// Claimed, and not read yet.
    claims: VecDeque<(EntityName, String, GardenPath)>,
}

impl Intake {
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            seen: BTreeMap::new(),
            soonest: None,
            claims: VecDeque::new(),
        }
    }

    /// Looks through hoppers. Call it only when every claim that was handed out is committed.
    pub fn scan(&mut self, entities: &[&EntityName]) {
        let found = in_parallel(entities, |entity| {
            let files = fs::read_dir(entity.folder(&self.root).join(folder::HOPPER));
            let names =
                files.into_iter().flatten().flatten().flat_map(|it| it.file_name().into_string());
            Vec::from_iter(names.filter(|name| folder::is_intake(name)))
        });
        for (&entity, names) in entities.iter().zip(found) {
            for name in names {
                let claim = in_hopper(entity, &name);
                if folder::is_dropped_file(&name) {
                    self.notice(entity, name, false);
                } else if !self.claims.iter().any(|(.., known)| *known == claim) {
                    self.claims.push_back((entity.clone(), "a dropped file".into(), claim));
                }
            }
        }
    }

    /// `whole` when the file was renamed into place, and so need not be watched for growth.
    pub fn notice(&mut self, entity: &EntityName, name: String, whole: bool) {
        let file = in_hopper(entity, &name).under(&self.root);
        let key = (entity.clone(), name);
        // An empty file is one whose writer has not started.
        match Settling::observe(&file, self.seen.get(&key), whole).filter(|seen| seen.bytes() > 0) {
            Some(settling) => {
                self.soonest = self.soonest.into_iter().chain([settling.settles_at()]).min();
                self.seen.insert(key, settling)
            }
            None => self.seen.remove(&key),
        };
    }

    /// How many files of this entity are not messages yet.
    pub fn pending(&self, entity: &EntityName) -> usize {
        self.seen
            .range((entity.clone(), String::new())..)
            .take_while(|((of, _), _)| of == entity)
            .count()
    }

    /// When [`Intake::take`] may next have something.
    pub fn due(&self) -> Option<Instant> {
        let claimed = (!self.claims.is_empty()).then(Instant::now);
        claimed.or(self.soonest.filter(|_| !self.seen.is_empty()))
    }

    /// Claims the files that have settled, oldest first, and reads a batch of them.
    pub fn take(&mut self, warn: &mut impl FnMut(String)) -> Result<Vec<Dropped>> {
        let now = Instant::now();
        let due = self.seen.iter().filter(|(_, seen)| seen.settles_at() <= now);
        let mut ripe = Vec::new();
        for (entity, name) in due.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
            self.notice(&entity, name.clone(), false);
            let key = (entity, name);
            if let Some(seen) = self.seen.get(&key).filter(|seen| seen.settles_at() <= now) {
                ripe.push((seen.modified(), key));
            }
        }
        ripe.sort();
        for (_, key) in ripe {
            self.seen.remove(&key);
            let (entity, name) = key;
            let claim = in_hopper(&entity, &format!("{CLAIM}{:016x}", fastrand::u64(..)));
            let file = in_hopper(&entity, &name);
            match fs::rename(file.under(&self.root), claim.under(&self.root)) {
                Ok(()) => self.claims.push_back((entity, name, claim)),
                Err(error) if matches!(error.kind(), StorageFull | ReadOnlyFilesystem) => {
                    bail!("cannot take {file}: {error}")
                }
                Err(error) => warn(format!("cannot take {file}: {error}")),
            }
        }
        self.soonest = self.seen.values().map(Settling::settles_at).min();
        // Otherwise a power cut could bring the file back after its message was committed. A
        // runtime that left a claim behind may not have got as far as this.
        let entities = BTreeSet::from_iter(self.claims.iter().take(BATCH.0).map(|(it, ..)| it));
        for entity in entities {
            mirror::sync(&entity.folder(&self.root).join(folder::HOPPER))?;
        }
        let (mut taken, mut bytes) = (Vec::new(), 0);
        while taken.len() < BATCH.0 && bytes < BATCH.1 {
            let Some((entity, name, claim)) = self.claims.pop_front() else { break };
            let text = read_text(&claim.under(&self.root), limit::MESSAGE_BYTES)
                .map_err(|why| self.set_aside(&entity, &claim, why));
            bytes += text.as_ref().map_or(0, String::len);
            taken.push(Dropped { entity, name, claim, text });
        }
        Ok(taken)
    }

    /// History cannot hold this file, so it is kept among the replies.
    fn set_aside(&self, entity: &EntityName, claim: &GardenPath, why: String) -> String {
        let kept = entity.file(&format!("{}/refused-{:016x}", folder::REPLIES, fastrand::u64(..)));
        let moved = fs::create_dir_all(entity.folder(&self.root).join(folder::REPLIES))
            .and_then(|()| fs::rename(claim.under(&self.root), kept.under(&self.root)));
        if moved.is_ok() { format!("{why}; it is kept as {kept}") } else { why }
    }
}

fn in_hopper(entity: &EntityName, name: &str) -> GardenPath {
    entity.file(&format!("{}/{name}", folder::HOPPER))
}
