//! The sections that any kind may have.

use super::item::{Item, items};
use super::name::{QUOTES, is_name};
use super::outline::{Part, Topic};
use super::port::{named, ports, token};
use super::wording::backticked;
use crate::contract::{Persistence, Refusal, Service, Tool};
use crate::language::Fault;
use crate::language::code::Inset;
use crate::language::cursor::Word;
use crate::language::spelling::quoted;
use crate::model::Place;

/// What a component needs of the machine that runs it.
#[derive(Clone, Default)]
pub struct Equipment {
    pub tools: Vec<Tool>,
    pub skills: Vec<String>,
    pub environment: Vec<String>,
}

impl Equipment {
    pub fn read(part: &Part, faults: &mut Vec<Fault>) -> Self {
        let mut equipment = Self::default();
        for (name, place) in qualified(part, Topic::Tools) {
            match name.split_once(':').filter(|(_, name)| is_program(name)) {
                Some(("cli", name)) => equipment.tools.push(Tool::Cli(name.into())),
                Some(("mcp", name)) => equipment.tools.push(Tool::Mcp(name.into())),
                _ => faults.push(Refusal::ToolKind.of(&name, place)),
            }
        }
        for (name, place) in qualified(part, Topic::Skills) {
            if name.split(':').all(is_program) {
                equipment.skills.push(name);
            } else {
                let fault = Fault::new(place, format!("{} cannot name a skill", quoted(&name)));
                faults.push(fault.suggest("write `namespace:name`"));
            }
        }
        for item in part.items(&[Topic::Environment]) {
            // Whatever follows a name may be its value, which goes no further.
            let first = token(&mut item.cursor()).filter(|(name, _)| name.text.contains('='));
            let names = first.map(|(name, _)| vec![name]).or(named(&item).map(|(names, _)| names));
            let names = names.into_iter().flatten();
            let names = names.filter_map(|name| name.text.split('=').next().map(String::from));
            equipment.environment.extend(names.filter(|name| is_name(name)));
        }
        equipment
    }
}

fn is_program(name: &str) -> bool {
    !name.starts_with('.') && is_name(&name.replace(['.', '+'], "_"))
}

/// The `prefix:name` that each item starts with.
fn qualified(part: &Part, topic: Topic) -> Vec<(String, Place)> {
    let mut names = Vec::new();
    for item in part.items(&[topic]).iter().filter(|item| !item.says_none()) {
        for word in item.sentence().split(' ') {
            let name = word.trim_end_matches([':', ',']).trim_matches(QUOTES);
            names.push((name.to_owned(), item.place));
            if !word.ends_with(',') {
                break;
            }
        }
    }
    names
}

pub fn service(part: &Part, faults: &mut Vec<Fault>) -> Service {
    // A failure's name is only ever text, so one that could not be a port does no harm.
    let errors = ports(&part.items(&[Topic::Errors]), "an error", &mut Vec::new());
    let errors = errors.into_iter().map(|error| error.port).collect();
    let prose = part.text.trim().into();
    let mut service = Service { prose, errors, model: None, persistence: None };
    for item in part.statements(&[Topic::Runtime]) {
        let Some((key, value)) = item.setting() else { continue };
        let value = value.split(' ').next().unwrap_or_default();
        let value = value.trim_end_matches([',', '.', ';']).trim_matches(QUOTES);
        match (&*key, &*value.to_lowercase()) {
            ("model", "") | ("persist", "false") => {}
            ("model", _) => service.model = Some(value.into()),
            ("persist", "true") => service.persistence = Some(Persistence::Run),
            ("persist", "project") => service.persistence = Some(Persistence::Project),
            ("persist", "user") => service.persistence = Some(Persistence::User),
            ("persist", _) => faults.push(Refusal::Persistence.of(value, item.place)),
            _ => {}
        }
    }
    service
}

/// Those under Shape's `delegates`.
pub fn delegates(part: &Part) -> Vec<Word> {
    let names = |item: &Item| -> Vec<Word> {
        let Some((_, inline)) = item.setting().filter(|(key, _)| key == "delegates") else {
            return Vec::new();
        };
        let inline = backticked(&inline).map(|name| Word { text: name.into(), place: item.place });
        let nested = items(item.below);
        inline.chain(nested.iter().filter_map(named).flat_map(|(names, _)| names)).collect()
    };
    part.items(&[Topic::Shape]).iter().flat_map(names).collect()
}

/// `None` if the section is in English, which may quote code in other languages.
pub fn script(part: &Part, topic: Topic, faults: &mut Vec<Fault>) -> Option<Inset> {
    let is_script = |fence: &&Inset| match &*fence.language {
        "" => part.statements(&[topic]).is_empty(),
        language => matches!(language, "prose" | "prosescript"),
    };
    let mut scripts = part.fences(&[topic]).into_iter().filter(is_script);
    let first = scripts.next()?;
    let place = |fence: &Inset| Place { line: fence.line - 1, column: 1, width: 3 };
    faults.extend(scripts.map(|fence| Refusal::SecondScript.of("prose", place(fence))));
    Some(first.clone())
}
