//! `garden demo`

use anyhow::{Context as _, Result};

use super::open::Open;
use super::{Context, Exit, print};
use crate::client::{self, Role, Session, Start};
use crate::protocol::request::{Chirp, Typed};

const RUNNING: &str = "A sprint has started. When it needs you, press a, then enter.";
const PAUSED: &str = "A sprint is waiting. Press s for one step, or space to run.";

pub async fn demo(console: Open, context: &Context) -> Result<Exit> {
    console.check()?;
    // Kept afterwards: whatever the user did in it is their work.
    let scratch = tempfile::Builder::new().prefix("garden-demo-").tempdir();
    let root = scratch
        .context("cannot make a scratch folder")?
        .keep()
        .canonicalize()?
        .join("sample-garden");
    client::init(&root, true)?;
    let start = if console.paused { Start::Paused } else { Start::Running };
    let options = context.options(&root, Role::Server, start)?;
    let session = Session::open(&options, true).await?;
    let statement = "do open with order = W-1".into();
    let message = Typed { entity: "sprint-orders".into(), statement, args: Vec::new() };
    session.client.ask(Chirp { message, key: None }).await?;
    let greeting = if console.paused { PAUSED } else { RUNNING };
    let exit = console.show(session, Some(greeting.into()), &options).await;
    print::note(format_args!("To come back to this garden: garden -C {}", root.display()));
    exit
}
