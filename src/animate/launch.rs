//! Starts keepers, with the environment that steps get.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use tokio::net::unix::pipe;
use tokio::process::Command;
use tokio::sync::OnceCell;

use super::pool::Kind;
use super::python::Python;
use crate::model::{HOOK_SECRET, folder};
use crate::process::{self, Keeper, Role};

const DEFAULT_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub struct Launcher {
    pub root: PathBuf,
    garden_binary: PathBuf,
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
        Self { root, garden_binary, path: OnceCell::new(), python: OnceCell::new() }
    }

    /// This program, with the environment that every step has.
    pub async fn garden(&self) -> io::Result<Command> {
        let path = self.path.get_or_try_init(async || self.search_path()).await;
        let path = path.map_err(cannot("link `garden` into .garden/bin"))?;
        let mut garden = Command::new(&self.garden_binary);
        garden.current_dir(&self.root).env("GARDEN_ROOT", &self.root).env("PATH", &path.value);
        // With a webhook's secret, a step could send as if from outside.
        let is_secret = |name: &OsString| name.to_string_lossy().starts_with(HOOK_SECRET);
        for secret in std::env::vars_os().map(|(name, _)| name).filter(is_secret) {
            garden.env_remove(secret);
        }
        Ok(garden)
    }

    pub async fn start(&self, kind: &Kind) -> io::Result<(Keeper, [pipe::Receiver; 2])> {
        let mut garden = self.garden().await?;
        let keeper = match kind {
            Kind::Shell => Keeper::start(garden, &self.root, Role::Shell),
            Kind::Python(entity) => {
                let python = self.python.get_or_try_init(|| Python::find(&self.root)).await?;
                garden.env("GARDEN_ENTITY", entity.as_str()).env("PWD", entity.folder(&self.root));
                Keeper::start(garden, &self.root, Role::Program(&python.command()))
            }
        };
        keeper.map_err(cannot(&format!("start {}", self.garden_binary.display())))
    }

    fn search_path(&self) -> io::Result<SearchPath> {
        let bin = self.root.join(folder::PRIVATE).join("bin");
        fs::create_dir_all(&bin)?;
        // If an old link stays, making the new one fails and says why.
        _ = fs::remove_file(bin.join("garden"));
        symlink(&self.garden_binary, bin.join("garden"))?;
        let folder = File::open(&bin)?;
        // PATH has no way to quote a colon.
        let has_colon = bin.as_os_str().as_encoded_bytes().contains(&b':');
        let mut value = if has_colon { process::alias(&folder) } else { bin }.into_os_string();
        value.push(":");
        value.push(
            std::env::var_os("PATH").filter(|path| !path.is_empty()).unwrap_or(DEFAULT_PATH.into()),
        );
        Ok(SearchPath { value, _folder: folder })
    }
}

/// Says what was being done when an error came.
pub fn cannot(action: &str) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {action}: {error}"))
}
