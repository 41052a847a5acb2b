//! Short forms of times and calls.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::Call;

pub const SPINNER_FRAME: Duration = Duration::from_millis(100);

pub fn spinner(now: Timestamp) -> &'static str {
    const FRAMES: [&str; 10] = ["⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"];
    let frame = u128::from(now.as_millisecond().unsigned_abs()) / SPINNER_FRAME.as_millis();
    FRAMES[(frame % FRAMES.len() as u128) as usize]
}

/// Zero if the clock was set back.
pub fn between(start: Timestamp, end: Timestamp) -> Duration {
    end.duration_since(start).try_into().unwrap_or_default()
}

pub fn duration(time: Duration) -> String {
    let two = |large, unit, small, small_unit| match small {
        0 => format!("{large}{unit}"),
        _ => format!("{large}{unit}{small:02}{small_unit}"),
    };
    match time.as_secs() {
        0 if time.as_millis() == 0 => "<1ms".into(),
        0 => format!("{}ms", time.as_millis()),
        seconds @ 1..10 => format!("{seconds}.{}s", time.subsec_millis() / 100),
        seconds @ 10..60 => format!("{seconds}s"),
        seconds @ 60..3600 => two(seconds / 60, "m", seconds % 60, "s"),
        seconds => two(seconds / 3600, "h", seconds / 60 % 60, "m"),
    }
}

pub fn clock(at: Timestamp, zone: &TimeZone) -> String {
    zone.to_datetime(at).strftime("%H:%M:%S").to_string()
}

/// The time of day, after the date unless that is today.
pub fn when(at: Timestamp, now: Timestamp, zone: &TimeZone) -> String {
    match zone.to_datetime(at).date() {
        date if date == zone.to_datetime(now).date() => clock(at, zone),
        date => format!("{} {}", date.strftime("%b %-d"), clock(at, zone)),
    }
}

/// `order=W-1 round=2`
pub fn args(call: &Call) -> String {
    let args = call.args.iter().map(|(name, value)| format!("{name}={}", value.relative()));
    args.collect::<Vec<_>>().join(" ")
}

/// `open order=W-1`
pub fn call(call: &Call) -> String {
    format!("{} {}", call.method, args(call))
}

/// A notice without the command that it suggests, which is shown parsed instead.
pub fn without_command(notice: &str) -> String {
    let Some((before, command)) = notice.split_once("garden chirp ") else { return notice.into() };
    let after = command.rsplit_once('\'').map_or("", |(_, after)| after);
    format!("{}{}", before.trim_end_matches([' ', ':', '`']), after.trim_start_matches('`'))
}
