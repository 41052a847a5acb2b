//! Casts and settings, from `garden.md` down through each `config.md`.

use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::value::RawValue;
use unicode_normalization::UnicodeNormalization;

use super::animators::Facet;
use super::binder::Binder;
use super::code::Inset;
use super::cursor::Word;
use super::gate_lines::misplaced;
use super::link::{Joining, unnamed};
use super::markdown::{HIDDEN, Kind, Page, Row};
use super::moustache::is_name_character;
use super::operand::unquoted;
use super::scope::{ME, RUN};
use super::setting::{self, GATE, Reach, SETTINGS};
use super::signature::Signature;
use super::source::File;
use super::spelling::quoted;
use super::{Fault, Limits, Names, OwnAnimators, Settings, SourceFile, Template, json, misspelt};
use crate::model::{Args, Diagnostic, EntityName, GardenPath, Place, fold, json_fault};

/// What holds at one level of a garden, and is handed down from there.
#[derive(Clone, Default)]
pub struct Config {
    pub casts: Args,
    pub settings: Settings,
    pub limits: Limits,
    pub joining: Joining,
    pub sets_concurrency: bool,
    problems: Vec<Diagnostic>,
    suspects: Vec<Rc<Suspect>>,
}

/// A cast named like a setting, which is an error unless something at or below it uses it.
struct Suspect {
    name: String,
    problem: Diagnostic,
    is_used: Cell<bool>,
}

impl Config {
    pub fn of_garden(source: &SourceFile) -> Self {
        let mut config = Self::default();
        config.read(source, Reach::Garden);
        config
    }

    /// `me` is never inherited, since it would name another entity.
    pub fn of_entity(&self, name: &EntityName, source: Option<&SourceFile>) -> Self {
        let mut config = self.clone();
        config.casts.insert(ME.to_owned(), name.as_str().into());
        source.into_iter().for_each(|source| config.read(source, Reach::Entity));
        config
    }

    pub fn note_use(&self, cast: &str) {
        let suspects = self.suspects.iter().filter(|suspect| suspect.name == cast);
        suspects.for_each(|suspect| suspect.is_used.set(true));
    }

    /// Complete only when every entity below has noted the casts that it uses.
    pub fn problems(&self) -> impl Iterator<Item = Diagnostic> {
        let unused = self.suspects.iter().filter(|suspect| !suspect.is_used.get());
        self.problems.iter().chain(unused.map(|suspect| &suspect.problem)).cloned()
    }

    fn read(&mut self, source: &SourceFile, reach: Reach) {
        let file = File::open(source, &mut self.problems);
        let page = Page::of_file(&file.text);
        let (mut casts, mut faults, mut insets) = (Vec::new(), page.faults.clone(), Vec::new());
        faults.extend(misspelt::settings_in_front_matter(&file.text));
        let (mut facets, mut rows) = (Vec::new(), page.rows.iter().enumerate());
        while let Some((index, row)) = rows.next() {
            if let Some(facet) = Facet::at(&page, index) {
                rows.by_ref().take(facet.length - 1).for_each(drop);
                facets.push(facet);
            }
            match row.kind {
                Kind::Item => casts.extend(listed_cast(&page.rows[index..])),
                Kind::Fence(fence) => match (&page.fences[fence], row.line.place()) {
                    (inset, _) if inset.language == SETTINGS => insets.push(inset),
                    (inset, place) if inset.language == GATE => faults.push(misplaced(place)),
                    (inset, place) if inset.language == "json" => match json_casts(inset, place) {
                        Ok(more) => casts.extend(more),
                        Err(fault) => faults.push(fault),
                    },
                    (inset, place) => faults.extend(misspelt::rules(&inset.language, place)),
                },
                _ => {}
            }
        }
        self.cast(casts, &file, &mut faults);
        self.define(&facets, reach, &mut faults);
        self.set(&insets, &file.path, reach, &mut faults);
        self.problems.extend(faults.into_iter().map(|fault| file.diagnose(fault)));
    }

    fn cast(&mut self, casts: Vec<(Word, String)>, file: &File, faults: &mut Vec<Fault>) {
        let mut own = Args::new();
        for (Word { text: name, place }, value) in casts {
            let fault = |why: &str| Fault::new(place, format!("the cast {} {why}", quoted(&name)));
            if name.is_empty() || !name.chars().all(is_name_character) {
                faults.push(fault("is not a name").suggest("use letters, digits, `-` and `_`"));
            } else if name == RUN {
                faults.push(fault("would hide the run's ID").suggest("choose another name"));
            } else if own.insert(name.clone(), value.into()).is_some() {
                faults.push(fault("is given twice").suggest("remove one of them"));
            } else if let Some(fault) = setting::misplaced_setting(&name, || {
                fault("is named like a setting, and nothing uses it")
            }) {
                let problem = file.diagnose(fault.suggest("a setting goes in a `settings` inset"));
                self.suspects.push(Rc::new(Suspect { name, problem, is_used: Cell::new(false) }));
            }
        }
        self.casts.extend(own);
    }

    fn names(&self) -> Names {
        Names { casts: self.casts.keys().cloned().collect(), ..Names::default() }
    }

    fn define(&mut self, facets: &[Facet], reach: Reach, faults: &mut Vec<Fault>) {
        if reach != Reach::Garden {
            let misplaced = |facet: &Facet| {
                Fault::new(facet.name.place, "an animator cannot be defined for one entity")
                    .suggest("move this facet to garden.md")
            };
            return faults.extend(facets.iter().map(misplaced));
        }
        let (mut own, names) = (OwnAnimators::new(), self.names());
        for facet in facets {
            let animator = facet.read(&own, &names).map_err(|fault| faults.push(fault));
            own.insert(fold(&facet.name.text), animator.unwrap_or_else(|()| facet.placeholder()));
        }
        self.settings.own_animators = own.into();
    }

    fn set(&mut self, insets: &[&Inset], file: &GardenPath, reach: Reach, faults: &mut Vec<Fault>) {
        if insets.is_empty() {
            return;
        }
        let mut names = self.names();
        let (settings, unread) = setting::read(insets.iter().copied(), file, reach, &names);
        faults.extend(unread.into_iter().chain(unnamed(&settings)));
        let no_parameters = Signature::new("", &[]);
        let mut binder = Binder::new(&mut names, &no_parameters, std::iter::empty());
        for setting in &settings {
            self.sets_concurrency |= setting.key == setting::Key::Concurrency;
            let before = binder.faults.len();
            setting.items.iter().flat_map(Template::moustaches).for_each(|m| binder.check(m));
            match setting.constant(&self.casts) {
                Some(items) if reach == Reach::Garden => faults.extend(
                    setting
                        .apply_to_garden(
                            items,
                            &mut self.settings,
                            &mut self.limits,
                            &mut self.joining,
                        )
                        .err(),
                ),
                Some(items) => faults.extend(setting.apply(items, &mut self.settings).err()),
                None if binder.faults.len() > before => {}
                None => faults.push(Fault::new(setting.place, "the cast has no such JSON field")),
            }
        }
        binder.casts.iter().for_each(|cast| self.note_use(cast));
        faults.append(&mut binder.faults);
    }
}

/// `- name: value` or `- name = value`, and any indented lines that carry the value on.
fn listed_cast(rows: &[Row]) -> Option<(Word, String)> {
    let mut cursor = rows[0].shown_from(0);
    cursor.skip_space();
    cursor.take_while(|character| !character.is_whitespace());
    cursor.skip_space();
    let emphasis = cursor.take_while(|character| matches!(character, '`' | '*'));
    let name = cursor.name("").ok()?;
    let is_closed = cursor.sign(emphasis);
    let is_cast = !cursor.rest.starts_with("://") && (cursor.sign(":") || cursor.sign("="));
    if !is_cast || !(is_closed || cursor.sign(emphasis)) {
        return None;
    }
    let wrapped =
        rows[1..].iter().take_while(|row| row.kind == Kind::Nested && row.line.depth() > 0);
    let lines = std::iter::once(cursor.rest).chain(wrapped.map(|row| &*row.shown));
    let value = lines.map(str::trim).collect::<Vec<_>>().join(" ").replace(HIDDEN, "");
    Some((name, unquoted(&value).to_owned()))
}

fn json_casts(inset: &Inset, opener: Place) -> Result<Vec<(Word, String)>, Fault> {
    let object: IndexMap<String, &RawValue> =
        serde_json::from_str(&inset.text).map_err(|error| {
            let line = inset.line + error.line().saturating_sub(1);
            let place = Place { line, column: inset.indent + error.column().max(1), width: 1 };
            let why = json_fault(&inset.text, &error);
            Fault::new(place, format!("this inset is not a JSON object: {why}"))
                .suggest("write casts as `{\"name\": \"value\"}`")
        })?;
    let cast = |(name, value): (String, &RawValue)| {
        (Word { text: name.nfc().collect(), place: opener }, json::text_of(value))
    };
    Ok(object.into_iter().map(cast).collect())
}
