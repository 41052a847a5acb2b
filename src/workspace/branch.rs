//! A worktree's branch and index as they were before a step, and what the step did to them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Checkout;
use super::git::in_git_folder;

/// The mode and blob that each path has now, by its name from the top of the worktree.
type Differences = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
pub struct Branch {
    pub checkout: Checkout,
    tip: String,
    /// How the index differed from the tip.
    staged: Differences,
    /// The index as a tree. One with conflicts has none.
    tree: Option<String>,
}

impl Branch {
    pub fn record(checkout: &Checkout) -> io::Result<Self> {
        let tip = tip(checkout)?;
        let staged = staged(checkout, &tip)?;
        let tree = match staged.is_empty() {
            true => Some(tip.clone()),
            false => checkout.change(&["write-tree"]).ok(),
        };
        Ok(Self { checkout: checkout.clone(), tip, staged, tree })
    }

    /// The files that hold the branch and the index.
    pub fn files(&self) -> [PathBuf; 2] {
        [self.checkout.file_of(&self.checkout.branch), self.checkout.own.join("index")]
    }

    /// The names that were committed or staged since. To commit what was staged before is no change.
    pub fn changes(&self) -> io::Result<BTreeSet<String>> {
        let Self { checkout, tip: was, staged: before, .. } = self;
        let committed = match tip(checkout) {
            Ok(now) if now != *was => differences(checkout, "diff-tree", &["-r", was, &now])?,
            _ => Differences::new(),
        };
        let now = staged(checkout, was)?;
        let unstaged = before.keys().filter(|name| !now.contains_key(*name));
        let new = committed.iter().chain(&now).filter(|(name, it)| before.get(*name) != Some(it));
        Ok(new.map(|(name, _)| name).chain(unstaged).cloned().collect())
    }

    /// The commit that the branch has moved to, if it has.
    pub fn new_tip(&self) -> Option<String> {
        tip(&self.checkout).ok().filter(|now| *now != self.tip)
    }

    /// Leaves the working files as they are.
    pub fn move_back(&self) -> io::Result<()> {
        self.checkout.change(&["update-ref", &self.checkout.branch, &self.tip])?;
        let tree = self.tree.as_ref().ok_or_else(|| io::Error::other("the index had conflicts"))?;
        self.checkout.change(&["read-tree", "--reset", tree]).map(drop)
    }
}

fn tip(checkout: &Checkout) -> io::Result<String> {
    in_git_folder(&checkout.own, &["rev-parse", "--verify", &checkout.branch])
}

fn staged(checkout: &Checkout, commit: &str) -> io::Result<Differences> {
    differences(checkout, "diff-index", &["--cached", commit])
}

fn differences(checkout: &Checkout, command: &str, sides: &[&str]) -> io::Result<Differences> {
    let options = [command, "--raw", "-z", "--no-renames", "--ignore-submodules=none"];
    let listed = in_git_folder(&checkout.own, &[&options, sides, &["--"]].concat())?;
    let mut fields = listed.split('\0');
    let next = || {
        // Of the modes and blobs, the old and the new alternate.
        let state: Vec<_> = fields.next()?.split(' ').skip(1).step_by(2).collect();
        Some((fields.next()?.to_owned(), state.join(" ")))
    };
    Ok(std::iter::from_fn(next).collect())
}
