//! Sends letters. Each garden has its own line, so that one which is missing holds up no other.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::{PublishAckFuture, PublishError, PublishErrorKind};
use async_nats::jetstream::message::PublishMessage;
use async_nats::jetstream::object_store::ObjectMetadata;
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use tokio::io::AsyncReadExt;
use tokio::sync::{mpsc, watch};

use super::envelope::Envelope;
use super::hub::{self, Hub};
use super::parcel::{self, Packed};
use super::session::explained;
use super::{Desk, News, Queue};
use crate::model::{Content, Digest, GardenName, Letter};

const IN_FLIGHT: usize = 256;
const PAUSE: Duration = Duration::from_millis(250);
/// A letter with its files. A larger one goes through the object store, in pieces of this size.
const LARGEST_MESSAGE: usize = 256 << 10;
/// For the envelope and the headers.
const HEADROOM: usize = 8 << 10;

type Letters = mpsc::UnboundedReceiver<Arc<Letter>>;

/// Until the runtime has no more to send.
pub async fn all(desk: &Desk, mut letters: Letters, hubs: &watch::Receiver<Option<Hub>>) {
    let (mut lines, mut tasks) = (HashMap::new(), FuturesUnordered::new());
    loop {
        let letter = tokio::select! {
            letter = letters.recv() => letter,
            Some(_) = tasks.next() => continue,
        };
        let Some(letter) = letter else { return };
        let line = lines.entry(letter.to.clone()).or_insert_with(|| {
            let (line, letters) = mpsc::unbounded_channel();
            tasks.push(Line::new(desk, letter.to.clone()).work(letters, hubs.clone()));
            line
        });
        line.send(letter).ok();
    }
}

struct Line<'a> {
    desk: &'a Desk,
    to: GardenName,
    /// Oldest first.
    waiting: BTreeMap<u64, Arc<Letter>>,
    /// The place of each call's letter.
    places: HashMap<Digest, u64>,
    trouble: Option<String>,
}

impl<'a> Line<'a> {
    fn new(desk: &'a Desk, to: GardenName) -> Self {
        Self { desk, to, waiting: BTreeMap::new(), places: HashMap::new(), trouble: None }
    }

    async fn work(
        mut self,
        mut letters: Letters,
        mut hubs: watch::Receiver<Option<Hub>>,
    ) -> Option<()> {
        loop {
            if self.waiting.is_empty() {
                self.add(letters.recv().await?);
            }
            let hub = hubs.wait_for(Option::is_some).await.ok()?.clone()?;
            while let Ok(letter) = letters.try_recv() {
                self.add(letter);
            }
            let trouble = tokio::select! {
                sent = self.send_some(&hub) => sent.err().map(|error| explained(&error)),
                _ = hubs.changed() => continue,
            };
            if trouble != self.trouble {
                self.desk.tell(News::Trouble(self.to.clone(), trouble.clone()));
                self.trouble = trouble;
            }
            if self.trouble.is_some() {
                tokio::time::sleep(PAUSE).await;
            }
        }
    }

    fn add(&mut self, letter: Arc<Letter>) {
        self.remove(&letter);
        self.places.insert(letter.key(), letter.order);
        self.waiting.insert(letter.order, letter);
    }

    fn remove(&mut self, letter: &Letter) {
        self.places.remove(&letter.key()).and_then(|place| self.waiting.remove(&place));
    }

    async fn send_some(&mut self, hub: &Hub) -> Result<()> {
        let most = if self.trouble.is_some() { 1 } else { IN_FLIGHT };
        let (mut sent, mut outcome) = (Vec::new(), Ok(()));
        for letter in Vec::from_iter(self.waiting.values().take(most).cloned()) {
            match parcel::pack(&self.desk.office.root, &letter.content) {
                Err(why) => self.give_up(letter, why),
                Ok(packed) => match self.send(hub, &letter, packed).await {
                    Ok(stored) => sent.push(async { (letter, stored.await) }),
                    Err(error) => {
                        outcome = Err(error);
                        break;
                    }
                },
            }
        }
        let mut posted = Vec::new();
        for (letter, stored) in join_all(sent).await {
            match stored {
                Ok(_) => {
                    self.remove(&letter);
                    posted.push(letter);
                }
                Err(error) if outcome.is_ok() => outcome = self.mind(hub, letter, error).await,
                Err(_) => {}
            }
        }
        if !posted.is_empty() {
            self.desk.tell(News::Posted(posted));
        }
        outcome
    }

    async fn send(
        &self,
        hub: &Hub,
        letter: &Letter,
        mut packed: Packed,
    ) -> Result<PublishAckFuture> {
        let (from, worker) = (self.desk.name(), self.desk.office.worker.clone());
        let mut envelope = Envelope::of(letter, from.clone(), worker, packed.files);
        let allowed = hub.jetstream.client().max_payload();
        let room = LARGEST_MESSAGE.min(allowed.saturating_sub(HEADROOM).max(allowed / 2));
        let message = if packed.bytes > room as u64 {
            let store = hub.jetstream.get_object_store(hub::parcels_of(&self.to)).await;
            let store = store.map_err(|error| match std::error::Error::source(&error) {
                Some(cause) if hub::is_refusal(cause, ErrorCode::STREAM_NOT_FOUND) => {
                    self.missing()
                }
                _ => error.into(),
            })?;
            let object = ObjectMetadata {
                name: envelope.object(),
                chunk_size: Some(room),
                ..Default::default()
            };
            envelope.stored = store.put(object, &mut packed.reader).await?.digest;
            // With an ID, the server could drop it as a repeat, and nobody would remove its object.
            PublishMessage::build().payload(envelope.line()?.into())
        } else {
            let mut payload = envelope.line()?;
            packed.reader.read_to_end(&mut payload).await?;
            PublishMessage::build().message_id(envelope.object()).payload(payload.into())
        };
        let subject = Queue::of_letter(letter).subject(&self.to, from);
        Ok(hub.jetstream.send_publish(subject, message).await?)
    }

    async fn mind(&mut self, hub: &Hub, letter: Arc<Letter>, error: PublishError) -> Result<()> {
        let silent = anyhow!("the server does not answer for {}", self.to);
        match error.kind() {
            PublishErrorKind::StreamNotFound => {}
            PublishErrorKind::TimedOut => return Err(silent),
            _ => return Err(error.into()),
        }
        // A cluster also says so while it chooses a leader.
        let found = hub.jetstream.get_stream(hub::stream_of(&self.to)).await;
        match (found, &letter.content) {
            (Err(error), content) if hub::is_refusal(&error, ErrorCode::STREAM_NOT_FOUND) => {
                if matches!(content, Content::Cancel { .. }) && letter.worker.is_none() {
                    self.give_up(letter, "its call can have gone nowhere".into());
                    return Ok(());
                }
                Err(self.missing())
            }
            _ => Err(silent),
        }
    }

    fn missing(&self) -> anyhow::Error {
        anyhow!("no garden named {} has joined the cluster", self.to)
    }

    fn give_up(&mut self, letter: Arc<Letter>, why: String) {
        self.remove(&letter);
        self.desk.tell(News::Unsendable(letter, why));
    }
}
