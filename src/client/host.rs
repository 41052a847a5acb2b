//! A runtime on a thread of this process, so that a commit never holds up the client.

use anyhow::{Context, Result};
use tokio::sync::{broadcast, mpsc, oneshot};

use super::{Client, Events, Session, Whose};
use crate::contract::Machine;
use crate::runtime::{Options, Ports, Runtime};
use crate::store::Lock;

pub(super) struct Host {
    stop: oneshot::Sender<()>,
    ended: oneshot::Receiver<Result<()>>,
}

pub(super) async fn start(options: Options, lock: Lock, with_events: bool) -> Result<Session> {
    let (client, requests) = mpsc::unbounded_channel();
    let events = broadcast::Sender::new(Events::BACKLOG);
    let subscription = with_events.then(|| Events::new(events.subscribe()));
    let (stop, stopped) = oneshot::channel();
    let (open, opened) = oneshot::channel();
    let (end, ended) = oneshot::channel();
    let ports = Ports { requests, events, stop: stopped };
    let work = move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let runtime = Runtime::open(&options, lock, ports)?;
            open.send(()).ok();
            runtime.run().await
        })
    };
    std::thread::Builder::new()
        .name("runtime".into())
        .stack_size(Machine::STACK_BYTES)
        .spawn(move || end.send(work()).ok())?;
    let host = Host { stop, ended };
    if opened.await.is_err() {
        return host.stop().await.and(Err(anyhow::anyhow!("the runtime did not start")));
    }
    Ok(Session { client: Client::new(client), events: subscription, runtime: Whose::Ours(host) })
}

impl Host {
    pub async fn stop(self) -> Result<()> {
        drop(self.stop);
        self.ended.await.context("the runtime crashed; nothing that was committed is lost")?
    }
}
