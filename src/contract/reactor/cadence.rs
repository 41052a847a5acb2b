//! Reads a cadence in plain English, or gives up. It never guesses.

use std::str::FromStr;

use crate::contract::read::backticked;

const DAYS: [&str; 7] =
    ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
/// Each with the adverb for one of it, and its length in seconds.
const UNITS: [(&str, &str, u64); 5] = [
    ("second", "", 1),
    ("minute", "", 60),
    ("hour", "hourly", 3600),
    ("day", "daily", 86_400),
    ("week", "weekly", 604_800),
];
/// Words that bear on the time. One that is left over may change the meaning of the rest.
const TIMELY: &str = "second minute hour day week month quarter year monthly quarterly yearly \
    nightly night overnight morning afternoon evening noon midnight business working holiday twice \
    thrice time other except not never no unless until during between before after while when if \
    only through to first last utc gmt cet cest est edt et cst cdt ct mst mdt pst pdt pt bst ist \
    jst eastern central pacific timezone am pm bi semi half mon tue wed thu thur fri sat sun \
    january february march april june july august september october november december";

/// What follows `When` in a trigger's title.
pub fn trigger(text: &str) -> Option<String> {
    let is_cron = |line: &&str| line.contains(' ') && croner::Cron::from_str(line).is_ok();
    if let Some(line) = backticked(text).chain([text]).find(is_cron) {
        return Some(format!("cron \"{line}\""));
    }
    // What is in backticks is a name.
    let text = text.split('`').step_by(2).collect::<Vec<_>>().join(" ").to_lowercase();
    // "Monday-Friday" is not two days.
    let dashed: Vec<_> = text.split(['-', '–', '—']).map(str::trim).collect();
    let is_range = |pair: &[&str]| {
        singular(pair[0]).ends_with("day") && DAYS.iter().any(|day| pair[1].starts_with(day))
    };
    if dashed.windows(2).any(is_range) {
        return None;
    }
    let words = text.split(|it: char| it.is_whitespace() || ",;()*-–—".contains(it));
    let words: Vec<_> =
        words.map(|word| word.trim_matches(['.', ':'])).filter(|word| !word.is_empty()).collect();
    let (mut periods, mut times, mut days, mut rest) = (vec![], vec![], vec![], &words[..]);
    while let [word, after @ ..] = rest {
        let (one, before) = (singular(word), rest);
        rest = after;
        if let Some((seconds, after)) = period(before) {
            periods.push(seconds);
            rest = after;
        } else if let Some((time, after)) = time(before) {
            times.push(time);
            rest = after;
        } else if let Some(day) = DAYS.iter().position(|day| *day == one) {
            days.push((days.is_empty() || text.contains(" and ")).then(|| day.to_string())?);
        } else if one == "weekday" || one == "weekend" {
            days.push(if one == "weekday" { "1-5" } else { "0,6" }.into());
        } else if word.contains(|it: char| it.is_ascii_digit() || it == '/')
            || TIMELY.split(' ').any(|timely| timely == one || timely == *word)
                && (*word != "to" || !days.is_empty())
        {
            return None;
        }
    }
    periods.dedup();
    let days = days.join(",");
    match (&periods[..], &times[..], &*days) {
        ([seconds], [], "") => Some(format!("every {}", duration(*seconds))),
        ([86_400], [(hour, minute)], "") => Some(format!("cron \"{minute} {hour} * * *\"")),
        (_, _, "") => None,
        ([] | [86_400 | 604_800], [(hour, minute)], _) => {
            Some(format!("cron \"{minute} {hour} * * {days}\""))
        }
        _ => None,
    }
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').unwrap_or(word)
}

fn duration(seconds: u64) -> String {
    let (unit, _, length) =
        UNITS[..4].iter().rfind(|unit| seconds.is_multiple_of(unit.2)).unwrap_or(&UNITS[0]);
    format!("{}{}", seconds / length, &unit[..1])
}

/// In seconds, with the words that follow it.
fn period<'a>(words: &'a [&'a str]) -> Option<(u64, &'a [&'a str])> {
    let unit = |word: &str| UNITS.iter().find(|unit| unit.0 == singular(word)).map(|unit| unit.2);
    match words {
        ["every" | "each", word, rest @ ..] | ["once", "a" | "an" | "per", word, rest @ ..]
            if unit(word).is_some() =>
        {
            Some((unit(word)?, rest))
        }
        ["every", number, rest @ ..] => {
            let digits = number.find(|it: char| !it.is_ascii_digit()).unwrap_or(number.len());
            let count = number[..digits].parse::<u16>().ok().filter(|count| *count > 0)?;
            let (length, rest) = match &number[digits..] {
                "" => (unit(rest.first()?)?, &rest[1..]),
                short @ ("s" | "m" | "h" | "d" | "w") => {
                    (UNITS.iter().find(|unit| unit.0.starts_with(short))?.2, rest)
                }
                _ => return None,
            };
            Some((u64::from(count) * length, rest))
        }
        [word, rest @ ..] => Some((UNITS.iter().find(|unit| unit.1 == *word)?.2, rest)),
        [] => None,
    }
}

/// `at 09:00`, `at 9am` or `at 5:30 pm`, but not `at 9`.
fn time<'a>(words: &'a [&'a str]) -> Option<((u8, u8), &'a [&'a str])> {
    let (clock, half, rest) = match words {
        ["at", clock, half @ ("am" | "pm"), rest @ ..] => (*clock, *half, rest),
        ["at", word, rest @ ..] => {
            let clock = word.trim_end_matches(char::is_alphabetic);
            (clock, &word[clock.len()..], rest)
        }
        _ => return None,
    };
    let (hour, minute) = clock.split_once(':').or((!half.is_empty()).then_some((clock, "0")))?;
    let hour = match (hour.parse().ok()?, half) {
        (hour @ 0..24, "") => hour,
        (hour @ 1..=12, "am") => hour % 12,
        (hour @ 1..=12, "pm") => hour % 12 + 12,
        _ => return None,
    };
    let rest = rest.strip_prefix(&["local", "time"]).unwrap_or(rest);
    Some(((hour, minute.parse().ok().filter(|minute| *minute < 60)?), rest))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cadence_is_read_whole_or_not_at_all() {
        for (text, trigger) in [
            ("self-driven: refresh the menu at least daily.", "every 1d"),
            ("Hourly", "every 1h"),
            ("once a week", "every 7d"),
            ("every 15 minutes, to catch stragglers", "every 15m"),
            ("every 6h", "every 6h"),
            ("at 09:00 on weekdays", "cron \"0 9 * * 1-5\""),
            ("Every day at 12:30 am local time", "cron \"30 0 * * *\""),
            ("Mondays and Thursdays at 5pm", "cron \"0 17 * * 1,4\""),
            ("on `0 9 * * 1`", "cron \"0 9 * * 1\""),
            ("Monday-Friday at 09:00", ""),
            ("Monday to Friday at 09:00", ""),
            ("Monday–Friday at 09:00, and on demand", ""),
            ("daily at 9am, Mon-Fri", ""),
            ("daily at 9am in December", ""),
            ("daily at 9", ""),
            ("daily at 09:00 Europe/Lisbon", ""),
            ("twice daily", ""),
            ("bi-weekly", ""),
            ("every other day", ""),
            ("hourly on weekdays", ""),
            ("every hour during business hours", ""),
            ("daily, or hourly in a crisis", ""),
            ("every 0 minutes", ""),
            ("often enough that nothing is a week old", ""),
        ] {
            assert_eq!(super::trigger(text).unwrap_or_default(), trigger, "{text}");
        }
    }
}
