//! A process under test. It is killed when its handle is dropped.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value as Json;

use super::PATIENCE;

pub struct Background {
    child: Child,
    stdout: File,
    stderr: File,
}

#[derive(Debug)]
pub struct Ran {
    /// 128 and the signal's number, if a signal ended it.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

fn contents(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into()
}

impl Background {
    pub fn start(mut command: Command) -> Self {
        let (stdout, stderr) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
        command.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
        Self { child: command.spawn().unwrap(), stdout, stderr }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Both streams so far.
    pub fn printed(&self) -> String {
        contents(&self.stdout) + &contents(&self.stderr)
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) {
        let began = Instant::now();
        while !self.printed().contains(text) {
            assert!(began.elapsed() < PATIENCE, "{text:?} never came in:\n{}", self.printed());
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    #[track_caller]
    pub fn wait(mut self) -> Ran {
        let began = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait().unwrap() {
                let status = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap();
                return Ran {
                    status,
                    stdout: contents(&self.stdout),
                    stderr: contents(&self.stderr),
                };
            }
            assert!(began.elapsed() < PATIENCE, "it never ended:\n{}", self.printed());
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// SIGTERM, and then its end.
    pub fn stop(self) -> Ran {
        kill_process(self.pid(), Signal::TERM).unwrap();
        self.wait()
    }

    /// SIGKILL, and then its end.
    pub fn kill(mut self) -> Ran {
        self.child.kill().unwrap();
        self.wait()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr);
        self
    }

    /// On either stream.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let (stdout, stderr) = (&self.stdout, &self.stderr);
        assert!(
            stdout.contains(text) || stderr.contains(text),
            "no {text:?} in:\n{stdout}{stderr}"
        );
        self
    }

    pub fn json(&self) -> Vec<Json> {
        self.stdout.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// A zombie is not.
pub fn is_alive(pid: &str) -> bool {
    let stat = fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
    stat.rsplit_once(") ").is_some_and(|(_, fields)| !fields.starts_with('Z'))
}
