//! Runs another `garden` command, so that the console does it just as the command line does.

use std::path::Path;
use std::process::Stdio;
use std::{env, io};

use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Command;
use tokio::sync::oneshot;

#[derive(Debug)]
pub struct Report {
    /// With its colours.
    pub printed: String,
    pub succeeded: bool,
}

/// Asks a command that has been abandoned to end, which lets it clean up.
struct Abandoned(Option<Pid>);

impl Drop for Abandoned {
    fn drop(&mut self) {
        self.0.and_then(|pid| kill_process(pid, Signal::TERM).ok());
    }
}

/// `None` if it was stopped.
pub async fn report(args: Vec<String>, stop: oneshot::Receiver<()>) -> Option<Report> {
    let output = async {
        let mut command = Command::new(env::current_exe()?);
        command.args(args).env("CLICOLOR_FORCE", "1");
        let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = child.spawn()?;
        let mut abandoned = Abandoned(child.id().and_then(|pid| Pid::from_raw(pid.cast_signed())));
        let output = child.wait_with_output().await;
        abandoned.0.take();
        output
    };
    tokio::select! {
        _ = stop => None,
        output = output => Some(match output {
            Ok(output) => Report {
                printed: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
                succeeded: output.status.success(),
            },
            Err(error) => Report { printed: format!("Cannot run garden: {error}"), succeeded: false },
        }),
    }
}

/// Gives the terminal to a console on another garden.
pub async fn visit(root: &Path, theme: Option<&str>) -> io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    command.arg("-C").arg(root).arg("--paused").args(theme.map(|name| format!("--theme={name}")));
    match command.status().await? {
        status if status.success() => Ok(()),
        status => Err(io::Error::other(format!("its console ended with {status}"))),
    }
}
