//! `When cron` and `When every`. However many turns were missed, one message is sent for them,
//! and none while the last one's run is still going.

use std::time::Instant;

use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Source;
use crate::engine::{Input, TriggerMark};
use crate::language::Trigger;
use crate::model::RunId;
use crate::runtime::{Runtime, instant_of};

pub(super) struct Clock {
    source: Source,
    trigger: Trigger,
    /// `None` for a cron line that will never match again.
    due: Option<Timestamp>,
    waits_for: Option<RunId>,
}

fn next_turn(trigger: &Trigger, fired: Timestamp, zone: TimeZone) -> Option<Timestamp> {
    match trigger {
        Trigger::Every(period) => fired.checked_add(*period).ok(),
        Trigger::Cron(line) => {
            let (named, line) = Trigger::zoned(line);
            let zone = named.map_or(Ok(zone), TimeZone::get).ok()?;
            // As in Vixie cron, `30 1,13 * * *` runs once at half past one when that hour comes twice.
            let cron = CronParser::builder()
                .fixed_time_rule(FixedTimeRule::NoWildcard)
                .build()
                .parse(line)
                .ok()?;
            let second = Timestamp::from_second(fired.as_second()).ok()?;
            Some(
                cron.find_next_occurrence(&second.to_zoned_datetime(zone), false).ok()?.timestamp(),
            )
        }
        _ => None,
    }
}

fn local(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%dT%H:%M:%S%.6f%:z").to_string()
}

impl Runtime {
    fn marked(&self, source: &Source, mark: TriggerMark) -> Option<Timestamp> {
        self.engine.state().mark(&source.entity, &mark.name(&source.title))?.parse().ok()
    }

    pub(super) fn arm_clocks(&mut self, clocks: Vec<(Source, Trigger)>) {
        self.triggers.clocks.clear();
        for (source, trigger) in clocks {
            if let Trigger::Cron(line) = &trigger
                && let Some(Err(why)) = Trigger::zoned(line).0.map(TimeZone::get)
            {
                self.warn(format!("`{}` of {} is off: {why}", source.title, source.entity));
            }
            // A new trigger has missed nothing: it counts from now.
            let fired = self.marked(&source, TriggerMark::Fired).unwrap_or_else(|| {
                let now = Timestamp::now();
                let marks = [TriggerMark::Fired, TriggerMark::Succeeded];
                self.mark(
                    &source.entity,
                    marks.map(|mark| (mark.name(&source.title), Some(now.to_string()))).into(),
                );
                now
            });
            let due = next_turn(&trigger, fired, TimeZone::system());
            self.triggers.clocks.push(Clock { source, trigger, due, waits_for: None });
        }
    }

    fn due_of(&self, clock: &Clock) -> Option<Timestamp> {
        clock
            .due
            .filter(|_| clock.waits_for.is_none_or(|run| self.engine.state().live_in(run) == 0))
    }

    pub(super) fn clocks_due(&self) -> Option<Instant> {
        self.triggers.clocks.iter().filter_map(|clock| self.due_of(clock)).min().map(instant_of)
    }

    pub(super) fn fire_clocks(&mut self, now: Timestamp) {
        let mut clocks = std::mem::take(&mut self.triggers.clocks);
        for clock in &mut clocks {
            if self.due_of(clock).is_none_or(|due| due > now) {
                continue;
            }
            clock.waits_for = self.run_going(&clock.source);
            if clock.waits_for.is_none() {
                let since = self.marked(&clock.source, TriggerMark::Succeeded).unwrap_or(now);
                let mut message = clock
                    .source
                    .message([("now", local(now).into()), ("since", local(since).into())]);
                message.marks.push((TriggerMark::Fired.name(&clock.source.title), now.to_string()));
                self.decide_surely(Input::Receive(message));
                clock.due = next_turn(&clock.trigger, now, TimeZone::system());
            }
        }
        self.triggers.clocks = clocks;
    }

    fn run_going(&self, source: &Source) -> Option<RunId> {
        let state = self.engine.state();
        let runs =
            state.run_ids().filter(|&id| state.live_in(id) > 0).filter_map(|id| state.run(id));
        let mut own = runs.filter(|run| {
            run.entity == source.entity && run.trigger.as_ref() == Some(&source.title)
        });
        own.next().map(|run| run.id)
    }
}

#[cfg(test)]
mod tests {
    use super::{TimeZone, Timestamp, Trigger, next_turn};

    /// The next turns in New York, as UTC.
    fn turns(line: &str, from: &str, count: usize) -> Vec<String> {
        let zone = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        let next = |fired: &Timestamp| {
            // A trigger fires a moment after it is due.
            next_turn(
                &Trigger::Cron(line.into()),
                *fired + std::time::Duration::from_millis(3),
                zone.clone(),
            )
        };
        std::iter::successors(from.parse().ok(), next)
            .skip(1)
            .take(count)
            .map(|at| at.to_string())
            .collect()
    }

    #[test]
    fn nine_oclock_stays_nine_oclock_when_the_clocks_change() {
        assert_eq!(
            turns("0 9 * * *", "2027-03-13T00:00:00Z", 2),
            ["2027-03-13T14:00:00Z", "2027-03-14T13:00:00Z"]
        );
    }

    #[test]
    fn a_time_that_is_skipped_runs_once_just_after_the_gap() {
        assert_eq!(
            turns("30 2 * * *", "2027-03-14T00:00:00Z", 2),
            ["2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"]
        );
    }

    #[test]
    fn a_time_that_comes_twice_runs_once_but_an_hourly_job_misses_no_hour() {
        assert_eq!(
            turns("30 1,13 * * *", "2027-11-07T04:00:00Z", 2),
            ["2027-11-07T05:30:00Z", "2027-11-07T18:30:00Z"]
        );
        assert_eq!(
            turns("0 * * * *", "2027-11-07T04:00:00Z", 3),
            ["2027-11-07T05:00:00Z", "2027-11-07T06:00:00Z", "2027-11-07T07:00:00Z"]
        );
    }
}
