//! A runtime in another process, behind the same channels as one in this process.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use futures_util::{Stream, StreamExt};
use tokio::net::UnixStream;
use tokio::net::unix::OwnedWriteHalf;
use tokio::sync::{broadcast, mpsc};

use super::{Client, Session, Whose};
use crate::protocol::wire::{self, ToClient, ToRuntime};
use crate::protocol::{Envelope, Event, Events, Refusal, Respond};
use crate::runtime::socket::Address;

/// `None` when no runtime answers.
pub(super) async fn attach(root: &Path, with_events: bool) -> Result<Option<Session>> {
    let connect = async {
        let address = Address::of(root)?;
        UnixStream::connect(&address.path).await
    };
    let stream = match connect.await {
        Ok(stream) => stream,
        // Another user's garden, or a sandbox: waiting would not help.
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            return Err(error).context("cannot reach this garden's runtime at .garden/socket");
        }
        Err(_) => return Ok(None),
    };
    let (reader, mut writer) = stream.into_split();
    let mut lines = Box::pin(wire::read(reader, u64::MAX));
    let Some(ToClient::Hello { version, pid }) = lines.next().await else { return Ok(None) };
    ensure!(
        version == wire::VERSION,
        "process {pid} runs this garden with version {version}, and this is {}; stop it first",
        wire::VERSION
    );
    if with_events && wire::write(&mut writer, &ToRuntime::Subscribe).await.is_err() {
        return Ok(None);
    }
    let (client, requests) = mpsc::unbounded_channel();
    let sender = broadcast::Sender::new(Events::BACKLOG);
    let events = with_events.then(|| Events::new(sender.subscribe()));
    let relay = tokio::spawn(relay(requests, writer, lines, sender));
    Ok(Some(Session { client: Client::new(client), events, runtime: Whose::Theirs { pid, relay } }))
}

async fn relay(
    mut requests: mpsc::UnboundedReceiver<Envelope>,
    mut writer: OwnedWriteHalf,
    mut lines: impl Stream<Item = ToClient> + Unpin,
    events: broadcast::Sender<Event>,
) {
    let (outbox, mut unsent) = mpsc::unbounded_channel::<ToRuntime>();
    // Apart from the reading, or each end could block on a long line to the other.
    tokio::spawn(async move {
        while let Some(line) = unsent.recv().await {
            wire::write(&mut writer, &line).await.ok()?;
        }
        Some(())
    });
    let mut pending: HashMap<u64, Respond> = HashMap::new();
    let mut number = 0;
    let refusal = loop {
        tokio::select! {
            request = requests.recv() => {
                let Some(Envelope { request, respond }) = request else { return };
                number += 1;
                pending.insert(number, respond);
                outbox.send(ToRuntime::Request { number, request }).ok();
            }
            line = lines.next() => match line {
                Some(ToClient::Response { number, result }) => {
                    pending.remove(&number).and_then(|respond| respond.send(result).ok());
                }
                Some(ToClient::Event(event)) => _ = events.send(event),
                Some(ToClient::Bye) => break Refusal::Stopped,
                Some(ToClient::Hello { .. }) | None => break Refusal::Lost,
            },
        }
    };
    for respond in pending.into_values() {
        respond.send(Err(refusal.clone())).ok();
    }
}
