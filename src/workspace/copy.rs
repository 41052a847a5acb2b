//! Copies a folder so that nothing in the copy leads back to it.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use tokio::task::yield_now;

use super::{real, unless_gone};
use crate::model::folder;

/// All three are absolute, and have no links in them.
pub struct Copy<'a> {
    pub from: &'a Path,
    pub to: &'a Path,
    /// Where the copy will be when it is used.
    pub home: &'a Path,
}

#[derive(Default)]
pub struct Copied {
    /// Each file and link, and when it was last changed.
    pub files: Vec<(PathBuf, SystemTime)>,
    /// What could not come along, and why.
    pub left_out: Vec<(PathBuf, &'static str)>,
}

const SHARED_REPOSITORY: &str = "it would share a git repository with the original";

impl Copy<'_> {
    /// `wants` is given paths relative to `from`. No `.garden/` is copied.
    pub async fn run(&self, wants: impl Fn(&Path, &Metadata) -> bool) -> Result<Copied> {
        let Self { from, to, .. } = *self;
        ensure!(!to.starts_with(from), "cannot copy {} into itself", from.display());
        let (mut copied, mut waiting) = (Copied::default(), vec![PathBuf::new()]);
        while let Some(name) = waiting.pop() {
            let done = fs::symlink_metadata(from.join(&name)).and_then(|found| match found {
                _ if name.ends_with(folder::PRIVATE) || !wants(&name, &found) => Ok(()),
                _ if found.is_dir() => self.folder(&name, &found, &mut waiting),
                _ => {
                    match self.other(&name, &found)? {
                        Ok(()) => copied.files.push((name.clone(), found.modified()?)),
                        Err(why) => copied.left_out.push((name.clone(), why)),
                    }
                    Ok(())
                }
            });
            // A step may be running.
            unless_gone(done)
                .with_context(|| format!("cannot copy {}", from.join(&name).display()))?;
            // So that a signal is heard.
            yield_now().await;
        }
        copied.files.sort();
        Ok(copied)
    }

    fn folder(&self, name: &Path, found: &Metadata, waiting: &mut Vec<PathBuf>) -> io::Result<()> {
        // Through this, git in the copy could move or remove a worktree that lies elsewhere.
        let link = name.join("gitdir");
        if self.is_worktree_link(&link) && self.git_link(&link, "")?.is_none() {
            return Ok(());
        }
        let to = self.to.join(name);
        fs::create_dir_all(&to)?;
        fs::set_permissions(to, Permissions::from_mode(found.permissions().mode() | 0o700))?;
        for file in fs::read_dir(self.from.join(name))? {
            waiting.push(name.join(file?.file_name()));
        }
        Ok(())
    }

    fn other(&self, name: &Path, found: &Metadata) -> io::Result<Result<(), &'static str>> {
        let (from, to) = (self.from.join(name), self.to.join(name));
        if found.is_symlink() {
            if name.ends_with(".git") && !real(&from).starts_with(self.from) {
                return Ok(Err(SHARED_REPOSITORY));
            }
            symlink(self.target(name, fs::read_link(from)?), to)?;
        } else if !found.is_file() {
            return Ok(Err("it is not a file"));
        } else if name.ends_with(".git") || self.is_worktree_link(name) {
            match self.git_link(name, if name.ends_with(".git") { "gitdir: " } else { "" })? {
                Some(link) => fs::write(to, link)?,
                None => return Ok(Err(SHARED_REPOSITORY)),
            }
        } else {
            fs::copy(from, &to)?;
            File::open(to)?.set_modified(found.modified()?)?;
        }
        Ok(Ok(()))
    }

    /// A link into the folder leads into the copy, and any other to where it led.
    fn target(&self, name: &Path, target: PathBuf) -> PathBuf {
        let folder = name.parent().unwrap_or(name);
        let depth = target.components().try_fold(folder.iter().count(), |depth, part| match part {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
        let end = real(&self.from.join(folder).join(&target));
        match end.strip_prefix(self.from) {
            _ if depth.is_some() => target,
            Ok(inside) => {
                let up = folder.iter().map(|_| "..".as_ref());
                [".".as_ref()].into_iter().chain(up).chain(inside).collect()
            }
            Err(_) if target.is_absolute() && !target.starts_with(self.from) => target,
            Err(_) => end,
        }
    }

    /// The file by which a repository knows where one of its worktrees is.
    fn is_worktree_link(&self, name: &Path) -> bool {
        let file = self.from.join(name);
        name.ends_with("gitdir")
            && name.ancestors().nth(2).is_some_and(|folder| folder.ends_with("worktrees"))
            && file.with_file_name("commondir").is_file()
            && file.is_file()
    }

    /// The text of a file that holds one of git's paths, for the copy. `None` if it leads outside.
    fn git_link(&self, name: &Path, prefix: &str) -> io::Result<Option<String>> {
        let file = self.from.join(name);
        let text = String::from_utf8_lossy(&fs::read(&file)?).into_owned();
        let Some(written) = text.trim_end().strip_prefix(prefix).map(Path::new) else {
            return Ok(Some(text));
        };
        Ok(match real(&file.with_file_name("").join(written)).strip_prefix(self.from) {
            Ok(_) if written.is_relative() => Some(text),
            Ok(inside) => Some(format!("{prefix}{}\n", self.home.join(inside).display())),
            Err(_) => None,
        })
    }
}
