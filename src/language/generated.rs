//! Entities whose methods were generated from contracts.
//!
//! Their text has two more kinds of inset, in which nothing is read as program text: `plan`, which
//! the engine conducts, and `contract`, which an agent reads.

use std::collections::HashMap;

use super::code::Inset;
use super::config::Config;
use super::directory::Directory;
use super::{Entity, Fault, Segment, Settings, SourceFile, Template, animators};
use crate::model::{
    Animator, Diagnostic, EntityName, GardenPath, GraphNode, Named, Persistence, Place, fold,
    plain_text,
};

const PLAN: &str = "plan";
const CONTRACT: &str = "contract";
/// Before each line of such an inset, so that none can close it.
const MARGIN: char = '|';
/// The cast that says who settles English conditions.
const JUDGE: &str = "judge";

pub struct Generated {
    pub name: EntityName,
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
    pub contract: Contract,
}

/// What is known of a contract beside its methods.
#[derive(Clone, Debug)]
pub struct Contract {
    pub file: GardenPath,
    pub line: usize,
    pub is_test: bool,
    pub callees: Vec<EntityName>,
    /// Empty for one agent's work.
    pub graph: Vec<GraphNode>,
    pub needs: Vec<Need>,
    /// The inputs that take finished runs.
    pub run_inputs: Vec<String>,
    pub persistence: Option<Persistence>,
    /// `None` is its own agent.
    pub judge: Option<Judge>,
    pub deferred: Option<super::Deferred>,
    /// `None` for a test, and for one that is only a part of others.
    pub face: Option<Face>,
}

/// What a contract tells whoever would run it.
#[derive(Clone, Debug)]
pub struct Face {
    pub description: String,
    /// Each with its description.
    pub inputs: Named<String>,
    pub outputs: Named<String>,
}

/// Something outside the programs, without which a run must not start.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    Program(String),
    McpServer(String),
    Skill(String),
    Variable(String),
    FinishedRun(String),
}

#[derive(Clone, Debug)]
pub enum Judge {
    Animator(Animator),
    Entity(EntityName),
}

impl Generated {
    pub fn plan_inset(plan: &str) -> String {
        inset(PLAN, plan)
    }

    pub fn contract_inset(prose: &str) -> String {
        inset(CONTRACT, prose)
    }

    /// What holds for it: that of the nearest entity above, and then each `loose` config below that.
    pub(super) fn config(
        &self,
        root: &Config,
        of_entities: &HashMap<&str, Config>,
        loose: &HashMap<&str, &SourceFile>,
    ) -> Config {
        let name = self.name.as_str();
        let folders = name.match_indices('/').map(|(end, _)| &name[..end]).chain([name]);
        let folders: Vec<_> = folders.collect();
        let nearest = folders.iter().rposition(|folder| of_entities.contains_key(folder));
        let mut config = nearest.map_or(root, |at| &of_entities[folders[at]]).clone();
        for folder in &folders[nearest.map_or(0, |at| at + 1)..] {
            if let Some(file) = loose.get(folder) {
                config = config.of_entity(&self.name, Some(file));
            }
        }
        let mut config = config.of_entity(&self.name, None);
        let settings = &mut config.settings;
        let own = settings.animators.iter().find(|animator| can_serve(animator, settings));
        settings.animators = vec![own.cloned().unwrap_or(Animator::Claude)];
        // These would be about a method's own text or folder.
        (settings.choices, settings.about) = Default::default();
        (settings.workdir, settings.worktree, settings.writes) = (None, None, None);
        if !config.sets_concurrency {
            settings.concurrency = usize::MAX;
        }
        config
    }

    /// Ties the compiled entity to its contract, where the faults of its methods then lie.
    pub(super) fn attach(self, entity: &mut Entity, directory: &Directory) {
        let Self { diagnostics, mut contract, .. } = self;
        let judge = entity.casts.get(JUDGE).filter(|_| entity.methods.contains_key(JUDGE));
        match judge.map(|name| judge_named(&name.relative(), entity, directory)).transpose() {
            Ok(judge) => contract.judge = judge,
            Err(fault) => entity.problems.push(contract.diagnose(fault)),
        }
        for problem in &mut entity.problems {
            (problem.place, problem.excerpt) = (contract.place(), String::new());
        }
        entity.problems.extend(diagnostics);
        entity.contract = Some(contract);
    }
}

impl Contract {
    fn place(&self) -> Place {
        Place { line: self.line, ..Place::START }
    }

    /// For a fault of the contract as a whole.
    pub fn diagnose(&self, fault: Fault) -> Diagnostic {
        Fault { place: self.place(), ..fault }.in_file(&self.file)
    }
}

/// Whether it reads prose.
pub(super) fn can_serve(animator: &Animator, settings: &Settings) -> bool {
    match animator {
        Animator::Python
        | Animator::Shell
        | Animator::Builtin
        | Animator::None
        | Animator::Remote => false,
        Animator::Own(name) => {
            settings.own_animators.get(&fold(name)).is_some_and(|own| own.reads.is_none())
        }
        _ => true,
    }
}

fn judge_named(name: &str, entity: &Entity, directory: &Directory) -> Result<Judge, Fault> {
    let animator = animators::named(&[name], &entity.settings.own_animators, Place::START);
    match animator.into_iter().flatten().find(|it| can_serve(it, &entity.settings)) {
        Some(animator) => Ok(Judge::Animator(animator)),
        None => match directory.find(Some(&entity.name), name, Place::START) {
            Ok(judge) => Ok(Judge::Entity(judge.clone())),
            Err(fault) => Err(Fault::new(
                Place::START,
                format!("the cast `judge` names no agent, and {}", fault.message),
            )
            .suggest(
                "name an agent, `human`, or an entity with `To judge with question, choices`",
            )),
        },
    }
}

/// Gives each contract the animator of the nearest caller that `--animate` names.
pub(super) fn spread_swaps(
    generated: &[Generated],
    swaps: &mut HashMap<EntityName, Vec<Animator>>,
) {
    let contracts: HashMap<_, _> = generated.iter().map(|it| (&it.name, &it.contract)).collect();
    let mut line: Vec<_> =
        generated.iter().map(|it| &it.name).filter(|name| swaps.contains_key(*name)).collect();
    let mut next = 0;
    while let Some(&caller) = line.get(next) {
        for callee in &contracts[caller].callees {
            if contracts.contains_key(callee) && !swaps.contains_key(callee) {
                swaps.insert(callee.clone(), swaps[caller].clone());
                line.push(callee);
            }
        }
        next += 1;
    }
}

fn inset(language: &str, text: &str) -> String {
    let lines: String = plain_text(text).lines().map(|line| format!("{MARGIN}{line}\n")).collect();
    format!("```{language}\n{lines}```\n")
}

impl Segment {
    pub(super) fn read_generated(&mut self, insets: &[(Place, &Inset)]) {
        for (place, inset) in insets {
            let lines = inset.text.lines().map(|line| line.strip_prefix(MARGIN).unwrap_or(line));
            let text = lines.collect::<Vec<_>>().join("\n");
            let at = self.passages.iter().position(|passage| passage.place == *place);
            match (inset.language.as_str(), at) {
                (PLAN, Some(at)) => {
                    self.passages.remove(at);
                    self.plan = Some(text);
                }
                (CONTRACT, Some(at)) => {
                    let passage = &mut self.passages[at];
                    (passage.language, passage.template) =
                        (Some("markdown".into()), Template::default());
                    passage.template.push_text(&text);
                }
                _ => {}
            }
        }
    }
}
