//! Makes the items of a fork its own.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;

use super::Point;
use crate::model::{AskKind, Item, MessageId, Stage, Wreck};
use crate::workspace::Relocation;

/// A message's ID is its steps' `GARDEN_KEY`, so each gets a new one. Runs keep theirs, since
/// folders and branches are named after them.
pub fn renew(items: Vec<Item>, point: Point, moved: &Relocation) -> Result<Vec<Item>> {
    let mut keys = HashMap::new();
    let mut rekey =
        |id: &mut MessageId| *id = *keys.entry(*id).or_insert_with(|| MessageId(fastrand::u64(..)));
    let (since, mut renewed) = (Timestamp::now().duration_since(point.started), Vec::new());
    for item in items {
        let mut text = serde_json::to_string(&item)?;
        moved.json(&mut text)?;
        let mut item = serde_json::from_str(&text)?;
        match &mut item {
            Item::Message(message) => {
                let message = Arc::make_mut(message);
                rekey(&mut message.id);
                message.remote.iter_mut().for_each(|remote| remote.trip = None);
                if matches!(message.stage, Stage::Started { .. } | Stage::Away | Stage::Unfunded) {
                    message.stage = Stage::Ready;
                }
            }
            Item::Return(returned) => {
                if let Some(Wreck::Message(id)) = &mut Arc::make_mut(returned).wreck {
                    rekey(id);
                }
            }
            Item::Ask(ask) => match &mut Arc::make_mut(ask).kind {
                // The agent that asked does not run in the fork.
                AskKind::Permission { .. } => continue,
                AskKind::Question { message, expires, .. } => {
                    rekey(message);
                    // Otherwise it would time out before anybody saw it.
                    *expires = expires.map(|at| at.checked_add(since).unwrap_or(at));
                }
                AskKind::Interrupted { message } | AskKind::Intrusion { message } => rekey(message),
                AskKind::Limit { .. } | AskKind::Notice { .. } | AskKind::Failure => {}
            },
            // Other gardens deal with the original alone.
            Item::Letter(_) => continue,
            Item::Run(run) => Arc::make_mut(run).visit = None,
            Item::Frame(_) | Item::Text(_) | Item::Mark(_) | Item::Ledger(_) => {}
        }
        renewed.push(item);
    }
    Ok(renewed)
}
