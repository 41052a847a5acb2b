//! The sections of a responsibility or a gateway.

use std::str::FromStr;

use super::item::{Item, flat, items, shown};
use super::name::{QUOTES, word};
use super::outline::{Part, Topic, stretches, title};
use super::port::{named, ports, token};
use super::wording::{backticked, has_word};
use crate::contract::reactor::fingerprint;
use crate::contract::standing::{
    ATOMIC, Emission, Facet, Need, Route, Schedule, Standing, WakeSource,
};
use crate::contract::{Kind, Service};
use crate::language::Fault;
use crate::language::cursor::Word;
use crate::language::markdown::Row;
use crate::language::spelling::quoted;

const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const CADENCES: [&str; 8] =
    ["hourly", "daily", "nightly", "weekly", "monthly", "quarterly", "every", "cadence"];

pub fn read(
    part: &Part,
    kind: Kind,
    id: Option<Word>,
    service: Service,
    faults: &mut Vec<Fault>,
) -> Standing {
    let texts = |topic| part.statements(&[topic]).iter().map(Item::whole).collect::<Vec<_>>();
    let (needs, (mut schedules, timezone)) = (needs(part), schedules(part, faults));
    let continuity = texts(Topic::Continuity);
    let mut wake = declared_wake(&continuity);
    for item in part.statements(&[Topic::Continuity]) {
        let text = item.whole();
        let is_alone = wake.is_none() && needs.is_empty() && kind == Kind::Responsibility;
        if has_word(&text, &["self-driven"]) || is_alone && has_word(&text, &CADENCES) {
            wake = wake.or(Some(WakeSource::Clock));
            schedules.push(Schedule::English { text, place: item.place });
        }
    }
    let otherwise = if kind == Kind::Gateway { WakeSource::External } else { WakeSource::Input };
    faults.extend(id.as_ref().and_then(check_id));
    for item in part.statements(&[Topic::Receives]) {
        if item.setting().is_some_and(|(key, _)| key == "event") {
            let fault =
                Fault::warning(item.place, "`Event` filters nothing: every payload wakes it");
            faults.push(fault.suggest("have the sender post only these events"));
        }
    }
    Standing {
        id: id.map(|id| id.text),
        fingerprint: fingerprint::exact(&service.prose),
        goal: texts(Topic::Goal).join(" "),
        service,
        script: None,
        facets: facets(part),
        needs,
        subscriptions: Vec::new(),
        wake: wake.unwrap_or(otherwise),
        continuity,
        schedules,
        timezone,
        routes: part.statements(&[Topic::Receives]).iter().flat_map(routes).collect(),
        emits: emits(part),
        criteria: texts(Topic::Criteria),
        constraints: texts(Topic::Invariants),
        fulfillment: None,
    }
}

/// The names that may be a responsibility's Fulfillment.
pub fn fulfillers(part: &Part) -> Vec<Word> {
    let names = |item: &Item| -> Vec<Word> {
        let text = item.whole();
        let alone = (!text.contains([' ', '`'])).then_some(&*text);
        backticked(&text).chain(alone).map(|name| word(name, item.place)).collect()
    };
    part.statements(&[Topic::Fulfillment]).iter().flat_map(names).collect()
}

fn check_id(Word { text, place }: &Word) -> Option<Fault> {
    let is_digit = |c: char| c.is_ascii_alphanumeric() && !"ILOUilou".contains(c);
    (text.len() != 26 || !text.chars().all(is_digit)).then(|| {
        Fault::warning(*place, format!("{} is not 26 Crockford base32 characters", quoted(text)))
            .suggest("correct the `id`, or leave it out")
    })
}

/// An entry point stays one whatever else wakes it. Otherwise the first that is named counts.
fn declared_wake(continuity: &[String]) -> Option<WakeSource> {
    let sources = [
        ("external-driven", WakeSource::External),
        ("input-driven", WakeSource::Input),
        ("self-driven", WakeSource::Clock),
    ];
    let first = |text: &String| {
        let text = text.to_lowercase();
        let found = sources.iter().filter_map(|(word, source)| Some((text.find(word)?, *source)));
        found.min_by_key(|(at, _)| *at).map(|(_, source)| source)
    };
    continuity.iter().filter_map(first).min_by_key(|source| *source != WakeSource::External)
}

fn prose(rows: &[Row]) -> String {
    flat(&rows.iter().map(|row| shown(&row.shown) + " ").collect::<String>())
}

fn facets(part: &Part) -> Vec<Facet> {
    let fields =
        |rows| ports(&items(rows), "a field", &mut Vec::new()).into_iter().map(|it| it.port);
    let mut facets =
        vec![Facet { name: ATOMIC.into(), description: String::new(), fields: Vec::new() }];
    for section in part.about(&[Topic::Maintains]) {
        let stretches = stretches(section.rows, 4..5);
        facets[0].description += &prose(stretches[0]);
        facets[0].fields.extend(fields(stretches[0]));
        facets.extend(stretches[1..].iter().map(|rows| Facet {
            name: title(&rows[0]).text,
            description: prose(&rows[1..]),
            fields: fields(&rows[1..]).collect(),
        }));
    }
    facets
}

fn needs(part: &Part) -> Vec<Need> {
    let mut needs = Vec::new();
    for section in part.about(&[Topic::Requires, Topic::Parameters]) {
        let stretches = stretches(section.rows, 4..5);
        let mut listed = items(stretches[0]);
        if listed.is_empty() && stretches.len() == 1 {
            listed.extend(super::item::paragraphs(stretches[0]));
        }
        for item in section.tail.iter().chain(&listed).filter(|item| !item.says_none()) {
            let text = item.whole();
            let first = [". ", " — ", "; "]
                .iter()
                .fold(&*text, |text, end| text.split(end).next().unwrap_or(text));
            let names = match named(item) {
                Some((names, _)) => names.into_iter().map(|name| name.text).collect(),
                None => backticked(first).map(String::from).collect(),
            };
            needs.push(Need { names, text, place: item.place, sources: Vec::new() });
        }
        needs.extend(stretches[1..].iter().map(|rows| {
            let Word { text, place } = title(&rows[0]);
            Need { names: vec![text], text: prose(&rows[1..]), place, sources: Vec::new() }
        }));
    }
    needs
}

/// With their time zone.
fn schedules(part: &Part, faults: &mut Vec<Fault>) -> (Vec<Schedule>, Option<String>) {
    let (mut schedules, mut zone) = (Vec::new(), None);
    for item in part.statements(&[Topic::Schedule]).iter().filter(|item| !item.says_none()) {
        let (key, value) = item.setting().unwrap_or_default();
        let value = backticked(&value).next().unwrap_or(&value).trim_matches(QUOTES).to_owned();
        match &*key {
            "timezone" => zone = Some(value),
            "cron" => match croner::Cron::from_str(&value) {
                Ok(_) => schedules.push(Schedule::Cron(value)),
                Err(error) => faults.push(
                    Fault::new(
                        item.place,
                        format!("{} is not a cron line: {error}", quoted(&value)),
                    )
                    .suggest("write five fields, as in `0 9 * * 1-5`"),
                ),
            },
            _ => schedules.push(Schedule::English { text: item.whole(), place: item.place }),
        }
    }
    (schedules, zone)
}

fn routes(item: &Item) -> Vec<Route> {
    let text = item.sentence().replace('`', " ");
    let words: Vec<&str> = text.split_whitespace().collect();
    let route = |pair: &[&str]| {
        let (method, path) = (pair[0].to_uppercase(), pair[1].trim_end_matches([',', '.', ':']));
        let is_route = METHODS.contains(&&*method) && path.starts_with('/');
        is_route.then(|| Route { method, path: path.into(), place: item.place })
    };
    words.windows(2).filter_map(route).collect()
}

fn emits(part: &Part) -> Vec<Emission> {
    let items = Some(part.items(&[Topic::Emits])).filter(|items| !items.is_empty());
    let items = items.unwrap_or_else(|| part.statements(&[Topic::Emits]));
    let names =
        items.iter().filter(|item| !item.says_none()).filter_map(|item| token(&mut item.cursor()));
    names.map(|(Word { text, place }, _)| Emission { name: text, place, target: None }).collect()
}
