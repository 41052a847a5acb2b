//! `garden mcp`

use std::io::{IsTerminal, stdin};
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::context::interruption;
use super::{Context, Exit, print};
use crate::client::{Broken, Role, Start};
use crate::mcp::{self, Choice, Settings};

#[derive(Args)]
pub struct Mcp {
    /// Offer only these methods, or those of these entities and the ones inside them
    #[arg(value_name = "ENTITY[:METHOD]")]
    only: Vec<Choice>,
    /// How long a call waits for its reply, before it gives the run's ID instead
    #[arg(long, value_name = "DURATION", default_value = "50s", value_parser = humantime::parse_duration)]
    wait: Duration,
}

impl Mcp {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let options = context.options(&context.root()?, Role::Worker, Start::Wary)?;
        if stdin().is_terminal() {
            print::note(
                "This is for an MCP client to start, as with `claude mcp add garden -- garden mcp`. \
                 Ctrl-D stops it.",
            );
        }
        let settings = Settings { only: self.only, wait: self.wait, warn: print::warning };
        match mcp::serve(&options, settings, interruption()?).await {
            Ok(()) => Ok(Exit::Done),
            Err(Broken::Stopping(error)) => Ok(print::failure(&error, Exit::Failed)),
            Err(refused) => Err(refused.into()),
        }
    }
}
