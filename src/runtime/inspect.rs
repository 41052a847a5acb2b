//! History, and a close look at one activation.

use super::{Runtime, views};
use crate::language::{BriefParts, Entity, Method, Scope, Target, brief};
use crate::model::{Args, Bindings, Chirp, Detail, Moment, Record, RunId, Seq};
use crate::protocol::request::{History, Printed, Window};
use crate::protocol::{ActivationView, Entry, Progress, SourceView};
use crate::store::{self, Selection};

impl Runtime {
    pub(super) fn unreadable(&self) -> impl Fn(anyhow::Error) -> String {
        |error| format!("{:#}", self.store.journal.unreadable(error))
    }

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
        self.store.journal.moments(&selection, entry).map_err(self.unreadable())
    }

    pub(super) fn printed(&self, &Printed { id, bytes }: &Printed) -> Result<String, String> {
        if let Some(tail) = self.steps.printed(id, bytes) {
            return Ok(tail);
        }
        let detail = self.store.journal.detail_of(id).map_err(self.unreadable())?;
        let detail = detail.ok_or_else(|| format!("there is no activation {id}"))?;
        if detail.brief.is_some() {
            // An agent's transcript ends with its reply already.
            let [transcript, reply] = [&detail.stderr, &detail.stdout]
                .map(|all| store::tail(self.engine.root(), all, bytes));
            if transcript.contains(reply.trim()) {
                return Ok(transcript);
            }
        }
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
            let brief = self
                .steps
                .brief(id)
                .map_or_else(|| brief(&self.brief_parts(step)), |given| given.to_string());
            let source = source_of(&step.method, step.segment);
            let detail = Detail { point: Some(step.point()), ..Detail::default() };
            let progress = Progress::Running(views::active(&self.engine, step));
            return Ok(ActivationView {
                progress,
                brief,
                detail,
                effects: Vec::new(),
                diffs: Vec::new(),
                stack: self.stack_of_step(step),
                sent: Vec::new(),
                source,
            });
        }
        let mut record = self.store.journal.record_of(id).map_err(self.unreadable())?;
        let diffs = record.as_mut().map(|it| self.store.journal.diffs(self.engine.root(), it));
        let sent = record.iter().flat_map(Record::sent).collect();
        let Some(Record {
            moment: Some(Moment { activation: Some(activation), run, at, .. }),
            detail,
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
        let brief = detail.brief.as_deref().map_or(brief, String::from);
        let stack = self.stack_of_finished(&activation, &detail);
        let progress = Progress::Finished { run, activation, ended: at };
        Ok(ActivationView {
            progress,
            brief,
            detail,
            effects,
            diffs: diffs.unwrap_or_default(),
            sent,
            source,
            stack,
        })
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
        let method = self.method_as_it_was(entity, point.text)?;
        let mut bindings = point.bindings(args);
        for reply in bindings.results.values_mut().filter(|reply| reply.text.is_none()) {
            reply.text = reply.file.as_ref().and_then(|file| store::reply_text(root, file));
        }
        let mut casts = entity.casts.clone();
        casts.extend(detail.casts.clone());
        let scope = Scope::new(root, run, &bindings, &casts);
        // Code reads the folder for itself, so the brief of a step that has run leaves it out.
        Some((
            brief_of(entity, &method, point.segment, scope, None),
            source_of(&method, point.segment),
        ))
    }

    /// The brief of a message that has not been sent.
    pub(super) fn brief(&self, chirp: &Chirp) -> Result<String, String> {
        if let Some(address) = self.engine.address_of(&chirp.entity) {
            return Err(format!("only {} has the program of {address}; ask there", address.garden));
        }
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
        let (state, files) = self.folder_of(entity);
        let bindings = Bindings { args: call.args, ..Bindings::default() };
        let scope = Scope::new(self.engine.root(), RunId(0), &bindings, &entity.casts);
        Ok(brief_of(entity, &method, 0, scope, Some((&state, &files))))
    }
}

fn brief_of(
    entity: &Entity,
    method: &Method,
    segment: usize,
    scope: Scope,
    folder: Option<(&str, &[String])>,
) -> String {
    let settings =
        method.segments.get(segment).and_then(|segment| segment.settings(entity, &scope).ok());
    let settings = settings.as_deref().unwrap_or(&entity.settings);
    brief(&BriefParts { entity, method, segment, scope, settings, setback: None, folder })
}

pub(super) fn source_of(method: &Method, segment: usize) -> Option<SourceView> {
    Some(SourceView {
        method: (*method.text).clone(),
        segment: method.segments.get(segment)?.lines.clone(),
    })
}
