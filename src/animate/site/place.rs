//! Works out where a step runs and what it is able to write.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::scope::Scope;
use crate::animate::Site;
use crate::animate::launch::cannot;
use crate::language::Test;
use crate::model::EntityName;
use crate::process::confinement;
use crate::workspace::{Checkout, Glob};

pub struct Place {
    /// With no link in it.
    pub workdir: PathBuf,
    pub checkout: Option<Checkout>,
    /// `None` if it may write anywhere.
    pub scope: Option<Scope>,
    /// What it may write beside its scope, to commit.
    pub repository: Vec<PathBuf>,
    pub is_confined: bool,
    /// Its gate runs commands, which may write in the working folder.
    pub has_commands: bool,
    /// The files that its gate wants it to write, by name. Nobody else may be writing them for it.
    pub targets: Vec<PathBuf>,
    /// Its gate wants it to write some match of a glob.
    has_vague_target: bool,
}

impl Place {
    pub fn find(root: &Path, entity: &EntityName, site: &Site) -> io::Result<Self> {
        let workdir = site.workdir.clone().unwrap_or_else(|| entity.folder(root));
        if let Some(fence) = &site.fence {
            fence.admit(root, &workdir, site.worktree.is_some())?;
        }
        let mut workdir = made(&workdir)?;
        let mut checkout = None;
        if let Some(wanted) = &site.worktree {
            let action = format!("make a worktree of {} for {}", workdir.display(), wanted.branch);
            let opened = Checkout::open(&workdir, wanted).map_err(cannot(&action))?;
            workdir = made(&opened.workdir)?;
            checkout = Some(opened);
        }
        let scope = site.writes.as_ref().map(|globs| Scope::new(&workdir, globs)).transpose()?;
        let may_commit = scope.as_ref().is_some_and(|scope| !scope.globs.is_empty());
        let repository = checkout.as_ref().filter(|_| may_commit).map(Checkout::for_commits);
        let wanted = site.gate.checks.iter().filter_map(|check| match &check.test {
            Test::Wrote(glob) => Some(glob),
            _ => None,
        });
        let is_named = |glob: &&String| !glob.contains(Glob::WILDCARDS);
        let (named, vague): (Vec<_>, Vec<_>) = wanted.partition(is_named);
        Ok(Self {
            targets: named.into_iter().map(|name| workdir.join(name)).collect(),
            has_vague_target: !vague.is_empty(),
            is_confined: scope.is_some() && confinement().holds_writes(),
            has_commands: site
                .gate
                .checks
                .iter()
                .any(|check| matches!(check.test, Test::Run { .. })),
            repository: repository.transpose()?.unwrap_or_default(),
            workdir,
            checkout,
            scope,
        })
    }

    /// Where the step and its gate are expected to write.
    pub fn folders(&self) -> Vec<PathBuf> {
        let mut folders = self.scope.as_ref().map(Scope::folders).unwrap_or_default();
        folders.extend((self.scope.is_none() || self.has_commands).then(|| self.workdir.clone()));
        folders
    }

    /// Whether what changes in its folders will be taken as its doing.
    pub fn is_checked(&self) -> bool {
        self.has_vague_target
            || self.scope.as_ref().is_some_and(|scope| !scope.partial_folders().is_empty())
    }

    /// Where it could write what it may not, as far as that can be looked for afterwards.
    pub fn watched(&self, root: &Path) -> Vec<PathBuf> {
        let mut folders = self.scope.as_ref().map(Scope::partial_folders).unwrap_or_default();
        if self.scope.is_some() && !self.is_confined {
            let top = self.checkout.as_ref().map(|checkout| &checkout.top);
            folders.extend([root.into(), top.unwrap_or(&self.workdir).clone()]);
        }
        folders
    }
}

fn made(folder: &Path) -> io::Result<PathBuf> {
    let made = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
    made.map_err(cannot(&format!("make the working folder {}", folder.display())))
}
