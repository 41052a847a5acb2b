//! `garden inbox`

use anyhow::Result;
use serde_json::json;

use super::print::{self, BAD, DIM, NAME, NOTABLE, styled};
use super::{Context, Exit};
use crate::protocol::request::Inbox;
use crate::protocol::{AskView, AskViewKind};

pub async fn inbox(context: &Context) -> Result<Exit> {
    let root = context.root()?;
    let asks = context.ask(Inbox { limit: usize::MAX, urgent_first: false }).await?;
    if context.json {
        print::lines(asks.iter().map(|AskView { id, run, kind, entity, text, choices, subject, suggests, at, .. }| {
            json!({
                "id": id, "run": run, "kind": kind, "entity": entity, "text": text, "choices": choices,
                "subject": subject, "suggests": suggests.as_ref().map(|chirp| print::chirp_json(chirp, &root)),
                "at": at,
            })
        }))
    } else if asks.is_empty() {
        print::out("Nothing needs you.")
    } else {
        print::out(asks.iter().map(describe).collect::<Vec<_>>().join("\n\n"))
    }?;
    Ok(Exit::Done)
}

/// The ask, and the command that answers it.
pub fn describe(ask: &AskView) -> String {
    let (id, run) = (ask.id.short(), ask.run.short());
    let (kind, how) = match (ask.kind, &ask.suggests) {
        (AskViewKind::Decision, _) if ask.choices.is_empty() => {
            (styled(NOTABLE, "● decision"), format!("garden answer {id} TEXT"))
        }
        (AskViewKind::Decision, _) => (
            styled(NOTABLE, "● decision"),
            format!("garden answer {id} CHOICE   one of: {}", ask.choices.join(", ")),
        ),
        _ if ask.failure => (
            styled(BAD, "✗ notice"),
            format!("garden retry {run}   or, to dismiss: garden answer {id}"),
        ),
        (_, Some(chirp)) => (
            styled(NOTABLE, "◆ notice"),
            format!("garden answer {id}   sends {}", print::chirp(chirp)),
        ),
        (_, None) => ("◇ notice".into(), format!("garden answer {id}   dismisses it")),
    };
    let about = styled(DIM, format_args!("{} · run {run}", ask.subject));
    let (entity, text) = (styled(NAME, &ask.entity), print::indented(&ask.text, "  "));
    format!("{kind} {id}  {entity}  {about}\n{text}\n  {}", styled(DIM, format_args!("→ {how}")))
}
