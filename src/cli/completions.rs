//! `garden completions`

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Arguments, Exit, print};

#[derive(Args)]
pub struct Completions {
    /// The shell that is to read it
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Exit> {
        // The generator would panic at a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Arguments::command(), "garden", &mut script);
        print::exactly(script.as_slice())?;
        Ok(Exit::Done)
    }
}
