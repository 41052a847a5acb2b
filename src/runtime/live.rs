//! What running steps tell the runtime before they end.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::{broadcast, mpsc, oneshot};

use crate::animate::Listener;
use crate::model::{ActivationId, Call, Cost, Stream};
use crate::protocol::Event;

/// How much of a running step's output is kept for clients to look at.
const TAIL_BYTES: usize = 256 << 10;
/// A client that has stopped reading keeps a whole backlog of events alive, so each is small.
const EVENT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Live {
    pub stop: Option<oneshot::Sender<()>>,
    /// Ends its agent alone.
    pub enough: Option<oneshot::Sender<()>>,
    /// From `garden chirp` inside the step.
    pub sends: Vec<(String, Call)>,
    pub brief: Option<Arc<str>>,
    pub tail: String,
    pub printed_bytes: u64,
}

/// What needs a decision from the engine.
pub(super) enum Report {
    Used(ActivationId, Cost),
    Asks {
        activation: ActivationId,
        text: String,
        choices: Vec<String>,
        choose: oneshot::Sender<usize>,
    },
}

pub(super) struct Ear {
    pub live: Rc<RefCell<HashMap<ActivationId, Live>>>,
    pub events: broadcast::Sender<Event>,
    pub reports: mpsc::UnboundedSender<Report>,
}

impl Listener for Ear {
    fn output(&self, id: ActivationId, stream: Stream, text: &str) {
        if let Some(Live { tail, printed_bytes, .. }) = self.live.borrow_mut().get_mut(&id) {
            *printed_bytes += text.len() as u64;
            tail.push_str(text);
            if tail.len() > 2 * TAIL_BYTES {
                tail.drain(..tail.ceil_char_boundary(tail.len() - TAIL_BYTES));
            }
        }
        let mut rest = text;
        while !rest.is_empty() && self.events.receiver_count() > 0 {
            let (piece, later) = rest.split_at(rest.floor_char_boundary(EVENT_BYTES));
            self.events.send(Event::Output { id, stream, text: piece.into() }).ok();
            rest = later;
        }
    }

    fn used(&self, id: ActivationId, cost: Cost) {
        self.reports.send(Report::Used(id, cost)).ok();
    }

    fn enough(&self, id: ActivationId) -> oneshot::Receiver<()> {
        let (enough, told) = oneshot::channel();
        self.live.borrow_mut().entry(id).and_modify(|live| live.enough = Some(enough));
        told
    }

    fn permission(
        &self,
        activation: ActivationId,
        text: String,
        choices: Vec<String>,
    ) -> oneshot::Receiver<usize> {
        let (choose, chosen) = oneshot::channel();
        self.reports.send(Report::Asks { activation, text, choices, choose }).ok();
        chosen
    }
}
