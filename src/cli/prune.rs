//! `garden prune`

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use serde_json::json;

use super::print::{self, count};
use super::{Context, Exit, log};
use crate::protocol::{Pruned, request};

#[derive(Args)]
pub struct Prune {
    /// Runs that ended before this time: 2027-01-31, '2027-01-31 09:00', an RFC 3339 time, or how long ago (30d)
    #[arg(long, value_name = "DATE", value_parser = log::time)]
    before: Timestamp,
}

impl Prune {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let pruned = context.ask(request::Prune { before: self.before }).await?;
        let Pruned { runs, activations, replies, files, bytes } = pruned;
        let before = print::local_time(self.before);
        match context.json {
            true => print::out(json!(pruned)),
            false if runs + replies + files == 0 => {
                print::out(format_args!("Nothing to drop from before {before}"))
            }
            false => print::out(format_args!(
                "Dropped {} from before {before}, with {}, {} and {}. Freed {}.",
                count(runs, "finished run", "finished runs"),
                count(activations, "activation", "activations"),
                count(replies, "reply", "replies"),
                count(files, "other file", "other files"),
                size(bytes),
            )),
        }?;
        Ok(Exit::Done)
    }
}

fn size(bytes: u64) -> String {
    match bytes {
        ..0x10_0000 => format!("{} KiB", bytes.div_ceil(1 << 10)),
        _ => format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20)),
    }
}
