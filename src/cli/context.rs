//! The flags that every command takes, and the ways to the garden that they name.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};

use crate::client::{self, Client, Options, Purpose, Role, Session, Start};
use crate::protocol::{Question, Refusal};

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Context {
    /// The garden, if it is not at or above the working folder
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Print one JSON object a line
    #[arg(long, global = true)]
    pub json: bool,
    /// Swap an entity's animator for this invocation
    #[arg(long, value_name = "ENTITY=ANIMATOR", value_parser = pair, global = true)]
    pub animate: Vec<(String, String)>,
    /// Where `serve` and the console take webhooks
    #[arg(long, value_name = "IP:PORT", env = "GARDEN_LISTEN", default_value_t = client::DEFAULT_ADDRESS, global = true)]
    listen: SocketAddr,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (entity, animator) = text.split_once('=').ok_or("write it as ENTITY=ANIMATOR")?;
    Ok((entity.into(), animator.into()))
}

impl Context {
    pub fn root(&self) -> Result<PathBuf> {
        client::find(self.folder.as_deref())
    }

    /// The root that a file is in, and its path from there. With `-C`, it is looked for there first.
    pub fn place_of(&self, file: &Path) -> Result<(PathBuf, String)> {
        let named = self.folder.as_deref().filter(|folder| folder.join(file).exists());
        client::root_of(file, named.unwrap_or(Path::new(".")))
    }

    pub fn options(&self, root: &Path, role: Role, start: Start) -> Result<Options> {
        Ok(Options {
            swaps: self.animate.clone(),
            listen: self.listen,
            ..Options::new(root.to_owned(), role, start)?
        })
    }

    /// Does a short piece of work, and lets go of the garden before anything is printed. If the
    /// runtime that it reached was just stopping, does it again.
    pub async fn errand<T>(
        &self,
        purpose: Purpose,
        work: impl AsyncFn(&Client) -> Result<T, Refusal>,
    ) -> Result<T> {
        let options = self.options(&self.root()?, Role::Errand, Start::Paused)?;
        let mut options = Options { purpose, ..options };
        loop {
            let session = Session::open(&options, false).await?;
            let result = work(&session.client).await;
            let is_narrow = options.purpose != Purpose::Any && session.attached_to().is_none();
            match (result, session.close().await) {
                // What was not read could change the verdict, or its wording.
                (Err(Refusal::Because(_)), Ok(())) if is_narrow => options.purpose = Purpose::Any,
                (Err(Refusal::Stopped), closed) => closed?,
                // What was committed stands, so this must not be reported as a refusal.
                (Ok(answer), Err(error)) => return Ok(super::print::failure(&error, answer)),
                (result, _) => return Ok(result?),
            }
        }
    }

    pub async fn ask<Q: Question + Clone>(&self, question: Q) -> Result<Q::Answer> {
        let purpose = Purpose::of(&question.clone().into());
        self.errand(purpose, async |client| client.ask(question.clone()).await).await
    }
}

/// Resolves when the user or the system asks this process to end. Listens from the call on.
pub fn interruption() -> Result<impl Future<Output = ()>> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
