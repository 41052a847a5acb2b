//! Holds what a step commits or stages in its worktree to its `writes` and `unchanged`.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::place::Place;
use super::scope::Scope;
use super::some_of;
use crate::workspace::{Branch, Pattern, Trespass};

#[derive(Serialize, Deserialize)]
pub struct Commits {
    pub branch: Branch,
    workdir: PathBuf,
    writes: Option<Vec<String>>,
    unchanged: Vec<String>,
}

impl Commits {
    /// `None` if the step has no worktree, or nothing to be held to.
    pub fn record(place: &Place, unchanged: &[String]) -> io::Result<Option<Self>> {
        let writes = place.scope.as_ref().map(|scope| scope.globs.clone());
        let is_held = writes.is_some() || !unchanged.is_empty();
        let Some(checkout) = place.checkout.as_ref().filter(|_| is_held) else { return Ok(None) };
        let (branch, workdir) = (Branch::record(checkout)?, place.workdir.clone());
        Ok(Some(Self { branch, workdir, writes, unchanged: unchanged.into() }))
    }

    pub fn scope(&self) -> io::Result<Option<Scope>> {
        self.writes.as_ref().map(|globs| Scope::new(&self.workdir, globs)).transpose()
    }

    /// Moves the branch and the index back if they took a forbidden path. `others` is given if
    /// other steps used the worktree meanwhile, and says which paths were theirs to write. Their
    /// commits would be lost, so then nothing is moved.
    pub fn check(
        &self,
        scope: Option<&Scope>,
        others: Option<&dyn Fn(&Path) -> bool>,
    ) -> io::Result<Option<Trespass>> {
        let patterns = self.unchanged.iter().map(|glob| Pattern::new(&self.workdir, glob));
        let patterns = patterns.collect::<io::Result<Vec<_>>>()?;
        let offence = |name: String| {
            let path = self.branch.checkout.top.join(&name);
            let is_theirs = || others.is_some_and(|wrote| wrote(&path));
            if let Some(at) = patterns.iter().position(|pattern| pattern.holds(&path)) {
                return Some(format!("{name} (under `unchanged: {}`)", self.unchanged[at]));
            }
            let scope = scope.filter(|scope| !scope.allows(&path) && !is_theirs())?;
            Some(format!("{name} (outside {})", scope.describe()))
        };
        let mut what = some_of(self.branch.changes()?.into_iter().filter_map(offence));
        if what.is_empty() {
            return Ok(None);
        }
        let new_tip = self.branch.new_tip();
        let is_undone = others.is_none() && self.branch.move_back().is_ok();
        match new_tip {
            Some(tip) if self.branch.new_tip().is_none() => {
                what += &format!(", so commit {tip:.12} is dropped from the branch");
            }
            Some(tip) => what += &format!(", as of commit {tip:.12}"),
            None => what += ", in the index",
        }
        Ok(Some(Trespass { what, is_undone }))
    }
}
