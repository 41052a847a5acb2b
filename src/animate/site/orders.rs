//! An agent's orders as they were before it ran, and the undoing of any change to them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::reach::Reach;
use super::survey::{Survey, is_claim};
use crate::model::{ActivationId, EntityName};
use crate::workspace::{Bytes, Change, Difference, Entry, Keep, Snapshot, Undo};

/// Undoing one change can bring another to light. This bounds a fight with a running agent.
const ROUNDS: usize = 64;

/// A change that was undone: the file as it had become, or `None` if it had been removed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Displaced {
    pub name: Bytes,
    pub entry: Option<Entry>,
    /// The folder where a person can read it, which may be another attempt's.
    #[serde(default)]
    pub kept_in: PathBuf,
}

/// Names are relative to the garden's root if they lie in it.
#[derive(Serialize, Deserialize)]
pub struct Orders {
    pub reach: Reach,
    entities: BTreeSet<EntityName>,
    #[serde(default)]
    linked: Vec<PathBuf>,
    /// Programs, configs and the files dropped in hoppers.
    files: Snapshot,
    rules: Snapshot,
    replies: Snapshot,
}

#[derive(Default)]
pub struct Findings {
    pub displaced: Vec<Displaced>,
    /// What could not be undone, and why.
    pub lost: Vec<String>,
}

/// One that can be reached only through a link is not there.
fn entry(root: &Path, path: &Path) -> Option<Entry> {
    let found = Entry::at(root, path.strip_prefix(root).unwrap_or(path))?;
    let parent = path.parent()?;
    parent.canonicalize().is_ok_and(|real| real == parent).then_some(found)
}

impl Orders {
    pub fn record(
        root: &Path,
        reach: Reach,
        survey: Survey,
        running: &HashSet<ActivationId>,
    ) -> Self {
        let copy =
            |path: PathBuf| Some(entry(root, &path).filter(|_| reach.spans(&path))?.copied(root));
        let dropped = survey.dropped(|hopper| reach.spans(hopper));
        let files = survey.programs.iter().cloned().chain(dropped).filter_map(copy).collect();
        let rules = survey.rules().filter(|path| reach.spans(path)).filter_map(copy).collect();
        let replies = survey.replies(|folder| reach.exposes(folder), running).into_iter();
        let replies = replies.filter_map(|path| Entry::at(root, path.strip_prefix(root).ok()?));
        // An empty one may be a reply that the runtime has only begun to write.
        let mut replies: Vec<_> = replies.filter(|reply| reply.size > 0).collect();
        replies.sort_by_cached_key(Entry::age);
        let replies = Snapshot::take(root, replies, Keep::Copies);
        Self { reach, entities: survey.entities, linked: survey.linked, files, rules, replies }
    }

    /// Takes an earlier agent's word for whatever that agent may have changed already.
    pub fn defer_to(&mut self, root: &Path, earlier: &Self) {
        let is_theirs = |path: &Path| earlier.reach.exposes(path) && self.reach.spans(path);
        let is_their_entry = |entry: &&Entry| is_theirs(&root.join(entry.name()));
        let merged = |ours: &Snapshot, theirs: &Snapshot, keeps_new: bool| {
            let ours = ours.entries().iter().filter(|entry| keeps_new || !is_their_entry(entry));
            theirs.entries().iter().filter(is_their_entry).chain(ours).cloned().collect()
        };
        self.files = merged(&self.files, &earlier.files, false);
        self.rules = merged(&self.rules, &earlier.rules, false);
        self.replies = merged(&self.replies, &earlier.replies, true);
        self.entities.retain(|entity| !is_theirs(&entity.folder(root)));
        let theirs = earlier.entities.iter().filter(|entity| is_theirs(&entity.folder(root)));
        self.entities.extend(theirs.cloned());
    }

    /// Counts a change that a person has owned up to as part of the orders.
    pub fn accept(&mut self, root: &Path, Displaced { name, entry, .. }: &Displaced) {
        let name = name.as_path();
        let is_listed = |list: &Snapshot| list.entries().iter().any(|entry| entry.name() == name);
        let lists = [&mut self.rules, &mut self.replies];
        let list = lists.into_iter().find(|list| is_listed(list)).unwrap_or(&mut self.files);
        let others = list.entries().iter().filter(|other| other.name() != name);
        let entry = entry.iter().filter(|_| self.reach.spans(&root.join(name)));
        *list = others.chain(entry).cloned().collect();
    }

    /// `aside` is from the garden's root.
    pub fn check(&self, root: &Path, aside: &Path) -> Findings {
        let (mut findings, mut undo) = (Findings::default(), Undo::new(root, root.join(aside)));
        let mut given_up = HashSet::new();
        for _ in 0..ROUNDS {
            let is_suspect = |change: &Change| {
                !given_up.contains(&change.name) && self.reach.exposes(&root.join(&change.name))
            };
            let changes = self.next_changes(root, is_suspect);
            if changes.is_empty() {
                return findings;
            }
            for Change { name, before, now, .. } in changes {
                let entry = now.map(|now| now.copied(root));
                match undo.restore(&name, before.as_ref()) {
                    Ok(()) => findings.displaced.push(Displaced {
                        name: name.into(),
                        entry,
                        kept_in: aside.into(),
                    }),
                    Err(error) => {
                        findings.lost.push(format!("{}: {error}", name.display()));
                        given_up.insert(name);
                    }
                }
            }
        }
        findings.lost.push("the files go on changing".into());
        findings
    }

    /// Known files come first and new ones last, since a file that only a changed link or rule has
    /// brought into view is not new.
    fn next_changes(&self, root: &Path, is_suspect: impl Fn(&Change) -> bool) -> Vec<Change> {
        let changes = |was: &Snapshot, more: Vec<PathBuf>| {
            let paths = was.entries().iter().map(|known| root.join(known.name())).chain(more);
            let now =
                paths.filter(|path| self.reach.spans(path)).filter_map(|path| entry(root, &path));
            let mut changes = was.changes(root, now);
            changes.retain(&is_suspect);
            changes
        };
        let mut known = changes(&self.files, Vec::new());
        known.retain(|change| {
            !change.name.file_name().is_some_and(|name| is_claim(&name.to_string_lossy()))
        });
        known.extend(changes(&self.replies, Vec::new()));
        if !known.is_empty() {
            return known;
        }
        let survey = Survey::of(root, &self.reach.folders, &self.linked);
        let moved = self.entities.symmetric_difference(&survey.entities);
        let rules: Vec<_> = moved.flat_map(|entity| survey.rules_over(entity)).collect();
        let mut changed_rules = changes(&self.rules, rules.clone());
        let is_accepted = |name: &Path| self.files.entries().iter().any(|file| file.name() == name);
        for rule in rules {
            let is_it =
                |change: &Change| root.join(&change.name) == rule && !is_accepted(&change.name);
            if let Some(at) = changed_rules.iter().position(is_it) {
                return vec![changed_rules.swap_remove(at)];
            }
        }
        let dropped = survey.dropped(|hopper| self.reach.spans(hopper));
        let mut new = changes(&self.files, [survey.programs, dropped].concat());
        new.retain(|change| change.difference == Difference::Added);
        let is_link = |change: &Change| root.join(&change.name).is_symlink();
        if new.iter().any(is_link) {
            new.retain(is_link);
        }
        new
    }
}
