//! Runs git on the runtime's own behalf.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

/// A step may have written the repository's hooks and config, and this git is not confined.
fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(inherited);
    }
    git.env("LC_ALL", "C").env("GIT_NO_REPLACE_OBJECTS", "1");
    git.current_dir(folder).stdin(Stdio::null());
    git
}

/// What git prints, without the last line break. The error is its complaint.
pub fn run(folder: &Path, args: &[impl AsRef<OsStr>]) -> io::Result<String> {
    printed(command(folder).args(args))
}

/// As [`run`], for a command that changes the repository whose shared git folder is `common`.
/// Killing git would leave its work half done, so it keeps the turn if the runtime dies.
pub fn change(common: &Path, folder: &Path, args: &[impl AsRef<OsStr>]) -> io::Result<String> {
    printed(command(folder).args(args).stdin(turn(common)?))
}

/// Waits until no [`change`] is running, even one of an earlier runtime.
pub fn turn(common: &Path) -> io::Result<File> {
    let folder = File::open(common)?;
    folder.lock().map(|()| folder)
}

fn printed(git: &mut Command) -> io::Result<String> {
    let ran = git.output().map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    if ran.status.success() {
        return Ok(String::from_utf8_lossy(&ran.stdout).trim_end_matches('\n').to_owned());
    }
    Err(io::Error::other(String::from_utf8_lossy(&ran.stderr).trim().to_owned()))
}

pub fn in_git_folder(folder: &Path, args: &[&str]) -> io::Result<String> {
    run(folder, &[&["--git-dir=."], args].concat())
}

/// A file as it was when git last read it.
pub struct Indexed<'a> {
    pub name: &'a str,
    pub blob: &'a str,
    /// In nanoseconds.
    pub ctime: i64,
    pub size: u64,
}

/// The index's own record of the files under `folder`. Having git compare it with the files would
/// take as long again as listing them did.
pub fn index(folder: &Path) -> io::Result<String> {
    run(folder, &["ls-files", "-z", "--stage", "--debug"])
}

/// The plain files of an [`index`], up to anything that is not understood.
pub fn indexed(mut index: &str) -> impl Iterator<Item = Indexed<'_>> {
    let next = move || {
        let (head, rest) = index.split_once('\0')?;
        let (fields, name) = head.split_once('\t')?;
        let mut lines = rest.splitn(6, '\n');
        let (seconds, nanoseconds) = lines.next()?.strip_prefix("  ctime: ")?.split_once(':')?;
        let ctime = i64::from(seconds.parse::<u32>().ok()?) * 1_000_000_000
            + i64::from(nanoseconds.parse::<u32>().ok()?);
        let size = lines.nth(3)?.strip_prefix("  size: ")?.split_once('\t')?.0.parse().ok()?;
        index = lines.next().unwrap_or_default();
        let plain = fields.strip_prefix("100644 ").or(fields.strip_prefix("100755 "));
        let blob = plain.and_then(|rest| rest.strip_suffix(" 0"));
        Some(blob.map(|blob| Indexed { name, blob, ctime, size }))
    };
    std::iter::from_fn(next).flatten()
}

/// Reads any number of blobs through one process, which starts with the first.
pub struct Blobs<'a> {
    pub folder: &'a Path,
    reading: Option<(Child, BufReader<ChildStdout>)>,
}

impl<'a> Blobs<'a> {
    pub fn new(folder: &'a Path) -> Self {
        Self { folder, reading: None }
    }

    pub fn read(&mut self, blob: &str) -> Option<Vec<u8>> {
        if self.reading.is_none() {
            let mut git = command(self.folder);
            git.args(["cat-file", "--batch=%(objectsize)"]).stdin(Stdio::piped());
            let mut child = git.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
            self.reading = child.stdout.take().map(|answers| (child, BufReader::new(answers)));
        }
        let (child, answers) = self.reading.as_mut()?;
        child.stdin.as_mut()?.write_all(format!("{blob}\n").as_bytes()).ok()?;
        let mut size = String::new();
        answers.read_line(&mut size).ok()?;
        let mut contents = vec![0; size.trim().parse::<usize>().ok()? + 1];
        answers.read_exact(&mut contents).ok()?;
        contents.pop().map(|_| contents)
    }
}

impl Drop for Blobs<'_> {
    fn drop(&mut self) {
        if let Some((mut child, _)) = self.reading.take() {
            _ = child.wait();
        }
    }
}
