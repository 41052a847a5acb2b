//! The keeper's part in shell steps. It is sent a shell's name and a script, and answers with a
//! status. The next shells are started ahead of need, and each waits on a pipe for its turn.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::unix::fs::FileExt;
use std::process::Command;

use super::keeper::{KILLED, Watch, end_descendants, spawn};
use super::{SCRIPT_PATH, frame, os};

/// Goes before the script, so that commands see neither the pipe nor the script's file.
const PROLOGUE: &str = "exec </dev/null 3<&-;";

/// A shell takes longer to start than a commit does, so one would not be ready in time.
const SPARES: usize = 2;

struct Shell {
    name: String,
    pid: u32,
    gate: PipeWriter,
}

impl Shell {
    fn start(prefix: &[OsString], name: &str, script: &File) -> io::Result<Self> {
        let (waiting, gate) = io::pipe()?;
        let launch = format!("read -r __garden_n;. {SCRIPT_PATH}");
        let mut words = prefix.iter().cloned().chain([name.into()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        match name {
            // Scripts compare `$0` with `BASH_SOURCE` to learn whether they are the main program.
            "bash" => command.args(["-o", "pipefail", "-ec", &launch, SCRIPT_PATH]),
            _ => command.args(["-ec", &launch]),
        };
        os::pass_file(command.stdin(waiting), script.try_clone()?.into());
        Ok(Self { name: name.to_owned(), pid: spawn(command)?, gate })
    }

    /// Lets it run the script, and gives its process ID. Fails if it has died.
    fn release(mut self) -> io::Result<u32> {
        self.gate.write_all(b"\n").map(|()| self.pid)
    }
}

/// With a `prefix` it is a confined worker, which takes one step and so needs no spare shell.
pub fn serve(watch: &Watch, prefix: &[OsString]) -> io::Result<i32> {
    let file = os::anonymous_file()?;
    let mut control = &watch.control;
    let mut spares = VecDeque::<Shell>::new();
    control.write_all(&frame::encode(["ready"]))?;
    while watch.until_request()? {
        let [name, script] = receive(control)?;
        file.write_all_at([PROLOGUE, &script].concat().as_bytes(), 0)?;
        let shell = match spares.pop_front().filter(|shell| shell.name == name).map(Shell::release)
        {
            Some(Ok(shell)) => shell,
            _ => {
                spares.clear();
                end_descendants(&[]);
                Shell::start(prefix, &name, &file)?.release()?
            }
        };
        let Some(status) = watch.until_exit(shell)? else { break };
        end_descendants(&Vec::from_iter(spares.iter().map(|spare| spare.pid)));
        control.write_all(&frame::encode(["done", &status.to_string(), "ready"]))?;
        file.set_len(0)?;
        // The step may have left the pipes that all steps share in another mode.
        rustix::io::ioctl_fionbio(io::stdout(), false)?;
        rustix::io::ioctl_fionbio(io::stderr(), false)?;
        // If this fails, the next step tries again and reports why.
        let wanted = if prefix.is_empty() { SPARES - spares.len() } else { 0 };
        spares.extend((0..wanted).map_while(|_| Shell::start(prefix, &name, &file).ok()));
    }
    Ok(KILLED)
}

fn receive(mut control: &File) -> io::Result<[String; 2]> {
    let mut header = [0; frame::HEADER_BYTES];
    control.read_exact(&mut header)?;
    let mut body = vec![0; u64::from_le_bytes(header) as usize];
    control.read_exact(&mut body)?;
    frame::decode(&body)?.try_into().map_err(|_| io::ErrorKind::InvalidData.into())
}
