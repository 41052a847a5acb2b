//! Runs agents.

use std::path::PathBuf;

use super::{AgentWork, Finish, Job, Shared, Stage, Stop, piped};
use crate::language::{Agent, Protocol};
use crate::model::Cost;
use crate::process::CANNOT_RUN;

pub async fn run(
    shared: &Shared,
    job: &Job,
    work: &AgentWork,
    stage: &Stage,
    stop: &mut Stop,
) -> Finish {
    let Agent::Own { command, protocol: Protocol::Plain, .. } = &work.agent else {
        return Finish::failed(CANNOT_RUN, "this agent is not supported");
    };
    let finish = piped::run(shared, job, command, &work.brief, stage, stop).await;
    Finish { cost: Some(Cost::default()), ..finish }
}

/// What the program must be able to write, wherever it works.
pub fn state_paths(_agent: &Agent) -> Vec<PathBuf> {
    Vec::new()
}
