//! Text for an animator, and the statements after it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::binder::Binder;
use super::code::{self, Code, Inset};
use super::layout::Cut;
use super::markdown::{Kind, Page};
use super::passage::{Passage, joined};
use super::setting::{self, GATE, Key, SETTINGS, Setting};
use super::{Entity, Fault, Moustache, Origin, Scope, Settings, Statement, Suffix, Template};
use crate::model::{Animator, Bindings, GardenPath, Place, Value};

#[derive(Debug)]
pub struct Segment {
    /// Its lines in the file, with its statements.
    pub lines: Range<usize>,
    /// It has nothing but statements, comments and blank lines. When a guard before it is false,
    /// its statements are performed in the same activation.
    pub blank: bool,
    /// Tried in order, until a guard holds. All but the last are guarded.
    pub gotos: Vec<Statement>,
    /// After `gotos`: a Have, and each `And have` beside it.
    pub haves: Vec<Statement>,
    pub(super) passages: Vec<Passage>,
    pub(super) overrides: Vec<Setting>,
    programs: Vec<Program>,
    /// False when a parameter has that name.
    status_is_replys: bool,
}

/// The insets for one animator.
#[derive(Debug)]
struct Program {
    animator: Animator,
    place: Place,
    code: Arc<Code>,
    faults: Vec<Fault>,
}

/// What an animator finds in a segment.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Code(Arc<Code>),
    Human,
    Nobody,
}

impl Segment {
    pub(super) fn bind(
        cut: Cut,
        lines: Range<usize>,
        page: &Page,
        file: &GardenPath,
        binder: &mut Binder,
    ) -> Self {
        let mut segment = Self {
            lines,
            blank: cut.blank,
            gotos: Vec::new(),
            haves: Vec::new(),
            passages: Passage::read(page, cut.text.clone(), binder.names),
            overrides: Vec::new(),
            programs: Vec::new(),
            status_is_replys: !binder.is_parameter(Bindings::STATUS),
        };
        let insets = page.rows[cut.text].iter().filter_map(|row| match row.kind {
            Kind::Fence(fence) => Some((row.line.place(), &page.fences[fence])),
            _ => None,
        });
        segment.read_insets(&insets.collect::<Vec<_>>(), file, binder);
        let set = segment.overrides.iter().flat_map(|setting| &setting.items);
        let holes = segment.programs.iter().flat_map(|program| &program.code.holes);
        let moustaches = segment.prose().chain(set).flat_map(Template::moustaches).chain(holes);
        moustaches.for_each(|moustache| binder.check(moustache));

        binder.bind(Bindings::OUTPUT);
        let statements = cut.statements.into_iter();
        (segment.haves, segment.gotos) = statements
            .map(|(row, statement)| binder.statement(statement, page.rows[row].line.cursor()))
            .partition(|statement| statement.entity.is_some());
        segment.haves.iter().for_each(|have| binder.bind_results(have));
        segment
    }

    fn read_insets(&mut self, insets: &[(Place, &Inset)], file: &GardenPath, binder: &mut Binder) {
        for &(place, inset) in insets {
            match inset.language.as_str() {
                SETTINGS => {
                    binder.faults.extend(setting::read(inset, binder.names, &mut self.overrides));
                }
                GATE => binder.faults.push(setting::gate(place)),
                _ => {}
            }
        }
        let is_wide = |set: &mut Setting| matches!(set.key, Key::Concurrency | Key::MaxActivations);
        binder.faults.extend(self.overrides.extract_if(.., is_wide).map(
            |Setting { name, .. }| {
                Fault::new(name.place, format!("`{}` cannot be set for one segment", name.text))
                    .suggest("set it in config.md or garden.md")
            },
        ));
        for animator in [Animator::Python, Animator::Shell] {
            let (places, own): (Vec<Place>, Vec<Inset>) = insets
                .iter()
                .filter(|(_, inset)| code::reader(&inset.language).as_ref() == Some(&animator))
                .map(|&(place, inset)| (place, inset.clone()))
                .unzip();
            if let Some(&place) = places.first() {
                let (code, faults) = code::prepare(animator.clone(), file, &own, binder.names);
                self.programs.push(Program { animator, place, code: Arc::new(code), faults });
            }
        }
    }

    fn prose(&self) -> impl Iterator<Item = &Template> {
        let passages = self.passages.iter().filter(|passage| passage.is_for_people());
        passages.map(|passage| &passage.template)
    }

    pub(super) fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.gotos.iter().chain(&self.haves)
    }

    /// The entity's settings, under this segment's own.
    pub fn settings<'a>(
        &self,
        entity: &'a Entity,
        scope: &Scope,
    ) -> Result<Cow<'a, Settings>, String> {
        let mut settings = self.inherited(entity);
        for setting in self.own_settings(entity) {
            let items = setting.items.iter().map(|item| {
                let value = item.fill(|moustache| scope.value(moustache));
                let value = value.map_err(|why| Fault::new(setting.place, why))?;
                Ok(value.resolve(scope.root).into_owned())
            });
            items
                .collect::<Result<_, Fault>>()
                .and_then(|items| setting.apply(items, settings.to_mut()))
                .map_err(|fault| fault.to_string())?;
        }
        Ok(settings)
    }

    /// An entity's `choices` are for its text. A segment without any has nothing to choose.
    pub(super) fn inherited<'a>(&self, entity: &'a Entity) -> Cow<'a, Settings> {
        let mut settings = Cow::Borrowed(&entity.settings);
        if self.blank && !settings.choices.is_empty() {
            settings.to_mut().choices.clear();
        }
        settings
    }

    pub(super) fn own_settings(&self, entity: &Entity) -> impl Iterator<Item = &Setting> {
        let is_swapped = entity.is_swapped;
        self.overrides.iter().filter(move |setting| !is_swapped || setting.key != Key::Animator)
    }

    pub fn reading(&self, settings: &Settings) -> Result<Reading, String> {
        self.read(settings)
            .map_err(|faults| faults.iter().map(Fault::to_string).collect::<Vec<_>>().join("\n"))
    }

    pub(super) fn read(&self, settings: &Settings) -> Result<Reading, Vec<Fault>> {
        if let [first, second] = self.programs.as_slice()
            && [first, second].iter().all(|program| settings.animators.contains(&program.animator))
        {
            let (place, one, other) =
                (first.place.max(second.place), &first.animator, &second.animator);
            let fault =
                Fault::new(place, format!("this segment has both {one} and {other} insets"));
            return Err(vec![
                fault.suggest("only one would run: keep one, or set `animator` to it"),
            ]);
        }
        for animator in &settings.animators {
            match self.programs.iter().find(|program| program.animator == *animator) {
                Some(Program { faults, .. }) if !faults.is_empty() => return Err(faults.clone()),
                Some(program) => return Ok(Reading::Code(program.code.clone())),
                None if *animator == Animator::Human && self.prose().next().is_some() => {
                    return Ok(Reading::Human);
                }
                None => {}
            }
        }
        if settings.choices.is_empty() {
            return Ok(Reading::Nobody);
        }
        let own = self.overrides.iter().find(|setting| setting.key == Key::Choices);
        let start = Place { line: self.lines.start, ..Place::START };
        let place = own.map_or(start, |setting| setting.name.place);
        let fault = Fault::new(place, "this segment has `choices`, but no animator reads it");
        Err(vec![fault.suggest("add code, or a question and the setting `animator: human`")])
    }

    /// The prose, filled in, as Markdown for a person.
    pub fn question(&self, scope: &Scope) -> Result<Value, String> {
        let value = |moustache: &Moustache| {
            scope.value(moustache).map_err(|why| Fault::new(moustache.place, why).to_string())
        };
        let passages = self.passages.iter().filter(|passage| passage.is_for_people());
        let filled = passages.map(|passage| Ok((passage, passage.template.fill(value)?)));
        Ok(joined(filled.collect::<Result<Vec<_>, String>>()?))
    }

    /// Whether the status of the call just before this segment, which has this `as` name, appears
    /// in what `reading` reads or in the segment's statements.
    pub fn heeds(&self, reading: &Reading, result: Option<&str>) -> bool {
        let is_status = |moustache: &Moustache| {
            let name = moustache.name.as_str();
            moustache.origin == Origin::Method
                && match moustache.suffix {
                    Suffix::Status | Suffix::Statuses => {
                        name == Bindings::REPLY || Some(name) == result
                    }
                    _ => name == Bindings::STATUS && self.status_is_replys,
                }
        };
        let is_read = match reading {
            Reading::Code(code) => code.holes.iter().any(is_status),
            Reading::Human => self.prose().flat_map(Template::moustaches).any(is_status),
            Reading::Nobody => false,
        };
        let operands = self.statements().flat_map(|s| s.outer_operands().chain(s.inner_operands()));
        is_read || operands.flat_map(|operand| operand.template.moustaches()).any(is_status)
    }
}
