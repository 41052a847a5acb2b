//! `garden`: the console.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Result, ensure};
use clap::Args;

use super::{Context, Exit, print};
use crate::client::{Role, Session, Start};
use crate::console;
use crate::protocol::request::{Pause, Status};

#[derive(Args, Default, PartialEq)]
pub struct Open {
    /// Open the console paused: nothing runs until you step or resume
    #[arg(long)]
    pub paused: bool,
    /// The console's theme: dark, light, high-contrast, terminal, or one of your own
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
}

impl Open {
    /// The flags may stand before `demo` as well as after it.
    pub fn or(self, other: Self) -> Self {
        Self { paused: self.paused || other.paused, theme: self.theme.or(other.theme) }
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            stdin().is_terminal() && stdout().is_terminal(),
            "the console needs a terminal; `garden run` and `garden serve` work without one"
        );
        console::check_theme(self.theme.as_deref())
    }

    pub async fn open(self, context: &Context) -> Result<Exit> {
        let root = context.root()?;
        self.check()?;
        let start = if self.paused { Start::Paused } else { Start::Wary };
        let session = Session::open(&context.options(&root, Role::Server, start)?, true).await?;
        let greeting = match session.attached_to() {
            Some(pid) => Some(format!("Attached to the runtime in process {pid}.")),
            None if !self.paused && session.client.ask(Status).await?.paused => {
                Some("Paused, since you have not run this garden before. Space starts it.".into())
            }
            None => None,
        };
        self.show(session, greeting).await
    }

    pub async fn show(self, mut session: Session, greeting: Option<String>) -> Result<Exit> {
        let attached = session.attached_to().is_some();
        if self.paused && attached {
            session.client.ask(Pause(true)).await?;
        }
        let options = console::Options { attached, theme: self.theme, greeting };
        let shown = console::run(session.client.clone(), session.events(), options).await;
        if attached && session.client.ask(Status).await.is_err() {
            print::note("The runtime that this console was attached to has stopped.");
        }
        Ok(match session.close().await.and(shown) {
            Ok(()) => Exit::Done,
            Err(error) => print::failure(&error, Exit::Failed),
        })
    }
}
