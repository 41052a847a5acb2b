//! `garden serve`

use anyhow::{Result, bail};
use clap::Args;

use super::context::interruption;
use super::progress::Progress;
use super::{Context, Exit, print};
use crate::client::{Role, Session, Start};
use crate::protocol::request::{Pause, Status};

#[derive(Args)]
pub struct Serve {
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

impl Serve {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let root = context.root()?;
        let interrupted = interruption()?;
        let mut session =
            Session::open(&context.options(&root, Role::Server, Start::Paused)?, !self.quiet)
                .await?;
        if let Some(pid) = session.attached_to() {
            bail!("process {pid} already runs this garden; `garden` opens a console on it");
        }
        let client = session.client.clone();
        let begin = async {
            let progress = Progress::new(&client, session.events()).await?;
            client.ask(Pause(false)).await?;
            anyhow::Ok((progress, client.ask(Status).await?))
        };
        let (mut progress, status) = match begin.await {
            Ok(begun) => begun,
            // If the runtime has stopped, it knows why.
            Err(error) => return session.close().await.and(Err(error)),
        };
        progress.tells_of_link = true;
        let hooks = status.hooks.map(|address| format!("http://{address}/hooks/"));
        if let Some(hooks) = hooks.as_ref().filter(|_| !context.json) {
            print::note(format_args!("Taking webhooks at {hooks}NAME, and at gateways' own paths"));
        }
        match context.json {
            true => print::out(
                serde_json::json!({ "garden": root, "pid": std::process::id(), "hooks": hooks }),
            )?,
            false => print::note(format_args!(
                "Serving {}. Ctrl-C stops, and loses nothing.",
                root.display()
            )),
        }
        let ended = async {
            tokio::select! {
                () = interrupted => {}
                () = client.closed() => {}
            }
        };
        progress.during(ended).await;
        Ok(session
            .close()
            .await
            .map_or_else(|error| print::failure(&error, Exit::Failed), |()| Exit::Done))
    }
}
