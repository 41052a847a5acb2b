//! Connects, joins, and does both again whenever the server fails.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use async_nats::connection::State;
use async_nats::{Client, ConnectErrorKind, Event, jetstream};
use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use super::collect::Collector;
use super::credentials::Credentials;
use super::hub::Hub;
use super::{Desk, News, Queue};
use crate::protocol::LinkState;

const CONNECTING: Duration = Duration::from_secs(3);
/// The client tries the cluster's other servers for so long. Then the credentials are read again.
const RECONNECTING: Duration = Duration::from_secs(10);
const PING: Duration = Duration::from_secs(5);
/// Between two looks at the queues, and between two while something waits for them to empty.
const LOOK: Duration = Duration::from_secs(1);
const GLANCE: Duration = Duration::from_millis(10);
/// The longest that a queue is believed to hold a letter when none comes of it.
const DOUBT: Duration = Duration::from_secs(5);

fn pause(failures: usize) -> Duration {
    Duration::from_millis(50 << failures.min(5))
}

struct Session<'a> {
    desk: &'a Desk,
    hubs: &'a watch::Sender<Option<Hub>>,
    failures: usize,
}

pub async fn stay_joined(desk: &Desk, hubs: &watch::Sender<Option<Hub>>) {
    let mut session = Session { desk, hubs, failures: 0 };
    loop {
        let Err(error) = session.connect().await;
        session.fail(&error).await;
    }
}

impl Session<'_> {
    async fn fail(&mut self, error: &anyhow::Error) {
        self.hubs.send_replace(None);
        self.desk.tell(News::State(LinkState::Down(explained(error))));
        sleep(pause(self.failures)).await;
        self.failures += 1;
    }

    async fn connect(&mut self) -> Result<Infallible> {
        let link = &self.desk.office.link;
        let credentials = Credentials::find(&link.servers)?;
        let (heard, mut events) = mpsc::unbounded_channel();
        let options = (credentials.options()?)
            .name(format!("garden {}, {}", link.name, self.desk.office.worker))
            .connection_timeout(CONNECTING)
            .ping_interval(PING)
            .reconnect_delay_callback(|attempt| {
                attempt.checked_sub(2).map_or(Duration::ZERO, pause)
            })
            .event_callback(move |event| {
                heard.send(event).ok();
                std::future::ready(())
            });
        let servers = link.servers.iter().map(|it| format!("{}:{}", it.host(), it.port()));
        let servers = servers.collect::<Vec<_>>().join(", ");
        let client =
            options.connect(&link.servers[..]).await.map_err(|error| match error.kind() {
                ConnectErrorKind::AuthorizationViolation => anyhow!(
                    "{servers} refuses this garden's credentials; set NATS_CREDS, NATS_USER and \
                 NATS_PASSWORD, or NATS_CONTEXT"
                ),
                _ => anyhow!("cannot reach {servers}: {error}"),
            })?;
        let jetstream = match &*credentials.jetstream_domain {
            "" => jetstream::new(client.clone()),
            domain => jetstream::with_domain(client.clone(), domain),
        };
        loop {
            let desk = self.desk;
            let Err(error) = tokio::select! {
                failed = self.join(jetstream.clone(), &servers) => failed,
                lost = listen(desk, &mut events, &servers) => lost,
            };
            self.fail(&error).await;
            let reconnected = timeout(RECONNECTING, reconnection(&client, &mut events)).await;
            reconnected.map_err(|_| error)?;
        }
    }

    async fn join(&mut self, jetstream: jetstream::Context, servers: &str) -> Result<Infallible> {
        let hub = Hub::open(jetstream, self.desk.name()).await?;
        self.hubs.send_replace(Some(hub.clone()));
        self.desk.tell(News::State(LinkState::Up(servers.into())));
        self.failures = 0;
        if !self.desk.office.collects {
            return std::future::pending().await;
        }
        let (found, mut queues) = mpsc::unbounded_channel();
        let (mut looking, mut collectors) =
            (std::pin::pin!(look(self.desk, &hub, found)), FuturesUnordered::new());
        loop {
            tokio::select! {
                failed = &mut looking => return failed,
                Some(failed) = collectors.next() => return failed,
                Some(queue) = queues.recv() => collectors.push(Collector { desk: self.desk, hub: &hub, queue }.work()),
            }
        }
    }
}

/// The library's errors each repeat their causes.
pub fn explained(error: &anyhow::Error) -> String {
    let causes = error.chain().map(ToString::to_string);
    let join = |all: String, cause: String| {
        if all.contains(&cause) { all } else { format!("{all}: {cause}") }
    };
    causes.reduce(join).unwrap_or_default()
}

/// Until the connection is lost.
async fn listen(
    desk: &Desk,
    events: &mut mpsc::UnboundedReceiver<Event>,
    servers: &str,
) -> Result<Infallible> {
    loop {
        match events.recv().await {
            None | Some(Event::Disconnected | Event::Closed) => {
                bail!("lost the connection to {servers}")
            }
            // A request that is not permitted only times out, and this is the one word of why.
            Some(Event::ServerError(error)) => {
                desk.tell(News::Refused(format!("{servers} says: {error}")))
            }
            Some(_) => {}
        }
    }
}

async fn reconnection(client: &Client, events: &mut mpsc::UnboundedReceiver<Event>) {
    while events.try_recv().is_ok() {}
    while client.connection_state() != State::Connected && events.recv().await.is_some() {}
}

/// Names each queue that needs a collector, and says when there is nothing to collect. Since it
/// asks every second, it also finds out when the stream is gone or has no leader.
async fn look(desk: &Desk, hub: &Hub, found: mpsc::UnboundedSender<Queue>) -> Result<Infallible> {
    let own = [Queue::Worker(desk.office.worker.id), Queue::Cancels];
    let (mut wishes, mut known, mut told) = (desk.wishes.clone(), BTreeSet::new(), None);
    let (mut cancels_first, mut asking) = (Some(Instant::now() + DOUBT), None);
    loop {
        let wished = wishes.borrow_and_update().clone();
        let filled =
            filled_queues(hub).await.context("the server does not answer for this garden")?;
        let is_behind = cancels_first.is_some()
            && !are_empty(hub, own.iter().filter(|it| filled.contains(it))).await;
        if cancels_first.take_if(|until| !is_behind || *until < Instant::now()).is_some() {
            desk.tell(News::CaughtUp);
        }
        let calls = wished.rooms.keys().chain(filled.iter().filter(|it| it.is_for_calls()));
        for queue in own.iter().chain(calls.filter(|_| cancels_first.is_none())) {
            if known.insert(queue.clone()) {
                found.send(queue.clone())?;
            }
        }
        let asked = wished.settle.filter(|_| wished.settle != told);
        if let Some(seq) = asked {
            let ours = filled
                .iter()
                .filter(|it| own.contains(it) || it.is_for_calls() && wished.room(it) > 0);
            let since =
                asking.filter(|&(earlier, _)| earlier == seq).unwrap_or((seq, Instant::now()));
            asking = Some(since);
            if since.1.elapsed() > DOUBT || are_empty(hub, ours).await {
                desk.tell(News::Quiet(seq));
                told = asked;
            }
        }
        if cancels_first.is_some() || wished.settle.is_some() && wished.settle != told {
            sleep(GLANCE).await;
            continue;
        }
        let is_news = |now: &super::Wishes| {
            now.settle.is_some() && now.settle != told || now.rooms.keys().ne(wished.rooms.keys())
        };
        timeout(LOOK, wishes.wait_for(is_news)).await.ok().transpose()?;
    }
}

async fn filled_queues(hub: &Hub) -> Result<BTreeSet<Queue>> {
    let subjects = hub.letters.info_with_subjects(Queue::every_subject(&hub.name)).await?;
    let subjects: Vec<_> = subjects.try_collect().await?;
    Ok(subjects.iter().filter_map(|(subject, _)| Some(Queue::of_subject(subject)?.0)).collect())
}

/// After a kill, a 2.9 server shows acknowledged letters in its stream again, so the consumer is
/// asked. That in turn may await others for ever, and counts those as delivered again.
async fn are_empty(hub: &Hub, queues: impl Iterator<Item = &Queue>) -> bool {
    for queue in queues {
        let about = hub.letters.consumer_info(queue.consumer()).await;
        if !about.is_ok_and(|it| it.num_pending == 0 && it.num_ack_pending <= it.num_redelivered) {
            return false;
        }
    }
    true
}
