//! Makes one entity from its programs and its config.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::config::Config;
use super::directory::Directory;
use super::method::Parsed;
use super::near_miss::{Clue, NearMiss};
use super::outline::Outline;
use super::source::File;
use super::{
    Entity, EntitySource, Fault, Generated, Method, SourceFile, Template, check, forecast,
};
use crate::model::{Address, Animator, GardenPath, MethodText, fold};

pub type Files = HashMap<GardenPath, File>;

pub fn of_contract(
    mut generated: Generated,
    config: &Config,
    swap: Option<Vec<Animator>>,
    directory: &Directory,
) -> Entity {
    let (path, text) = (generated.contract.file.clone(), std::mem::take(&mut generated.text));
    let programs = vec![SourceFile { path, text: Ok(text) }];
    let source = EntitySource { name: generated.name.clone(), programs, config: None };
    let mut entity = entity(&source, config, swap.as_ref(), directory, &mut Files::new());
    generated.attach(&mut entity, directory);
    entity
}

/// The entity, with the problems of its programs. Its files are added to `files`.
pub fn entity(
    source: &EntitySource,
    config: &Config,
    swap: Option<&Vec<Animator>>,
    directory: &Directory,
    files: &mut Files,
) -> Entity {
    let mut entity = Entity {
        name: source.name.clone(),
        casts: config.casts.clone(),
        settings: config.settings.clone(),
        methods: IndexMap::new(),
        problems: Vec::new(),
        animators: Vec::new(),
        has_agents: false,
        contract: None,
        description: Template::default(),
        is_swapped: swap.is_some(),
    };
    swap.into_iter().for_each(|animators| entity.settings.animators.clone_from(animators));
    let mut methods = Vec::new();
    for program in &source.programs {
        let file = File::open(program, &mut entity.problems);
        methods.extend(read_program(&mut entity, &file));
        files.insert(file.path.clone(), file);
    }
    for (method, near_misses) in methods {
        let mut faults: Vec<Fault> = near_misses
            .into_iter()
            .filter(|miss| match &miss.clue {
                Clue::Wording => true,
                Clue::Entity(name) => {
                    !directory.matches(Some(&entity.name), name).is_empty()
                        || config.joining.link().is_some() && Address::parse(name).is_some()
                }
                Clue::Method(name) => entity.target(name).is_some(),
            })
            .map(|miss| miss.fault)
            .collect();
        faults.extend(check::within(&entity, &method, &config.limits, !faults.is_empty()));
        let file = &files[&method.text.file];
        entity.problems.extend(faults.into_iter().map(|fault| file.diagnose(fault)));
        method.casts.iter().for_each(|cast| config.note_use(cast));
    }
    (entity.animators, entity.has_agents) = forecast::animators(&entity);
    entity.description.moustaches().for_each(|moustache| config.note_use(&moustache.name));
    entity
}

/// Adds a file's methods and description to the entity, and returns the methods for checking.
fn read_program(entity: &mut Entity, file: &File) -> Vec<(Arc<Method>, Vec<NearMiss>)> {
    let mut names = entity.names();
    let Outline { methods, description, mut faults } = Outline::of(&file.text, &names);
    entity.description.extend(description.0);
    let mut read = Vec::new();
    for (line, text) in methods {
        let text = Arc::new(MethodText::new(entity.name.clone(), file.path.clone(), line, text));
        let Some(Parsed { method, faults: own, near_misses }) = Method::parse(&text, &mut names)
        else {
            continue;
        };
        faults.extend(own);
        let method = Arc::new(method);
        match entity.methods.entry(fold(&method.name)) {
            Entry::Vacant(entry) => {
                entry.insert(method.clone());
            }
            Entry::Occupied(entry) => {
                let MethodText { file, line, .. } = &*entry.get().text;
                let message = format!("`{}` is already defined at {file}:{line}", method.name);
                faults.push(Fault::new(method.place, message).suggest("rename or remove one"));
            }
        }
        read.push((method, near_misses));
    }
    entity.problems.extend(faults.into_iter().map(|fault| file.diagnose(fault)));
    read
}
