//! Runs one mirror pass at a time, on another thread, a little after the journal moves on.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::task::JoinHandle;

use crate::model::Item;
use crate::store::{Mirror, Pass, Passed, Store};

/// Long enough that a message which is taken at once never becomes a file.
const DELAY: Duration = Duration::from_millis(400);

pub(super) struct Checkpoints {
    /// `None` while a pass has it.
    mirror: Option<Mirror>,
    pass: Option<JoinHandle<(Mirror, Result<Passed>)>>,
    due: Option<Instant>,
}

impl Checkpoints {
    pub fn new(mirror: Mirror) -> Self {
        Self { mirror: Some(mirror), pass: None, due: None }
    }

    pub fn schedule(&mut self, is_behind: bool) {
        self.due = is_behind.then(|| self.due.unwrap_or_else(|| Instant::now() + DELAY));
    }

    pub fn due(&self) -> Option<Instant> {
        self.due.filter(|_| self.pass.is_none())
    }

    pub fn start(&mut self, pass: Pass) {
        self.due = None;
        self.pass = self.mirror.take().map(|mut mirror| {
            tokio::task::spawn_blocking(move || {
                let passed = mirror.run(pass, false);
                (mirror, passed)
            })
        });
    }

    /// Never, unless a pass is running.
    pub async fn finished(&mut self) -> Result<Passed> {
        let Some(pass) = &mut self.pass else { return std::future::pending().await };
        let joined = pass.await;
        self.pass = None;
        let (mirror, passed) = joined?;
        self.mirror = Some(mirror);
        passed
    }

    /// A pass must not go on writing once the next runtime has the garden.
    pub async fn abandon(&mut self) {
        if self.pass.is_some() {
            self.finished().await.ok();
        }
    }

    pub async fn last(
        &mut self,
        store: &mut Store,
        items: impl Iterator<Item = &Item>,
    ) -> Result<()> {
        if self.pass.is_some() {
            self.finished().await?;
        }
        let mirror = self.mirror.as_mut().context("an earlier pass over the files failed")?;
        let pass = store.pass();
        if mirror.restore(&pass, items) || store.is_behind() {
            store.journal.catch_up(mirror.run(pass, true)?.synced)?;
        }
        Ok(())
    }
}
