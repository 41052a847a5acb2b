//! Takes letters from one queue, and acknowledges each only after the runtime has committed it.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::{StreamExt, stream};
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

use super::envelope::Envelope;
use super::hub::{ACK_WAIT, Hub};
use super::parcel::{self, Unpacked, Unpacking};
use super::{Arrival, Desk, News, Queue, Wishes};
use crate::model::{Content, Delivered, Way};

const MOST_AT_ONCE: usize = 256;
const OPENED_AT_ONCE: usize = 32;
/// How long the server holds a request for letters. One that a dead leader held is lost this long.
const PULL: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(500);
/// A stored letter that could not be fetched so many times is refused.
const TRIES: i64 = 10;

pub struct Collector<'a> {
    pub desk: &'a Desk,
    pub hub: &'a Hub,
    pub queue: Queue,
}

enum Fate {
    /// With the name of its object, if it has one.
    Taken(Box<Arrival>, Option<String>),
    /// Another worker has it now, or this one has had it before.
    Passed,
    Refused(String),
}

impl Wishes {
    pub(super) fn room(&self, queue: &Queue) -> usize {
        match self.rooms.get(queue) {
            Some(&room) => room.min(MOST_AT_ONCE),
            None if self.is_open || !queue.is_for_calls() => MOST_AT_ONCE,
            None => 0,
        }
    }
}

impl Collector<'_> {
    /// Until the server has failed it several times in a row.
    pub async fn work(self) -> Result<Infallible> {
        const FAILURES: u32 = 5;
        let (mut wishes, mut consumer, mut failures) = (self.desk.wishes.clone(), None, 0);
        loop {
            let room = wishes.wait_for(|it| it.room(&self.queue) > 0).await?.room(&self.queue);
            match self.pull(&mut consumer, room).await {
                Ok(()) => failures = 0,
                Err(error) if failures == FAILURES => return Err(error),
                Err(_) => {
                    (consumer, failures) = (None, failures + 1);
                    sleep(PAUSE).await;
                }
            }
        }
    }

    async fn pull(&self, consumer: &mut Option<PullConsumer>, room: usize) -> Result<()> {
        let consumer = match consumer {
            Some(known) => known,
            None => consumer.insert(self.hub.consumer(&self.queue).await?),
        };
        let batch = consumer.batch().max_messages(room).expires(PULL).messages().await?;
        let (mut chunks, mut wishes) = (batch.ready_chunks(room), self.desk.wishes.clone());
        loop {
            let chunk = tokio::select! {
                biased;
                chunk = timeout(PULL + PAUSE * 2, chunks.next()) => chunk,
                _ = wishes.wait_for(|it| it.room(&self.queue) == 0) => return Ok(()),
            };
            let Ok(chunk) = chunk else { bail!("the server does not answer for {}", self.queue) };
            let Some(chunk) = chunk else { return Ok(()) };
            let mut messages = Vec::new();
            let ended = chunk.into_iter().try_for_each(|it| it.map(|it| messages.push(it)));
            tokio::select! {
                taken = self.take(&messages) => taken?,
                never = keep_from_others(&messages) => match never {},
            }
            ended.map_err(|error| anyhow!(error))?;
        }
    }

    async fn take(&self, messages: &[Message]) -> Result<()> {
        let fates = stream::iter(messages).map(|it| self.open(it)).buffered(OPENED_AT_ONCE);
        let (mut arrivals, mut objects, mut settled) = (Vec::new(), Vec::new(), Vec::new());
        let mut outcome = Ok(());
        for (message, fate) in messages.iter().zip(fates.collect::<Vec<_>>().await) {
            settled.push((
                message,
                if fate.is_ok() { AckKind::Ack } else { AckKind::Nak(Some(PAUSE)) },
            ));
            match fate {
                Ok(Fate::Taken(arrival, object)) => {
                    arrivals.push(*arrival);
                    objects.extend(object);
                }
                Ok(Fate::Passed) => {}
                Ok(Fate::Refused(why)) => self.desk.tell(News::Refused(why)),
                Err(error) => outcome = Err(error),
            }
        }
        if !arrivals.is_empty() {
            let (receipt, committed) = oneshot::channel();
            self.desk.tell(News::Arrived(arrivals, receipt));
            committed.await?;
        }
        for object in objects {
            // At worst it takes up room.
            self.hub.parcels.delete(object).await.ok();
        }
        for (message, word) in settled {
            message.ack_with(word).await.map_err(|error| anyhow!(error))?;
        }
        outcome
    }

    async fn open(&self, message: &Message) -> Result<Fate> {
        let (own, worker) = (self.desk.name(), self.desk.office.worker.id);
        let sender = Queue::of_subject(&message.subject).and_then(|(_, sender)| sender);
        let refuse = |why: &str| {
            let sender = sender.as_ref().map_or("an unknown sender".into(), ToString::to_string);
            Ok(Fate::Refused(format!("a message from {sender} was refused: {why}")))
        };
        let (envelope, rest) = match Envelope::read(&message.payload) {
            Ok(read) => read,
            Err(why) => return refuse(&why),
        };
        let is_direct = self.queue == Queue::Worker(worker);
        let is_passed_on = is_direct && sender.as_ref() == Some(own);
        let is_in_place = match envelope.way {
            Way::ToCallee => envelope.ticket.garden == envelope.garden,
            Way::ToCaller => is_direct,
        };
        if !is_in_place || sender.as_ref() != Some(&envelope.garden) && !is_passed_on {
            return refuse("its envelope and its subject do not agree");
        }
        let is_claimable = envelope.way == Way::ToCallee && (!is_direct || is_passed_on);
        let earlier =
            if is_claimable { self.hub.claim(&envelope.ticket, worker).await? } else { None };
        if let Some(claim) = earlier.as_ref().filter(|claim| claim.worker != worker && !is_direct) {
            let subject = Queue::Worker(claim.worker).subject(own, own);
            self.hub.jetstream.publish(subject, message.payload.clone()).await?.await?;
            return Ok(Fate::Passed);
        }

        let unpacked = match self.unpack(&envelope, rest).await {
            Ok(Some(unpacked)) => Ok(unpacked),
            Ok(None) => return Ok(Fate::Passed),
            Err(Unpacking::Refused(why)) => Err(why),
            Err(Unpacking::Failed(error))
                if message.info().is_ok_and(|it| it.delivered < TRIES) =>
            {
                return Err(anyhow::Error::from(error).context("cannot take in a letter"));
            }
            Err(Unpacking::Failed(error)) => Err(format!("it cannot be taken in: {error}")),
        };
        let unpacked = unpacked.and_then(|unpacked| match &unpacked.content {
            content if content.way() != envelope.way => Err(MISPLACED.into()),
            content if content.terms().is_some_and(|terms| terms.ceiling.len() > 2) => {
                Err("it is malformed: its terms have more than dollars and tokens".into())
            }
            // A permission to call one entity is none to call another.
            Content::Call(call)
                if !is_passed_on && Queue::of_entity(&call.entity) != self.queue =>
            {
                Err(MISPLACED.into())
            }
            _ => Ok(unpacked),
        });
        let (content, texts, files) = match unpacked {
            Ok(Unpacked { content, texts, files }) => (Ok(content), texts, files),
            Err(why) => (Err(why), Vec::new(), Vec::new()),
        };
        let object = envelope.stored.as_ref().map(|_| envelope.object());
        let Envelope { garden, worker, way, ticket, attempt, .. } = envelope;
        let claimed = earlier.map(|claim| claim.at);
        let letter = Delivered { garden, worker, way, ticket, attempt, content, texts, claimed };
        Ok(Fate::Taken(Arrival { letter, files }.into(), object))
    }

    /// `None` for a repeat whose object has been taken in already.
    async fn unpack(
        &self,
        envelope: &Envelope,
        rest: &[u8],
    ) -> Result<Option<Unpacked>, Unpacking> {
        if let Some(why) = envelope.newer_format() {
            return Err(Unpacking::Refused(why));
        }
        let (root, parcels) = (&self.desk.office.root, &self.hub.parcels);
        let Some(digest) = &envelope.stored else {
            return parcel::unpack(root, &envelope.files, rest).await.map(Some);
        };
        let about = parcels.info(envelope.object()).await.map_err(std::io::Error::other)?;
        if about.deleted {
            return Ok(None);
        }
        let object = self.hub.read_object(&about, digest).await?;
        parcel::unpack(root, &envelope.files, object).await.map(Some)
    }
}

const MISPLACED: &str = "it is malformed: it does not belong in the queue that it was sent to";

/// A large file or a slow disk may take longer than the server waits.
async fn keep_from_others(messages: &[Message]) -> Infallible {
    loop {
        sleep(ACK_WAIT / 3).await;
        for message in messages {
            message.ack_with(AckKind::Progress).await.ok();
        }
    }
}
