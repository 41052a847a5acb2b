//! What a step in a worktree must leave as it is: other branches, the live checkout's HEAD, and
//! the files that say which repository, config and hooks are in force.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::git::in_git_folder;
use super::{Checkout, Entry, Snapshot, Undo};

#[derive(Serialize, Deserialize)]
pub struct Repository {
    pub checkout: Checkout,
    /// The commit of each other branch and tag.
    refs: BTreeMap<String, String>,
    /// The ref that the live checkout is on, or else its commit.
    live_head: String,
    live_log: Option<u64>,
    /// By absolute path.
    files: Snapshot,
    holds_config: bool,
}

/// Something that the step should not have done.
#[derive(Clone)]
pub struct Trespass {
    pub what: String,
    pub is_undone: bool,
}

impl Repository {
    pub fn record(checkout: &Checkout, holds_config: bool) -> io::Result<Self> {
        let mut record = Self {
            checkout: checkout.clone(),
            refs: refs(checkout)?,
            live_head: head(&checkout.live),
            live_log: live_log(checkout),
            files: Snapshot::default(),
            holds_config,
        };
        record.files = record.list().map(|entry| entry.copied("/".as_ref())).collect();
        Ok(record)
    }

    fn list(&self) -> impl Iterator<Item = Entry> {
        let Checkout { top, own, common, .. } = &self.checkout;
        let mut files = vec![top.join(".git")];
        files.extend(["commondir", "gitdir", "config.worktree"].map(|name| own.join(name)));
        if self.holds_config {
            let hooks = fs::read_dir(common.join("hooks")).into_iter().flatten().flatten();
            files.extend(hooks.map(|hook| hook.path()).filter(|hook| !hook.is_dir()));
            files.push(common.join("config"));
        }
        files.into_iter().filter_map(|file| Entry::at("/".as_ref(), &file))
    }

    /// Finds and undoes trespasses. `suspects` says whether the step could have made the last write
    /// to a path, and `is_shared` whether another step worked on a branch meanwhile.
    pub fn check(
        &self,
        aside: PathBuf,
        suspects: impl Fn(&Path) -> bool,
        is_shared: impl Fn(&str) -> bool,
    ) -> io::Result<Vec<Trespass>> {
        let Checkout { branch, own, live, .. } = &self.checkout;
        let mut found = Vec::new();
        let mut note = |what, is_undone| found.push(Trespass { what, is_undone });
        let mut undo = Undo::new("/".as_ref(), aside);
        for change in self.files.changes("/".as_ref(), self.list()) {
            if suspects(&change.name) {
                let what = change.to_string();
                note(what, undo.restore(&change.name, change.before.as_ref()).is_ok());
            }
        }
        if head(own) != *branch && suspects(&own.join("HEAD")) {
            let is_undone = self.checkout.change(&["symbolic-ref", "HEAD", branch]).is_ok();
            note("the worktree left its branch".into(), is_undone);
        }
        // What was done in the live checkout may be a person's work, so it is never undone.
        let (live_head, is_live_used) = (head(live), live_log(&self.checkout) != self.live_log);
        let suspects_live = suspects(&live.join("HEAD"));
        if live_head != self.live_head && suspects_live {
            note(format!("the live checkout moved from {} to {live_head}", self.live_head), false);
        }
        let now = refs(&self.checkout)?;
        let live_commit = in_git_folder(live, &["reflog", "-1", "--format=%H"]).ok();
        for (name, was) in self.refs.iter().filter(|(name, was)| now.get(*name) != Some(was)) {
            let is_live = is_live_used && now.get(name) == live_commit.as_ref();
            if is_shared(name)
                || is_live && !suspects_live
                || !suspects(&self.checkout.file_of(name))
            {
                continue;
            }
            let is_undone = !is_live && self.checkout.change(&["update-ref", name, was]).is_ok();
            let now = now.get(name).map_or("nothing", String::as_str);
            note(format!("{name} moved from {was:.12} to {now:.12}"), is_undone);
        }
        Ok(found)
    }
}

fn refs(checkout: &Checkout) -> io::Result<BTreeMap<String, String>> {
    let asked = ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags"];
    let listed = in_git_folder(&checkout.common, &asked)?;
    let refs = listed.lines().filter_map(|line| line.split_once(' '));
    let others = refs.filter(|(name, _)| *name != checkout.branch);
    Ok(others.map(|(name, commit)| (name.into(), commit.into())).collect())
}

fn head(folder: &Path) -> String {
    (in_git_folder(folder, &["symbolic-ref", "--quiet", "HEAD"]))
        .or_else(|_| in_git_folder(folder, &["rev-parse", "HEAD"]))
        .unwrap_or_default()
}

/// It grows whenever git is used in the live checkout to commit, merge or switch.
fn live_log(checkout: &Checkout) -> Option<u64> {
    fs::metadata(checkout.live.join("logs/HEAD")).ok().map(|log| log.len())
}
