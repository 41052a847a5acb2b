//! Requests over a channel. Behind it is either the runtime or a socket to it.

use tokio::sync::{mpsc, oneshot};

use crate::protocol::{Envelope, Question, Refusal};

#[derive(Clone)]
pub struct Client {
    requests: mpsc::UnboundedSender<Envelope>,
}

impl Client {
    pub fn new(requests: mpsc::UnboundedSender<Envelope>) -> Self {
        Self { requests }
    }

    /// Resolves when the runtime has gone.
    pub async fn closed(&self) {
        self.requests.closed().await;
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
