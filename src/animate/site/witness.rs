//! Sees what an agent changes in its scope, so that its step can be shown as differences.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::place::Place;
use super::scope::Scope;
use crate::model::{Fate, FileDiff};
use crate::workspace::{Blobs, Change, Differ, Difference, Entry, Keep, Side, Snapshot, list};

/// A folder with more files than this is not watched for this alone.
const MOST_FILES: usize = 20_000;
const TIME: Duration = Duration::from_secs(1);

/// The folders that may be written whole, which no audit looks at, as they were before the step.
pub struct Witness(Vec<(PathBuf, Snapshot)>);

impl Witness {
    pub fn begin(scope: &Scope) -> Self {
        let (mut folders, partial) = (scope.folders(), scope.partial_folders());
        folders.retain(|folder| !partial.contains(folder));
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        let record = |folder: PathBuf| {
            let mut files = files(&folder, MOST_FILES)?;
            files.sort_by_cached_key(|file| file.name().iter().count());
            let snapshot = Snapshot::take(&folder, files, Keep::Copies);
            Some((folder, snapshot))
        };
        Self(folders.into_iter().filter_map(record).collect())
    }

    /// Each change, with the folder that its name is relative to.
    pub fn changes(&self) -> Vec<(PathBuf, Change)> {
        let mut all = Vec::new();
        for (base, snapshot) in &self.0 {
            let now = files(base, usize::MAX).unwrap_or_default();
            all.extend(snapshot.changes(base, now).into_iter().map(|it| (base.clone(), it)));
        }
        all
    }
}

fn files(base: &Path, most: usize) -> Option<Vec<Entry>> {
    let seen = AtomicUsize::new(0);
    let enters = |folder: &Path| !folder.ends_with(".git") && seen.load(Ordering::Relaxed) <= most;
    let files = list(base, enters, |_| seen.fetch_add(1, Ordering::Relaxed) < most);
    (seen.into_inner() <= most).then_some(files)
}

pub fn diffs(root: &Path, place: &Place, mut changes: Vec<(PathBuf, Change)>) -> Vec<FileDiff> {
    changes.retain(|(_, change)| !change.name.iter().any(|name| name == ".git"));
    // Dependencies and builds lie deep, and must not crowd out the work.
    changes.sort_by_cached_key(|(base, change)| {
        let path = base.join(&change.name);
        (path.iter().count(), path)
    });
    changes.dedup_by_key(|(base, change)| base.join(&change.name));
    let left_out = changes.split_off(changes.len().min(Differ::FILES)).len();
    let top = place.checkout.as_ref().map_or(root, |checkout| &checkout.top);
    let (mut differ, mut diffs) = (Differ::within(TIME), Vec::new());
    for alike in changes.chunk_by(|one, next| one.0 == next.0) {
        let base = &alike[0].0;
        let mut blobs = Blobs::new(base);
        for (_, Change { name, difference, before, now }) in alike {
            let (fate, path) = (fate(*difference), base.join(name));
            let hunks = match difference {
                Difference::Mode => Err("only its permissions changed".into()),
                _ => differ.hunks(|_| {
                    let old = side(before.clone(), &mut blobs, |entry| entry);
                    (old, side(now.clone(), &mut blobs, |entry| entry.copied(base)))
                }),
            };
            let name = path.strip_prefix(top).unwrap_or(&path).display().to_string();
            diffs.push(FileDiff { name, fate, hunks });
        }
    }
    diffs.sort_by(|one, other| one.name.cmp(&other.name));
    diffs.extend((left_out > 0).then(|| FileDiff {
        name: format!("{left_out} more"),
        fate: Fate::Changed,
        hunks: Err("too many files to list".into()),
    }));
    diffs
}

fn fate(difference: Difference) -> Fate {
    match difference {
        Difference::Added => Fate::Created,
        Difference::Removed => Fate::Removed,
        Difference::Changed | Difference::Mode => Fate::Changed,
    }
}

fn side(file: Option<Entry>, blobs: &mut Blobs, read: impl FnOnce(Entry) -> Entry) -> Side {
    match file {
        None => Ok(Vec::new()),
        Some(file) if file.size > Differ::FILE_BYTES as u64 => Err(Differ::TOO_LARGE),
        Some(file) => read(file).original(blobs).ok_or(Differ::UNKNOWN),
    }
}
