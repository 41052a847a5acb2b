//! Decides how each component runs.

use indexmap::IndexMap;

use super::catalog::{Catalog, Target};
use super::{forme, instance, trial};
use crate::contract::read::{Declaration, Declared, Equipment, leaf};
use crate::contract::script;
use crate::contract::{Callee, Course, Kind, Port, Refusal, Script, Standing, Way};
use crate::language::Fault;
use crate::language::cursor::Word;
use crate::language::spelling::quoted;
use crate::model::{Diagnostic, Place, Severity};

/// A component while it is being linked.
pub struct Draft<'c> {
    pub catalog: &'c Catalog<'c>,
    pub unit: usize,
    pub course: Option<Course>,
    pub standing: Option<Box<Standing>>,
    pub uses: Vec<Use>,
    pub equipment: Equipment,
    pub faults: Vec<Fault>,
    /// Its faults that lie in another file: an instance's, in its pattern.
    pub elsewhere: Vec<Diagnostic>,
}

pub struct Use {
    pub name: Word,
    pub target: Target,
}

pub fn ports(declared: &[Declared]) -> Vec<Port> {
    declared.iter().map(|it| it.port.clone()).collect()
}

/// Whether one agent does its work.
pub fn is_service(it: &Declaration) -> bool {
    matches!(it.kind, Kind::Service | Kind::Function | Kind::System)
        && it.script.is_none()
        && it.instance.is_none()
        && it.listed.is_empty()
}

impl<'c> Draft<'c> {
    pub fn of(catalog: &'c Catalog<'c>, unit: usize) -> Self {
        let it = &catalog.units[unit].declaration;
        let mut draft = Self {
            catalog,
            unit,
            course: None,
            standing: it.standing.clone(),
            uses: Vec::new(),
            equipment: it.equipment.clone(),
            faults: Vec::new(),
            elsewhere: Vec::new(),
        };
        draft.course = match it.kind {
            Kind::Test => trial::course(&mut draft),
            Kind::Pattern => {
                draft.listed(unit);
                None
            }
            Kind::Responsibility | Kind::Gateway => {
                let script = draft.script(unit, IndexMap::new());
                if script.is_none() && it.fulfillers.is_empty() {
                    draft.warn_of_delegates();
                }
                draft.standing.iter_mut().for_each(|standing| standing.script.clone_from(&script));
                None
            }
            _ if is_service(it) => Some(draft.service()),
            _ if it.instance.is_some() => instance::course(&mut draft),
            _ if it.script.is_some() => draft.execution(),
            _ => forme::course(&mut draft),
        };
        draft
    }

    pub fn declaration(&self) -> &'c Declaration {
        &self.catalog.units[self.unit].declaration
    }

    /// The components among those that it uses.
    pub fn used_units(&self) -> impl Iterator<Item = usize> {
        self.uses.iter().filter_map(|used| match used.target {
            Target::Unit(unit) => Some(unit),
            Target::Method(_) => None,
        })
    }

    pub fn is_sound(&self) -> bool {
        self.faults
            .iter()
            .chain(&self.declaration().faults)
            .all(|it| it.severity == Severity::Warning)
    }

    fn warn_of_delegates(&mut self) {
        if let Some(Word { text, place }) = self.declaration().delegates.first() {
            let message = format!("one agent does all of this, and cannot call {}", quoted(text));
            self.faults
                .push(Fault::warning(*place, message).suggest("call it from an Execution script"));
        }
    }

    fn service(&mut self) -> Course {
        self.warn_of_delegates();
        let name = self.catalog.node_name(self.unit);
        Course::Service(self.describe(name, Target::Unit(self.unit)))
    }

    fn execution(&mut self) -> Option<Course> {
        let script = self.script(self.unit, IndexMap::new())?;
        self.check(self.unit, &script);
        Some(Course::Script(script))
    }

    /// Checks a script that is written in `author`, against this component's ports.
    pub fn check(&mut self, author: usize, script: &Script) {
        let it = self.declaration();
        let file = &self.catalog.files[self.catalog.units[author].file];
        let faults = script::check(script, &ports(&it.inputs), &ports(&it.outputs));
        self.elsewhere.extend(faults.into_iter().map(|fault| file.diagnose(fault)));
    }

    /// The script of `author`, whose calls go to `callees` or else to what its file can name.
    pub fn script(
        &mut self,
        author: usize,
        mut callees: IndexMap<String, Vec<Callee>>,
    ) -> Option<Script> {
        let it = &self.catalog.units[author].declaration;
        let fence = it.script.as_ref()?;
        let mut listed: IndexMap<String, Callee> = IndexMap::new();
        if author == self.unit {
            for (name, _, callee) in self.listed(author) {
                listed.insert(callee.name.clone(), callee.clone());
                listed.insert(name.text.clone(), callee);
            }
        }
        for (name, place) in script::calls(&fence.text) {
            if callees.contains_key(&name) {
                continue;
            }
            let own = Place { line: fence.line + place.line - 1, ..place };
            let place = if author == self.unit { own } else { self.declaration().name.place };
            let word = Word { text: name.clone(), place };
            let callee = listed.get(&name).cloned().or_else(|| {
                // Any other name is a loop's variable, or an error that the script's check reports.
                self.catalog.find(author, &name)?;
                if it.services.is_some() && author == self.unit {
                    let message =
                        format!("{} is called, but is not among the Services", quoted(&name));
                    self.faults.push(Fault::new(place, message).suggest("add it to them"));
                }
                self.callee(author, &word).map(|(_, callee)| callee)
            });
            callees.extend(callee.map(|callee| (name, vec![callee])));
        }
        let file = self.catalog.path(author).clone();
        Some(Script { text: fence.text.clone(), file, line: fence.line, callees, config: None })
    }

    /// What `author` lists under Services, as far as it can be found.
    pub fn listed(&mut self, author: usize) -> Vec<(&'c Word, Target, Callee)> {
        let (mut lines, mut found) = (IndexMap::new(), Vec::new());
        for name in &self.catalog.units[author].declaration.listed {
            if let Some(line) = lines.insert(leaf(&name.text), name.place.line) {
                let message =
                    format!("{} is already listed, on line {line}", quoted(leaf(&name.text)));
                self.faults
                    .push(Fault::new(name.place, message).suggest("remove or rename one of them"));
            } else if let Some((target, callee)) = self.callee(author, name) {
                found.push((name, target, callee));
            }
        }
        found
    }

    pub fn callee(&mut self, from: usize, name: &Word) -> Option<(Target, Callee)> {
        let target =
            self.catalog.resolve(from, name).map_err(|fault| self.faults.push(fault)).ok()?;
        Some((target, self.call(name, target)?))
    }

    /// Notes that this component calls `target`, unless that is of a kind that cannot be called.
    pub fn call(&mut self, name: &Word, target: Target) -> Option<Callee> {
        let Word { text, place } = name;
        let is_a = |kind| {
            Fault::new(*place, format!("{} is a {kind}, which cannot be called", quoted(text)))
        };
        let fault = match target {
            Target::Method(_) => None,
            Target::Unit(unit) => match self.catalog.kind(unit) {
                Kind::Pattern => Some(is_a("pattern").suggest(
                    "make an instance of it in a `yaml` fence, with `name`, `pattern` and `with`",
                )),
                Kind::Test => Some(is_a("test").suggest("name its subject")),
                Kind::Responsibility | Kind::Gateway => {
                    Some(Refusal::StandingCallee.of(text, *place))
                }
                Kind::Service | Kind::Function | Kind::System => None,
            },
        };
        if let Some(fault) = fault {
            self.faults.push(fault);
            return None;
        }
        self.uses.push(Use { name: name.clone(), target });
        Some(self.describe(leaf(text), target))
    }

    fn describe(&self, name: &str, target: Target) -> Callee {
        let (entity, way, inputs, outputs) = match target {
            Target::Unit(unit) => {
                let unit = &self.catalog.units[unit];
                let it = &unit.declaration;
                let way = if is_service(it) { Way::Service } else { Way::Composite };
                (&unit.entity, way, ports(&it.inputs), ports(&it.outputs))
            }
            Target::Method(method) => {
                let (entity, inputs) = &self.catalog.methods[method];
                (entity, Way::Method, inputs.clone(), vec![Port::named(name)])
            }
        };
        Callee { name: name.into(), entity: entity.clone(), way, inputs, outputs }
    }
}
