//! Requests and events over channels. Behind them is either the runtime or a socket to it.

use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{broadcast, mpsc, oneshot};

use crate::protocol::{Event, Question, Refusal, Request, Response};

pub struct Envelope {
    pub request: Request,
    pub respond: oneshot::Sender<Result<Response, Refusal>>,
}

#[derive(Clone)]
pub struct Client {
    requests: mpsc::UnboundedSender<Envelope>,
}

impl Client {
    pub fn new(requests: mpsc::UnboundedSender<Envelope>) -> Self {
        Self { requests }
    }

    /// Sends the request at once, so requests keep their order however their answers are awaited.
    pub fn ask<Q: Question>(
        &self,
        question: Q,
    ) -> impl Future<Output = Result<Q::Answer, Refusal>> + use<Q> {
        let (respond, response) = oneshot::channel();
        // If the runtime is gone, `respond` is dropped and the answer says so.
        self.requests.send(Envelope { request: question.into(), respond }).ok();
        async move {
            let response = response.await.map_err(|_| Refusal::Stopped)??;
            Q::answer(response)
                .ok_or_else(|| "the runtime answered another question".to_owned().into())
        }
    }
}

pub struct Events(broadcast::Receiver<Event>);

impl Events {
    pub fn new(receiver: broadcast::Receiver<Event>) -> Self {
        Self(receiver)
    }

    /// `None` once the runtime has stopped.
    pub async fn next(&mut self) -> Option<Event> {
        match self.0.recv().await {
            Ok(event) => Some(event),
            Err(RecvError::Lagged(_)) => Some(Event::Changed),
            Err(RecvError::Closed) => None,
        }
    }
}
