//! Parts of a method that are allowed, but can never have an effect.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::setting::Key;
use super::{Entity, Fault, Method, Part, Reading, Segment, Trigger, misspelt};

pub fn cron(method: &Method) -> Option<Fault> {
    let Some(Trigger::Cron(line)) = &method.trigger else { return None };
    let start = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
    croner::Cron::from_str(Trigger::zoned(line).1)
        .ok()?
        .find_next_occurrence(&start, true)
        .is_err()
        .then(|| {
            Fault::warning(method.place, "no date matches this cron line, so it never fires")
                .suggest("the fields are minute, hour, day of the month, month and day of the week")
        })
}

/// Each `on-failure` in a segment that no reply comes back to.
pub fn on_failure(method: &Method) -> impl Iterator<Item = Fault> {
    let follows_have = method.segments.iter().map(|before| !before.haves.is_empty());
    let segments = method.segments.iter().zip([false].into_iter().chain(follows_have));
    segments.filter_map(|(segment, follows_have)| {
        let place = segment.setting(Key::OnFailure).filter(|_| !follows_have)?.name.place;
        let fault =
            Fault::warning(place, "`on-failure` does nothing here: no Have comes before it");
        Some(fault.suggest("put it below the Have that may fail, or in config.md"))
    })
}

/// The misspelt insets of a segment. `reading` is `None` if that is not known yet.
pub fn insets(segment: &Segment, reading: Option<&Reading>, entity: &Entity) -> Vec<Fault> {
    let is_seen = matches!(reading, None | Some(Reading::Agent(_) | Reading::Human));
    let faults = segment.passages.iter().filter_map(|passage| {
        let (language, place) = (passage.language.as_deref()?, passage.place);
        let code = || misspelt::code(language, place, &entity.settings).filter(|_| !is_seen);
        misspelt::rules(language, place).or_else(code)
    });
    faults.collect()
}

/// For a method with text, of which no animator reads anything.
pub fn unread(method: &Method) -> Fault {
    let message = format!("no animator reads `{}`, so it would do nothing", method.name);
    match method.segments.iter().find_map(|segment| segment.programs.first()) {
        Some(program) => Fault::warning(method.place, message).suggest(format!(
            "add `{}` to its animators to run the code, or write a question for a person",
            program.animator
        )),
        None => Fault::new(method.place, message).suggest(
            "add a `python` or `sh` inset, or set `animator` to an agent or `human` for prose",
        ),
    }
}

/// A question in a segment that no animator reads, where the method would go on without an answer.
pub fn question(segment: &Segment) -> Option<Fault> {
    let asks = |part: &Part| matches!(part, Part::Text(text) if text.contains("?\n") || text.ends_with('?'));
    let mut prose = segment.passages.iter().filter(|passage| passage.language.is_none());
    let place = prose.find(|passage| passage.template.0.iter().any(asks))?.place;
    let fault =
        Fault::warning(place, "nobody is asked this question, so the method goes straight on");
    Some(fault.suggest("set `animator: human` in this segment, or put a remark in a comment"))
}
