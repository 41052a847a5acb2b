//! Puts a finished step through its gate.

use std::io;
use std::sync::Arc;

use super::checks::{self, Baseline, Objection, Verdict};
use super::{blocking, command};
use crate::animate::{Finish, Job, Shared, Stage, Stop};
use crate::language::{Check, Test};
use crate::model::{Captured, Ending};
use crate::store;

/// Gives the failure that the step is to have, if any.
pub async fn check(
    shared: &Shared,
    job: &Job,
    baseline: Arc<Baseline>,
    output: &Captured,
    stage: &Stage,
    stop: &mut Stop,
) -> io::Result<Option<Finish>> {
    let checks = &job.site.gate.checks;
    let mut verdicts: Vec<Verdict> = checks.iter().map(|_| Ok(())).collect();
    for index in order(checks) {
        if verdicts[index].is_err() {
            continue;
        }
        verdicts[index] = match checks[index].test.clone() {
            Test::Run { code, values } => {
                match command::run(shared, job, (&code, &values), stage, stop).await {
                    Some(verdict) => verdict,
                    None => return Ok(Some(Finish::stopped())),
                }
            }
            test => {
                let (baseline, workdir) = (baseline.clone(), stage.workdir.clone());
                let (root, output) = (shared.launcher.root.clone(), output.clone());
                blocking(move || {
                    let output = || store::whole(&root, &output);
                    Ok(match &test {
                        Test::Wrote(glob) => baseline.wrote(&workdir, glob),
                        Test::Unchanged(glob) => baseline.unchanged(&workdir, glob),
                        Test::Exists(glob) => checks::exists(&workdir, glob),
                        Test::Absent(glob) => checks::absent(&workdir, glob),
                        Test::Matches(expression) => {
                            checks::matches(output().as_deref(), expression)
                        }
                        Test::Schema(file) => checks::schema(&workdir, output().as_deref(), file),
                        Test::Run { .. } | Test::Outputs(_) => Ok(()),
                    })
                })
                .await?
            }
        };
    }
    Ok(refusal(checks, verdicts))
}

/// Changes are judged before any command runs, so that its files do not count as the step's.
/// `unchanged` is judged again after, since a command may run code that the step wrote.
fn order(checks: &[Check]) -> Vec<usize> {
    let those =
        |wanted: fn(&Test) -> bool| (0..checks.len()).filter(move |&at| wanted(&checks[at].test));
    let has_commands = those(|test| matches!(test, Test::Run { .. })).next().is_some();
    those(|test| matches!(test, Test::Wrote(_) | Test::Unchanged(_)))
        .chain(those(|test| !matches!(test, Test::Wrote(_) | Test::Unchanged(_))))
        .chain(those(|test| matches!(test, Test::Unchanged(_))).filter(|_| has_commands))
        .collect()
}

fn refusal(checks: &[Check], verdicts: Vec<Verdict>) -> Option<Finish> {
    let (mut lines, mut ending) = (Vec::new(), Ending::GateRefused);
    let mut last_reason = &None;
    for (Check { written, because, .. }, verdict) in checks.iter().zip(verdicts) {
        match verdict {
            Ok(()) => {}
            Err(Objection::No(why)) => {
                // An inset's checks share their reason, which is said once.
                let is_news = std::mem::replace(&mut last_reason, because) != because;
                let because =
                    because.iter().filter(|_| is_news).map(|why| format!(" (because: {why})"));
                let because: String = because.collect();
                lines.push(format!("the gate `{written}` failed{because}: {why}"))
            }
            Err(Objection::CannotRun(why)) => {
                ending = Ending::Hopeless;
                lines.push(format!("the gate `{written}` could not run: {why}"));
            }
        }
    }
    (!lines.is_empty()).then(|| Finish { ending, ..Finish::failed(1, lines.join("\n")) })
}
