//! Each limit, from both sides and by every way in, with memory and processor time capped.
//!
//! The tests that are ignored are heavy: `cargo test --test garden -- --ignored limits`.

mod growth;
mod sizes;

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Resource, Rlimit, setrlimit};

use crate::support::{Background, Garden, Ran};

const MIB: usize = 1 << 20;
/// Far more than any of this needs, and far less than quadratic work would.
const PROCESSOR_SECONDS: u64 = 50;

impl Garden {
    /// Each process that it starts may have this much memory.
    fn capped(&self, mebibytes: usize, args: &[&str]) -> Command {
        let caps = [(Resource::Data, (mebibytes * MIB) as u64), (Resource::Cpu, PROCESSOR_SECONDS)];
        let cap = move || {
            caps.into_iter().try_for_each(|(resource, most)| {
                let limit = Rlimit { current: Some(most), maximum: Some(most) };
                setrlimit(resource, limit).map_err(io::Error::from)
            })
        };
        let mut command = self.command(args);
        // SAFETY: the closure only makes system calls.
        unsafe { command.pre_exec(cap) };
        command
    }

    fn run_in(&self, mebibytes: usize, args: &[&str]) -> Ran {
        Background::start(self.capped(mebibytes, args)).wait()
    }

    fn make_pipe(&self, path: &str) {
        std::fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        assert!(Command::new("mkfifo").arg(self.path(path)).status().unwrap().success());
    }
}
