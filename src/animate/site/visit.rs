//! Takes a job through its site: the place, the animator, and the checks after it.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use super::about::{self, Shown};
use super::guard::Attempt;
use super::inspection::{Context, Findings, Inspection};
use super::ledger::Page;
use super::place::Place;
use super::restorer::Restorer;
use super::traffic::Presence;
use super::{Lot, blocking};
use crate::animate::secrets::Secrets;
use crate::animate::step::{self, Script};
use crate::animate::{
    EntityLock, Finish, Job, Shared, Stage, Stop, Work, agents, capture, embedded, piped,
};
use crate::language::{Protocol, Test};
use crate::model::Ending;
use crate::process::Cage;

const HEARTBEAT: Duration = Duration::from_secs(2);

pub async fn run(shared: &Shared, job: &Job, stop: &mut Stop) -> Finish {
    let (sites, root) = (&shared.sites, &shared.launcher.root);
    let is_agent = matches!(job.work, Work::Agent(_));
    let is_person = matches!(job.work, Work::Question | Work::Answer(_));
    let mut site = job.site.clone();
    site.writes = site.writes.or(is_agent.then(|| vec!["**".into()])).filter(|_| !is_person);
    let attempt =
        Attempt { root: root.clone(), entity: job.entity.clone(), id: job.id, key: job.key };
    let (root, entity) = (root.clone(), job.entity.clone());
    // Making a worktree writes its branch.
    let mut lots = Vec::from_iter(site.worktree.iter().map(|it| Lot::Branch(it.branch.clone())));
    let presence = sites.traffic.arrive(job.id, lots.clone());
    let place = match blocking(move || Place::find(&root, &entity, &site)).await {
        Ok(place) => Arc::new(place),
        Err(error) => return Finish::hopeless(error),
    };
    let writes = !is_person || place.has_commands && !matches!(job.work, Work::Question);
    let folders = if writes { place.folders() } else { Vec::new() };
    let Some(turn) = stop.unless(sites.turns.take(&folders, &place)).await else {
        return Finish::stopped();
    };
    lots.extend(folders.into_iter().map(Lot::Folder));
    let is_free = place.scope.is_none() && !is_person;
    lots.extend(is_free.then(|| Lot::Entity(job.entity.clone())));
    presence.occupy(lots);
    let (ledger, guards) = (sites.ledger.clone(), sites.guards.clone());
    let unchanged = job.site.gate.checks.iter().filter_map(|check| match &check.test {
        Test::Unchanged(glob) => Some(glob.clone()),
        _ => None,
    });
    let context =
        Context { attempt, place, ledger, guards, is_agent, unchanged: unchanged.collect() };
    let visit = Visit { shared, job, context: context.clone(), presence };
    let mut finish = Finish::default();
    let visited = tokio::select! {
        visited = visit.run(&mut finish, stop) => visited,
        never = visit.heartbeat() => never,
    };
    let (status, ending) =
        if visited.is_ok() { (finish.status, finish.ending) } else { (1, Ending::Hopeless) };
    let closed = blocking(move || context.close(status, ending)).await;
    let closed = closed.map(|it| (finish.set_aside, finish.kept_in) = (it.names(), it.folders()));
    for error in [visited.err(), closed.err()].into_iter().flatten() {
        finish.overrule(Finish::hopeless(error));
    }
    finish.error = finish.error.map(|error| Secrets::of(&job.site.secrets).hidden_in(&error));
    if !finish.writes.is_empty() {
        finish.lock = Some(EntityLock::Turn(turn, finish.lock.take().map(Box::new)));
    }
    finish
}

pub(super) struct Visit<'a> {
    pub shared: &'a Shared,
    pub job: &'a Job,
    pub context: Context,
    presence: Presence<'a>,
}

impl Visit<'_> {
    /// Runs slow work that needs the context.
    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(Context) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let context = self.context.clone();
        blocking(move || work(context)).await
    }

    async fn heartbeat(&self) -> io::Result<()> {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            for page in [Page::Scope, Page::Repository] {
                self.context.ledger.touch(self.job.key, page);
            }
        }
    }

    async fn run(&self, finish: &mut Finish, stop: &mut Stop) -> io::Result<()> {
        let Self {
            shared,
            job,
            context: Context { place, is_agent, attempt, unchanged, .. },
            presence,
        } = self;
        let mut stage = Stage::new(place.workdir.clone())?;
        let mut granted = [place.repository.clone(), vec![stage.tmp.clone()]].concat();
        if let Work::Agent(work) = &job.work {
            granted.extend(agents::state_paths(&work.agent));
        }
        let notes = self.prepare().await?;
        granted.extend(notes.clone());
        let restores = *is_agent && !unchanged.is_empty();
        if restores || Inspection::minds_neighbours(place, &attempt.root) {
            presence.watch();
        }
        let (running, also) = (shared.sites.traffic.running(), granted.clone());
        let inspection = self.with(move |context| Inspection::begin(context, also, &running));
        let (inspection, baseline) = tokio::join!(inspection, self.baseline());
        let (inspection, (mut baseline, notices)) = (Arc::new(inspection?), baseline?);
        if let Some(scope) = &place.scope {
            let folders = scope.folders().into_iter().chain(place.repository.clone()).chain(notes);
            stage.writable = folders.filter(|folder| !folder.starts_with(&place.workdir)).collect();
            let (pinned, sealed) = (inspection.reach.pinned(), inspection.reach.sealed());
            let cage = Cage { writable: [scope.folders(), granted].concat(), pinned, sealed };
            stage.confine(place.is_confined.then_some(cage));
        }

        *finish = self.animate(&stage, stop).await?;
        finish.notices.extend(notices);

        let (inspecting, neighbours) = (inspection.clone(), presence.neighbours());
        let Findings { failures, changed, diffs } =
            blocking(move || inspecting.after_work(&neighbours)).await?;
        (baseline.leads, finish.changed) = (changed, diffs);
        failures.into_iter().for_each(|failure| finish.overrule(failure));
        if *is_agent {
            stage.allow(place.workdir.clone());
        } else {
            stage.confine(None);
        }
        baseline.restorer = restores.then(|| {
            Restorer::new(attempt.clone(), inspection.reach.clone(), presence.neighbours())
        });
        self.collect_outputs(finish).await?;
        let (baseline, is_judged) = (Arc::new(baseline), finish.status == 0);
        let gated = self.judge(finish, baseline.clone(), &stage, stop).await;
        if restores && finish.status != 0 {
            let baseline = baseline.clone();
            let error = self.with(move |Context { place, unchanged, .. }| {
                Ok(baseline.restore_all(&place.workdir, &unchanged, is_judged))
            });
            error.await?.into_iter().for_each(|error| finish.overrule(Finish::failed(1, error)));
        }
        finish.notices.extend(baseline.restorer.as_ref().and_then(Restorer::notice));
        if inspection.exposed_private_folder() {
            shared.launcher.mend()?;
        }
        let (neighbours, has_failed) = (presence.neighbours(), finish.status != 0);
        let failures = blocking(move || inspection.after_gate(&neighbours, has_failed)).await?;
        failures.into_iter().for_each(|failure| finish.overrule(failure));
        gated
    }

    async fn animate(&self, stage: &Stage, stop: &mut Stop) -> io::Result<Finish> {
        let Self { shared, job, .. } = *self;
        let (text, ending) = match &job.work {
            Work::Code { code, values, args } => {
                let script = Script { code, values, args, stage: Some(stage) };
                return Ok(step::run(shared, job, script, stop).await);
            }
            Work::Piped { reader, text } if reader.protocol == Protocol::Embedded => {
                return Ok(embedded::run(shared, job, &reader.name, text, stage, stop).await);
            }
            Work::Piped { reader, text } => {
                let Some(_place) = stop.unless(shared.pool.admit_command()).await else {
                    return Ok(Finish::stopped());
                };
                return Ok(piped::run(shared, job, &reader.command, text, stage, stop).await);
            }
            Work::Agent(work) => return Ok(agents::run(shared, job, work, stage, stop).await),
            Work::Question => (self.show(false).await?.unwrap_or_default(), Ending::Asks),
            Work::Answer(answer) => match self.show(true).await? {
                Some(difference) => (difference, Ending::Asks),
                None => (answer.clone(), Ending::Exited),
            },
        };
        Ok(Finish { ending, stdout: capture::hold(shared, job, &text).await?, ..Finish::default() })
    }

    /// What a person must be shown of the `about` files, if anything.
    async fn show(&self, was_shown: bool) -> io::Result<Option<String>> {
        let globs = self.job.site.about.clone();
        if globs.is_empty() {
            return Ok(None);
        }
        self.with(move |Context { attempt, place, ledger, .. }| {
            // Recorded first, so that no change can slip in between what is shown and what is kept.
            let now = Shown::record(&place.workdir, &globs)?;
            let text = match ledger.get::<Shown>(attempt.key, Page::Shown)?.filter(|_| was_shown) {
                None => now.listing(&place.workdir)?,
                Some(shown) => match shown.changes(&place.workdir, &globs)? {
                    changes if changes.is_empty() => return Ok(None),
                    changes => about::difference(changes),
                },
            };
            now.keep(&ledger, attempt.key)?;
            Ok(Some(text))
        })
        .await
    }
}
