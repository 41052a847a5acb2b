use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Active, Entry};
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
    /// Something else is different, or events were missed.
    Changed,
}
