//! What is recorded before an attempt and looked at again after it. All of it blocks.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::commits::Commits;
use super::guard::{Aside, Attempt, Guards};
use super::ledger::{Ledger, Page};
use super::place::Place;
use super::reach::Reach;
use super::scope::Audit;
use super::traffic::Neighbours;
use super::witness::{self, Witness};
use super::{describe, notice};
use crate::animate::Finish;
use crate::model::{ActivationId, Ending, FileDiff, folder};
use crate::process::confinement;
use crate::workspace::{Repository, Trespass};

/// What an inspection works with.
#[derive(Clone)]
pub struct Context {
    pub attempt: Attempt,
    pub place: Arc<Place>,
    pub ledger: Arc<Ledger>,
    pub guards: Arc<Guards>,
    pub is_agent: bool,
    /// The globs of its gate's `unchanged` checks.
    pub unchanged: Vec<String>,
}

pub struct Inspection {
    context: Context,
    pub reach: Reach,
    audit: Option<Audit>,
    witness: Option<Witness>,
    repository: Option<Repository>,
    commits: Option<Commits>,
}

/// What is found once the animator is done.
pub struct Findings {
    pub failures: Vec<Finish>,
    /// The files that the step was seen to change rightly.
    pub changed: Vec<PathBuf>,
    /// The same, for an agent.
    pub diffs: Vec<FileDiff>,
}

impl Inspection {
    /// `granted` is what the step may write beside its scope.
    pub fn begin(
        context: Context,
        granted: Vec<PathBuf>,
        running: &HashSet<ActivationId>,
    ) -> io::Result<Self> {
        let Context { attempt, place, ledger, guards, is_agent, unchanged } = &context;
        let mut reach = Reach::of(match place.is_confined {
            true => [place.folders(), granted.clone()].concat(),
            false => vec!["/".into()],
        });
        if *is_agent {
            guards.post(attempt, &mut reach, confinement().seals_paths(), running, ledger)?;
        }
        let audit = place
            .scope
            .as_ref()
            .map(|scope| Audit::begin(scope, place.watched(&attempt.root), granted));
        let audit = audit.filter(|audit| !audit.watched.is_empty());
        let repository =
            place.checkout.as_ref().map(|at| Repository::record(at, place.scope.is_some()));
        let repository = repository.transpose()?;
        let commits = Commits::record(place, unchanged)?;
        if let Some(audit) = &audit {
            ledger.put(attempt.key, Page::Scope, &(attempt, (&reach, audit)))?;
        }
        if let Some(repository) = &repository {
            ledger.put(
                attempt.key,
                Page::Repository,
                &(attempt, (&reach, repository, &commits)),
            )?;
        }
        let witness = place.scope.as_ref().filter(|_| *is_agent).map(Witness::begin);
        Ok(Self { context, reach, audit, witness, repository, commits })
    }

    /// Whether others' writes could be taken for this step's.
    pub fn minds_neighbours(place: &Place, root: &Path) -> bool {
        place.checkout.is_some() || !place.watched(root).is_empty()
    }

    /// Comes before the gate, whose commands may write more than the step could.
    pub fn after_work(&self, neighbours: &Neighbours) -> io::Result<Findings> {
        let mut changes = Vec::new();
        let Context { attempt, place, ledger, guards, .. } = &self.context;
        let mut failures = Vec::from_iter(self.check_orders());
        if let Some((audit, scope)) = self.audit.as_ref().zip(place.scope.as_ref()) {
            let (root, displaced) = (&attempt.root, guards.displaced(attempt));
            let suspects = |path: &Path| {
                self.reach.exposes(path)
                    && !displaced.contains(path)
                    && !neighbours.explain(root, path)
            };
            let note = |base: &Path, change| changes.push((base.to_owned(), change));
            let found = audit.check(scope, &root.join(attempt.aside()), suspects, note);
            failures.extend(self.failure(&format!("wrote outside {}", scope.describe()), &found));
            ledger.remove(attempt.key, Page::Scope)?;
        }
        let changed = changes.iter().map(|(base, change)| base.join(&change.name)).collect();
        let diffs = self.witness.as_ref().map(|witness| {
            changes.extend(witness.changes());
            witness::diffs(&attempt.root, place, changes)
        });
        Ok(Findings { failures, changed, diffs: diffs.unwrap_or_default() })
    }

    /// An attempt that `has_failed` may have been killed in the middle of a git command.
    pub fn after_gate(&self, neighbours: &Neighbours, has_failed: bool) -> io::Result<Vec<Finish>> {
        let Context { attempt, place, ledger, .. } = &self.context;
        if let Some(checkout) = place.checkout.as_ref().filter(|_| has_failed) {
            checkout.unlock(|_| !neighbours.work_in(&checkout.top))?;
        }
        let mut failures =
            Vec::from_iter(place.has_commands.then(|| self.check_orders()).flatten());
        if let Some(repository) = &self.repository {
            let aside = attempt.root.join(attempt.aside());
            let is_shared = |name: &str| {
                name.strip_prefix("refs/heads/").is_some_and(|name| neighbours.share(name))
            };
            let found = repository.check(aside, |path| self.reach.exposes(path), is_shared)?;
            failures.extend(self.failure("went outside its worktree", &found));
        }
        if let Some(commits) = &self.commits {
            let is_theirs = |path: &Path| neighbours.explain(&attempt.root, path);
            let is_shared = neighbours.work_in(&commits.branch.checkout.top);
            let found = commits.check(place.scope.as_ref(), is_shared.then_some(&is_theirs))?;
            failures.extend(self.failure("committed or staged what it may not", found.as_slice()));
        }
        if self.exposed_private_folder() {
            ledger.mend()?;
        }
        Ok(failures)
    }

    pub fn exposed_private_folder(&self) -> bool {
        self.context.is_agent
            && self.reach.exposes(&self.context.attempt.root.join(folder::PRIVATE))
    }

    fn check_orders(&self) -> Option<Finish> {
        let lost =
            self.context.is_agent.then(|| self.context.guards.check(&self.context.attempt))?;
        let error = format!(
            "files that an agent may not change did change; cannot restore {}",
            lost.join("; ")
        );
        (!lost.is_empty()).then(|| Finish::hopeless(error))
    }

    /// Another attempt would start from what was not undone, and so would hide it.
    fn failure(&self, deed: &str, found: &[Trespass]) -> Option<Finish> {
        let ending =
            if found.iter().all(|it| it.is_undone) { Ending::Exited } else { Ending::Hopeless };
        let error = || format!("the step {deed}: {}", describe(found, &self.context.attempt));
        let notices = Vec::from_iter(notice(deed, found, &self.context.attempt));
        (!found.is_empty()).then(|| Finish { ending, notices, ..Finish::failed(1, error()) })
    }
}

impl Context {
    /// Ends the attempt's records, however far it came. Gives the files that were set aside.
    pub fn close(&self, status: i32, ending: Ending) -> io::Result<Aside> {
        let Attempt { entity, id, key, .. } = &self.attempt;
        let aside = if self.is_agent { self.guards.relieve(*id) } else { Default::default() };
        if !aside.changes.is_empty() {
            self.ledger.put(*key, Page::Aside, &aside)?;
        }
        for page in [Page::Orders, Page::Scope, Page::Repository] {
            self.ledger.remove(*key, page)?;
        }
        if status != 0 || ending != Ending::Exited || !aside.changes.is_empty() {
            self.ledger.shelve(entity, *key)?;
        }
        Ok(aside)
    }
}
