//! Puts a finished step through its gate.

use std::io;
use std::sync::Arc;

use super::checks::{self, Baseline, Objection, Verdict};
use super::guard::Attempt;
use super::inspection::Context;
use super::ledger::Page;
use super::staging::Staged;
use super::visit::Visit;
use super::{blocking, command, some_of};
use crate::animate::{EntityLock, Finish, Job, Shared, Stage, Stop};
use crate::language::{Check, Test};
use crate::model::{Captured, Ending, EntityName, FileEffect, folder};
use crate::store;
use crate::workspace::named_in;

impl Visit<'_> {
    /// Also gives a notice for each `unchanged` glob that is first seen to match nothing.
    pub(super) async fn baseline(&self) -> io::Result<(Baseline, Vec<String>)> {
        let gate = self.job.site.gate.clone();
        self.with(move |Context { attempt, place, ledger, is_agent, unchanged, .. }| {
            ledger.visit(&attempt.entity);
            let mut baseline: Baseline =
                ledger.get(attempt.key, Page::Baseline)?.unwrap_or_default();
            let restorable = if is_agent { &unchanged[..] } else { &[] };
            let added = baseline.extend(&place.workdir, &gate, restorable)?;
            if !added.is_empty() {
                ledger.put(attempt.key, Page::Baseline, &baseline)?;
            }
            let idle = added.iter().filter(|it| unchanged.contains(it) && baseline.matched_nothing(it));
            let notice = |glob| {
                format!(
                    "`unchanged: {glob}` in a step of {} matched no file, so it guards only against new ones; globs are separated by commas",
                    attempt.entity
                )
            };
            let notices = idle.map(notice).collect();
            Ok((baseline, notices))
        })
        .await
    }

    /// Holds the effects to the step's scope, and the step to its gate.
    pub(super) async fn judge(
        &self,
        finish: &mut Finish,
        baseline: Arc<Baseline>,
        stage: &Stage,
        stop: &mut Stop,
    ) -> io::Result<()> {
        let Self { shared, job, .. } = *self;
        if finish.status != 0 || finish.ending != Ending::Exited {
            return Ok(());
        }
        let effects = match self.effects(finish) {
            Ok(effects) => effects,
            Err(why) => {
                finish.overrule(Finish::failed(1, why));
                return Ok(());
            }
        };
        if job.site.gate.checks.is_empty() {
            return Ok(());
        }
        if matches!(finish.lock, Some(EntityLock::Shared(_))) {
            // No other step may read these effects, or commit its own on top of them.
            finish.lock = None;
            finish.lock = stop.unless(shared.locks.exclusive(&job.entity)).await;
            if finish.lock.is_none() {
                finish.overrule(Finish::stopped());
                return Ok(());
            }
        }
        let is_staged = !effects.is_empty();
        let checked = async {
            if is_staged {
                self.with(move |Context { attempt, ledger, .. }| {
                    let staged = Staged::plan(&attempt.root, &effects)?;
                    ledger.put(attempt.key, Page::Staged, &(&attempt, staged))?;
                    Staged::put_in(&attempt.root, &effects)
                })
                .await?;
            }
            check(shared, job, baseline, &finish.stdout, stage, stop).await
        };
        let checked = checked.await;
        if is_staged {
            self.with(|Context { attempt, ledger, .. }| {
                let staged: Option<(Attempt, Staged)> = ledger.get(attempt.key, Page::Staged)?;
                staged.map(|(_, staged)| staged.take_out(&attempt.root)).transpose()?;
                ledger.remove(attempt.key, Page::Staged)
            })
            .await?;
        }
        checked?.into_iter().for_each(|failure| finish.overrule(failure));
        Ok(())
    }

    fn effects(&self, finish: &Finish) -> Result<Vec<FileEffect>, String> {
        let Context { attempt: Attempt { root, entity, .. }, place, .. } = &self.context;
        let writes = finish.writes.iter().map(|it| (it.path.clone(), it.text.clone(), it.append));
        let is_entity =
            |name: &EntityName| named_in(&name.folder(root), folder::ENTITY_FILE).is_some();
        let effects = store::admit(root, entity, is_entity, writes)?;
        let Some(scope) = &place.scope else { return Ok(effects) };
        let paths = effects.iter().map(|effect| &effect.path);
        match some_of(paths.filter(|path| !scope.allows(&path.under(root)))).as_str() {
            "" => Ok(effects),
            outside => Err(format!("effects cannot write outside {}: {outside}", scope.describe())),
        }
    }
}

/// Gives the failure that the step is to have, if any.
async fn check(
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
