//! `garden step`

use std::path::Path;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::context::interruption;
use super::print::{self, DIM, styled};
use super::{Context, Exit, log, progress};
use crate::client::{Client, Role, Session, Start};
use crate::model::{Chirp, HopKind, Moment, RunEnd};
use crate::protocol::Stepped;
use crate::protocol::request::{self, Entities, OnHold, Printed, Show, Status};

const SHOWN_BYTES: usize = 8 << 10;

#[derive(Args)]
pub struct Step {
    /// How many
    #[arg(short, value_name = "N", default_value_t = 1)]
    n: u64,
}

impl Step {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let root = context.root()?;
        let interrupted = interruption()?;
        let session =
            Session::open(&context.options(&root, Role::Worker, Start::Paused)?, false).await?;
        let stepped = tokio::select! {
            stepped = self.step(&session.client, &root, context.json) => stepped,
            () = interrupted => Ok(Exit::Interrupted),
        };
        session
            .close()
            .await
            .map_or_else(|error| Ok(print::failure(&error, Exit::Failed)), |()| stepped)
    }

    async fn step(&self, client: &Client, root: &Path, json: bool) -> Result<Exit> {
        let (mut failed, mut idle) = (false, false);
        for _ in 0..self.n {
            let Stepped::Did(entry) = client.ask(request::Step::default()).await? else {
                idle = true;
                break;
            };
            failed |= matches!(entry.moment.end, Some(RunEnd::Failed(_)));
            if json {
                print::out(as_json(&entry.moment, root))
            } else {
                tell(client, &entry.moment).await
            }?;
        }
        let status = client.ask(Status).await?;
        let held = client.ask(OnHold).await?.len();
        let mut entities = client.ask(Entities).await?;
        entities.retain(|entity| idle && entity.hopper > 0 && !entity.problems.is_empty());
        entities
            .iter()
            .flat_map(|entity| &entity.problems)
            .for_each(|problem| print::note(print::diagnostic(problem)));
        match &status.next {
            _ if json => {}
            Some(next) => {
                let next = Chirp { entity: next.entity.clone(), call: next.call.clone() };
                print::note(format_args!("{} {}", styled(DIM, "next:"), print::chirp(&next)));
            }
            None if held > 0 => print::note(format_args!(
                "Nothing else can start, and {} held. The console releases them.",
                print::count(held, "message is", "messages are")
            )),
            None if status.timers > 0 => print::note("Nothing can start until a timer ends."),
            None => print::note("Nothing else can start."),
        }
        Ok(match status.next {
            _ if failed || !entities.is_empty() => Exit::Failed,
            None if status.decisions > 0 => Exit::Undecided,
            _ => Exit::Done,
        })
    }
}

fn as_json(moment: &Moment, root: &Path) -> serde_json::Value {
    log::Fields::of(moment, root).map(|fields| json!(fields)).unwrap_or_else(|| {
        let asked = moment.hops.iter().find_map(|hop| match &hop.kind {
            HopKind::Asked { method } => Some((&hop.to, method)),
            _ => None,
        });
        let (entity, method) = asked.unzip();
        json!({ "run": moment.run, "entity": entity, "method": method, "outcome": "asked" })
    })
}

async fn tell(client: &Client, moment: &Moment) -> Result<()> {
    let mut lines = Vec::new();
    if let Some(activation) = &moment.activation {
        lines.push(format!(
            "{}  {}",
            print::activation(activation, moment.at),
            styled(DIM, activation.id.short())
        ));
        let printed = client.ask(Printed { id: activation.id, bytes: SHOWN_BYTES }).await?;
        let shown = client.ask(Show { id: activation.id.to_string() }).await?;
        lines.push(print::indented(&printed, "  │ "));
        lines.extend(shown.detail.error.map(|error| print::indented(&error, "  ")));
        lines.extend(
            shown.effects.iter().map(|effect| format!("  {}", super::show::effect(effect))),
        );
        lines.extend(
            shown.sent.iter().take(10).map(|sent| format!("  sent {}", print::chirp(sent))),
        );
    }
    lines.extend(moment.hops.iter().filter_map(progress::wait));
    print::lines(lines.into_iter().filter(|line| !line.is_empty()))
}
