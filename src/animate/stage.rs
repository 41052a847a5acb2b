//! The place that has been prepared for a step, and the means to start a command there.

use std::ffi::OsStr;
use std::io;
use std::path::PathBuf;

use tempfile::TempDir;

use super::kept::{Kept, Pipes};
use super::{Job, Shared};
use crate::process::{Keeper, Role};

pub struct Stage {
    pub workdir: PathBuf,
    /// The step's own, and removed after it.
    pub tmp: PathBuf,
    /// The kernel holds the step to its scope, so an agent needs no sandbox of its own.
    pub is_confined: bool,
    /// The folders outside `workdir` in which the step may write.
    pub writable: Vec<PathBuf>,
    _scratch: TempDir,
}

impl Stage {
    pub fn prepare(shared: &Shared, job: &Job) -> io::Result<Self> {
        let workdir = job.site.workdir.clone();
        let workdir = workdir.unwrap_or_else(|| job.entity.folder(&shared.launcher.root));
        std::fs::create_dir_all(&workdir)?;
        let scratch = TempDir::with_prefix("garden-")?;
        let tmp = scratch.path().to_owned();
        Ok(Self { workdir, tmp, is_confined: false, writable: Vec::new(), _scratch: scratch })
    }

    /// Starts a command as part of `job`. A variable with no value is removed from its environment.
    pub async fn start(
        &self,
        shared: &Shared,
        job: &Job,
        argv: &[impl AsRef<OsStr>],
        environment: &[(&str, Option<&OsStr>)],
    ) -> io::Result<(Kept, Pipes)> {
        let mut garden = shared.launcher.garden().await?;
        garden.current_dir(&self.workdir).env("PWD", &self.workdir).env("TMPDIR", &self.tmp);
        garden.envs(job.variables());
        for (name, value) in environment {
            match value {
                Some(value) => garden.env(name, value),
                None => garden.env_remove(name),
            };
        }
        let argv: Vec<_> = argv.iter().map(AsRef::as_ref).collect();
        let (input, stdin) = io::pipe()?;
        let role = Role::Command(&argv, input);
        let (keeper, [stdout, stderr]) = Keeper::start(garden, &shared.launcher.root, role)?;
        let stdin = tokio::net::unix::pipe::Sender::from_owned_fd(stdin.into())?;
        let _entry = shared.pool.list(&keeper, Some(job.id));
        Ok((Kept { keeper, wrappers: 0, _entry }, Pipes { stdin, stdout, stderr }))
    }
}
