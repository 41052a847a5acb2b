//! Puts back what an agent changed under `unchanged`, which the next run would take as given.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use super::checks::name;
use super::guard::Attempt;
use super::ledger::lock;
use super::reach::Reach;
use super::traffic::Neighbours;
use crate::workspace::{Change, Trespass, Undo};

pub struct Restorer {
    pub attempt: Attempt,
    reach: Reach,
    neighbours: Neighbours,
    restored: Mutex<Vec<Trespass>>,
}

impl Restorer {
    pub fn new(attempt: Attempt, reach: Reach, neighbours: Neighbours) -> Self {
        Self { attempt, reach, neighbours, restored: Mutex::default() }
    }

    /// Each change is named from `workdir`. What another may have written is left alone, and so is
    /// what lies behind one of `links`, since restoring it would replace the link.
    pub fn restore(
        &self,
        workdir: &Path,
        changes: &[Change],
        links: &BTreeSet<String>,
    ) -> Vec<Trespass> {
        let root = &self.attempt.root;
        let mut undo = Undo::new(workdir, root.join(self.attempt.aside()));
        let restore = |change: &Change| {
            let path = workdir.join(&change.name);
            let is_undone = self.reach.exposes(&path)
                && !self.neighbours.explain(root, &path)
                && !path.ancestors().any(|path| links.contains(&name(workdir, path)))
                && undo.restore(&change.name, change.before.as_ref()).is_ok();
            Trespass { what: change.to_string(), is_undone }
        };
        let found: Vec<_> = changes.iter().map(restore).collect();
        lock(&self.restored).extend(found.iter().filter(|it| it.is_undone).cloned());
        found
    }

    /// One line on all that it has put back.
    pub fn notice(&self) -> Option<String> {
        super::notice("changed files under `unchanged`", &lock(&self.restored), &self.attempt)
    }
}
