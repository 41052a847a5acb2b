//! `garden reassign`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, print};
use crate::protocol::request;

#[derive(Args)]
pub struct Reassign {
    /// As `garden status` shows it. What it has done of its calls is done again
    worker: String,
}

impl Reassign {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let calls = context.ask(request::Reassign { worker: self.worker }).await?;
        match context.json {
            true => print::out(json!({ "calls": calls })),
            false => print::out(format_args!(
                "Took {} from that worker, for another to start again",
                print::count(calls, "call", "calls")
            )),
        }?;
        Ok(Exit::Done)
    }
}
