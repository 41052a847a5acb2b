//! Compiles a garden's files into its entities.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock};

use super::assemble::{Files, entity, of_contract};
use super::check::{self, Endings};
use super::config::Config;
use super::directory::Directory;
use super::forecast::Forecast;
use super::generated::{Generated, can_serve, spread_swaps};
use super::source::tidy;
use super::{Entity, EntitySource, Fault, GardenSource, Limits, Link, OwnAnimators, animators};
use crate::model::{Address, Animator, Diagnostic, EntityName, GardenPath, Place, Severity};

#[derive(Debug, Default)]
pub struct Garden {
    pub entities: BTreeMap<EntityName, Arc<Entity>>,
    /// Every error and warning, in reading order. An error that is only about a callee is no entity's problem.
    pub diagnostics: Vec<Diagnostic>,
    pub limits: Limits,
    /// `None` unless it joins a cluster.
    pub link: Option<Link>,
    /// The segments that would start an agent, by entity and then in written order.
    pub agent_segments: Vec<AgentSegment>,
    directory: Directory,
}

/// A file and line, the entity, `method+N`, and the agent.
pub type AgentSegment = (GardenPath, usize, EntityName, String, Animator);

impl Garden {
    /// `swaps` are the entities and animators of `--animate`. Only a bad one is an error here.
    pub fn compile(source: &GardenSource, swaps: &[(String, String)]) -> Result<Self, String> {
        Self::compile_with(source, Vec::new(), Vec::new(), swaps)
    }

    /// With the entities of its contracts, and the diagnostics that belong to none of those.
    pub fn compile_with(
        source: &GardenSource,
        mut generated: Vec<Generated>,
        further: Vec<Diagnostic>,
        swaps: &[(String, String)],
    ) -> Result<Self, String> {
        // By name, an entity comes after all those above it.
        let mut sources: BTreeMap<_, _> =
            source.entities.iter().map(|e| (e.name.as_str(), e)).collect();
        let clashes = take_clashes(&mut generated, &mut sources);
        let names = sources.values().map(|it| &it.name).chain(generated.iter().map(|it| &it.name));
        let directory = Directory::new(names.chain(&source.unread));
        let root = Config::of_garden(&source.garden);
        let swaps = swaps.iter().map(|(entity, animators)| {
            swap(&directory, &root.settings.own_animators, entity, animators)
                .map_err(|fault| format!("--animate {entity}={animators}: {}", fault.reason()))
        });
        let mut swaps: HashMap<_, _> = swaps.collect::<Result<_, _>>()?;
        spread_swaps(&generated, &mut swaps);

        let (mut configs, mut files, mut entities) = (HashMap::new(), Files::new(), Vec::new());
        for (name, source) in sources {
            let above = name.rmatch_indices('/').find_map(|(end, _)| configs.get(&name[..end]));
            let config =
                Config::of_entity(above.unwrap_or(&root), &source.name, source.config.as_ref());
            entities.push(entity(source, &config, swaps.get(&source.name), &directory, &mut files));
            configs.insert(name, config);
        }
        let loose = source.configs.iter();
        let loose =
            loose.filter_map(|it| Some((it.path.as_str().rsplit_once('/')?.0, it))).collect();
        let mut of_contracts = HashMap::new();
        for generated in generated {
            let (name, config) =
                (generated.name.clone(), generated.config(&root, &configs, &loose));
            let swap = swaps.get(&name).map(|swap| {
                let able = swap.iter().find(|animator| can_serve(animator, &config.settings));
                let why =
                    || format!("{name} is a contract, which only an agent or `human` can animate");
                able.map(|animator| vec![animator.clone()]).ok_or_else(why)
            });
            entities.push(of_contract(generated, &config, swap.transpose()?, &directory));
            of_contracts.insert(name, config);
        }

        let mut garden = Self {
            directory,
            limits: root.limits,
            link: root.joining.link(),
            diagnostics: root.problems().chain(further).collect(),
            ..Self::default()
        };
        for mut entity in entities {
            let config = of_contracts.get(&entity.name).or(configs.get(entity.name.as_str()));
            entity.problems.extend(config.into_iter().flat_map(Config::problems));
            entity.problems.extend(clashes.get(&entity.name).cloned());
            tidy(&mut entity.problems);
            garden.diagnostics.extend_from_slice(&entity.problems);
            entity.problems.retain(|problem| problem.severity == Severity::Error);
            garden.agent_segments.extend(agent_segments(&entity));
            garden.entities.insert(entity.name.clone(), Arc::new(entity));
        }
        garden.diagnostics.extend(garden.check_calls(&files));
        garden.diagnostics.extend(garden.check_exposures());
        tidy(&mut garden.diagnostics);
        Ok(garden)
    }

    /// The entity that `name` means to `from`, or to someone outside the garden.
    pub fn resolve(&self, from: Option<&EntityName>, name: &str) -> Result<&Arc<Entity>, String> {
        self.find(from, name, Place::START).map_err(|fault| fault.reason())
    }

    /// `None` unless `name` is an address, and no entity here has it for a name.
    pub fn remote(&self, from: Option<&EntityName>, name: &str) -> Option<Result<Address, String>> {
        let address =
            Address::parse(name).filter(|_| self.directory.matches(from, name).is_empty())?;
        Some(address.and_then(|address| match self.link {
            Some(_) => Ok(address),
            None => Err(format!(
                "`{address}` is in another garden, and this one joins no cluster; set `name` and \
                 `nats` in garden.md, or mend them as `garden check` says"
            )),
        }))
    }

    /// The folders that hold items and replies.
    pub fn homes(&self) -> impl Iterator<Item = &EntityName> {
        static REMOTE: LazyLock<EntityName> = LazyLock::new(EntityName::remote);
        self.entities.keys().chain([&*REMOTE])
    }

    pub(super) fn find(
        &self,
        from: Option<&EntityName>,
        name: &str,
        place: Place,
    ) -> Result<&Arc<Entity>, Fault> {
        let name = self.directory.find(from, name, place)?;
        self.entities
            .get(name)
            .ok_or_else(|| Fault::new(place, format!("{name} has not been read")))
    }

    fn check_calls(&self, files: &Files) -> Vec<Diagnostic> {
        let endings = Endings::of(self);
        let mut diagnostics = Vec::new();
        for entity in self.entities.values().filter(|entity| entity.contract.is_none()) {
            for method in entity.methods.values() {
                let faults = check::across(self, entity, method, &endings).into_iter();
                diagnostics.extend(faults.map(|fault| files[&method.text.file].diagnose(fault)));
            }
        }
        diagnostics
    }
}

fn agent_segments(entity: &Entity) -> impl Iterator<Item = AgentSegment> {
    entity.methods.values().flat_map(move |method| {
        method.segments.iter().enumerate().filter_map(move |(index, segment)| {
            let forecast = Forecast::of(segment, entity);
            let (file, agent) = (method.text.file.clone(), forecast.agent()?.animator());
            let line = entity.contract.as_ref().map_or(forecast.place().line, |it| it.line);
            Some((file, line, entity.name.clone(), method.label(index), agent))
        })
    })
}

fn swap(
    directory: &Directory,
    own: &OwnAnimators,
    entity: &str,
    list: &str,
) -> Result<(EntityName, Vec<Animator>), Fault> {
    let names: Vec<&str> = list.split(',').collect();
    let entity = directory.find(None, entity, Place::START)?;
    Ok((entity.clone(), animators::named(&names, own, Place::START)?))
}

/// Leaves one of each name: a contract in place of a folder that only holds work, and an
/// `entity.md` in place of a contract, with an error.
fn take_clashes(
    generated: &mut Vec<Generated>,
    sources: &mut BTreeMap<&str, &EntitySource>,
) -> HashMap<EntityName, Diagnostic> {
    let clashing = generated.extract_if(.., |it| {
        let name = it.name.as_str();
        sources.get(name).is_some_and(|source| source.is_remains()).then(|| sources.remove(name));
        sources.contains_key(name)
    });
    let clash = |Generated { name, contract, .. }| {
        let why = format!("this contract and {name}/entity.md would both be the entity `{name}`");
        (name, contract.diagnose(Fault::new(Place::START, why).suggest("rename one of them")))
    };
    clashing.map(clash).collect()
}
