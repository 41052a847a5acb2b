//! The place that has been prepared for a step, and the means to start a command there.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;

use tempfile::TempDir;
use tokio::net::unix::pipe;
use tokio::process::Command;

use super::kept::{Kept, Pipes};
use super::launch::{Launcher, cannot};
use super::{Job, Shared};
use crate::process::{Cage, Keeper, Role};

pub struct Stage {
    pub workdir: PathBuf,
    /// The step's own, and removed after it.
    pub tmp: PathBuf,
    /// The kernel holds the step to its scope, so an agent needs no sandbox of its own.
    pub is_confined: bool,
    /// The folders outside `workdir` in which the step may write.
    pub writable: Vec<PathBuf>,
    cage: Option<Cage>,
    _scratch: TempDir,
}

impl Stage {
    pub fn new(workdir: PathBuf) -> io::Result<Self> {
        let scratch = TempDir::with_prefix("garden-").map_err(cannot("make a temporary folder"))?;
        let (tmp, writable) = (scratch.path().canonicalize()?, Vec::new());
        Ok(Self { workdir, tmp, is_confined: false, writable, cage: None, _scratch: scratch })
    }

    /// For the commands that start from now on.
    pub fn confine(&mut self, cage: Option<Cage>) {
        (self.is_confined, self.cage) = (cage.is_some(), cage);
    }

    pub fn allow(&mut self, folder: PathBuf) {
        if let Some(cage) = &mut self.cage {
            cage.writable.push(folder);
        }
    }

    /// The keeper to start, and the words that go before each command that it runs.
    pub async fn keeper(&self, launcher: &Launcher) -> io::Result<(Command, Vec<OsString>)> {
        let mut garden = launcher.garden().await?;
        garden.current_dir(&self.workdir).env("TMPDIR", &self.tmp);
        let Some(cage) = &self.cage else { return Ok((garden, Vec::new())) };
        launcher.keep_on_path(&mut garden, &self.tmp)?;
        Ok((garden, cage.prefix(&launcher.garden_binary)))
    }

    /// Starts a command as part of `job`. A variable with no value is removed from its environment.
    pub async fn start(
        &self,
        shared: &Shared,
        job: &Job,
        argv: &[impl AsRef<OsStr>],
        environment: &[(&str, Option<&OsStr>)],
    ) -> io::Result<(Kept, Pipes)> {
        let (mut garden, mut words) = self.keeper(&shared.launcher).await?;
        garden.env("PWD", &self.workdir).envs(job.variables());
        if let Some(outputs) = job.site.gate.outputs() {
            let names: Vec<_> = outputs.into_iter().map(|output| output.name).collect();
            garden.env("GARDEN_OUTPUTS", names.join("\n"));
        }
        for (name, value) in environment {
            match value {
                Some(value) => garden.env(name, value),
                None => garden.env_remove(name),
            };
        }
        words.extend(argv.iter().map(OsString::from));
        let (input, stdin) = io::pipe()?;
        let role = Role::Command(input);
        let (keeper, [stdout, stderr]) =
            Keeper::start(garden, &shared.launcher.root, role, &words)?;
        let stdin = pipe::Sender::from_owned_fd(stdin.into())?;
        let wrappers = self.cage.as_ref().map_or(0, Cage::wrappers);
        let _entry = shared.pool.list(&keeper, Some(job.id));
        Ok((Kept { keeper, wrappers, _entry }, Pipes { stdin, stdout, stderr }))
    }
}
