//! `garden retry`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, print};
use crate::protocol::request;

#[derive(Args)]
pub struct Retry {
    /// As `garden log` and `garden inbox` show it
    run: String,
}

impl Retry {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let run = context.ask(request::Retry { run: self.run }).await?;
        match context.json {
            true => print::out(json!({ "run": run })),
            false => print::out(format_args!(
                "Run {} is back in its hopper, for `garden run` or the runtime that is up",
                run.short()
            )),
        }?;
        Ok(Exit::Done)
    }
}
