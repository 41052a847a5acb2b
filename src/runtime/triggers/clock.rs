//! `When cron` and `When every`. However many turns were missed, one message is sent for them,
//! and none while the last one's run is still going.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Source;
use crate::engine::{Input, TriggerMark};
use crate::language::Trigger;
use crate::model::{Item, RunId};
use crate::runtime::Runtime;
use crate::runtime::turns::instant_of;

struct Clock {
    source: Source,
    trigger: Trigger,
}

#[derive(Default)]
pub struct Clocks {
    all: Vec<Clock>,
    /// By their places in `all`. A cron line that will never match again is left out.
    coming: BTreeSet<(Timestamp, usize)>,
    /// Those that are overdue, by the run that each waits for.
    behind: HashMap<RunId, (Timestamp, usize)>,
}

impl Clocks {
    pub(super) fn due(&self) -> Option<Instant> {
        self.coming.first().map(|&(due, _)| instant_of(due))
    }

    pub fn run_ended(&mut self, run: RunId) {
        self.coming.extend(self.behind.remove(&run));
    }

    fn wind(&mut self, place: usize, fired: Timestamp) {
        let due = next_turn(&self.all[place].trigger, fired, TimeZone::system());
        self.coming.extend(due.map(|due| (due, place)));
    }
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
        self.triggers.clocks = Clocks::default();
        for (place, (source, trigger)) in clocks.into_iter().enumerate() {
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
            self.triggers.clocks.all.push(Clock { source, trigger });
            self.triggers.clocks.wind(place, fired);
        }
    }

    pub(super) fn fire_clocks(&mut self, now: Timestamp) {
        let due = self.triggers.clocks.coming.extract_if(..=(now, usize::MAX), |_| true);
        for (due, place) in due.collect::<Vec<_>>() {
            let source = &self.triggers.clocks.all[place].source;
            if let Some(run) = self.run_going(source) {
                self.triggers.clocks.behind.insert(run, (due, place));
                continue;
            }
            let since = self.marked(source, TriggerMark::Succeeded).unwrap_or(now);
            let mut message =
                source.message([("now", local(now).into()), ("since", local(since).into())]);
            message.marks.push((TriggerMark::Fired.name(&source.title), now.to_string()));
            self.decide_surely(Input::Receive(message));
            self.triggers.clocks.wind(place, now);
        }
    }

    fn run_going(&self, source: &Source) -> Option<RunId> {
        let state = self.engine.state();
        state.items_in(&source.entity).find_map(|item| match item {
            Item::Run(run) if run.trigger.as_ref() == Some(&source.title) => {
                (state.live_in(run.id) > 0).then_some(run.id)
            }
            _ => None,
        })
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
