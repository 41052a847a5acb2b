use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tokio::sync::broadcast;
use tokio::sync::broadcast::error::RecvError;

use super::{Active, Entry, LinkState};
use crate::model::{ActivationId, Stream};

/// News from the runtime. A client that falls behind misses events and holds nothing up, so all
/// that an event says can also be asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Started(Arc<Active>),
    /// Raw, so it may hold any escape sequence.
    Output {
        id: ActivationId,
        stream: Stream,
        text: Arc<str>,
    },
    /// Its arguments are clipped.
    Committed(Arc<Entry>),
    /// Trouble that stops no work. The status has it too.
    Warned(String),
    Linked(LinkState),
    /// Something else is different.
    Changed,
    /// This client fell behind, and some events are left out here.
    Missed,
}

pub struct Events(broadcast::Receiver<Event>);

impl Events {
    /// How many may wait for a client before it misses some.
    pub const BACKLOG: usize = 1024;

    pub fn new(receiver: broadcast::Receiver<Event>) -> Self {
        Self(receiver)
    }

    /// `None` once the runtime has stopped.
    pub async fn next(&mut self) -> Option<Event> {
        match self.0.recv().await {
            Ok(event) => Some(event),
            Err(RecvError::Lagged(_)) => Some(Event::Missed),
            Err(RecvError::Closed) => None,
        }
    }
}
