//! `garden`: the console.

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Result, ensure};
use clap::Args;

use super::{Context, Exit, print};
use crate::client::{Options, Role, Session, Start};
use crate::console;
use crate::protocol::request::{Pause, Status};

#[derive(Args, Default, PartialEq)]
pub struct Open {
    /// Open the console paused: nothing runs until you step or resume
    #[arg(long)]
    pub paused: bool,
    /// The console's theme: default, dark, light, high-contrast, terminal, or one of your own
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
        console::check_config(self.theme.as_deref())
    }

    pub async fn open(self, context: &Context) -> Result<Exit> {
        let root = context.root()?;
        self.check()?;
        let start = if self.paused { Start::Paused } else { Start::Wary };
        let options = context.options(&root, Role::Server, start)?;
        let session = Session::open(&options, true).await?;
        let greeting = match session.attached_to() {
            Some(pid) => Some(format!("Attached to the runtime in process {pid}.")),
            None if !self.paused && session.client.ask(Status).await?.paused => {
                Some("Paused, since you have not run this garden before. Space starts it.".into())
            }
            None => None,
        };
        self.show(session, greeting, &options).await
    }

    /// If the session is attached and its runtime stops, goes on with a runtime of its own.
    pub async fn show(
        self,
        mut session: Session,
        mut greeting: Option<String>,
        options: &Options,
    ) -> Result<Exit> {
        loop {
            let attached = session.attached_to().is_some();
            if self.paused && attached {
                session.client.ask(Pause(true)).await.ok();
            }
            let looks = console::Options { attached, theme: self.theme.clone(), greeting };
            let shown = console::run(session.client.clone(), session.events(), looks).await;
            let status = if attached { Some(session.client.ask(Status).await) } else { None };
            if let Some(Ok(status)) = &status
                && status.paused
                && status.debug.stopped_by.is_none()
            {
                print::note("The garden stays paused. Space in a console resumes it.");
            }
            let is_orphaned = matches!(status, Some(Err(_)));
            match session.close().await.and(shown) {
                Err(error) => return Ok(print::failure(&error, Exit::Failed)),
                Ok(()) if !is_orphaned => return Ok(Exit::Done),
                Ok(()) => {}
            }
            // Somebody may have stopped it to stop its work.
            session =
                Session::open(&Options { start: Start::Paused, ..options.clone() }, true).await?;
            greeting = Some(
                "The other runtime stopped. This console has the garden now; space starts it."
                    .into(),
            );
        }
    }
}
