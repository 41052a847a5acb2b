//! Finds Python, and speaks to the worker whose source is beside this file.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::{fs, io};

use tokio::process::Command;

use super::launch::{cannot, clear};
use super::step::Script;
use super::{FileWrite, Finish, Job};
use crate::model::{Call, Digest, folder};
use crate::process::frame;
use crate::workspace::unless_gone;

/// The first is the one to run.
const WORKER: [(&str, &str); 5] = [
    ("garden_worker.py", include_str!("garden_worker.py")),
    ("garden_channel.py", include_str!("garden_channel.py")),
    ("garden_effects.py", include_str!("garden_effects.py")),
    ("garden_program.py", include_str!("garden_program.py")),
    ("garden_state.py", include_str!("garden_state.py")),
];

const PRINT_INTERPRETER: &str =
    "import os, sys; sys.version_info >= (3, 9) and os.write(1, os.fsencode(sys.executable))";

pub struct Python {
    interpreter: OsString,
    worker: PathBuf,
}

impl Python {
    /// Asks the Python on PATH where it really is, since a version manager's shim is slow.
    pub async fn find(root: &Path) -> io::Result<Self> {
        for name in ["python3", "python"] {
            let mut command = Command::new(name);
            command.args(["-Sc", PRINT_INTERPRETER]).current_dir(root).stdin(Stdio::null());
            let output = command.kill_on_drop(true).output().await;
            if let Some(output) = output.ok().filter(|o| o.status.success() && !o.stdout.is_empty())
            {
                let worker = install(root).map_err(cannot("write .garden/python"))?;
                return Ok(Self { interpreter: OsString::from_vec(output.stdout), worker });
            }
        }
        let advice = "this step needs Python 3.9 or newer: install it, as `python3` on PATH";
        Err(io::Error::new(io::ErrorKind::NotFound, advice))
    }

    pub fn command(&self) -> [&OsStr; 3] {
        [&self.interpreter, "-u".as_ref(), self.worker.as_ref()]
    }
}

fn home(root: &Path) -> PathBuf {
    root.join(folder::PRIVATE).join(folder::PYTHON)
}

/// Leaves unchanged files alone, so that Python's compiled copies of them stay good.
fn install(root: &Path) -> io::Result<PathBuf> {
    let folder = home(root);
    fs::create_dir_all(&folder)?;
    for (name, source) in WORKER {
        if !fs::read(folder.join(name)).is_ok_and(|old| old == source.as_bytes()) {
            fs::write(folder.join(name), source)?;
        }
    }
    Ok(folder.join(WORKER[0].0))
}

/// Leaves nothing beside the worker's own source, not even compiled copies of it.
pub fn reinstall(root: &Path) -> io::Result<()> {
    let is_own =
        |path: &Path| !path.is_symlink() && WORKER.iter().any(|(name, _)| path.ends_with(name));
    unless_gone(clear(&home(root), is_own))?;
    install(root).map(drop)
}

/// The code itself goes only to a worker that does not have it among those `known`.
pub fn request(job: &Job, script: Script, known: &mut HashSet<Digest>) -> Vec<u8> {
    let Script { code, values, args, .. } = script;
    let step = [
        job.run.to_string(),
        job.attempt.to_string(),
        job.key.to_string(),
        if job.shared { "shared" } else { "" }.to_owned(),
        script.workdir().unwrap_or_default().into(),
        code.digest.to_string(),
        values.len().to_string(),
    ];
    let (line, marker) = (code.line.to_string(), code.marker.to_string());
    let program = [code.file.as_str(), &line, &marker, &code.source, &code.written];
    let program = if known.insert(code.digest) { program } else { [""; 5] };
    let args = args.iter().flat_map(|(name, value)| [name, value]);
    let values = values.iter().chain(args).map(String::as_str);
    frame::encode(step.iter().map(String::as_str).chain(program).chain(values))
}

/// Reads the fields with which a worker reports `effects`. `None` if they make no sense.
pub fn read_effects(mut fields: impl Iterator<Item = String>, finish: &mut Finish) -> Option<()> {
    while let Some(kind) = fields.next() {
        let (target, detail) = (fields.next()?, fields.next()?);
        if kind == "send" {
            let count: usize = fields.next()?.parse().ok()?;
            let args = (0..count).map(|_| Some((fields.next()?, fields.next()?.into())));
            finish
                .sends
                .push((target, Call { method: detail, args: args.collect::<Option<_>>()? }));
        } else {
            let append = kind == "append";
            finish.writes.push(FileWrite { path: target, text: detail.into(), append });
        }
    }
    Some(())
}
