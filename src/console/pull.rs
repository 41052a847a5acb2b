//! Fetches what the panes show: first an overview, then the details of what is selected in it.

use futures_util::FutureExt;
use futures_util::future::OptionFuture;

use crate::client::Client;
use crate::model::{ActivationId, Animator, AskId, Call, Cost, EntityName, MessageId, RunId};
use crate::protocol::request::{
    Files, History, Hopper, Inbox, Preview, Printed, Roster, Show, Status, Window,
};
use crate::protocol::{
    ActivationView, AskView, Entry, HopperView, NamedFile, PreviewView, Progress, Refusal, Roll,
    StatusView,
};

/// Entries of history in one pull.
pub const PAGE: usize = 500;
const ASKS: usize = 100;
/// Enough to hold a character of either stream.
const PROBE_BYTES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct OverviewWanted {
    pub run: Option<RunId>,
    /// `None` while the user reads a full window of history.
    pub window: Option<Window>,
    /// Of the entities that the console has.
    pub edition: u64,
}

pub struct Overview {
    pub wanted: OverviewWanted,
    pub status: StatusView,
    pub entries: Vec<Entry>,
    pub entities: Roll,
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
    let entities = client.ask(Roster { since: wanted.edition });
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
    pub hopper: Option<Hopper>,
    pub preview: Option<MessageId>,
    pub files: Option<AskId>,
    /// The first of these that printed anything is shown, or else the first.
    pub candidates: Vec<ActivationId>,
    /// The one on screen, if it need not be fetched again.
    pub kept: Option<ActivationId>,
    pub bytes: usize,
}

pub struct Details {
    pub hopper: Option<(EntityName, HopperView)>,
    /// `None` if none was asked for, or its message is gone.
    pub preview: Option<Box<PreviewView>>,
    pub files: Option<(AskId, Vec<NamedFile>)>,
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

/// What has gone since the overview is simply empty.
pub async fn details(client: Client, mut wanted: DetailsWanted) -> Details {
    let hopper = wanted.hopper.take().map(|hopper| {
        let entity = hopper.entity.clone();
        client.ask(hopper).map(|view| (entity, view.unwrap_or_default()))
    });
    let preview = wanted.preview.map(|message| client.ask(Preview(message)));
    let files = (wanted.files)
        .map(|ask| client.ask(Files(ask)).map(move |files| (ask, files.unwrap_or_default())));
    Details {
        inspected: inspect(&client, wanted).await.unwrap_or_else(Inspected::Refused),
        hopper: OptionFuture::from(hopper).await,
        preview: OptionFuture::from(preview).await.and_then(Result::ok),
        files: OptionFuture::from(files).await,
    }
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
    pub fn run(&self) -> RunId {
        match &self.view.progress {
            Progress::Running(active) => active.run,
            Progress::Finished { run, .. } => *run,
        }
    }

    /// Whose step it is, which, and who animates it.
    pub fn step(&self) -> (&EntityName, &Call, &Animator) {
        match &self.view.progress {
            Progress::Running(step) => (&step.entity, &step.call, &step.animator),
            Progress::Finished { activation: step, .. } => {
                (&step.entity, &step.call, &step.animator)
            }
        }
    }

    /// `None` unless an agent ran it.
    pub fn cost(&self) -> Option<Cost> {
        match &self.view.progress {
            Progress::Running(active) => active.cost,
            Progress::Finished { activation, .. } => activation.cost,
        }
    }
}
