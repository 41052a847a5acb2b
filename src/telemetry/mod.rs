//! Exports committed work as OpenTelemetry traces: a run is a trace, and an activation a span.
//!
//! The runtime only queues what it has committed. A thread, started by the first span, does the rest.

mod exporter;
mod queue;
mod span;
mod transport;
mod variables;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use tokio::sync::broadcast;

use crate::model::{Digest, Record, Run};
use crate::protocol::Event;
use queue::Queue;
use span::Span;
pub use variables::withheld_variables;

/// A way to a collector, which the runtimes of one process share.
#[derive(Clone)]
pub struct Telemetry(Arc<Queue>);

impl Telemetry {
    /// `None` unless the `OTEL_*` variables name a collector.
    pub fn from_env() -> Option<Self> {
        static QUEUE: LazyLock<Arc<Queue>> = LazyLock::new(Arc::default);
        variables::are_on().then(|| Self(QUEUE.clone()))
    }

    /// Gives the collector a brief moment to take what is left. Call it before the process ends.
    pub fn flush(&self) {
        self.0.flush();
    }

    /// Why spans were first lost, if any were.
    pub fn warning(&self) -> Option<String> {
        self.0.warning()
    }

    /// `copy` is the root of a garden that shares its runs with an original.
    pub(crate) fn recorder(
        &self,
        copy: Option<&Path>,
        events: &broadcast::Sender<Event>,
    ) -> Recorder {
        self.0.warn_through(events);
        let copy = copy.map(|root| Digest::of(root.as_os_str().as_encoded_bytes()));
        Recorder { telemetry: self.clone(), copy, staged: Vec::new() }
    }
}

/// Holds a runtime's spans back until their records are on disk.
pub(crate) struct Recorder {
    pub telemetry: Telemetry,
    copy: Option<Digest>,
    staged: Vec<Span>,
}

impl Recorder {
    /// `run` is as it was before the record, and `None` if it had no work left.
    pub fn stage(&mut self, record: &Record, run: Option<&Run>) {
        self.staged.extend(Span::all_of(record, run, self.copy));
    }

    pub fn committed(&mut self) {
        if !self.staged.is_empty() {
            self.telemetry.0.add(std::mem::take(&mut self.staged));
        }
    }
}
