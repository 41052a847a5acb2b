//! Fence languages and headings that are one slip away from meaning something.

use super::cursor::Cursor;
use super::layout::is_formal;
use super::line::Line;
use super::markdown::{Kind, Row, front_matter};
use super::operand::QUOTES;
use super::outline::acts;
use super::setting::{GATE, SETTINGS, misplaced_setting};
use super::signature::{TRIGGERS, Title};
use super::spelling::quoted;
use super::{Fault, Settings};
use crate::model::Place;

const CODE: [&str; 5] = ["python", "shell", "bash", "py", "sh"];

fn is_one_slip(word: &str, meant: &str) -> bool {
    word.len().abs_diff(meant.len()) <= 1 && strsim::osa_distance(word, meant) == 1
}

/// With another first letter, it is more likely another word: `date`, and not `gate`.
pub fn is_misspelling(word: &str, meant: &str) -> bool {
    word.chars().next() == meant.chars().next() && is_one_slip(word, meant)
}

fn inset(language: &str, meant: &str, effect: &str, place: Place) -> Fault {
    Fault::warning(place, format!("an inset in {} {effect}", quoted(language)))
        .suggest(format!("did you mean `{meant}`? If it is only an example, label it `text`"))
}

/// An inset that was probably meant as settings or a gate.
pub fn rules(language: &str, place: Place) -> Option<Fault> {
    let meant = [SETTINGS, GATE].into_iter().find(|meant| is_misspelling(language, meant))?;
    Some(inset(language, meant, "is only text", place))
}

/// Other tools keep their settings there.
pub fn settings_in_front_matter(file: &str) -> impl Iterator<Item = Fault> {
    Line::split(front_matter(file), 1).into_iter().filter_map(|line| {
        let (name, _) = line.text.split_once(':')?;
        let why = format!("front matter is not read, so this does not set {}", quoted(name));
        let fault =
            Fault::warning(line.place(), why).suggest("a setting goes in a `settings` inset");
        misplaced_setting(name, || fault)
    })
}

/// An inset that was probably meant to run.
pub fn code(language: &str, place: Place, settings: &Settings) -> Option<Fault> {
    let own = || settings.own_animators.values().filter_map(|own| own.reads.as_deref());
    // Any two letters are close to any other two, as `pl` is to `py`.
    if language.len() <= 2 || is_formal(language) || own().any(|read| read == language) {
        return None;
    }
    let meant = CODE.into_iter().chain(own()).find(|meant| is_one_slip(language, meant))?;
    Some(inset(language, meant, "is never run", place))
}

/// A heading that was probably meant as a trigger.
pub fn trigger(row: &Row) -> Option<Fault> {
    let mut title = matches!(row.kind, Kind::Heading { .. }).then(|| row.title())?;
    let start = title.skip_space();
    let mut word = || title.name("").ok().map(|word| word.text.to_lowercase());
    let (when, event) = (word()?, word()?);
    let meant = TRIGGERS.into_iter().find(|meant| match when.as_str() {
        "when" => is_misspelling(&event, meant) || meant.strip_suffix("ed") == Some(&event),
        _ => is_misspelling(&when, "when") && event == *meant,
    })?;
    // A bare word after it makes an English heading, such as "When change comes".
    let rest = title.skip_space().rest;
    let is_formal = title.at_end()
        || rest.starts_with(QUOTES.map(|(open, _)| open))
        || rest.contains(|character: char| character.is_ascii_digit() || "*/".contains(character));
    let mended = format!("When {meant} {rest}");
    (is_formal && Title::parse(Cursor::new(&mended, 1, 1)).is_ok()).then(|| {
        Fault::warning(title.since(start), "this heading is not a trigger, so it never fires")
            .suggest(format!("did you mean `When {meant}`? If not, start the title with `\\`"))
    })
}

/// A heading such as `To make report`, above code or a statement. `facet` starts with it.
pub fn spaced_name(facet: &[Row]) -> Option<Fault> {
    let (heading, body) = facet.split_first()?;
    let mut title = heading.title();
    let start = title.keyword("to").then(|| title.skip_space())?;
    let mut words = Vec::new();
    while !title.at_end() && !title.sees(&["with"]) {
        words.push(title.name("").ok()?.text);
    }
    let mut body = body.iter().take_while(|row| !matches!(row.kind, Kind::Heading { .. }));
    let runs = |row: &Row| match row.kind {
        Kind::Fence(_) => CODE.contains(&row.line.text.trim().trim_start_matches(['`', '~'])),
        kind => matches!(kind, Kind::Paragraph { .. }) && acts(row),
    };
    (words.len() > 1 && body.any(runs)).then(|| {
        Fault::warning(title.since(start), "this heading is not a method: a name has no spaces")
            .suggest(format!(
                "did you mean {}? If not, start the title with `\\`",
                quoted(&words.join("-"))
            ))
    })
}
