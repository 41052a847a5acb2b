//! Takes the next message and works out who animates it.

use std::sync::Arc;

use jiff::Timestamp;

use super::draft::Draft;
use super::{Engine, Finished};
use crate::language::code::{Code, Dialect};
use crate::language::{Entity, Method, Reading, Scope, Segment, Settings, Target};
use crate::model::{
    ActivationId, Animator, AskKind, Attempt, Bindings, Body, Call, Change, HopKind, Item, ItemKey,
    Message, Outcome, Record, Resume, RunId, Stage, Value,
};

pub enum Begun {
    /// No process is needed.
    Decided(Box<Record>),
    /// Run `code` with `values` in its holes, then call [`Engine::finish`].
    Running { step: Arc<Step>, code: Arc<Code>, values: Vec<String> },
}

/// One attempt at one segment.
pub struct Step {
    pub attempt: Attempt,
    /// As it stood in the hopper.
    pub message: Arc<Message>,
    pub entity: Arc<Entity>,
    pub method: Arc<Method>,
    pub segment: usize,
    pub bindings: Bindings,
    pub settings: Settings,
}

impl Step {
    pub fn scope<'a>(&'a self, engine: &'a Engine) -> Scope<'a> {
        engine.scope(&self.entity, self.message.run, &self.bindings)
    }

    pub fn point(&self) -> Resume {
        let results = self.bindings.results.clone();
        Resume { text: self.method.text.digest, segment: self.segment, results }
    }

    /// Its message, tied to the text that this attempt uses.
    pub fn pinned(&self) -> Message {
        let call = Call { method: self.method.name.clone(), args: self.bindings.args.clone() };
        Message { call, body: Body::Resume(self.point()), ..Message::clone(&self.message) }
    }
}

enum Plan {
    Segment(Box<Step>, Reading),
    Receive(Call),
    Fail(Call),
}

impl Engine {
    /// `None` when no message can start.
    pub fn begin(&mut self, now: Timestamp) -> Option<Begun> {
        let message = self.state.message(self.state.hoppers.next()?)?.clone();
        let entity = self.garden.entities.get(&message.entity)?.clone();
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        if draft.parks(&message, &entity) {
            return Some(Begun::Decided(draft.seal().into()));
        }
        let attempt =
            Attempt { id: ActivationId(self.id()), animator: Animator::None, started: now };
        let builtin = Attempt { animator: Animator::Builtin, ..attempt };
        match self.plan(&message, entity, attempt.clone()) {
            Err(reason) => draft.refuse(&message, attempt, reason),
            Ok(Plan::Fail(call)) => {
                draft.refuse(&message, builtin, argument(&call, "text").resolve(&self.root).into())
            }
            Ok(Plan::Receive(call)) => draft.file_notice(&message, builtin, &call),
            Ok(Plan::Segment(mut step, reading)) => match (&message.answer, reading) {
                (Some(answer), _) => {
                    step.attempt = Attempt {
                        animator: Animator::Human,
                        started: answer.asked,
                        id: step.attempt.id,
                    };
                    let finished = draft.answered(answer, &message.entity);
                    draft.finish(&step, finished);
                }
                (None, Reading::Nobody) => draft.finish(&step, Finished::silent()),
                (None, reading @ (Reading::Agent(_) | Reading::Piped { .. })) => {
                    let reason = format!("`{}` cannot be started", reading.animator());
                    draft.finish(&step, Finished::refused(reason));
                }
                (None, Reading::Human) => {
                    step.attempt.animator = Animator::Human;
                    draft.put_question(&step);
                }
                (None, Reading::Code(code)) => {
                    let is_python = code.dialect == Dialect::Python;
                    step.attempt.animator =
                        if is_python { Animator::Python } else { Animator::Shell };
                    match self.values(&step, &code) {
                        Ok(values) => return Some(self.start(*step, code, values)),
                        Err(reason) => draft.finish(&step, Finished::refused(reason)),
                    }
                }
            },
        }
        Some(Begun::Decided(draft.seal().into()))
    }

    fn start(&mut self, step: Step, code: Arc<Code>, values: Vec<String>) -> Begun {
        let step = Arc::new(step);
        self.state.take(&step.message);
        self.running.insert(step.attempt.id, step.clone());
        Begun::Running { step, code, values }
    }

    fn plan(
        &self,
        message: &Arc<Message>,
        entity: Arc<Entity>,
        attempt: Attempt,
    ) -> Result<Plan, String> {
        let (method, segment, bindings) = match &message.body {
            Body::Unreadable { reason } => return Err(reason.clone()),
            Body::Resume(resume) => {
                let method = self.method(&entity, &message.call.method, resume.text)?;
                (method, resume.segment, resume.bindings(&message.call.args))
            }
            Body::New | Body::Suggesting(_) => match entity.accept(&message.call)? {
                (Target::Receive, call) => return Ok(Plan::Receive(call)),
                (Target::Fail, call) => return Ok(Plan::Fail(call)),
                (Target::Method(method), call) => {
                    (method, 0, Bindings { args: call.args, ..Bindings::default() })
                }
            },
        };
        let text = (method.segments.get(segment))
            .ok_or_else(|| format!("{} has no continuation +{segment}", method.name))?;
        let (settings, reading) =
            read(text, &entity, &self.scope(&entity, message.run, &bindings))?;
        let message = message.clone();
        let step = Step { attempt, message, entity, method, segment, bindings, settings };
        Ok(Plan::Segment(step.into(), reading))
    }

    pub(super) fn scope<'a>(
        &'a self,
        entity: &'a Entity,
        run: RunId,
        bindings: &'a Bindings,
    ) -> Scope<'a> {
        Scope { root: &self.root, run, bindings, casts: &entity.casts }
    }

    fn values(&self, step: &Step, code: &Code) -> Result<Vec<String>, String> {
        let scope = step.scope(self);
        code.holes.iter().map(|hole| Ok(scope.value(hole)?.resolve(&self.root).into())).collect()
    }

    pub(super) fn lasting(&self, id: ActivationId) -> Record {
        let started = self.running.get(&id).and_then(|step| {
            let message =
                self.state.message(step.message.id).filter(|m| m.stage == Stage::Ready)?;
            let stage = Stage::Started { attempt: step.attempt.clone(), once: step.settings.once };
            Some(Change::Put(Item::Message(Message { stage, ..Message::clone(message) }.into())))
        });
        Record { changes: started.into_iter().collect(), ..Record::default() }
    }
}

/// A segment's settings, and what its animator reads under them.
pub(super) fn read(
    segment: &Segment,
    entity: &Entity,
    scope: &Scope,
) -> Result<(Settings, Reading), String> {
    let settings = segment.settings(entity, scope)?.into_owned();
    let reading = segment.reading(&settings)?;
    Ok((settings, reading))
}

fn argument(call: &Call, name: &str) -> Value {
    call.args.get(name).cloned().unwrap_or_else(|| "".into())
}

impl Draft<'_> {
    /// Holds the message for a person if its run has reached `max-activations`.
    fn parks(&mut self, message: &Message, entity: &Entity) -> bool {
        let (state, run) = (&self.engine.state, self.run.id);
        // The entity's own maximum holds if it sets one, and otherwise that of the run's first entity.
        let first = self.engine.garden.entities.get(&self.run.entity).map_or(entity, |first| first);
        let own = entity.settings.max_activations != Settings::default().max_activations;
        let maximum = if own { entity } else { first }.settings.max_activations;
        let allowed = maximum.saturating_mul(self.run.raised.saturating_add(1));
        if self.run.activations + (state.running_in(run) as u64) < allowed {
            return false;
        }
        let open = state.asks_of(run).find(|ask| ask.kind == AskKind::Maximum).map(|ask| ask.id);
        let ask = open.unwrap_or_else(|| {
            let text = format!(
                "This run has reached its `max-activations` of {allowed} at `{}`, and may be in a \
                 loop. Raise it by {maximum}, or stop the run?",
                message.label()
            );
            self.note(&message.entity, HopKind::Asked { method: message.label() });
            self.ask(&message.entity, text.into(), AskKind::Maximum)
        });
        self.keep(message.clone(), Stage::Asked(ask));
        true
    }

    fn put_question(&mut self, step: &Step) {
        let question = match step.method.segments[step.segment].question(&step.scope(self.engine)) {
            Ok(question) => question,
            Err(reason) => return self.finish(step, Finished::refused(reason)),
        };
        let message = step.pinned();
        let kind =
            AskKind::Question { message: message.id, choices: step.settings.choices.clone() };
        let ask = self.ask(&message.entity, question, kind);
        self.pin(&step.method);
        self.note(&message.entity, HopKind::Asked { method: message.label() });
        self.keep(message, Stage::Asked(ask));
    }

    fn file_notice(&mut self, message: &Message, attempt: Attempt, call: &Call) {
        let suggests = match &message.body {
            Body::Suggesting(chirp) => Some(*chirp.clone()),
            _ => None,
        };
        let channel = argument(call, "channel").relative().into();
        self.log(message, attempt, 0, Outcome::Ok);
        self.ask(&message.entity, argument(call, "text"), AskKind::Notice { channel, suggests });
        self.note(&message.entity, HopKind::Notice);
        self.remove(ItemKey::Message(message.id));
        self.succeed(&message.entity, message.caller.clone());
    }

    /// Fails a message that has no segment to run.
    fn refuse(&mut self, message: &Message, attempt: Attempt, reason: String) {
        self.log(message, attempt, 1, Outcome::Failed);
        self.record.detail.get_or_insert_default().error = Some(reason.clone());
        let reply = self.reply(1, &reason, &message.entity);
        self.fail(Message { attempts: message.attempts + 1, ..message.clone() }, reply, &reason);
    }
}
