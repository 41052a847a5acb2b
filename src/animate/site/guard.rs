//! The agents that are running, each with the orders that it must leave as they are.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use serde::{Deserialize, Serialize};

use super::ledger::{Ledger, Page, lock};
use super::orders::{Displaced, Orders};
use super::reach::Reach;
use super::survey::{Survey, linked_programs};
use crate::model::{ActivationId, EntityName, MessageId, folder};
use crate::workspace::Undo;

/// The changes that wait for a person to say whose they were.
#[derive(Default, Serialize, Deserialize)]
pub struct Aside {
    pub changes: Vec<Displaced>,
    /// False until a person has answered for them. Until then, any further attempt brings them up.
    pub is_reported: bool,
}

impl Aside {
    pub fn unreported(ledger: &Ledger, key: MessageId) -> io::Result<Self> {
        let earlier: Option<Self> = ledger.get(key, Page::Aside)?;
        Ok(earlier.filter(|aside| !aside.is_reported).unwrap_or_default())
    }

    pub fn names(&self) -> Vec<String> {
        self.distinct(|change| change.name.as_path())
    }

    pub fn folders(&self) -> Vec<String> {
        self.distinct(|change| &change.kept_in)
    }

    fn distinct(&self, path: impl Fn(&Displaced) -> &Path) -> Vec<String> {
        let paths = self.changes.iter().map(|change| path(change).display().to_string());
        paths.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// An attempt, as a crash leaves it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub root: PathBuf,
    pub entity: EntityName,
    pub id: ActivationId,
    pub key: MessageId,
}

impl Attempt {
    /// Where the files that it displaces are kept, from the garden's root.
    pub fn aside(&self) -> PathBuf {
        Path::new(folder::PRIVATE).join(folder::ASIDE).join(self.id.to_string())
    }
}

struct Guard {
    orders: Orders,
    aside: Aside,
}

#[derive(Default)]
pub struct Guards {
    guards: Mutex<HashMap<ActivationId, Guard>>,
    /// Apart from the rest, so that asking never waits for a check.
    reaches: Mutex<HashMap<ActivationId, Reach>>,
    /// Found when an agent first needs them, since that takes a look at the whole garden.
    linked: Mutex<Arc<OnceLock<Vec<PathBuf>>>>,
}

impl Guards {
    pub fn exposes(&self, path: &Path) -> bool {
        lock(&self.reaches).values().any(|reach| reach.exposes(path))
    }

    pub fn forget_links(&self) {
        *lock(&self.linked) = Arc::default();
    }

    /// Adds to `reach` what can be sealed.
    pub fn post(
        &self,
        attempt: &Attempt,
        reach: &mut Reach,
        can_seal: bool,
        running: &HashSet<ActivationId>,
        ledger: &Ledger,
    ) -> io::Result<()> {
        let Attempt { root, entity, id, key } = attempt;
        let mut guards = lock(&self.guards);
        let linked = lock(&self.linked).clone();
        let survey = Survey::of(root, &reach.folders, linked.get_or_init(|| linked_programs(root)));
        survey
            .entities
            .iter()
            .filter(|entity| reach.spans(&entity.folder(root)))
            .for_each(|entity| ledger.visit(entity));
        if can_seal {
            reach.seal(root, entity, &survey);
        }
        lock(&self.reaches).insert(*id, reach.clone());
        let mut orders = Orders::record(root, reach.clone(), survey, running);
        guards.values().for_each(|earlier| orders.defer_to(root, &earlier.orders));
        ledger.put(*key, Page::Orders, &(attempt, &orders))?;
        guards.insert(*id, Guard { orders, aside: Aside::unreported(ledger, *key)? });
        Ok(())
    }

    /// Undoes changes, and charges each to every agent that could have made it. Gives those that
    /// could not be undone.
    pub fn check(&self, attempt: &Attempt) -> Vec<String> {
        let (root, mut guards) = (&attempt.root, lock(&self.guards));
        let Some(guard) = guards.get(&attempt.id) else { return Vec::new() };
        let findings = guard.orders.check(root, &attempt.aside());
        for Guard { orders, aside } in guards.values_mut() {
            let could =
                |change: &&Displaced| orders.reach.exposes(&root.join(change.name.as_path()));
            aside.changes.extend(findings.displaced.iter().filter(could).cloned());
        }
        findings.lost
    }

    /// Whether this attempt's orders have had a change at `path` undone.
    pub fn displaced(&self, attempt: &Attempt) -> HashSet<PathBuf> {
        let guards = lock(&self.guards);
        let changes = guards.get(&attempt.id).into_iter().flat_map(|guard| &guard.aside.changes);
        changes.map(|change| attempt.root.join(change.name.as_path())).collect()
    }

    pub fn relieve(&self, id: ActivationId) -> Aside {
        let guard = lock(&self.guards).remove(&id);
        lock(&self.reaches).remove(&id);
        guard.map(|guard| guard.aside).unwrap_or_default()
    }

    pub fn put_back(&self, root: &Path, aside: &Aside) -> io::Result<()> {
        let mut guards = lock(&self.guards);
        let mut undo = Undo::new(root, root.join(folder::PRIVATE).join("aside/replaced"));
        for change in &aside.changes {
            let name = change.name.as_path();
            let named =
                |error| io::Error::other(format!("cannot put back {}: {error}", name.display()));
            undo.restore(name, change.entry.as_ref()).map_err(named)?;
            guards.values_mut().for_each(|guard| guard.orders.accept(root, change));
        }
        Ok(())
    }
}
