//! History, and a close look at one activation.

use std::fs;
use std::sync::Arc;

use super::{Runtime, views};
use crate::language::{BriefParts, Entity, Method, Scope, Target, brief};
use crate::model::{
    Args, Bindings, Body, Change, Chirp, Detail, Item, Moment, Record, RunId, Seq, folder, limit,
};
use crate::protocol::request::{History, Printed, Window};
use crate::protocol::{ActivationView, Entry, Progress, SourceView};
use crate::store::{self, Selection};
use crate::workspace::read_text;

fn unreadable(error: anyhow::Error) -> String {
    format!("cannot read the journal: {error:#}")
}

impl Runtime {
    pub(super) fn history(&self, request: &History) -> Result<Vec<Entry>, String> {
        let (between, newest) = match request.window {
            Window::After(seq) => ((seq, Seq::MAX), false),
            Window::Before(seq) => ((0, seq), true),
            Window::Latest => ((0, Seq::MAX), true),
        };
        let run = request.run.as_deref().map(|typed| self.find_run(typed)).transpose()?;
        let selection =
            Selection { run, since: request.since, between, newest, limit: request.limit };
        let entry = |seq, moment: Moment| Entry {
            seq,
            moment: if request.clip { moment.clipped() } else { moment },
        };
        self.store.journal.moments(&selection, entry).map_err(unreadable)
    }

    pub(super) fn printed(&self, &Printed { id, bytes }: &Printed) -> Result<String, String> {
        if let Some(tail) = self.steps.printed(id, bytes) {
            return Ok(tail);
        }
        let record = self.store.journal.record_of(id).map_err(unreadable)?;
        let detail = record
            .ok_or_else(|| format!("there is no activation {id}"))?
            .detail
            .unwrap_or_default();
        let stderr = store::tail(self.engine.root(), &detail.stderr, bytes / 2);
        let mut text =
            store::tail(self.engine.root(), &detail.stdout, bytes.saturating_sub(stderr.len()));
        if !text.is_empty() && !stderr.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        Ok(text + &stderr)
    }

    pub(super) fn show(&self, typed: &str) -> Result<ActivationView, String> {
        let id = self.find_activation(typed)?;
        if let Some(step) = self.engine.running().get(&id) {
            let scope = step.scope(&self.engine);
            let (brief, source) = describe(&step.entity, &step.method, step.segment, scope);
            let detail = Detail { point: Some(step.point()), ..Detail::default() };
            let progress = Progress::Running(views::active(step));
            return Ok(ActivationView {
                progress,
                brief,
                detail,
                effects: Vec::new(),
                sent: Vec::new(),
                source,
            });
        }
        let record = self.store.journal.record_of(id).map_err(unreadable)?;
        let Some(Record {
            moment: Some(Moment { activation: Some(activation), run, at, .. }),
            detail,
            changes,
            effects,
            ..
        }) = record
        else {
            return Err(format!("there is no activation {id}"));
        };
        let detail = detail.unwrap_or_default();
        let entity = self.engine.garden().entities.get(&activation.entity);
        let (brief, source) = (entity
            .and_then(|entity| self.recall(entity, run, &activation.call.args, &detail)))
        .unwrap_or_else(|| (format!("Do {}\n", activation.call), None));
        let sent = changes.into_iter().filter_map(|change| match change {
            Change::Put(Item::Message(message))
                if message.attempts == 0
                    && matches!(message.body, Body::New | Body::Suggesting(_)) =>
            {
                Some(Chirp { entity: message.entity.clone(), call: message.call.clone() })
            }
            _ => None,
        });
        let progress = Progress::Finished { run, activation, ended: at };
        Ok(ActivationView { progress, brief, detail, effects, sent: sent.collect(), source })
    }

    /// The brief and the source of a finished activation, from the text and the values that it had.
    fn recall(
        &self,
        entity: &Entity,
        run: RunId,
        args: &Args,
        detail: &Detail,
    ) -> Option<(String, Option<SourceView>)> {
        let (root, point) = (self.engine.root(), detail.point.as_ref()?);
        let stored = || Some(Arc::new(self.store.journal.text(point.text).ok()??));
        let method =
            entity.pinned(self.engine.state().text(point.text).cloned().or_else(stored)?).ok()?;
        let mut bindings = point.bindings(args);
        for reply in bindings.results.values_mut().filter(|reply| reply.text.is_none()) {
            reply.text = reply.file.as_ref().and_then(|file| store::reply_text(root, file));
        }
        let mut casts = entity.casts.clone();
        casts.extend(detail.casts.clone());
        Some(describe(
            entity,
            &method,
            point.segment,
            Scope { root, run, bindings: &bindings, casts: &casts },
        ))
    }

    /// The brief of a message that has not been sent.
    pub(super) fn brief(&self, chirp: &Chirp) -> Result<String, String> {
        let entity = self.engine.garden().resolve(None, chirp.entity.as_str())?;
        if let Some(problem) = entity.problems.first() {
            return Err(problem.to_string());
        }
        let (Target::Method(method), call) = entity.accept(&chirp.call)? else {
            return Err(format!(
                "{} is built in, so no animator gets a brief for it",
                chirp.call.method
            ));
        };
        let home = entity.name.folder(self.engine.root());
        let state = home.join(folder::STATE_FILE);
        let state = match state.exists().then(|| read_text(&state, limit::PROGRAM_BYTES)) {
            Some(text) => {
                text.map_err(|why| format!("{}: {why}", entity.name.file(folder::STATE_FILE)))?
            }
            None => String::new(),
        };
        let files = fs::read_dir(&home).into_iter().flatten().flatten();
        let mut files: Vec<_> = files
            .map(|file| {
                file.file_name().to_string_lossy().into_owned()
                    + if file.path().is_dir() { "/" } else { "" }
            })
            .filter(|name| {
                !name.starts_with('.') && !folder::ALL.contains(&name.trim_end_matches('/'))
            })
            .collect();
        files.sort();
        let bindings = Bindings { args: call.args, ..Bindings::default() };
        let scope = Scope {
            root: self.engine.root(),
            run: RunId(0),
            bindings: &bindings,
            casts: &entity.casts,
        };
        Ok(brief(&BriefParts {
            entity,
            method: &method,
            segment: 0,
            scope,
            settings: &*method.segments[0].settings(entity, &scope)?,
            folder: Some((&state, &files)),
            setback: None,
        }))
    }
}

/// Code reads the folder for itself, so the brief of a step that has run leaves the folder out.
fn describe(
    entity: &Entity,
    method: &Method,
    segment: usize,
    scope: Scope,
) -> (String, Option<SourceView>) {
    let source = (method.segments.get(segment)).map(|segment| SourceView {
        method: (*method.text).clone(),
        segment: segment.lines.clone(),
    });
    let settings = method.segments.get(segment).and_then(|it| it.settings(entity, &scope).ok());
    let settings = settings.as_deref().unwrap_or(&entity.settings);
    let parts =
        BriefParts { entity, method, segment, scope, settings, folder: None, setback: None };
    (brief(&parts), source)
}
