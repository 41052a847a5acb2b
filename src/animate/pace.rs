//! Watches a running step, for its timeout and for whether it still needs a core.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::pool::CoreTurn;
use crate::process::{self, Control};

/// How soon a step that holds a turn is looked at, to see whether it is blocked.
const GLANCE: Duration = Duration::from_millis(2);
const SHORT_STEP: Duration = Duration::from_micros(150);
/// A step that has computed for this long gives up its turn, so that it cannot starve others.
const LONG_STEP: Duration = Duration::from_millis(250);

/// The time that a step has really run: not while its worker starts, or while it waits for a lock.
#[derive(Default)]
pub struct Clock {
    earlier: Cell<Duration>,
    running_since: Cell<Option<Instant>>,
}

impl Clock {
    pub fn resume(&self) {
        self.running_since.set(Some(Instant::now()));
    }

    pub fn pause(&self) {
        self.earlier.set(self.elapsed());
        self.running_since.set(None);
    }

    pub fn elapsed(&self) -> Duration {
        self.earlier.get()
            + self.running_since.get().map_or(Duration::ZERO, |since| since.elapsed())
    }
}

/// Keeps this thread awake for as long as a short step takes, since waking it takes half as long.
pub async fn stay_awake() {
    let began = Instant::now();
    while began.elapsed() < SHORT_STEP {
        // The worker may have been woken on this very core.
        std::thread::yield_now();
        tokio::task::yield_now().await;
    }
}

/// Gives up the step's turn when it has no use for it. Returns when the step's time is up.
pub async fn supervise(
    timeout: Option<Duration>,
    clock: &Clock,
    turn: &mut Option<CoreTurn>,
    keeper: u32,
    control: &Control,
) -> Duration {
    let limit = timeout.unwrap_or(Duration::MAX);
    let mut glance = GLANCE;
    loop {
        let left = limit.saturating_sub(clock.elapsed()).max(GLANCE);
        sleep(if turn.is_some() { glance.min(left) } else { left }).await;
        glance = (glance + glance / 4).min(LONG_STEP / 8);
        if clock.running_since.get().is_none() || control.has_unread() {
            continue;
        }
        if clock.elapsed() >= limit {
            return limit;
        }
        let is_wanted = turn.as_ref().is_some_and(CoreTurn::is_last);
        if clock.elapsed() >= LONG_STEP
            || is_wanted && process::is_asleep(keeper) && !control.has_unread()
        {
            *turn = None;
        }
    }
}
