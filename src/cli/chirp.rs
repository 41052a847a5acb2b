//! `garden chirp`, and the message that `run` and `brief` take too.

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};
use clap::Args;
use serde_json::json;

use super::{Context, Exit, print};
use crate::client::{Client, Purpose, read_stream};
use crate::model::{limit, unmarked};
use crate::protocol::request::{self, Typed};
use crate::protocol::{Delivery, Sent};

#[derive(Args)]
pub struct Message {
    /// Its path, or its last name if that is unique. ENTITY@GARDEN is in another garden
    pub entity: String,
    /// In quotes: 'do METHOD with NAME = VALUE, …'
    #[arg(value_name = "DO")]
    pub statement: String,
    /// An argument, taken as it is. NAME=@FILE reads it from a file, and @@ is a literal @
    #[arg(value_name = "NAME=VALUE")]
    pub args: Vec<String>,
}

impl Message {
    pub fn typed(self) -> Result<Typed> {
        let (mut args, mut bytes) = (Vec::new(), 0);
        for typed in &self.args {
            let (name, value) = argument(typed)?;
            bytes += name.len() + value.len();
            ensure!(
                bytes <= limit::MESSAGE_BYTES,
                "with {name}, the message is over the limit of {} MiB; pass a path instead",
                limit::MESSAGE_BYTES >> 20
            );
            args.push((name, value));
        }
        Ok(Typed { entity: self.entity, statement: self.statement, args })
    }
}

fn argument(typed: &str) -> Result<(String, String)> {
    let (name, value) = typed.split_once('=').with_context(|| {
        format!("{typed:?} is not NAME=VALUE; the message goes in one pair of quotes, as 'do METHOD with …'")
    })?;
    let value = match value.strip_prefix('@') {
        None => value.to_owned(),
        Some(literal) if literal.starts_with('@') => literal.to_owned(),
        Some(file) => read_stream(Path::new(file), limit::MESSAGE_BYTES)
            .map(|text| unmarked(&text).to_owned())
            .map_err(|why| anyhow!("{name}=@{file}: {why} (write @@ for a literal @)"))?,
    };
    Ok((name.to_owned(), value))
}

#[derive(Args)]
pub struct Chirp {
    #[command(flatten)]
    message: Message,
    /// Send nothing if this entity has had a message with this key before
    #[arg(long)]
    key: Option<String>,
}

impl Chirp {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let request = request::Chirp { message: self.message.typed()?, key: self.key };
        let send = async |client: &Client| {
            let sent = client.ask(request.clone()).await?;
            // It is committed by now, so nothing that follows may make it go twice.
            let dispatched = match sent.delivery {
                Delivery::Outbound => client.ask(request::Dispatch(sent.run)).await,
                _ => Ok(None),
            };
            Ok((sent, dispatched.unwrap_or_else(|refusal| Some(refusal.to_string()))))
        };
        let purpose = Purpose::of(&request.clone().into());
        let (Sent { run, chirp, delivery }, trouble) = context.errand(purpose, send).await?;
        if let Some(why) = trouble {
            print::warning(&format!(
                "{why}. The message waits in the outbox, and leaves while this garden runs"
            ));
        }
        if let Delivery::Held(problems) = &delivery {
            problems.iter().for_each(|problem| print::note(print::diagnostic(problem)));
            print::warning(&format!("{} holds the message until it is mended", chirp.entity));
        }
        let sent = delivery != Delivery::Repeated;
        match delivery {
            // A step's standard output is its reply.
            Delivery::WithStep if !context.json => Ok(()),
            _ if context.json => print::out(
                json!({ "run": run, "entity": chirp.entity, "method": chirp.call.method, "sent": sent }),
            ),
            Delivery::Repeated => {
                print::out(format_args!("Not sent: this key was used for run {}", run.short()))
            }
            _ => print::out(format_args!("Sent {} (run {})", print::chirp(&chirp), run.short())),
        }?;
        Ok(Exit::Done)
    }
}
