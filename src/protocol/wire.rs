//! The socket's framing: one JSON object a line, in each direction.

use std::io;

use futures_util::Stream;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::{Event, Refusal, Request, Response};
use crate::model::limit;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// The largest message, with every character escaped.
pub const LONGEST_REQUEST: u64 = 7 * limit::MESSAGE_BYTES as u64;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToRuntime {
    /// Send events from now on.
    Subscribe,
    Request {
        number: u64,
        request: Request,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToClient {
    /// The first line. Before it, nothing has been asked, so a client may simply try again.
    Hello {
        version: String,
        pid: u32,
    },
    Response {
        number: u64,
        result: Result<Response, Refusal>,
    },
    Event(Event),
    /// The last line of a runtime that stops cleanly. What it has not answered, it has not done.
    Bye,
}

pub async fn write(to: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line).await
}

/// Ends at the first line that is not a `T`, or is longer than `longest`.
pub fn read<T: DeserializeOwned>(
    from: impl AsyncRead + Unpin,
    longest: u64,
) -> impl Stream<Item = T> {
    futures_util::stream::unfold(BufReader::new(from), move |mut from| async move {
        let mut line = Vec::new();
        (&mut from).take(longest).read_until(b'\n', &mut line).await.ok()?;
        Some((serde_json::from_slice(&line).ok()?, from))
    })
}
