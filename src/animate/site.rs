//! Takes a job through its site: the place, the animator, and the checks after it.

use super::{Finish, Job, Shared, Stage, Stop, Work, agents, piped, step};
use crate::model::Ending;

pub async fn run(shared: &Shared, job: &Job, stop: &mut Stop) -> Finish {
    let stage = match Stage::prepare(shared, job) {
        Ok(stage) => stage,
        Err(error) => return Finish::not_started(error),
    };
    match &job.work {
        Work::Code { code, values, args } => {
            step::run(shared, job, step::Script { code, values, args }, stop).await
        }
        Work::Piped { command, text } => piped::run(shared, job, command, text, &stage, stop).await,
        Work::Agent(work) => agents::run(shared, job, work, &stage, stop).await,
        Work::Question => Finish { ending: Ending::Asks, ..Finish::default() },
        Work::Answer(text) => match super::capture::hold(shared, job, text).await {
            Ok(stdout) => Finish { stdout, ..Finish::default() },
            Err(error) => Finish::failed(1, error),
        },
    }
}
