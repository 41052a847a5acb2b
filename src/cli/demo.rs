//! `garden demo`

use anyhow::{Context as _, Result};

use super::open::Open;
use super::{Context, Exit, print};
use crate::client::{self, Role, Session, Start};
use crate::protocol::request::{Chirp, Typed};

const GREETING: &str = "A sprint has started. When it has closed, press c for another order.";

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
    let session = Session::open(&context.options(&root, Role::Server, start)?, true).await?;
    let statement = "do open with order = W-1".into();
    let message = Typed { entity: "sprint-orders".into(), statement, args: Vec::new() };
    session.client.ask(Chirp { message, key: None }).await?;
    let exit = console.show(session, Some(GREETING.into())).await;
    print::note(format_args!("To come back to this garden: garden -C {}", root.display()));
    exit
}
