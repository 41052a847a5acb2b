//! Turns a step that the engine has begun into a job for the animators.

use std::fs;
use std::path::{Path, PathBuf};

use super::Runtime;
use crate::animate::{AgentWork, Job, Site, Work};
use crate::engine::{Step, Task};
use crate::language::{BriefParts, Entity, Need, Settings, brief};
use crate::model::{Bindings, folder, limit, plain_text};
use crate::workspace::{is_backup, named_in, read_text};

impl Runtime {
    pub(super) fn job(&self, step: &Step, task: Task) -> Job {
        let settings = &step.settings;
        let work = match task {
            Task::Code { code, values } => {
                Work::Code { code, values, args: self.python_args(&step.bindings) }
            }
            Task::Piped { reader, text } => Work::Piped { reader, text },
            Task::Question => Work::Question,
            Task::Answer(text) => Work::Answer(text),
            Task::Agent { agent, cap_usd } => Work::Agent(AgentWork {
                agent,
                brief: self.full_brief(step),
                model: settings.model.clone(),
                cap_usd,
                price: settings.price,
            }),
        };
        Job {
            id: step.attempt.id,
            run: step.message.run,
            key: step.message.id,
            entity: step.entity.name.clone(),
            attempt: step.message.attempts + 1,
            timeout: settings.timeout,
            shared: step.entity.settings.concurrency > 1,
            work,
            site: self.site(step),
        }
    }

    pub(super) fn site(&self, Step { settings, gate, entity, .. }: &Step) -> Site {
        let needs = entity.contract.iter().flat_map(|contract| &contract.needs);
        let variables = needs.filter_map(|need| match need {
            Need::Variable(name) => Some(name.clone()),
            _ => None,
        });
        Site {
            workdir: settings.workdir.as_ref().map(|workdir| self.workdir(workdir)),
            worktree: settings.worktree.clone(),
            writes: settings.writes.clone(),
            gate: gate.clone(),
            about: settings.about.clone(),
            secrets: variables.collect(),
            notes: settings.notes.clone(),
            fence: (self.fence.clone())
                .filter(|_| settings.workdir.is_some() || settings.worktree.is_some()),
        }
    }

    /// With the entity's folder as it is now, which is how an agent gets it.
    pub(super) fn full_brief(&self, step: &Step) -> String {
        let (state, files) = self.folder_of(&step.entity);
        let settings = &Settings { workdir: self.site(step).workdir, ..step.settings.clone() };
        brief(&BriefParts { folder: Some((&state, &files)), settings, ..self.brief_parts(step) })
    }

    /// The absolute path of a `workdir` setting, which a fork may have moved.
    pub(super) fn workdir(&self, set: &Path) -> PathBuf {
        let root = self.engine.root();
        self.fence.as_ref().map_or_else(|| root.join(set), |fence| fence.moved(root, set))
    }

    pub(super) fn brief_parts<'a>(&'a self, step: &'a Step) -> BriefParts<'a> {
        BriefParts {
            entity: &step.entity,
            method: &step.method,
            segment: step.segment,
            scope: step.scope(&self.engine),
            settings: &step.settings,
            setback: step.message.setback.as_deref(),
            folder: None,
        }
    }

    /// Its `state.md`, and the names of its files.
    pub(super) fn folder_of(&self, entity: &Entity) -> (String, Vec<String>) {
        let home = entity.name.folder(self.engine.root());
        let state = named_in(&home, folder::STATE_FILE);
        let state = state
            .map(|state| read_text(&state, limit::PROGRAM_BYTES).map(|text| plain_text(&text)));
        let state =
            state.map(|text| text.unwrap_or_else(|why| format!("(It is left out: {why}.)")));
        let name = |file: fs::DirEntry| {
            file.file_name().to_string_lossy().into_owned()
                + if file.path().is_dir() { "/" } else { "" }
        };
        let mut files: Vec<_> =
            fs::read_dir(&home).into_iter().flatten().flatten().map(name).collect();
        files.retain(|name| {
            !name.starts_with('.')
                && !is_backup(&home.join(name))
                && !folder::ALL.contains(&name.trim_end_matches('/'))
        });
        files.sort();
        (state.unwrap_or_default(), files)
    }

    /// Each binding as its plain moustache gives it.
    fn python_args(&self, bindings: &Bindings) -> Vec<(String, String)> {
        let root = self.engine.root();
        let args =
            bindings.args.iter().map(|(name, value)| (name.clone(), value.resolve(root).into()));
        let results = bindings.results.iter().filter_map(|(name, reply)| {
            Some((name.clone(), reply.file.as_ref()?.under(root).display().to_string()))
        });
        let status = bindings.results.get(Bindings::REPLY).map(|reply| reply.status.to_string());
        // A parameter of the same name wins, so it comes last.
        status
            .map(|status| (Bindings::STATUS.into(), status))
            .into_iter()
            .chain(results)
            .chain(args)
            .collect()
    }
}
