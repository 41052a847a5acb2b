//! The loop itself: what one turn does, and what wakes the next.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::StreamExt;
use jiff::Timestamp;

use super::Runtime;
use crate::engine::Input;
use crate::store::Passed;

/// Timers are set by the wall clock, which can jump, and the machine can sleep.
const LONGEST_SLEEP: Duration = Duration::from_secs(5);

impl Runtime {
    pub(super) async fn work(&mut self) -> Result<()> {
        let sleep = tokio::time::sleep(LONGEST_SLEEP);
        tokio::pin!(sleep);
        loop {
            self.attend_to_clock()?;
            self.pause_if_wary();
            self.keep_courier();
            let has_more = self.begin_steps();
            self.commit()?;
            self.attend_to_link();
            self.answer_steps();
            self.answer_waiters()?;
            let has_more = self.prune_some()? || has_more;
            let deadline = self.deadline();
            // Setting a timer costs more than a spurious wake-up does.
            if let Some(deadline) =
                deadline.filter(|at| sleep.is_elapsed() || *at < sleep.deadline().into_std())
            {
                sleep.as_mut().reset(deadline.into());
            }
            tokio::select! {
                _ = &mut self.ports.stop => return Ok(()),
                Some(envelope) = self.ports.requests.recv() => self.handle(envelope, None)?,
                Some((envelope, pid)) = self.socket.requests.recv() => {
                    self.handle(envelope, pid)?;
                    // Those that came together share a sync.
                    for _ in 0..self.socket.requests.len() {
                        let Ok((envelope, pid)) = self.socket.requests.try_recv() else { break };
                        self.handle(envelope, pid)?;
                    }
                }
                Some(news) = self.steps.next() => self.gather(news).await,
                Some(whence) = self.breakpoints.attending.next() => self.console_left(whence),
                Some(reshown) = self.reshowing.next() => self.reshown(reshown)?,
                Some(disturbance) = self.programs.disturbances.recv() => self.disturbed(disturbance),
                Some(stimulus) = self.triggers.next() => self.stimulated(stimulus),
                Some(news) = self.link.next() => self.gather_news(news)?,
                passed = self.checkpoints.finished() => self.passed(passed?)?,
                () = &mut sleep, if deadline.is_some() => {}
                () = tokio::task::yield_now(), if has_more => {}
            }
        }
    }

    fn attend_to_clock(&mut self) -> Result<()> {
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|at| at <= Instant::now());
        if is_due(self.programs.due()) {
            self.reload()?;
        }
        if is_due(self.drops_due()) {
            self.take_dropped_files()?;
        }
        if self.next_tick().is_some_and(|due| due <= Timestamp::now()) {
            self.decide_surely(Input::Tick);
        }
        if is_due(self.triggers_due()) {
            self.attend_to_triggers()?;
        }
        if is_due(self.steps.due()) {
            self.tend_steps();
        }
        if is_due(self.link.sharing_due) {
            self.share_budgets();
        }
        if is_due(self.checkpoints.due()) {
            self.checkpoints.start(self.store.pass());
        }
        Ok(())
    }

    fn next_tick(&self) -> Option<Timestamp> {
        self.engine.state().next_tick().filter(|_| self.unread.is_none())
    }

    fn deadline(&mut self) -> Option<Instant> {
        self.checkpoints.schedule(self.store.is_behind());
        let timer = self.next_tick().map(instant_of);
        let parts =
            [self.programs.due(), self.drops_due(), self.steps.due(), self.checkpoints.due()];
        parts.into_iter().chain([timer, self.triggers_due(), self.link.sharing_due]).flatten().min()
    }

    fn passed(&mut self, Passed { synced, warnings }: Passed) -> Result<()> {
        warnings.into_iter().for_each(|warning| self.warn(warning));
        self.store.journal.catch_up(synced)
    }
}

/// When to look at the wall clock again, to be in time for `at`.
pub(super) fn instant_of(at: Timestamp) -> Instant {
    let wait = Duration::try_from(at.duration_since(Timestamp::now())).unwrap_or_default();
    Instant::now() + wait.min(LONGEST_SLEEP)
}
