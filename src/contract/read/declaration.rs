//! Gathers each component's sections.

use super::front_matter::FrontMatter;
use super::item::Item;
use super::outline::{Part, Topic, parts};
use super::port::{fallbacks, ports};
use super::{Equipment, Instance, Template, Trial, Wiring, services, shared, standing};
use crate::contract::{Kind, Port, Refusal, Service, Standing};
use crate::language::code::Inset;
use crate::language::cursor::Word;
use crate::language::line::Line;
use crate::language::markdown::Page;
use crate::language::{Fault, quoted};
use crate::model::{Place, Severity};

const INPUTS: [Topic; 2] = [Topic::Requires, Topic::Parameters];
const OUTPUTS: [Topic; 2] = [Topic::Ensures, Topic::Returns];

#[derive(Clone)]
pub struct Declared {
    pub port: Port,
    pub place: Place,
}

/// A component as it is written. What its kind does not have is empty.
pub struct Declaration {
    pub name: Word,
    pub kind: Kind,
    pub description: String,
    pub inputs: Vec<Declared>,
    pub outputs: Vec<Declared>,
    pub fallbacks: Vec<String>,
    pub service: Service,
    pub equipment: Equipment,
    pub delegates: Vec<Word>,
    /// Where its Services heading is.
    pub services: Option<Place>,
    pub listed: Vec<Word>,
    pub wiring: Wiring,
    pub script: Option<Inset>,
    pub template: Template,
    pub instance: Option<Instance>,
    pub trial: Trial,
    pub standing: Option<Box<Standing>>,
    pub fulfillers: Vec<Word>,
    pub faults: Vec<Fault>,
}

/// The file's own component, which is `unnamed` unless it says otherwise, and then the others.
pub fn declarations(text: &str, unnamed: &str) -> Vec<Declaration> {
    let (lines, mut faults) = (Line::split(text, 1), Vec::new());
    let (mut matter, body) = FrontMatter::read(&lines, &mut faults);
    let page = Page::new(body);
    // Here a fence or a comment may run to the end of the file.
    faults.extend(page.faults.iter().cloned().map(Fault::softened));
    let (parts, mut instances) = (parts(&page), Vec::new());
    let mut all = Vec::with_capacity(parts.len());
    for part in &parts {
        let mut matter = std::mem::take(&mut matter);
        let name = part.heading.clone().or(matter.name.take()).or_else(|| part.title.clone());
        let name = name.unwrap_or_else(|| Word { text: unnamed.into(), place: Place::START });
        let mut declaration = Declaration::read(part, name, matter, &mut instances);
        declaration.faults.append(&mut faults);
        declaration.check(part, parts.len() > 1);
        all.push(declaration);
    }
    all.extend(instances.into_iter().map(Declaration::of_instance));
    all
}

fn inferred_kind(part: &Part, matter: &FrontMatter) -> Kind {
    let signs: [(&[Topic], Kind); 6] = [
        (&[Topic::Slots, Topic::Delegation], Kind::Pattern),
        (&[Topic::Fixtures, Topic::Expects, Topic::ExpectsNot], Kind::Test),
        (&[Topic::Receives, Topic::Schedule, Topic::Emits], Kind::Gateway),
        (&[Topic::Maintains, Topic::Continuity, Topic::Fulfillment], Kind::Responsibility),
        (&[Topic::Services], Kind::System),
        (&[Topic::Parameters, Topic::Returns], Kind::Function),
    ];
    let shown = signs.iter().find(|(topics, _)| part.place_of(topics).is_some());
    matter.kind.or(shown.map(|&(_, kind)| kind)).unwrap_or(Kind::Service)
}

impl Declaration {
    fn new(name: Word, kind: Kind) -> Self {
        Self {
            name,
            kind,
            description: String::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            fallbacks: Vec::new(),
            service: Service::default(),
            equipment: Equipment::default(),
            delegates: Vec::new(),
            services: None,
            listed: Vec::new(),
            wiring: Wiring::default(),
            script: None,
            template: Template::default(),
            instance: None,
            trial: Trial::default(),
            standing: None,
            fulfillers: Vec::new(),
            faults: Vec::new(),
        }
    }

    fn of_instance(instance: Instance) -> Self {
        let name = instance.name.clone();
        Self { instance: Some(instance), ..Self::new(name, Kind::Function) }
    }

    fn read(part: &Part, name: Word, matter: FrontMatter, instances: &mut Vec<Instance>) -> Self {
        let kind = inferred_kind(part, &matter);
        let mut it = Self::new(name, kind);
        it.faults.clone_from(&part.faults);
        let faults = &mut it.faults;
        it.service = shared::service(part, faults);
        it.equipment = Equipment::read(part, faults);
        if kind == Kind::Test {
            it.trial = Trial::read(part, matter.subject, faults);
            return it;
        }
        let purpose = part.statements(&[Topic::Description, Topic::Goal]);
        it.description = purpose.iter().map(Item::whole).collect::<Vec<_>>().join("\n");
        it.delegates = shared::delegates(part);
        it.services = part.place_of(&[Topic::Services]);
        it.listed = services::listed(part, instances, faults);
        it.wiring = Wiring::read(part, faults);
        let topic = if kind == Kind::Pattern { Topic::Delegation } else { Topic::Execution };
        it.script = shared::script(part, topic, faults);
        if kind.stands() {
            let standing = standing::read(part, kind, matter.id, it.service.clone(), faults);
            it.standing = Some(Box::new(standing));
            it.fulfillers = standing::fulfillers(part);
            return it;
        }
        let outputs = part.items(&OUTPUTS);
        it.inputs = ports(&part.items(&INPUTS), "an input", faults);
        it.outputs = ports(&outputs, "an output", faults);
        it.fallbacks = fallbacks(&outputs);
        if kind == Kind::Pattern {
            it.template = Template::read(part, faults);
        }
        it
    }

    /// Adds what its kind needs and it lacks.
    fn check(&mut self, part: &Part, has_company: bool) {
        let Word { text: name, place } = &self.name;
        let name = quoted(name);
        let has = |topics: &[Topic]| part.place_of(topics).is_some();
        // What could not be read is probably what is missing.
        let is_explained = self.faults.iter().any(|fault| fault.severity == Severity::Error);
        let lacks = |place: Option<Place>, what: &str, remedy: &str| {
            Fault::new(place.unwrap_or(self.name.place), format!("{name} has no {what}"))
                .suggest(remedy)
        };
        let mut faults = Vec::new();
        match self.kind {
            _ if is_explained => {}
            Kind::Pattern if self.script.is_none() => {
                let place = part.place_of(&[Topic::Delegation]).unwrap_or(*place);
                faults.push(Refusal::UnscriptedPattern.of(&self.name.text, place));
            }
            Kind::Test if self.trial.expects.is_empty() && self.trial.expects_not.is_empty() => {
                faults.push(lacks(None, "assertions", "list them under `### Expects`"));
            }
            Kind::Responsibility if !has(&[Topic::Maintains, Topic::Criteria]) => {
                let remedy =
                    "say what it keeps true under `### Maintains`, or in 0.14 `### Criteria`";
                faults.push(lacks(None, "Maintains or Criteria", remedy));
            }
            Kind::Service | Kind::Function | Kind::System => {
                if self.outputs.is_empty() {
                    let remedy = "under `### Ensures` or `### Returns`, write `- name: what it is`";
                    faults.push(lacks(part.place_of(&OUTPUTS), "outputs", remedy));
                }
                let remedy = "list them under `### Services`";
                if self.listed.is_empty() && self.script.is_none() {
                    if self.services.is_some()
                        || self.kind == Kind::System && (has_company || !part.faults.is_empty())
                    {
                        faults.push(lacks(self.services, "services", remedy));
                    } else if self.kind == Kind::System {
                        let fault = lacks(None, "Services, so one agent does its work", remedy);
                        faults.push(fault.softened());
                    }
                }
            }
            _ => {}
        }
        faults.extend(self.unfollowed(part));
        self.faults.append(&mut faults);
    }

    /// Sections that say how to run it, where something else decides.
    fn unfollowed(&self, part: &Part) -> Option<Fault> {
        let (wiring, execution) =
            (part.place_of(&[Topic::Wiring]), part.place_of(&[Topic::Execution]));
        match (&self.script, self.listed.is_empty()) {
            _ if self.kind == Kind::Test => None,
            (Some(_), _) => Some(
                Fault::warning(
                    wiring?,
                    "the script decides what each call gets, so this is ignored",
                )
                .suggest("remove the Wiring"),
            ),
            (None, true) => Some(
                Fault::new(wiring?, "this Wiring belongs to a component that has no Services")
                    .suggest("move it into the system, above the first `##` heading"),
            ),
            (None, false) => Some(
                Fault::warning(
                    execution?,
                    "these steps are English, so the wiring decides the order",
                )
                .suggest("to fix the order, write them in a `prose` fence"),
            ),
        }
    }
}
