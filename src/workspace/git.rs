//! Runs git on the runtime's own behalf.

use std::collections::HashSet;
use std::ffi::OsStr;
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

fn output(folder: &Path, args: &[impl AsRef<OsStr>]) -> io::Result<Vec<u8>> {
    let ran = command(folder).args(args).output();
    let ran = ran.map_err(|error| io::Error::other(format!("cannot run git: {error}")))?;
    if ran.status.success() {
        return Ok(ran.stdout);
    }
    Err(io::Error::other(String::from_utf8_lossy(&ran.stderr).trim().to_owned()))
}

/// What git prints, without the last line break. The error is its complaint.
pub fn run(folder: &Path, args: &[impl AsRef<OsStr>]) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&output(folder, args)?).trim_end_matches('\n').to_owned())
}

/// Gives `found` the name and blob of each file under `folder` whose contents git already has.
pub fn clean_files(folder: &Path, mut found: impl FnMut(&[u8], &str)) -> io::Result<()> {
    let differing = ["diff-files", "-z", "--name-only", "--relative", "--ignore-submodules"];
    let (index, differing) = std::thread::scope(|scope| {
        let index = scope.spawn(|| output(folder, &["ls-files", "-z", "-v", "--stage"]));
        let differing = output(folder, &differing);
        (index.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), differing)
    });
    let (index, differing) = (index?, differing?);
    let differing: HashSet<_> = differing.split(|&byte| byte == 0).collect();
    for line in index.split(|&byte| byte == 0) {
        let mut halves = line.splitn(2, |&byte| byte == b'\t');
        let (Some(Ok(fields)), Some(name)) = (halves.next().map(str::from_utf8), halves.next())
        else {
            continue;
        };
        // Any other tag says that git does not look at the file, and any other mode is no plain file.
        let plain = fields.strip_prefix("H 100644 ").or(fields.strip_prefix("H 100755 "));
        if let Some(blob) = plain.and_then(|rest| rest.strip_suffix(" 0"))
            && !differing.contains(name)
        {
            found(name, blob);
        }
    }
    Ok(())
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
