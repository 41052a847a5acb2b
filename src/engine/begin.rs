//! Takes the next message and works out who animates it.

use std::sync::Arc;

use jiff::Timestamp;

use super::budgets::{Allowance, Meter};
use super::draft::Draft;
use super::{Engine, Step, Task};
use crate::language::{Agent, Entity, Reading, Scope, Segment, Settings, Target};
use crate::model::{
    ActivationId, Animator, AskKind, Attempt, Bindings, Body, Budget, Call, Ending, Finished,
    HopKind, ItemKey, Limit, Message, MessageId, Outcome, Record, RunId, Stage, Value,
};

pub enum Begun {
    /// No process is needed.
    Decided(Box<Record>),
    /// Do the task, then call [`Engine::finish`].
    Running(Arc<Step>, Task),
}

enum Plan {
    Segment(Box<Step>, Reading),
    Receive(Call),
    Fail(Call),
}

enum Course {
    /// All that there is to do is in the draft.
    Decided,
    Task(Task),
    Agent(Agent, Meter),
    Stalled,
}

impl Engine {
    /// `None` when no message can start.
    pub fn begin(&mut self, now: Timestamp) -> Option<Begun> {
        loop {
            let message = self.state.message(self.state.hoppers.next()?)?.clone();
            let entity = self.garden.entities.get(&message.entity)?.clone();
            let mut draft = Draft::new(self, message.run, &message.entity, now);
            let Some((mut step, reading)) = draft.step_for(&message, entity) else {
                return Some(Begun::Decided(draft.seal().into()));
            };
            let course = draft.course(&mut step, reading).unwrap_or_else(|reason| {
                draft.conclude(
                    &step,
                    Finished { ending: Ending::Hopeless, ..Finished::refused(reason) },
                );
                Course::Decided
            });
            let task = match course {
                Course::Decided => return Some(Begun::Decided(draft.seal().into())),
                Course::Task(task) => task,
                Course::Agent(agent, meter) => {
                    let cap_usd = meter.cap_usd();
                    self.meters.insert(step.attempt.id, meter);
                    Task::Agent { agent, cap_usd }
                }
                Course::Stalled => {
                    self.state.hoppers.stall(&message.entity);
                    continue;
                }
            };
            let step = Arc::<Step>::from(step);
            self.state.take(&step.message);
            self.running.insert(step.attempt.id, step.clone());
            return Some(Begun::Running(step, task));
        }
    }

    /// The step that a waiting message would be.
    pub fn step_of(&self, id: MessageId) -> Option<Box<Step>> {
        let message = self.state.message(id)?;
        let attempt = Attempt {
            id: ActivationId(0),
            animator: Animator::None,
            started: Timestamp::UNIX_EPOCH,
        };
        match self.plan(message, self.garden.entities.get(&message.entity)?.clone(), attempt) {
            Ok(Plan::Segment(step, _)) => Some(step),
            _ => None,
        }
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
        let scope = self.scope(&entity, message.run, &bindings);
        let ((settings, reading), gate) = (read(text, &entity, &scope)?, text.gate(&scope)?);
        let message = message.clone();
        let mut step = Step { attempt, message, entity, method, segment, bindings, settings, gate };
        step.open_account();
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
    /// `None` when the message has no segment to run, and the draft has dealt with it.
    fn step_for(
        &mut self,
        message: &Arc<Message>,
        entity: Arc<Entity>,
    ) -> Option<(Box<Step>, Reading)> {
        if self.parks_at_maximum(message, &entity, Limit::Activations) {
            return None;
        }
        let (id, started) = (ActivationId(self.engine.id()), self.now);
        let by = |animator| Attempt { id, animator, started };
        match self.engine.plan(message, entity, by(Animator::None)) {
            Ok(Plan::Segment(step, reading)) => return Some((step, reading)),
            Ok(Plan::Receive(call)) => self.file_notice(message, by(Animator::Builtin), &call),
            Ok(Plan::Fail(call)) => {
                let text = argument(&call, "text").resolve(&self.engine.root).into();
                self.refuse(message, by(Animator::Builtin), text);
            }
            Err(reason) => self.refuse(message, by(Animator::None), reason),
        }
        None
    }

    fn course(&mut self, step: &mut Step, reading: Reading) -> Result<Course, String> {
        let message = step.message.clone();
        if let Some(held) = &message.held {
            step.attempt = held.attempt.clone();
            self.conclude(step, held.finished.clone());
            return Ok(Course::Decided);
        }
        if let Some(answer) = &message.answer {
            (step.attempt.animator, step.attempt.started) = (Animator::Human, answer.asked);
            if answer.status == 0 && step.looks_at_files() {
                return Ok(Course::Task(Task::Answer(answer.text.clone())));
            }
            let finished = self.answered(answer, &message.entity);
            self.conclude(step, finished);
            return Ok(Course::Decided);
        }
        step.attempt.animator = reading.animator();
        let scope = step.scope(self.engine);
        let text = |value: Value| value.resolve(scope.root).into_owned();
        Ok(Course::Task(match reading {
            Reading::Code(code) => {
                let values = code.holes.iter().map(|hole| scope.value(hole).map(text));
                Task::Code { values: values.collect::<Result<_, _>>()?, code }
            }
            Reading::Piped { command, text: insets, .. } => {
                Task::Piped { command, text: text(scope.fill(&insets)?) }
            }
            Reading::Agent(agent) => return self.agent_course(step, agent),
            Reading::Human if step.looks_at_files() => Task::Question,
            Reading::Human => return self.put_question(step, "").map(|()| Course::Decided),
            Reading::Nobody => {
                self.conclude(step, Finished::silent());
                return Ok(Course::Decided);
            }
        }))
    }

    fn agent_course(&mut self, step: &Step, agent: Agent) -> Result<Course, String> {
        let engine = self.engine;
        // An agent is not paid to read a brief with a hole in it.
        step.text().question(&step.scope(engine))?;
        let mut accounts = engine.accounts(&step.message).into_iter();
        if let Some(account) = accounts.find(|account| matches!(account.limit, Budget::Dollars(_)))
            && !agent.reports_dollars()
            && step.settings.price.is_none()
        {
            let (name, animator) = (account.name, &step.attempt.animator);
            return Err(format!(
                "{name} is in dollars, and {animator} reports none; set its `price`"
            ));
        }
        if self.parks_at_maximum(&step.message, &step.entity, Limit::AgentActivations) {
            return Ok(Course::Decided);
        }
        Ok(match engine.allowance(&step.message, self.now) {
            Allowance::Granted(meter) => Course::Agent(agent, meter),
            Allowance::Later => Course::Stalled,
            Allowance::Unknown(account, tokens) => {
                self.park_for_unknown_cost(&step.message, &account, tokens);
                Course::Decided
            }
            Allowance::Spent(account) => {
                self.park_for_budget(&step.message, &account);
                Course::Decided
            }
        })
    }

    /// `files` is Markdown on the files that the question is about.
    pub fn put_question(&mut self, step: &Step, files: &str) -> Result<(), String> {
        let message = Message { answer: None, ..step.pinned() };
        let setback =
            message.setback.as_ref().map(|why| format!("The last answer did not pass: {why}"));
        let further = [setback.as_deref().unwrap_or_default(), files.trim()]
            .into_iter()
            .filter(|text| !text.is_empty());
        let further: String = further.flat_map(|text| ["\n\n", text]).collect();
        let question =
            Value::concat(&[step.text().question(&step.scope(self.engine))?, further.into()]);
        let expires =
            step.settings.patience.and_then(|patience| self.now.checked_add(patience).ok());
        let kind = AskKind::Question {
            message: message.id,
            choices: step.settings.choices.clone(),
            expires,
        };
        let ask = self.ask(&message.entity, question, kind);
        self.pin(&step.method);
        self.note(&message.entity, HopKind::Asked { method: message.label() });
        self.keep(message, Stage::Asked(ask));
        Ok(())
    }

    fn file_notice(&mut self, message: &Message, attempt: Attempt, call: &Call) {
        let suggests = match &message.body {
            Body::Suggesting(chirp) => Some(*chirp.clone()),
            _ => None,
        };
        let channel = argument(call, "channel").relative().into();
        self.log(message, attempt, 0, Outcome::Ok, None);
        self.ask(&message.entity, argument(call, "text"), AskKind::Notice { channel, suggests });
        self.note(&message.entity, HopKind::Notice);
        self.remove(ItemKey::Message(message.id));
        self.succeed(&message.entity, message.caller.clone());
    }

    /// Fails a message that has no segment to run.
    fn refuse(&mut self, message: &Message, attempt: Attempt, reason: String) {
        self.log(message, attempt, 1, Outcome::Failed, None);
        self.explain(reason.lines().next());
        self.record.detail.get_or_insert_default().error = Some(reason.clone());
        let reply = self.reply(1, &reason, &message.entity);
        self.fail(Message { attempts: message.attempts + 1, ..message.clone() }, reply, &reason);
    }
}
