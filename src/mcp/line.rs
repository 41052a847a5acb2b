//! The way to whichever runtime has the garden, shared by all requests.

use std::time::Duration;

use tokio::sync::{Notify, broadcast, watch};

use crate::client::{Client, Session};
use crate::model::{HopKind, Moment, RunId};
use crate::protocol::request::{Offer, Status};
use crate::protocol::{Event, Events, Question, Refusal, Sent};

/// With no request waiting, another's runtime has this long to start again before we take over.
const RESTART: Duration = Duration::from_secs(10);

pub struct Line {
    client: watch::Sender<Option<Client>>,
    /// Each request that waits for a runtime has a receiver.
    wanted: watch::Sender<()>,
    /// A run that may have come to rest, or `None` for any.
    pub lulls: broadcast::Sender<Option<RunId>>,
    /// The programs may have changed.
    pub stirred: Notify,
    asked: Notify,
}

impl Line {
    pub fn new() -> Self {
        Self {
            client: watch::Sender::new(None),
            wanted: watch::Sender::new(()),
            lulls: broadcast::Sender::new(Events::BACKLOG),
            stirred: Notify::new(),
            asked: Notify::new(),
        }
    }

    /// Puts requests through to this session, until it is time to open the next.
    pub async fn carry(&self, session: &mut Session, warn: fn(&str)) -> Refusal {
        let (client, mut events) = (session.client.clone(), session.events());
        self.client.send_replace(Some(client.clone()));
        self.stirred.notify_one();
        if let Ok(status) = client.ask(Status).await {
            status.warnings.iter().for_each(|warning| warn(warning));
        }
        while let Some(event) = events.next().await {
            match event {
                Event::Committed(entry) if may_rest(&entry.moment) => {
                    self.lulls.send(Some(entry.moment.run)).ok();
                }
                Event::Changed => self.stirred.notify_one(),
                Event::Missed => {
                    self.stirred.notify_one();
                    self.lulls.send(None).ok();
                }
                Event::Warned(warning) => warn(&warning),
                _ => {}
            }
        }
        self.client.send_replace(None);
        let asked = self.asked.notified();
        if session.attached_to().is_some() && self.wanted.is_closed() {
            tokio::time::timeout(RESTART, asked).await.ok();
        }
        Refusal::Stopped
    }

    /// For a question that does no harm if it is put twice.
    pub async fn ask<Q: Question + Clone>(&self, question: Q) -> Result<Q::Answer, Refusal> {
        self.put(question, Refusal::of_repeatable).await
    }

    pub async fn offer(&self, offer: Offer) -> Result<Sent, Refusal> {
        self.put(offer, |refusal| refusal).await
    }

    pub fn now(&self) -> Option<Client> {
        self.client.borrow().clone()
    }

    async fn put<Q: Question + Clone>(
        &self,
        question: Q,
        judge: fn(Refusal) -> Refusal,
    ) -> Result<Q::Answer, Refusal> {
        let (mut clients, _waiting) = (self.client.subscribe(), self.wanted.subscribe());
        loop {
            let client = clients.borrow_and_update().clone();
            if let Some(client) = client {
                match client.ask(question.clone()).await.map_err(judge) {
                    Err(Refusal::Stopped) => {}
                    answer => return answer,
                }
            }
            self.asked.notify_waiters();
            clients.changed().await.map_err(|_| Refusal::Stopped)?;
        }
    }
}

fn may_rest(moment: &Moment) -> bool {
    let waits = |kind: &HopKind| match kind {
        HopKind::Do { after, .. } | HopKind::Have { after, .. } | HopKind::Retry { after, .. } => {
            after.is_some()
        }
        kind => matches!(kind, HopKind::Asked { .. } | HopKind::Notice),
    };
    moment.end.is_some() || moment.hops.iter().any(|hop| waits(&hop.kind))
}
