//! The socket by which other processes reach the runtime. Each connection has its own tasks, so a
//! client that is slow or dead holds nothing up.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{broadcast, mpsc, oneshot, watch};
use tokio::task::JoinHandle;

use crate::model::folder;
use crate::protocol::wire::{self, ToClient, ToRuntime};
use crate::protocol::{Envelope, Event, Events, Refusal};
use crate::workspace::unless_gone;

const NAME: &str = "socket";
/// How long a stopping runtime waits for its clients to read their last lines.
const FAREWELL: Duration = Duration::from_millis(500);
/// A client's further requests stay in its socket, so that unread answers cannot pile up here.
const MOST_PENDING: usize = 64;

/// A path to the garden's socket that fits a socket address, however deep the garden lies.
pub struct Address {
    pub path: PathBuf,
    _folder: File,
}

impl Address {
    pub fn of(root: &Path) -> io::Result<Self> {
        let private = root.join(folder::PRIVATE);
        let folder = File::open(&private)?;
        let fits = SocketAddr::from_pathname(private.join(NAME)).is_ok();
        let path = if fits { private } else { crate::process::alias(&folder) }.join(NAME);
        Ok(Self { path, _folder: folder })
    }
}

/// A request, and the process that it came from.
type Remote = (Envelope, Option<u32>);

pub(super) struct Server {
    pub requests: mpsc::UnboundedReceiver<Remote>,
    closing: watch::Sender<()>,
    listening: Option<(Address, JoinHandle<()>)>,
}

#[derive(Clone)]
struct Connection {
    requests: mpsc::UnboundedSender<Remote>,
    events: broadcast::WeakSender<Event>,
    closing: watch::Receiver<()>,
}

impl Server {
    /// Listens only if it is given a garden.
    pub fn new(root: Option<&PathBuf>, events: &broadcast::Sender<Event>) -> Result<Self> {
        let (sender, requests) = mpsc::unbounded_channel();
        let closing = watch::Sender::new(());
        let connection = Connection {
            requests: sender,
            events: events.downgrade(),
            closing: closing.subscribe(),
        };
        let listen = |root: &PathBuf| {
            let address = Address::of(root)?;
            // The lock is ours, so a socket that is there was left by a runtime that was killed.
            unless_gone(fs::remove_file(&address.path))?;
            let listener = UnixListener::bind(&address.path)?;
            fs::set_permissions(&address.path, Permissions::from_mode(0o600))?;
            io::Result::Ok((address, tokio::spawn(accept(listener, connection))))
        };
        let listening = root.map(listen).transpose().context("cannot listen on .garden/socket")?;
        Ok(Self { requests, closing, listening })
    }

    pub async fn close(mut self) {
        let Some((address, accepting)) = self.listening.take() else { return };
        fs::remove_file(&address.path).ok();
        accepting.abort();
        drop(self.requests);
        self.closing.send_replace(());
        tokio::time::timeout(FAREWELL, self.closing.closed()).await.ok();
    }
}

async fn accept(listener: UnixListener, connection: Connection) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => _ = tokio::spawn(connection.clone().serve(stream)),
            // Out of file descriptors, most likely, which passes.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

impl Connection {
    async fn serve(mut self, stream: UnixStream) -> io::Result<()> {
        let peer = stream.peer_cred()?;
        if peer.uid() != rustix::process::geteuid().as_raw() {
            return Ok(());
        }
        let pid = peer.pid().map(i32::cast_unsigned);
        let (reader, mut writer) = stream.into_split();
        let hello = ToClient::Hello { version: wire::VERSION.into(), pid: std::process::id() };
        wire::write(&mut writer, &hello).await?;
        let mut lines = std::pin::pin!(wire::read(reader, wire::LONGEST_REQUEST));
        let mut pending = FuturesUnordered::new();
        let mut events: Option<Events> = None;
        loop {
            let line = tokio::select! {
                // Every answer is written before the goodbye.
                biased;
                Some(response) = pending.next() => response,
                _ = self.closing.changed() => return wire::write(&mut writer, &ToClient::Bye).await,
                line = lines.next(), if pending.len() < MOST_PENDING => match line {
                    None => return Ok(()),
                    Some(ToRuntime::Subscribe) => {
                        events = self.events.upgrade().map(|sender| Events::new(sender.subscribe()));
                        continue;
                    }
                    Some(ToRuntime::Request { number, request }) => {
                        let (respond, response) = oneshot::channel();
                        self.requests.send((Envelope { request, respond }, pid)).ok();
                        pending.push(async move {
                            let result = response.await.unwrap_or(Err(Refusal::Stopped));
                            ToClient::Response { number, result }
                        });
                        continue;
                    }
                },
                Some(event) = async { events.as_mut()?.next().await } => ToClient::Event(event),
            };
            wire::write(&mut writer, &line).await?;
        }
    }
}
