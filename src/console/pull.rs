//! Fetches what the panes show: first an overview, then the details of what is selected in it.

use crate::client::Client;
use crate::model::{ActivationId, Cost, EntityName, RunId};
use crate::protocol::request::{Entities, History, Hopper, Inbox, Printed, Show, Status, Window};
use crate::protocol::{
    ActivationView, AskView, EntityView, Entry, HopperView, Progress, Refusal, StatusView,
};

/// Entries of history in one pull.
pub const PAGE: usize = 500;
const ASKS: usize = 100;
const HOPPER_MESSAGES: usize = 100;
/// Enough to hold a character of either stream.
const PROBE_BYTES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct OverviewWanted {
    pub run: Option<RunId>,
    /// `None` while the user reads a full window of history.
    pub window: Option<Window>,
}

pub struct Overview {
    pub wanted: OverviewWanted,
    pub status: StatusView,
    pub entries: Vec<Entry>,
    pub entities: Vec<EntityView>,
    pub asks: Vec<AskView>,
}

pub fn overview(
    client: &Client,
    wanted: OverviewWanted,
) -> impl Future<Output = Result<Overview, Refusal>> + use<> {
    // Status comes first, so that a step that finishes meanwhile is seen twice, and not never.
    let status = client.ask(Status);
    let run = wanted.run.map(|run| run.to_string());
    let history =
        |window| client.ask(History { run, since: None, window, limit: PAGE, clip: true });
    let entries = wanted.window.map(history);
    let entities = client.ask(Entities);
    let asks = client.ask(Inbox { limit: ASKS, urgent_first: true });
    async move {
        Ok(Overview {
            wanted,
            status: *status.await?,
            entries: match entries {
                Some(entries) => entries.await?,
                None => Vec::new(),
            },
            entities: entities.await?,
            asks: asks.await?,
        })
    }
}

#[derive(Debug)]
pub struct DetailsWanted {
    pub entity: Option<EntityName>,
    /// The first of these that printed anything is shown, or else the first.
    pub candidates: Vec<ActivationId>,
    /// The one on screen, if it need not be fetched again.
    pub kept: Option<ActivationId>,
    pub bytes: usize,
}

pub struct Details {
    pub hopper: Option<(EntityName, HopperView)>,
    pub inspected: Inspected,
}

pub enum Inspected {
    Nothing,
    Unchanged,
    Fetched(Box<Shown>),
    Refused(Refusal),
}

pub struct Shown {
    pub id: ActivationId,
    pub view: ActivationView,
    /// The end of its output, and how much of that was asked for.
    pub printed: String,
    pub bytes: usize,
}

pub async fn details(client: Client, mut wanted: DetailsWanted) -> Details {
    let mut hopper = None;
    if let Some(entity) = wanted.entity.take() {
        // An entity whose folder has just been removed has an empty hopper.
        let view = client.ask(Hopper { entity: entity.clone(), limit: HOPPER_MESSAGES }).await;
        hopper = Some((entity, view.unwrap_or_default()));
    }
    Details { hopper, inspected: inspect(&client, wanted).await.unwrap_or_else(Inspected::Refused) }
}

async fn inspect(client: &Client, wanted: DetailsWanted) -> Result<Inspected, Refusal> {
    let DetailsWanted { candidates, kept, bytes, .. } = wanted;
    let Some(&first) = candidates.first() else { return Ok(Inspected::Nothing) };
    let mut id = first;
    if candidates.len() > 1 {
        for &candidate in &candidates {
            if !client.ask(Printed { id: candidate, bytes: PROBE_BYTES }).await?.is_empty() {
                id = candidate;
                break;
            }
        }
    }
    if kept == Some(id) {
        return Ok(Inspected::Unchanged);
    }
    // In this order, so that the output of a step that is shown as finished is complete.
    let view = client.ask(Show { id: id.to_string() });
    let printed = client.ask(Printed { id, bytes });
    Ok(Inspected::Fetched(Box::new(Shown {
        id,
        view: *view.await?,
        printed: printed.await?,
        bytes,
    })))
}

impl Shown {
    /// `None` unless an agent ran it.
    pub fn cost(&self) -> Option<Cost> {
        match &self.view.progress {
            Progress::Running(active) => active.cost,
            Progress::Finished { activation, .. } => activation.cost,
        }
    }
}
