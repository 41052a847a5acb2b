//! Finishes the checks of steps that a crash cut short.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::commits::Commits;
use super::guard::{Aside, Attempt};
use super::ledger::{Ledger, Page};
use super::orders::Orders;
use super::reach::Reach;
use super::scope::{Audit, Scope};
use super::staging::Staged;
use super::{describe, some_of};
use crate::model::MessageId;
use crate::workspace::{Entry, Repository};

/// How long after its last sign of life a step may still have written. What changed later than
/// that, in files that are not its orders, is taken for a person's work.
const LAST_WRITES: Duration = Duration::from_secs(30);

/// To be called when no keeper lives, and before programs are loaded. Gives warnings.
pub fn recover(root: &Path) -> Vec<String> {
    let (ledger, mut warnings) = (Ledger::new(root), Vec::new());
    for (key, page) in ledger.unfinished() {
        let found = finish(root, &ledger, key, page);
        match ledger.remove(key, page).and(found) {
            Ok(found) => warnings.extend(found),
            Err(error) => warnings.push(format!("cannot check an interrupted step: {error}")),
        }
    }
    warnings
}

/// Makes a copy of a garden, and takes out of it the effects that gates were still checking.
pub async fn without_staged<T>(
    root: &Path,
    copy: &Path,
    copying: impl Future<Output = anyhow::Result<T>>,
) -> anyhow::Result<T> {
    let staged = || {
        let ledger = Ledger::new(root);
        let pages = ledger.unfinished().into_iter().filter(|(_, page)| *page == Page::Staged);
        let pages = pages.filter_map(|(key, page)| read::<Staged>(&ledger, key, page).ok());
        pages.map(|(attempt, staged)| (attempt.id, staged)).collect::<HashMap<_, _>>()
    };
    let mut all = staged();
    let copied = copying.await?;
    all.extend(staged());
    all.values().try_for_each(|staged| staged.take_out(copy))?;
    Ok(copied)
}

fn read<T: DeserializeOwned>(
    ledger: &Ledger,
    key: MessageId,
    page: Page,
) -> io::Result<(Attempt, T)> {
    ledger.get(key, page)?.ok_or(io::ErrorKind::NotFound.into())
}

fn finish(root: &Path, ledger: &Ledger, key: MessageId, page: Page) -> io::Result<Vec<String>> {
    let silence = ledger.touched(key, page)?.elapsed().unwrap_or_default();
    let is_of_its_time = |path: &Path| {
        Entry::at(root, path).is_none_or(|entry| entry.age() + LAST_WRITES >= silence)
    };
    // The garden may have been moved since.
    let follow = |attempt: &Attempt, path: &mut PathBuf| {
        if let Ok(inside) = path.strip_prefix(&attempt.root) {
            *path = root.iter().chain(inside).collect();
        }
    };
    let (attempt, found) = match page {
        Page::Orders => {
            let (attempt, mut orders): (_, Orders) = read(ledger, key, page)?;
            orders.reach.folders.iter_mut().for_each(|folder| follow(&attempt, folder));
            return restore_orders(root, ledger, &attempt, &orders);
        }
        Page::Scope => {
            let (attempt, (reach, mut audit)): (_, (Reach, Audit)) = read(ledger, key, page)?;
            let watched = audit.watched.iter_mut().map(|(folder, _)| folder);
            watched.chain([&mut audit.workdir]).for_each(|path| follow(&attempt, path));
            let scope = Scope::new(&audit.workdir, &audit.globs)?;
            let suspects =
                |path: &Path| is_of_its_time(path) && (attempt.root != root || reach.exposes(path));
            let found = audit.check(&scope, &root.join(attempt.aside()), suspects, |_, _| {});
            (attempt, found)
        }
        Page::Repository => {
            let (attempt, (reach, repository, commits)): (_, (Reach, Repository, Option<Commits>)) =
                read(ledger, key, page)?;
            let suspects =
                |path: &Path| attempt.root == root && is_of_its_time(path) && reach.exposes(path);
            if attempt.root == root {
                repository.checkout.unlock(is_of_its_time)?;
            }
            let mut found = repository.check(root.join(attempt.aside()), suspects, |_| false)?;
            // A person's later commit moves the branch, but merely looking can rewrite the index.
            let is_suspect = |commits: &Commits| {
                let [branch, index] = commits.branch.files();
                suspects(if commits.branch.new_tip().is_some() { &branch } else { &index })
            };
            if let Some(commits) = commits.filter(is_suspect) {
                found.extend(commits.check(commits.scope()?.as_ref(), None)?);
            }
            (attempt, found)
        }
        _ => return read::<Staged>(ledger, key, page)?.1.take_out(root).map(|()| Vec::new()),
    };
    let warning = || {
        format!(
            "an interrupted step of {} went outside its scope: {}",
            attempt.entity,
            describe(&found, &attempt)
        )
    };
    Ok((!found.is_empty()).then(warning).into_iter().collect())
}

fn restore_orders(
    root: &Path,
    ledger: &Ledger,
    attempt: &Attempt,
    orders: &Orders,
) -> io::Result<Vec<String>> {
    let Attempt { entity, key, .. } = attempt;
    let findings = orders.check(root, &attempt.aside());
    let lost =
        findings.lost.iter().map(|why| format!("after an agent of {entity}, cannot restore {why}"));
    let mut warnings: Vec<_> = lost.collect();
    if !findings.displaced.is_empty() {
        let mut aside = Aside::unreported(ledger, *key)?;
        aside.changes.extend(findings.displaced);
        ledger.put(*key, Page::Aside, &aside)?;
        ledger.shelve(entity, *key)?;
        warnings.push(format!(
            "{} changed while an agent of {entity} could write there, so the change is set aside in {}",
            some_of(aside.names().iter()),
            attempt.aside().display()
        ));
    }
    Ok(warnings)
}
