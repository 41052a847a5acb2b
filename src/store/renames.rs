//! Finds out which entities have been renamed or moved within the garden.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;

use super::trust::identity;
use crate::model::{Change, EntityName, Name, Renames, folder};
use crate::workspace::in_parallel;

fn file(root: &Path) -> PathBuf {
    root.join(folder::PRIVATE).join("folders.json")
}

/// Whether these are the entities that were last noted, so that none has been renamed since.
pub fn are_noted<'a>(root: &Path, mut entities: impl Iterator<Item = &'a str>) -> bool {
    let stored = fs::read(file(root)).unwrap_or_default();
    let mut noted: HashMap<String, &RawValue> = serde_json::from_slice(&stored).unwrap_or_default();
    let mut folders = Vec::new();
    let mut is_noted = |name| noted.remove(name).map(|folder| folders.push(folder.get())).is_some();
    entities.all(&mut is_noted) && {
        // What is left must be their former names.
        let former: HashSet<_> = noted.values().map(|folder| folder.get()).collect();
        former.is_empty() || former.is_subset(&HashSet::from_iter(folders))
    }
}

/// By the folders themselves, which are the same under any name. What is noted of them is only a
/// hint: without it, the item files and replies tell.
pub fn renamed_folders<'a>(root: &Path, entities: impl Iterator<Item = &'a EntityName>) -> Renames {
    let stored = fs::read(file(root)).unwrap_or_default();
    let noted: BTreeMap<EntityName, String> = serde_json::from_slice(&stored).unwrap_or_default();
    let identified = in_parallel(&Vec::from_iter(entities), |&entity| {
        let home = entity.folder(root);
        let is_present = home.join(folder::ENTITY_FILE).exists();
        Some((entity.clone(), is_present.then(|| identity(&home))??))
    });
    let mut known: BTreeMap<_, _> = identified.into_iter().flatten().collect();
    let names: HashMap<_, _> = known.iter().map(|(name, it)| (it.clone(), name.clone())).collect();
    let mut renames = Renames::default();
    for (was, folder) in &noted {
        if let Some(now) = names.get(folder).filter(|_| !known.contains_key(was)) {
            renames.0.insert(was.clone(), now.clone());
            // The journal's last records may use the old name for a while yet.
            known.insert(was.clone(), folder.clone());
            gather_replies(&was.folder(root), &now.folder(root));
        }
    }
    if known != noted {
        _ = serde_json::to_vec(&known).map(|text| fs::write(file(root), text));
    }
    renames
}

/// Those that a runtime wrote under the old name before it had noticed.
fn gather_replies(from: &Path, to: &Path) {
    let (from, to) = (from.join(folder::REPLIES), to.join(folder::REPLIES));
    for reply in fs::read_dir(from).into_iter().flatten().flatten() {
        _ = fs::create_dir_all(&to)
            .and_then(|()| fs::rename(reply.path(), to.join(reply.file_name())));
    }
}

/// Adds the entities that are gone, and whose replies another now has. A reply's name is random.
pub(super) fn follow_replies(
    root: &Path,
    entities: &BTreeSet<&EntityName>,
    changes: &mut [Change],
    renames: &mut Renames,
) {
    let (replies, mut seen) = (format!("/{}/", folder::REPLIES), HashSet::new());
    let mut follow = |name: Name| {
        let Name::Path(path) = name else { return };
        let Some((owner, reply)) = path.as_str().rsplit_once(&replies) else { return };
        let owner = EntityName::new(owner);
        if !entities.contains(&owner) && seen.insert(owner.clone()) && !path.under(root).exists() {
            let has_it =
                |it: &&&EntityName| it.folder(root).join(folder::REPLIES).join(reply).exists();
            if let Some(&now) = entities.iter().find(has_it) {
                renames.0.entry(owner).or_insert_with(|| now.clone());
            }
        }
    };
    for change in changes {
        if let Change::Put(item) = change {
            item.visit_names(&mut follow);
        }
    }
}
