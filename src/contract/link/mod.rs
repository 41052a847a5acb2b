//! Joins what the files say into a library: names are resolved, and each component is planned.

mod catalog;
mod course;
mod family;
mod forme;
mod instance;
mod matching;
mod nearby;
mod order;
mod pinned;
mod record;
#[cfg(test)]
mod tests;
mod topology;
mod trial;
mod verdict;

use self::catalog::Catalog;
use self::course::Draft;
use super::{Component, Library, Plan, Port};
use crate::language::SourceFile;
use crate::language::source::tidy;
use crate::model::{EntityName, Severity};

impl Library {
    /// `methods` are the PROMPTRAN entities that have `run`, each with its parameters.
    pub fn read(files: &[SourceFile], methods: &[(EntityName, Vec<Port>)]) -> Self {
        let mut catalog = Catalog::read(files, methods);
        instance::take_ports(&mut catalog);
        let units = 0..catalog.units.len();
        let mut drafts: Vec<Draft> = units.map(|unit| Draft::of(&catalog, unit)).collect();
        topology::connect(&catalog, &mut drafts);
        family::inherit(&catalog, &mut drafts);
        let components = drafts
            .into_iter()
            .map(|draft| (catalog.units[draft.unit].entity.clone(), component(draft)));
        Self { components: components.collect() }
    }
}

fn component(mut draft: Draft) -> Component {
    let (catalog, at) = (draft.catalog, draft.unit);
    let (unit, path) = (&catalog.units[at], catalog.path(at));
    let declaration = &unit.declaration;
    let faults = declaration.faults.iter().cloned().chain(draft.faults.drain(..));
    let mut diagnostics: Vec<_> =
        faults.map(|fault| catalog.files[unit.file].diagnose(fault)).collect();
    diagnostics.append(&mut draft.elsewhere);
    tidy(&mut diagnostics);
    let is_sound = diagnostics.iter().all(|it| it.severity == Severity::Warning);
    let course = draft.course.take().filter(|_| is_sound);
    let manifest = course.as_ref().map(|course| record::manifest(&draft, course, &diagnostics));
    let plan = course.map(|course| Plan {
        name: declaration.name.text.clone(),
        file: path.clone(),
        inputs: course::ports(&declaration.inputs),
        outputs: course::ports(&declaration.outputs),
        files: record::files(&draft, manifest.as_ref()),
        course,
    });
    let uses = draft.used_units().map(|unit| catalog.units[unit].entity.clone()).collect();
    Component {
        name: declaration.name.text.clone(),
        file: path.clone(),
        line: declaration.name.place.line,
        kind: declaration.kind,
        description: declaration.description.clone(),
        is_inline: unit.top != at,
        diagnostics,
        plan,
        service: course::is_service(declaration).then(|| declaration.service.clone()),
        uses,
        manifest: manifest.filter(|_| declaration.kind != super::Kind::Test),
        standing: draft.standing,
        tools: draft.equipment.tools,
        skills: draft.equipment.skills,
        environment: draft.equipment.environment,
    }
}
