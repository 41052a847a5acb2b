//! The spans that wait for the exporting thread. Adding to it never waits for a collector.
//!
//! The SDK's batch processor would not say when it drops a span, nor give up early at an exit.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::broadcast;

use super::exporter;
use super::span::Span;
use crate::protocol::Event;

/// About 10 MB, and ten seconds of a fast chain.
const MOST_WAITING: usize = 32_768;
/// Large, so that a distant collector keeps up with one request at a time.
const BATCH: usize = 2048;
/// How long a span waits for others to share its request.
const LINGER: Duration = Duration::from_millis(200);
/// An exit waits this long for each answer, and `LONGEST_FLUSH` in all.
const PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_FLUSH: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Span>,
    /// How many the thread has taken and is not done with.
    sending: usize,
    /// Why the last attempt to send those failed.
    setback: Option<Setback>,
    has_thread: bool,
    is_flushing: bool,
    warning: Option<String>,
    /// Weak, since clients learn that a runtime has gone when its events end.
    events: Option<broadcast::WeakSender<Event>>,
}

pub enum Setback {
    Unreachable(String),
    Refused(String),
}

impl State {
    fn unsent(&self) -> usize {
        self.waiting.len() + self.sending
    }

    fn is_unreachable(&self) -> bool {
        matches!(self.setback, Some(Setback::Unreachable(_)))
    }

    /// A setback, if there is one, says more than `why` does.
    fn lose(&mut self, why: impl Display) {
        if self.warning.is_some() {
            return;
        }
        let why = match &self.setback {
            Some(Setback::Unreachable(cause) | Setback::Refused(cause)) => cause.clone(),
            None => why.to_string(),
        };
        let warning = format!("OpenTelemetry spans were dropped: {why}");
        if let Some(events) = self.events.as_ref().and_then(broadcast::WeakSender::upgrade) {
            events.send(Event::Warned(warning.clone())).ok();
        }
        self.warning = Some(warning);
    }
}

impl Queue {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_while<'a>(
        &self,
        state: MutexGuard<'a, State>,
        longest: Duration,
        holds: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'a, State> {
        let waited = self.changed.wait_timeout_while(state, longest, holds);
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn warn_through(&self, events: &broadcast::Sender<Event>) {
        self.state().events = Some(events.downgrade());
    }

    pub fn warning(&self) -> Option<String> {
        self.state().warning.clone()
    }

    pub fn add(self: &Arc<Self>, mut spans: Vec<Span>) {
        let mut state = self.state();
        if !state.has_thread {
            let (queue, thread) = (self.clone(), std::thread::Builder::new());
            match thread.name("telemetry".into()).spawn(|| exporter::work(queue)) {
                Ok(_) => state.has_thread = true,
                Err(error) => return state.lose(format_args!("cannot start a thread: {error}")),
            }
        }
        let before = state.waiting.len();
        if before + spans.len() > MOST_WAITING {
            spans.truncate(MOST_WAITING - before);
            state.lose("the collector takes them more slowly than they come");
        }
        state.waiting.extend(spans);
        if before == 0 || (before < BATCH && state.waiting.len() >= BATCH) {
            self.changed.notify_all();
        }
    }

    /// Waits for a batch. Call [`Queue::done`] once it is sent or lost.
    pub fn take(&self) -> Vec<Span> {
        let state = self.changed.wait_while(self.state(), |state| state.waiting.is_empty());
        let state = state.unwrap_or_else(PoisonError::into_inner);
        let mut state =
            self.wait_while(state, LINGER, |it| it.waiting.len() < BATCH && !it.is_flushing);
        let count = state.waiting.len().min(BATCH);
        state.sending = count;
        state.waiting.drain(..count).collect()
    }

    pub fn attempted(&self, setback: Option<Setback>) {
        self.state().setback = setback;
        self.changed.notify_all();
    }

    pub fn lose(&self, why: impl Display) {
        self.state().lose(why);
    }

    pub fn done(&self) {
        self.state().sending = 0;
        self.attempted(None);
    }

    pub fn flush(&self) {
        let (began, mut state) = (Instant::now(), self.state());
        state.is_flushing = true;
        self.changed.notify_all();
        while let unsent @ 1.. = state.unsent() {
            let longest = LONGEST_FLUSH.saturating_sub(began.elapsed()).min(PATIENCE);
            state =
                self.wait_while(state, longest, |it| it.unsent() == unsent && !it.is_unreachable());
            if state.unsent() >= unsent {
                state.lose("the collector had not taken them in time for the exit");
                break;
            }
        }
        state.is_flushing = false;
    }
}
