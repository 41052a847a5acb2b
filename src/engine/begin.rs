//! Begins a message: deals with it at once, or says what has to be done for it.

use std::sync::Arc;

use jiff::Timestamp;

use super::budgets::{Allowance, Meter};
use super::draft::Draft;
use super::plan::Plan;
use super::{Engine, Exhibits, Step, Task};
use crate::language::{Agent, Entity, Reading};
use crate::model::{
    ActivationId, Animator, AskKind, Attempt, Body, Budget, Call, Ending, Finished, HopKind,
    ItemKey, Limit, Message, Outcome, Record, Value,
};

pub enum Begun {
    /// No process is needed.
    Decided(Box<Record>),
    /// Do the task, then call [`Engine::finish`].
    Running(Arc<Step>, Task),
}

pub(super) enum Course {
    /// All that there is to do is in the draft.
    Decided,
    Task(Task),
    Agent(Agent, Meter),
    Stalled,
}

impl Engine {
    /// Begins a message that has room to. `None` if it is for an agent, and has to wait until
    /// another agent is done.
    pub fn begin(&mut self, message: &Arc<Message>, now: Timestamp) -> Option<Begun> {
        let entity = self.garden.entities.get(&message.entity)?.clone();
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        let Some((mut step, reading)) = draft.step_for(message, entity) else {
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
            Course::Stalled => return None,
        };
        let step = Arc::<Step>::from(step);
        self.state.take(&step.message);
        self.running.insert(step.attempt.id, step.clone());
        Some(Begun::Running(step, task))
    }

    /// Passes over the entity of a message that could not begin, until an agent is done.
    pub fn stall(&mut self, message: &Message) {
        self.state.hoppers.stall(&message.entity);
    }

    pub fn unstall(&mut self) {
        self.state.hoppers.unstall_all();
    }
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

    pub(super) fn course(&mut self, step: &mut Step, reading: Reading) -> Result<Course, String> {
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
            Reading::Piped { reader, text: insets } => {
                Task::Piped { reader, text: text(scope.fill(&insets)?) }
            }
            Reading::Agent(agent) => return self.agent_course(step, agent),
            Reading::Human if step.looks_at_files() || step.stands_in => Task::Question,
            Reading::Human => {
                return self.put_question(step, Exhibits::default()).map(|()| Course::Decided);
            }
            Reading::Nobody => {
                // A contract's caller has answered for all that it reaches.
                let is_first = message.caller.folder.is_none()
                    && message
                        .caller
                        .return_to
                        .is_none_or(|to| to.call != super::conduct::REMINDER);
                if step.text().plan.is_some() && is_first {
                    self.engine.admit_run(&step.entity, &step.bindings.args)?;
                }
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
            let why = step.entity.unpriced(&account.name.to_string(), &step.attempt.animator);
            return Err(format!("{why}; set its `price`"));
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
