//! Runs one mirror pass at a time, on another thread, a little after the journal moves on.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::task::JoinHandle;

use crate::model::{Item, Seq};
use crate::store::{Mirror, Pass, Store};

/// Long enough that a message which is taken at once never becomes a file.
const DELAY: Duration = Duration::from_millis(400);

pub(super) struct Checkpoints {
    /// `None` while a pass has it.
    mirror: Option<Mirror>,
    pass: Option<JoinHandle<(Mirror, Result<Seq>)>>,
    due: Option<Instant>,
}

impl Checkpoints {
    pub fn new(mirror: Mirror) -> Self {
        Self { mirror: Some(mirror), pass: None, due: None }
    }

    pub fn schedule(&mut self, is_behind: bool) {
        if is_behind && self.due.is_none() {
            self.due = Some(Instant::now() + DELAY);
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.due.filter(|_| self.pass.is_none())
    }

    pub fn start(&mut self, pass: Pass) {
        self.due = None;
        self.pass = self.mirror.take().map(|mut mirror| {
            tokio::task::spawn_blocking(move || {
                let passed = mirror.run(pass);
                (mirror, passed)
            })
        });
    }

    /// Never, unless a pass is running.
    pub async fn finished(&mut self) -> Result<Seq> {
        let Some(pass) = &mut self.pass else { return std::future::pending().await };
        let joined = pass.await;
        self.pass = None;
        let (mirror, passed) = joined?;
        self.mirror = Some(mirror);
        passed
    }

    pub async fn last(
        &mut self,
        store: &mut Store,
        items: impl Iterator<Item = &Item>,
    ) -> Result<()> {
        let mut is_behind = store.is_behind();
        if self.pass.is_some() {
            self.finished().await?;
            is_behind = true;
        }
        let mirror = self.mirror.as_mut().context("an earlier pass over the files failed")?;
        let mut pass = store.pass();
        if mirror.restore(&mut pass, items) || is_behind {
            store.journal.checkpoint(mirror.run(pass)?)?;
        }
        Ok(())
    }
}
