//! Cuts a page into components, and each into sections.

use std::ops::Range;

use super::item::{Item, items, shown};
use super::name::word;
use crate::language::Fault;
use crate::language::code::Inset;
use crate::language::cursor::Word;
use crate::language::markdown::{Kind, Page, Row};
use crate::language::spelling::quoted;
use crate::model::Place;

macro_rules! topics {
    ($($topic:ident $($title:literal)+,)+) => {
        /// What a section is about. The two dialects' titles for one thing share a topic.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Topic { $($topic),+ }
        const TITLES: &[(&str, Topic)] = &[$($(($title, Topic::$topic)),+),+];
    };
}

topics! {
    Description "Description", Guidance "Strategies" "Memory" "Payload",
    Invariants "Invariants" "Constraints",
    Requires "Requires", Parameters "Parameters", Ensures "Ensures", Returns "Returns",
    Errors "Errors", Environment "Environment", Runtime "Runtime", Shape "Shape", Tools "Tools",
    Skills "Skills", Execution "Execution", Services "Services", Patterns "Patterns",
    Wiring "Wiring", Slots "Slots", Config "Config", Delegation "Delegation",
    Fixtures "Fixtures", Expects "Expects", ExpectsNot "Expects Not", Goal "Goal",
    Maintains "Maintains", Continuity "Continuity", Criteria "Criteria",
    Fulfillment "Fulfillment" "Fulfilment", Schedule "Schedule", Receives "Receives",
    Emits "Emits", Payload "Payload",
}

pub struct Section<'p> {
    pub topic: Topic,
    pub place: Place,
    /// What follows a colon in the heading.
    pub tail: Option<Item<'p>>,
    pub rows: &'p [Row<'p>],
}

/// One component's share of a page.
#[derive(Default)]
pub struct Part<'p> {
    /// `None` for the file's own component.
    pub heading: Option<Word>,
    pub title: Option<Word>,
    pub sections: Vec<Section<'p>>,
    /// As it was written.
    pub text: String,
    pub faults: Vec<Fault>,
    fences: &'p [Inset],
}

/// Only `#` marks make a heading: a rule under a line of text is a separator.
pub fn depth(row: &Row) -> Option<usize> {
    match row.kind {
        Kind::Heading { depth } if row.line.text.trim_start().starts_with('#') => Some(depth),
        _ => None,
    }
}

pub fn title(row: &Row) -> Word {
    let cursor = row.title();
    let place =
        Place { line: cursor.line, column: cursor.column, width: cursor.rest.chars().count() };
    word(shown(cursor.rest).trim_matches('*'), place)
}

/// The file's own component comes first.
pub fn parts<'p>(page: &'p Page<'p>) -> Vec<Part<'p>> {
    let mut parts: Vec<Part> = Vec::new();
    for rows in stretches(&page.rows, 2..3) {
        let mut part = Part::read(rows, &page.fences);
        let Some(own) = parts.first_mut() else {
            parts.push(part);
            continue;
        };
        let heading = title(&rows[0]);
        if !part.sections.is_empty() {
            part.heading = Some(heading);
            parts.push(part);
            continue;
        }
        // With no section that means anything, it is documentation.
        own.text.push_str(&part.text);
        own.faults.append(&mut part.faults);
        if topic(&heading.text).is_some() {
            let message = format!("`## {}` is not a section, so it is ignored", heading.text);
            own.faults.push(Fault::warning(heading.place, message).suggest("start it with `###`"));
        }
    }
    parts
}

/// What comes before the first heading of these depths, and then each such heading with its rows.
pub fn stretches<'p>(rows: &'p [Row<'p>], depths: Range<usize>) -> Vec<&'p [Row<'p>]> {
    let opens = |&at: &usize| depth(&rows[at]).is_some_and(|depth| depths.contains(&depth));
    let cuts: Vec<_> =
        [0].into_iter().chain((0..rows.len()).filter(opens)).chain([rows.len()]).collect();
    cuts.windows(2).map(|cut| &rows[cut[0]..cut[1]]).collect()
}

fn topic(title: &str) -> Option<Topic> {
    TITLES.iter().find(|(known, _)| known.eq_ignore_ascii_case(title)).map(|&(_, topic)| topic)
}

fn misspelt(title: &str, place: Place) -> Option<Fault> {
    let (lower, slips) = (title.to_lowercase(), if title.len() < 8 { 1 } else { 2 });
    let (known, _) = TITLES.iter().find(|(known, _)| {
        known.len().abs_diff(title.len()) <= slips
            && strsim::osa_distance(&known.to_lowercase(), &lower) <= slips
    })?;
    let message = format!("{} is not a section, so it is only documentation", quoted(title));
    Some(Fault::warning(place, message).suggest(format!("did you mean `{known}`?")))
}

impl<'p> Part<'p> {
    fn read(rows: &'p [Row<'p>], fences: &'p [Inset]) -> Self {
        let mut part = Self { fences, ..Self::default() };
        for row in rows {
            part.text.push_str(row.line.text);
            part.text.push('\n');
        }
        for stretch in stretches(rows, 1..4).into_iter().skip(1) {
            let heading = title(&stretch[0]);
            match depth(&stretch[0]) {
                Some(1) => part.title = part.title.or(Some(heading)),
                Some(3) => part.open(&heading, &stretch[1..]),
                _ => {}
            }
        }
        part
    }

    fn open(&mut self, Word { text, place }: &Word, rows: &'p [Row<'p>]) {
        let (title, tail) = text.split_once(':').unwrap_or((text, ""));
        let column = place.column + title.chars().count() + 1;
        let tail = (!tail.is_empty()).then(|| Item::new(tail, place.line, column));
        let title = title.trim().trim_matches('*');
        match topic(title) {
            Some(topic) => self.sections.push(Section { topic, place: *place, tail, rows }),
            None => self.faults.extend(misspelt(title, *place)),
        }
    }

    /// A title that is used twice continues its section.
    pub fn about(&self, topics: &[Topic]) -> impl Iterator<Item = &Section<'p>> {
        self.sections.iter().filter(|section| topics.contains(&section.topic))
    }

    pub fn place_of(&self, topics: &[Topic]) -> Option<Place> {
        self.about(topics).next().map(|section| section.place)
    }

    pub fn items(&self, topics: &[Topic]) -> Vec<Item<'p>> {
        let items =
            |section: &Section<'p>| section.tail.clone().into_iter().chain(items(section.rows));
        self.about(topics).flat_map(items).collect()
    }

    /// Items and paragraphs alike.
    pub fn statements(&self, topics: &[Topic]) -> Vec<Item<'p>> {
        let mut all = self.items(topics);
        all.extend(self.about(topics).flat_map(|section| super::item::paragraphs(section.rows)));
        all.sort_by_key(|item| item.place);
        all
    }

    pub fn fences(&self, topics: &[Topic]) -> Vec<&'p Inset> {
        let fence = |row: &Row| match row.kind {
            Kind::Fence(index) => self.fences.get(index),
            _ => None,
        };
        self.about(topics).flat_map(|section| section.rows).filter_map(fence).collect()
    }
}
