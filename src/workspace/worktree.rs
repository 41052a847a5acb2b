//! Makes and finds the git worktree in which a branch is worked on.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use super::git;
use crate::language::Worktree;
use crate::model::{Digest, folder};

#[derive(Clone, Serialize, Deserialize)]
pub struct Checkout {
    /// In full: `refs/heads/NAME`.
    pub branch: String,
    /// The top of the worktree.
    pub top: PathBuf,
    /// Its counterpart of the folder that it was asked for.
    pub workdir: PathBuf,
    /// The git folder that all worktrees share.
    pub(super) common: PathBuf,
    /// The git folders of this worktree and of the live checkout.
    pub(super) own: PathBuf,
    pub(super) live: PathBuf,
}

impl Checkout {
    pub fn open(workdir: &Path, wanted: &Worktree) -> io::Result<Self> {
        // Git's own locks fail a second caller instead of making it wait.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let name = &wanted.branch;
        let branch = format!("refs/heads/{name}");
        let places = ["--show-toplevel", "--git-common-dir", "--git-dir"];
        let asked = [&["rev-parse", "--path-format=absolute"][..], &places].concat();
        let places = git::run(workdir, &asked)?;
        let [live_top, common, live] = places.lines().map(Path::new).collect::<Vec<_>>()[..] else {
            return Err(io::Error::other("it needs git 2.31 or newer"));
        };
        if name.starts_with(['-', '+'])
            || ["HEAD", "@"].contains(&name.as_str())
            || git::run(workdir, &["check-ref-format", &branch]).is_err()
        {
            return Err(io::Error::other(format!("{name:?} is not a name that a branch can have")));
        }
        if wanted.base.starts_with('-') {
            return Err(io::Error::other(format!("{:?} is not a commit's name", wanted.base)));
        }
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let label: String = name.chars().take(40).map(plain).collect();
        let top = live_top.join(folder::WORKTREES).join(format!("{label}-{}", Digest::of(name)));
        drop(git::turn(common)?);
        let own = match relink(&top, common)? {
            Some(own) => own,
            None => {
                add(common, live_top, &top, &branch, wanted)?;
                relink(&top, common)?.ok_or(io::ErrorKind::NotFound)?
            }
        };
        let head = git::run(&top, &["symbolic-ref", "--quiet", "HEAD"]).unwrap_or_default();
        if head != branch {
            return Err(io::Error::other(format!("{} is not on that branch now", top.display())));
        }
        let inside = workdir.strip_prefix(live_top).map_err(io::Error::other)?;
        let (workdir, common, live) = (top.join(inside), common.into(), live.into());
        Ok(Self { branch, top, workdir, common, own, live })
    }

    /// The folders in the repository that a commit writes, which are made if they are missing.
    pub fn for_commits(&self) -> io::Result<Vec<PathBuf>> {
        let mut folders = vec![self.common.join("objects"), self.own.clone()];
        let reference = self.file_of(&self.branch);
        if reference.is_dir() {
            folders.push(reference);
        } else {
            for file in [reference, self.common.join("logs").join(&self.branch)] {
                folders.extend(file.parent().map(Path::to_owned));
            }
        }
        folders.iter().try_for_each(fs::create_dir_all)?;
        Ok(folders)
    }

    /// The commit at which its branch left `base`.
    pub fn fork_point(&self, base: &str) -> Option<String> {
        git::in_git_folder(&self.live, &["merge-base", base, &self.branch]).ok()
    }

    /// Removes the locks that a killed git leaves on this worktree and its branch, which would
    /// fail every later commit. `is_stale` says whether the killed step could have made one.
    pub fn unlock(&self, is_stale: impl Fn(&Path) -> bool) -> io::Result<()> {
        let _turn = git::turn(&self.common)?;
        let own = fs::read_dir(&self.own).into_iter().flatten().flatten().map(|file| file.path());
        let locks = own.filter(|file| file.extension().is_some_and(|it| it == "lock"));
        (locks.chain([self.common.join(format!("{}.lock", self.branch))]))
            .filter(|lock| lock.is_file() && is_stale(lock))
            .try_for_each(fs::remove_file)
    }

    /// Runs a git command that changes its index, its HEAD or a ref.
    pub(super) fn change(&self, args: &[&str]) -> io::Result<String> {
        git::change(&self.common, &self.own, &[&["--git-dir=."], args].concat())
    }

    /// What must be written to move a ref.
    pub(super) fn file_of(&self, reference: &str) -> PathBuf {
        let table = self.common.join("reftable");
        if table.is_dir() { table } else { self.common.join(reference) }
    }
}

/// The git folder of a finished worktree. The two name each other by absolute paths, which are
/// wrong once the repository has been moved or copied.
fn relink(top: &Path, common: &Path) -> io::Result<Option<PathBuf>> {
    let link = top.join(".git");
    let Ok(text) = fs::read_to_string(&link) else { return Ok(None) };
    let own = common.join("worktrees").join(Path::new(text.trim()).file_name().unwrap_or_default());
    if !own.join("commondir").exists() {
        return Ok(None);
    }
    if fs::read_to_string(own.join("locked")).is_ok_and(|why| why.trim() == "initializing") {
        return fs::remove_dir_all(top).map(|()| None);
    }
    let wanted = format!("gitdir: {}\n", own.display());
    if text != wanted {
        fs::write(own.join("gitdir"), format!("{}\n", link.display()))?;
        fs::write(link, wanted)?;
    }
    Ok(Some(own))
}

fn add(
    common: &Path,
    live_top: &Path,
    top: &Path,
    branch: &str,
    wanted: &Worktree,
) -> io::Result<()> {
    let all = live_top.join(folder::WORKTREES);
    fs::create_dir_all(&all)?;
    fs::write(all.join(".gitignore"), "*\n")?;
    let worktree = |before: &[&str], after: &[&str]| {
        let (before, after) = (before.iter().map(OsStr::new), after.iter().map(OsStr::new));
        git::change(
            common,
            live_top,
            &before.chain([top.as_os_str()]).chain(after).collect::<Vec<_>>(),
        )
    };
    if !top.exists() {
        // Git may remember a worktree whose folder somebody removed.
        _ = worktree(&["worktree", "remove", "--force", "--force"], &[]);
    }
    if git::run(live_top, &["show-ref", "--verify", branch]).is_err() {
        let base = &wanted.base;
        let commit = git::run(live_top, &["rev-parse", "--verify", &format!("{base}^{{commit}}")]);
        let commit =
            commit.map_err(|_| io::Error::other(format!("there is no commit {base:?}")))?;
        git::change(common, live_top, &["branch", "--no-track", &wanted.branch, &commit])?;
    }
    worktree(&["worktree", "add", "--quiet"], &[&wanted.branch]).map(drop)
}
