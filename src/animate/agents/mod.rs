//! Runs agents. Each has a file that says how to start it and how to read it, and one loop drives
//! them all.

mod acp;
mod claude;
mod codex;
mod dialect;
mod drive;
mod gemini;
mod lines;
mod opencode;
mod program;
mod report;
mod rollout;
mod transcript;
mod trouble;

use std::fs;
use std::path::PathBuf;

use self::dialect::Order;
pub use self::program::Program;
use super::{AgentWork, Finish, Job, Shared, Stage, Stop, embedded, piped};
use crate::language::{Agent, Garden, Protocol};
use crate::model::{Cost, Ending, EntityName, fold};
use crate::process::NOT_FOUND;

pub const PROGRAMS: [&Program; 4] =
    [&claude::PROGRAM, &codex::PROGRAM, &gemini::PROGRAM, &opencode::PROGRAM];

pub async fn run(
    shared: &Shared,
    job: &Job,
    work: &AgentWork,
    stage: &Stage,
    stop: &mut Stop,
) -> Finish {
    let order = Order { work, stage, root: &shared.launcher.root };
    let program = match &work.agent {
        Agent::Claude => &claude::PROGRAM,
        Agent::Codex => &codex::PROGRAM,
        Agent::Gemini => &gemini::PROGRAM,
        Agent::Opencode => &opencode::PROGRAM,
        Agent::Own { name, command, protocol: Protocol::Acp } => {
            return drive::run(shared, job, &order, acp::launch(name, command, &order), stop).await;
        }
        Agent::Own { name, protocol: Protocol::Embedded, .. } => {
            let finish = embedded::run(shared, job, name, &work.brief, stage, stop).await;
            return Finish { cost: Some(Cost::default()), ..finish };
        }
        Agent::Own { name, command, protocol: Protocol::Plain } => {
            let mut finish = piped::run(shared, job, command, &work.brief, stage, stop).await;
            if finish.status == NOT_FOUND {
                (finish.ending, finish.error) = (Ending::Hopeless, Some(not_found(name)));
            }
            return Finish { cost: Some(Cost::default()), ..finish };
        }
    };
    drive::run(shared, job, &order, program.launch(&order), stop).await
}

fn not_found(animator: &str) -> String {
    format!("a program that {animator} runs was not found: install it, or mend its `command`")
}

/// What the agent must be able to write, wherever it works. Missing folders are made.
pub fn state_paths(agent: &Agent) -> Vec<PathBuf> {
    let command = match agent {
        Agent::Claude => claude::PROGRAM.name,
        Agent::Codex => codex::PROGRAM.name,
        Agent::Gemini => gemini::PROGRAM.name,
        Agent::Opencode => opencode::PROGRAM.name,
        Agent::Own { command, .. } => command,
    };
    state_of(command).filter(|path| path.exists() || fs::create_dir_all(path).is_ok()).collect()
}

/// The same for all of a garden's agents. Folders are made only for those of one entity.
pub fn state_of_agents(garden: &Garden, surely: &EntityName) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for (_, _, entity, _, animator) in &garden.agent_segments {
        let name = animator.to_string();
        let own = garden.entities[entity].settings.own_animators.get(&fold(&name));
        let state = state_of(own.map_or(&name, |own| &own.command));
        paths.extend(
            state.filter(|it| it.exists() || entity == surely && fs::create_dir_all(it).is_ok()),
        );
    }
    paths.sort();
    paths.dedup();
    paths
}

/// A command of the user's own gets those of each program that it names, as `gemini --acp` does.
fn state_of(command: &str) -> impl Iterator<Item = PathBuf> {
    let words = || command.split(|character: char| !character.is_alphanumeric());
    let is_named = move |program: &&Program| words().any(|word| word == program.name);
    PROGRAMS.into_iter().filter(is_named).flat_map(|program| (program.state)())
}
