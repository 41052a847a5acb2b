//! Text for an animator, and the statements after it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::binder::Binder;
use super::code::{self, Code, Inset};
use super::gate_lines::GateLines;
use super::layout::Cut;
use super::markdown::{Kind, Page};
use super::passage::{Passage, joined};
use super::setting::{self, GATE, Key, Reach, SETTINGS, Setting};
use super::{Entity, Fault, Gate, Scope, Settings, Statement, Template};
use crate::model::{Animator, Bindings, GardenPath, Place, Value, folder};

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
    /// A contract's plan, as JSON, which the engine conducts in place of statements.
    pub plan: Option<String>,
    pub(super) passages: Vec<Passage>,
    pub(super) overrides: Vec<Setting>,
    pub(super) gates: Vec<GateLines>,
    pub(super) programs: Vec<Program>,
    /// False when a parameter has that name.
    pub(super) status_is_replys: bool,
}

/// The insets for one animator.
#[derive(Debug)]
pub struct Program {
    pub animator: Animator,
    pub place: Place,
    pub code: Arc<Code>,
    pub faults: Vec<Fault>,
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
            plan: None,
            passages: Passage::read(page, cut.text.clone(), binder.names),
            overrides: Vec::new(),
            gates: Vec::new(),
            programs: Vec::new(),
            status_is_replys: !binder.is_parameter(Bindings::STATUS),
        };
        let insets = page.rows[cut.text].iter().filter_map(|row| match row.kind {
            Kind::Fence(fence) => Some((row.line.place(), &page.fences[fence])),
            _ => None,
        });
        let insets: Vec<_> = insets.collect();
        segment.read_insets(&insets, file, binder);
        if folder::is_contract(file.as_str()) {
            segment.read_generated(&insets);
        }
        let set = segment.overrides.iter().flat_map(|setting| &setting.items);
        let holes = segment.programs.iter().flat_map(|program| &program.code.holes);
        let moustaches = segment.prose().chain(set).flat_map(Template::moustaches).chain(holes);
        let gated = segment.gates.iter().flat_map(GateLines::moustaches);
        moustaches.chain(gated).for_each(|moustache| binder.check(moustache));

        binder.bind(Bindings::OUTPUT);
        let statements = cut.statements.into_iter();
        (segment.haves, segment.gotos) = statements
            .map(|(row, statement)| binder.statement(statement, page.rows[row].line.cursor()))
            .partition(|statement| statement.entity.is_some());
        segment.haves.iter().for_each(|have| binder.bind_results(have));
        segment
    }

    fn read_insets(&mut self, insets: &[(Place, &Inset)], file: &GardenPath, binder: &mut Binder) {
        let written_in = |language| insets.iter().filter(move |(_, it)| it.language == language);
        let settings = written_in(SETTINGS).map(|&(_, inset)| inset);
        let (overrides, faults) = setting::read(settings, file, Reach::Segment, binder.names);
        self.overrides = overrides;
        binder.faults.extend(faults);
        for &(place, inset) in written_in(GATE) {
            let (gate, faults) = GateLines::read(inset, place, file, binder.names);
            self.gates.push(gate);
            binder.faults.extend(faults);
        }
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

    pub(super) fn prose(&self) -> impl Iterator<Item = &Template> {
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
            setting
                .fill(|moustache| scope.text(moustache))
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

    /// Under `--animate` it cannot choose its animators, and `about` goes with the person.
    pub(super) fn own_settings(&self, entity: &Entity) -> impl Iterator<Item = &Setting> {
        let is_swapped = entity.is_swapped;
        let has_person = entity.settings.animators.contains(&Animator::Human);
        self.overrides.iter().filter(move |setting| match setting.key {
            Key::Animator => !is_swapped,
            Key::About => !is_swapped || has_person,
            _ => true,
        })
    }

    pub(super) fn setting(&self, key: Key) -> Option<&Setting> {
        self.overrides.iter().find(|setting| setting.key == key)
    }

    /// Its gate, filled in. Empty when it has none.
    pub fn gate(&self, scope: &Scope) -> Result<Gate, String> {
        let checks: Result<Vec<_>, _> = self.gates.iter().map(|gate| gate.checks(scope)).collect();
        Ok(Gate { checks: checks.map_err(|fault| fault.to_string())?.concat() })
    }

    /// The prose, filled in, as Markdown for a person.
    pub fn question(&self, scope: &Scope) -> Result<Value, String> {
        let passages = self.passages.iter().filter(|passage| passage.is_for_people());
        let filled = passages.map(|passage| Ok((passage, scope.fill(&passage.template)?)));
        Ok(joined(filled.collect::<Result<Vec<_>, String>>()?))
    }
}
