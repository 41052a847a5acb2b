//! Standard input and output, and word of when the input has ended.

use std::io;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::io::{StdioReader, StdioWriter, stdio_pipes};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::protocol::wire::LONGEST_REQUEST;

/// For the calls that are open when the input ends. A client kills a server that takes much longer.
const LAST_CALLS: Duration = Duration::from_secs(1);

pub struct Stdio {
    lines: AsyncRwTransport<RoleServer, StdioReader, StdioWriter>,
    ends: watch::Sender<Option<Instant>>,
}

pub struct Ending(watch::Receiver<Option<Instant>>);

pub fn open() -> (Stdio, Ending) {
    let ((input, output), (ends, ending)) = (stdio_pipes(), watch::channel(None));
    let lines = AsyncRwTransport::new(input, output).with_max_line_length(LONGEST_REQUEST as usize);
    (Stdio { lines, ends }, Ending(ending))
}

impl Ending {
    /// Resolves when the input has ended.
    pub async fn begins(&self) {
        self.0.clone().wait_for(Option::is_some).await.ok();
    }

    /// Resolves when open calls have to be answered, however their runs stand.
    pub async fn comes(&self) {
        self.begins().await;
        let at = self.0.borrow().unwrap_or_else(Instant::now);
        tokio::time::sleep_until(at).await;
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.lines.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.lines.receive().await;
        if message.is_none() {
            self.ends.send_replace(Some(Instant::now() + LAST_CALLS));
        }
        message
    }

    async fn close(&mut self) -> io::Result<()> {
        self.lines.close().await
    }
}
