//! `garden cancel`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, print};
use crate::protocol::request;

#[derive(Args)]
pub struct Cancel {
    /// As `garden log` and `garden inbox` show it
    run: String,
}

impl Cancel {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let run = context.ask(request::Cancel { run: self.run }).await?;
        match context.json {
            true => print::out(json!({ "run": run })),
            false => print::out(format_args!("Cancelled run {}", run.short())),
        }?;
        Ok(Exit::Done)
    }
}
