//! What `writes` allows, and the check of whatever the kernel does not enforce.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::animate::launch::cannot;
use crate::workspace::{Change, Entry, Keep, Pattern, Snapshot, Trespass, Undo, list};

pub struct Scope {
    pub workdir: PathBuf,
    pub globs: Vec<String>,
    patterns: Vec<Pattern>,
}

impl Scope {
    /// Makes the folders that the globs lie in, since only one that exists can be granted.
    pub fn new(workdir: &Path, globs: &[String]) -> io::Result<Self> {
        let pattern = |glob: &String| {
            let is_folder = workdir.join(glob).is_dir();
            let mut pattern =
                Pattern::new(workdir, &if is_folder { format!("{glob}/") } else { glob.clone() })?;
            let base = &mut pattern.glob.base;
            fs::create_dir_all(&base)?;
            let real = base.canonicalize()?;
            // An earlier step could have made the link.
            if base.starts_with(workdir) && !real.starts_with(workdir) {
                let real = real.display();
                return Err(io::Error::other(format!("a link leads to {real}; name that instead")));
            }
            *base = real;
            Ok(pattern)
        };
        let patterns = globs
            .iter()
            .map(|glob| pattern(glob).map_err(cannot(&format!("allow writes to {glob}"))));
        let patterns = patterns.collect::<io::Result<_>>()?;
        Ok(Self { workdir: workdir.into(), globs: globs.into(), patterns })
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.patterns.iter().map(|pattern| pattern.glob.base.clone()).collect()
    }

    /// Those of its folders in which only some files may be written.
    pub fn partial_folders(&self) -> Vec<PathBuf> {
        self.folders().into_iter().filter(|folder| !self.allows_all_of(folder)).collect()
    }

    fn allows_all_of(&self, folder: &Path) -> bool {
        self.patterns
            .iter()
            .any(|pattern| pattern.is_whole && folder.starts_with(&pattern.glob.base))
    }

    pub fn allows(&self, path: &Path) -> bool {
        self.patterns.iter().any(|pattern| pattern.holds(path))
    }

    pub fn describe(&self) -> String {
        format!(
            "`writes: {}`",
            if self.globs.is_empty() { "none".into() } else { self.globs.join(", ") }
        )
    }
}

/// The files that a step could write and may not, as they were before it.
#[derive(Serialize, Deserialize)]
pub struct Audit {
    pub workdir: PathBuf,
    pub globs: Vec<String>,
    /// Paths that it may write, whatever its globs.
    pub granted: Vec<PathBuf>,
    pub watched: Vec<(PathBuf, Snapshot)>,
}

impl Audit {
    pub fn begin(scope: &Scope, mut folders: Vec<PathBuf>, granted: Vec<PathBuf>) -> Self {
        let (workdir, globs) = (scope.workdir.clone(), scope.globs.clone());
        let mut audit = Self { workdir, globs, granted, watched: Vec::new() };
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        for folder in folders.into_iter().filter(|folder| !scope.allows_all_of(folder)) {
            let mut entries = audit.list(scope, &folder);
            // Deep files are the likeliest to be somebody's build, which can be made again.
            entries.sort_by_cached_key(|entry| {
                (!entry.name().starts_with(".git"), entry.name().iter().count())
            });
            let snapshot = Snapshot::take(&folder, entries, Keep::Copies);
            audit.watched.push((folder, snapshot));
        }
        audit
    }

    fn list(&self, scope: &Scope, base: &Path) -> Vec<Entry> {
        let enters = |folder: &Path| {
            let path = base.join(folder);
            // The runtime writes in run folders while their agents work.
            !is_git_bookkeeping(folder)
                && !crate::workspace::is_run_folder(&path)
                && !scope.allows_all_of(&path)
                && !self.granted.contains(&path)
        };
        list(base, enters, |file| !is_git_bookkeeping(file))
    }

    /// Finds and undoes what is out of scope. `suspects` says whether the step could have made the
    /// last write to a path, and `allowed` is told of each change that is in scope.
    pub fn check(
        &self,
        scope: &Scope,
        aside: &Path,
        suspects: impl Fn(&Path) -> bool,
        mut allowed: impl FnMut(&Path, Change),
    ) -> Vec<Trespass> {
        let mut found = Vec::new();
        for (base, snapshot) in &self.watched {
            let mut undo = Undo::new(base, aside.into());
            for change in snapshot.changes(base, self.list(scope, base)) {
                let path = base.join(&change.name);
                if scope.allows(&path) {
                    allowed(base, change);
                } else if !self.granted.contains(&path) && suspects(&path) {
                    let name = path.strip_prefix(&self.workdir).unwrap_or(&path).display();
                    found.push(Trespass {
                        what: format!("{name} ({})", change.difference.verb()),
                        is_undone: undo.restore(&change.name, change.before.as_ref()).is_ok(),
                    });
                }
            }
        }
        found
    }
}

/// What git writes even when it is only asked to look.
fn is_git_bookkeeping(path: &Path) -> bool {
    let matters = ["HEAD", "config", "hooks", "info", "packed-refs", "refs"];
    path.parent().is_some_and(|parent| parent.ends_with(".git"))
        && !matters.iter().any(|name| path.ends_with(name))
}
