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
use crate::model::{Digest, GardenName, Letter};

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
    /// The queues that have not taken their last letter, and why. The others go on.
    stuck: BTreeMap<Queue, String>,
    told: Option<String>,
}

impl<'a> Line<'a> {
    fn new(desk: &'a Desk, to: GardenName) -> Self {
        Self {
            desk,
            to,
            waiting: BTreeMap::new(),
            places: HashMap::new(),
            stuck: BTreeMap::new(),
            told: None,
        }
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
            let (chosen, is_probe) = self.choose();
            let tried = async {
                self.send_all(&hub, chosen).await;
                self.tell_trouble();
                if is_probe && !self.stuck.is_empty() {
                    tokio::time::sleep(PAUSE).await;
                }
            };
            // A refusal is only a long silence, which must hold up no new letter.
            let interrupted = async {
                tokio::time::sleep(PAUSE).await;
                letters.recv().await
            };
            let letter = tokio::select! {
                () = tried => continue,
                _ = hubs.changed() => continue,
                letter = interrupted, if is_probe => letter?,
            };
            self.add(letter);
        }
    }

    /// The oldest letters of the queues that work. With none, the oldest of each that is stuck.
    fn choose(&mut self) -> (Vec<Arc<Letter>>, bool) {
        let (mut going, mut probes) = (Vec::new(), BTreeMap::new());
        for letter in self.waiting.values() {
            match Queue::of_letter(letter) {
                queue if self.stuck.contains_key(&queue) => {
                    _ = probes.entry(queue).or_insert(letter)
                }
                _ if going.len() == IN_FLIGHT => break,
                _ => going.push(letter.clone()),
            }
        }
        if !going.is_empty() {
            return (going, false);
        }
        self.stuck.retain(|queue, _| probes.contains_key(queue));
        (probes.into_values().cloned().collect(), true)
    }

    fn tell_trouble(&mut self) {
        self.stuck.retain(|_, _| !self.waiting.is_empty());
        let trouble = self.stuck.values().next().cloned();
        if trouble != self.told {
            self.desk.tell(News::Trouble(self.to.clone(), trouble.clone()));
            self.told = trouble;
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

    async fn send_all(&mut self, hub: &Hub, letters: Vec<Arc<Letter>>) {
        let (mut sent, mut failed) = (Vec::new(), BTreeMap::new());
        for letter in letters {
            let queue = Queue::of_letter(&letter);
            if failed.contains_key(&queue) {
                continue;
            }
            match parcel::pack(&self.desk.office.root, &letter.content) {
                Err(why) => {
                    self.remove(&letter);
                    self.desk.tell(News::Unsendable(letter, why));
                }
                Ok(packed) => match self.send(hub, &letter, packed).await {
                    Ok(stored) => sent.push(async { (letter, queue, stored.await) }),
                    Err(error) => _ = failed.insert(queue, explained(&error)),
                },
            }
        }
        let mut posted = Vec::new();
        for (letter, queue, stored) in join_all(sent).await {
            match stored {
                Ok(_) => posted.push(letter),
                Err(_) if failed.contains_key(&queue) => {}
                Err(error) => match self.setback(hub, &letter, error).await {
                    Some(why) => _ = failed.insert(queue, explained(&why)),
                    None => posted.push(letter),
                },
            }
        }
        for letter in &posted {
            self.remove(letter);
            self.stuck.remove(&Queue::of_letter(letter));
        }
        self.stuck.append(&mut failed);
        if !posted.is_empty() {
            self.desk.tell(News::Posted(posted));
        }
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

    /// `None` for a cancel that no garden is there to hear. It is said again when one answers.
    async fn setback(
        &self,
        hub: &Hub,
        letter: &Letter,
        error: PublishError,
    ) -> Option<anyhow::Error> {
        let silent =
            anyhow!("the server does not answer for {}, or does not permit the letter", self.to);
        match error.kind() {
            PublishErrorKind::StreamNotFound => {}
            PublishErrorKind::TimedOut => return Some(silent),
            _ => return Some(error.into()),
        }
        // A cluster also says so while it chooses a leader.
        match hub.jetstream.get_stream(hub::stream_of(&self.to)).await {
            Err(error) if hub::is_refusal(&error, ErrorCode::STREAM_NOT_FOUND) => {
                (Queue::of_letter(letter) != Queue::Cancels).then(|| self.missing())
            }
            _ => Some(silent),
        }
    }

    fn missing(&self) -> anyhow::Error {
        anyhow!("no garden named {} has joined the cluster", self.to)
    }
}
