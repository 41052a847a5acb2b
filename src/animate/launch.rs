//! Starts keepers, with the environment that steps get.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::sync::OnceCell;

use super::Stage;
use super::disk::Disk;
use super::pool::Kind;
use super::python::{self, Python};
use crate::model::{HOOK_SECRET, NATS_SECRETS, folder};
use crate::process::{self, Keeper, Role};
use crate::telemetry;

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub struct Launcher {
    pub root: PathBuf,
    pub garden_binary: PathBuf,
    pub disk: Disk,
    /// The garden is in a cluster, where its credentials would let a step speak for it.
    pub is_linked: Cell<bool>,
    path: OnceCell<SearchPath>,
    python: OnceCell<Python>,
}

/// A PATH on which this `garden` comes first.
struct SearchPath {
    value: OsString,
    _folder: File,
}

impl Launcher {
    pub fn new(root: &Path, garden_binary: PathBuf) -> Self {
        let root = root.to_owned();
        Self {
            root,
            garden_binary,
            disk: Disk::default(),
            is_linked: Cell::new(false),
            path: OnceCell::new(),
            python: OnceCell::new(),
        }
    }

    /// This program, with the environment that every step has.
    pub async fn garden(&self) -> io::Result<Command> {
        let path = self.path.get_or_try_init(async || self.search_path()).await;
        let path = path.map_err(|error| self.disk.note(error))?;
        let mut garden = Command::new(&self.garden_binary);
        garden.current_dir(&self.root).env("GARDEN_ROOT", &self.root).env("PATH", &path.value);
        // With a webhook's secret, a step could send as if from outside.
        let is_secret = |name: &OsString| name.to_string_lossy().starts_with(HOOK_SECRET);
        let secrets = std::env::vars_os().map(|(name, _)| name).filter(is_secret);
        let of_link = NATS_SECRETS.iter().filter(|_| self.is_linked.get()).map(OsString::from);
        for secret in secrets.chain(of_link).chain(telemetry::withheld_variables()) {
            garden.env_remove(secret);
        }
        Ok(garden)
    }

    /// A worker for one step on a confined stage, or else for any number.
    pub async fn start(
        &self,
        kind: &Kind,
        stage: Option<&Stage>,
    ) -> io::Result<(Keeper, [pipe::Receiver; 2])> {
        let (mut garden, mut words) = match stage {
            Some(stage) => stage.keeper(self).await?,
            None => (self.garden().await?, Vec::new()),
        };
        let role = match kind {
            Kind::Shell => Role::Shell,
            Kind::Python(entity) => {
                let python = self.python.get_or_try_init(|| Python::find(&self.root)).await;
                let python = python.map_err(|error| self.disk.note(error))?;
                garden.env("GARDEN_ENTITY", entity.as_str()).env("PWD", entity.folder(&self.root));
                words.extend(python.command().map(OsString::from));
                Role::Program
            }
        };
        Keeper::start(garden, &self.root, role, &words)
            .map_err(cannot(&format!("start {}", self.garden_binary.display())))
    }

    fn bin(&self) -> PathBuf {
        self.root.join(folder::PRIVATE).join("bin")
    }

    fn search_path(&self) -> io::Result<SearchPath> {
        let bin = self.bin();
        // A keeper that could not make it would pass for a step that failed.
        process::make_lock(&self.root).map_err(cannot("write .garden/keepers.lock"))?;
        self.link_in(&bin).map_err(cannot("link `garden` into .garden/bin"))?;
        let folder = File::open(&bin)?;
        let value = before_path(if has_colon(&bin) { process::alias(&folder) } else { bin });
        Ok(SearchPath { value, _folder: folder })
    }

    /// Leaves the folder with nothing in it but a link to `garden`.
    fn link_in(&self, bin: &Path) -> io::Result<()> {
        fs::create_dir_all(bin)?;
        let link = bin.join("garden");
        let is_right = fs::read_link(&link).is_ok_and(|target| target == self.garden_binary);
        clear(bin, |path| is_right && path == link)?;
        if is_right { Ok(()) } else { symlink(&self.garden_binary, link) }
    }

    /// A confined process cannot follow an alias, so it may need a link in its own folder.
    pub fn keep_on_path(&self, garden: &mut Command, tmp: &Path) -> io::Result<()> {
        if has_colon(&self.bin()) {
            self.link_in(&tmp.join(".bin"))?;
            garden.env("PATH", before_path(tmp.join(".bin")));
        }
        Ok(())
    }

    /// Undoes what an agent did to the programs in `.garden/`, which later steps run unconfined.
    pub fn mend(&self) -> io::Result<()> {
        self.link_in(&self.bin())?;
        python::reinstall(&self.root)
    }
}

/// PATH has no way to quote one.
fn has_colon(folder: &Path) -> bool {
    folder.as_os_str().as_encoded_bytes().contains(&b':')
}

fn before_path(folder: PathBuf) -> OsString {
    let mut value = folder.into_os_string();
    value.push(":");
    value.push(
        std::env::var_os("PATH").filter(|path| !path.is_empty()).unwrap_or(DEFAULT_PATH.into()),
    );
    value
}

/// Removes all that is in a folder, but for what `stays`.
pub fn clear(folder: &Path, stays: impl Fn(&Path) -> bool) -> io::Result<()> {
    for path in fs::read_dir(folder)?.flatten().map(|file| file.path()).filter(|path| !stays(path))
    {
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))?;
    }
    Ok(())
}

/// Says what was being done when an error came.
pub fn cannot(action: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {action}: {error}"))
}
