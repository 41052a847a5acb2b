//! Tells from an agent's error whether to try again, to wait, or to log in.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Regex, RegexBuilder};

use crate::model::clip;

const TEXT_BYTES: usize = 1000;

pub struct Trouble {
    pub cause: Cause,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    LoggedOut,
    /// By the provider, until then.
    Limited(Option<Timestamp>),
    /// By the cap that it was given.
    Capped,
    Other,
}

fn pattern(source: &str) -> Regex {
    let built = RegexBuilder::new(source).unicode(false).case_insensitive(true).build();
    built.expect("the pattern is valid")
}

static STATUS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:status|statuscode|error|http)[:= ]+(401|429)\b"));
static LOGGED_OUT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"not logged in|invalid[ _-](x-)?api[ _-]key|api key (is )?(not valid|missing)|unauthenticated",
        r"|authentication[ _](failed|required)|(log|sign) in again|missing environment variable",
    ))
});
static LIMITED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(rate|usage)[ _-]limit|hit your [\w ]*limit|too many requests|resource_exhausted",
        r"|(your|insufficient)[\w ]*quota|^quota|quota exceeded for",
    ))
});
static DELAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:again|retry|retrying|resets?) (?:in|after) ((?:[\d.]+ ?[dhms][a-z]*,? ?)+)")
});
static INSTANT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:again|resets?) (?:at )?(\d{4}-[\d-]+T[\d:.]+(?:Z|[+-][\d:]+))"));
static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?:again|resets?) (?:at |on )?",
        r"(?:(?<month>[a-z]{3})[a-z]* (?<day>\d\d?)[a-z]*,? (?:(?<year>\d{4}),? )?(?:at )?)?",
        r"(?<hour>\d\d?)(?::(?<minute>\d\d))? ?(?<half>[ap]m)?(?: \((?<zone>[\w/+-]+)\))?",
    ))
});

impl Trouble {
    pub fn new(cause: Cause, text: &str) -> Self {
        Self { cause, text: clip(text.trim(), TEXT_BYTES) }
    }

    pub fn denied(tool: &str) -> Self {
        Self::new(Cause::Other, &format!("it stopped after it was denied the use of {tool}"))
    }

    /// From an error's text, and its HTTP status if that is known.
    pub fn read(text: &str, status: Option<u64>) -> Self {
        let status = status.or_else(|| STATUS.captures(text)?[1].parse().ok());
        let cause = if status == Some(401) || status != Some(429) && LOGGED_OUT.is_match(text) {
            Cause::LoggedOut
        } else if status == Some(429) || LIMITED.is_match(text) {
            Cause::Limited(reset_time(text, &ZonedDateTime::now()))
        } else {
            Cause::Other
        };
        Self::new(cause, text)
    }

    /// With a reset time that was given apart from the text.
    pub fn until(mut self, reset: Option<Timestamp>) -> Self {
        if let Cause::Limited(named) = &mut self.cause {
            *named = reset.or(*named);
        }
        self
    }
}

pub fn seconds_from_now(seconds: f64) -> Option<Timestamp> {
    Timestamp::now().checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?).ok()
}

fn reset_time(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Some(found) = INSTANT.captures(text) {
        return found[1].parse().ok();
    }
    // Some versions of Claude Code end the message with the second.
    if let Some(second) = text.rsplit_once('|').and_then(|(_, second)| second.trim().parse().ok()) {
        return Timestamp::from_second(second).ok();
    }
    if let Some(found) = DELAY.captures(text) {
        let delay = humantime::parse_duration(&found[1].replace(',', "").to_lowercase()).ok()?;
        return now.timestamp().checked_add(delay).ok();
    }
    let found = CLOCK.captures(text)?;
    let part = |name| found.name(name).map(|part| part.as_str());
    let now = match part("zone") {
        Some(zone) => now.with_time_zone(TimeZone::get(zone).ok()?),
        None => now.clone(),
    };
    let hour = &found["hour"];
    let time = match (part("minute"), part("half")) {
        (minute, Some(half)) => {
            Time::strptime("%I:%M%p", format!("{hour}:{}{half}", minute.unwrap_or("00")))
        }
        (minute, None) => Time::strptime("%H:%M", format!("{hour}:{}", minute?)),
    };
    let (time, today) = (time.ok()?, now.date());
    // What is left unsaid is the next such day or year.
    let dates = match part("month").zip(part("day")) {
        Some((month, day)) => [today.year(), today.year() + 1].map(|year| {
            let year = part("year").map_or(year.to_string(), String::from);
            Date::strptime("%Y %b %d", format!("{year} {month} {day}"))
        }),
        None => [Ok(today), today.tomorrow()],
    };
    let moments = dates.into_iter().flatten().map(|date| date.to_datetime(time));
    let mut moments = moments.flat_map(|moment| now.time_zone().to_timestamp(moment));
    // A time is given to the minute, so this minute has not passed.
    moments.find(|moment| moment.duration_until(now.timestamp()) < SignedDuration::from_mins(1))
}

#[cfg(test)]
mod tests {
    use super::{Cause, Trouble, reset_time};

    #[test]
    fn reset_times_are_read_as_providers_write_them() {
        let now = "2027-12-30T16:00:20+00:00[UTC]".parse().unwrap();
        for (text, reset) in [
            ("You've hit your limit · resets 3pm (America/New_York)", Some("2027-12-30T20:00:00Z")),
            ("You've hit your limit · resets 3pm", Some("2027-12-31T15:00:00Z")),
            ("Weekly limit · resets Jan 2, 9:30am (UTC)", Some("2028-01-02T09:30:00Z")),
            ("Try again at 4:00 PM.", Some("2027-12-30T16:00:00Z")),
            ("or try again at Jan 5th, 2028 12:05 AM.", Some("2028-01-05T00:05:00Z")),
            ("it resets at 17:45", Some("2027-12-30T17:45:00Z")),
            ("resets at 2028-02-01T00:00:00Z.", Some("2028-02-01T00:00:00Z")),
            ("Your quota will reset after 2h3m4s.", Some("2027-12-30T18:03:24Z")),
            ("Please retry in 34.5s.", Some("2027-12-30T16:00:54.5Z")),
            ("Try again in 1 day, 2 hours.", Some("2027-12-31T18:00:20Z")),
            ("Claude AI usage limit reached|1830297600", Some("2028-01-01T00:00:00Z")),
            ("Try again later", None),
            ("resets 5 times", None),
            ("resets 99pm", None),
            ("retry in 99999999999999999999d", None),
        ] {
            assert_eq!(reset_time(text, &now), reset.map(|time| time.parse().unwrap()), "{text}");
        }
    }

    #[test]
    fn an_error_is_known_by_its_status_or_its_words() {
        for (text, cause) in [
            ("unexpected status 401 Unauthorized", Cause::LoggedOut),
            ("Not logged in · Please run /login", Cause::LoggedOut),
            ("exceeded retry limit, last status: 429", Cause::Limited(None)),
            ("You exceeded your current quota", Cause::Limited(None)),
            ("cannot write: Disk quota exceeded", Cause::Other),
            ("cannot reach http://127.0.0.1:429/v1", Cause::Other),
        ] {
            assert_eq!(Trouble::read(text, None).cause, cause, "{text}");
        }
    }
}
