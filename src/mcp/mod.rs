//! A garden's methods as the tools of a Model Context Protocol server. Only this module knows rmcp.

mod calls;
mod catalogue;
mod line;
mod looks;
mod names;
mod own_tools;
mod server;
mod stdio;
mod verdict;

use std::sync::Arc;
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::client::{self, Broken, Options, Session};
pub use catalogue::Choice;
use server::Server;

pub struct Settings {
    /// Empty for every method.
    pub only: Vec<Choice>,
    /// The longest that a call waits for its run.
    pub wait: Duration,
    /// Standard output is the protocol's, so this must write elsewhere.
    pub warn: fn(&str),
}

/// Serves on standard input and output, until the input ends or `stop` resolves.
pub async fn serve(
    options: &Options,
    settings: Settings,
    stop: impl Future<Output = ()>,
) -> Result<(), Broken> {
    let (transport, ending) = stdio::open();
    let server = Arc::new(Server::new(options.root.clone(), settings, ending));
    // It outlives the runtime. Dropping it cancels its requests, which must not cancel their runs.
    let mut serving = std::pin::pin!(async {
        match server.clone().serve(transport).await {
            Ok(service) => service.waiting().await.map(drop).map_err(anyhow::Error::from),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    let mut served = Ok(());
    let stop = async {
        tokio::select! {
            result = &mut serving => served = result,
            () = stop => {}
        }
    };
    let work = async |session: &mut Session| {
        tokio::select! {
            gone = server.line.carry(session, server.settings.warn) => Err::<(), _>(gone),
            never = server.follow_edits() => match never {},
        }
    };
    client::outlast(options, true, stop, work).await?;
    served.map_err(Broken::Refused)
}
