//! `garden answer`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, print};
use crate::protocol::{Answered, AskViewKind, request};

#[derive(Args)]
pub struct Answer {
    /// A decision or a notice, as `garden inbox` lists it
    id: String,
    /// The answer. For a notice, leaving it out performs the chirp that the notice suggests, if
    /// there is one; otherwise the notice is dismissed
    #[arg(allow_negative_numbers = true)]
    text: Option<String>,
    /// The step's exit status; any but 0 fails it
    #[arg(long, value_name = "N", default_value_t = 0)]
    status: u8,
}

impl Answer {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let request = request::Answer { id: self.id, text: self.text, status: self.status.into() };
        let Answered { ask, sent, is_stale } = *context.ask(request).await?;
        if is_stale {
            print::warning(
                "the files have changed since they were shown, so the question will be put again",
            );
        }
        let run = ask.run.short();
        match (ask.kind, &sent) {
            _ if context.json => {
                let root = context.root()?;
                let sent = sent.map(|chirp| print::chirp_json(&chirp, &root));
                print::out(json!({ "id": ask.id, "run": ask.run, "kind": ask.kind, "sent": sent }))
            }
            (_, Some(chirp)) => {
                print::out(format_args!("Sent {} (run {run})", print::chirp(chirp)))
            }
            (AskViewKind::Decision, None) => print::out(format_args!("Answered (run {run})")),
            (AskViewKind::Notice, None) => print::out("Dismissed"),
        }?;
        Ok(Exit::Done)
    }
}
