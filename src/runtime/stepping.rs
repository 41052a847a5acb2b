//! Which messages begin: all that can, or in a paused garden those that a step asks for.

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::Timestamp;

use super::Runtime;
use crate::engine::{Begun, Input, Stride, Task};
use crate::model::{ActivationId, Hop, HopKind, Message, Moment, RunId, Seq};
use crate::protocol::{Entry, Event, Reach, Respond, Response, Stepped, request};

/// How many records one turn of the loop may begin, so that a loop of empty steps starves nothing.
const TURN: usize = 256;

/// The requests to step that have not been answered.
#[derive(Default)]
pub(super) struct Stepping {
    asked: VecDeque<(request::Step, Respond)>,
    taken: Vec<Taken>,
}

struct Taken {
    first: First,
    /// The run in which the engine's goal is this step's.
    reaching: Option<RunId>,
    last: Option<Arc<Entry>>,
    respond: Respond,
}

/// How far the message that was stepped has come.
#[derive(PartialEq)]
enum First {
    Running(ActivationId),
    Staged(Seq),
    Committed,
}

impl Stepping {
    pub fn add(&mut self, step: request::Step, respond: Respond) {
        self.asked.push_back((step, respond));
    }

    pub fn ended(&mut self, id: ActivationId, seq: Seq) {
        for taken in self.taken.iter_mut().filter(|taken| taken.first == First::Running(id)) {
            taken.first = First::Staged(seq);
        }
    }

    pub fn observe(&mut self, entry: &Arc<Entry>) {
        for taken in &mut self.taken {
            if taken.first == First::Staged(entry.seq) {
                taken.first = First::Committed;
            } else if taken.reaching != Some(entry.moment.run) {
                continue;
            }
            taken.last = Some(entry.clone());
        }
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Respond> {
        let asked = self.asked.drain(..).map(|(_, respond)| respond);
        asked.chain(self.taken.drain(..).map(|taken| taken.respond))
    }
}

impl Runtime {
    /// Begins what may begin, and says whether it stopped short.
    pub(super) fn begin_steps(&mut self) -> bool {
        // A program that is being saved may be half written.
        while !self.programs.is_being_edited() {
            if self.batch.records.len() >= TURN {
                return true;
            }
            if self.tend_calls_abroad() {
                continue;
            }
            if self.link.is_catching_up {
                break;
            }
            if let Some((step, respond)) = self.due_step() {
                self.take_step(&step, respond);
                continue;
            }
            let next = match self.paused {
                true => self.engine.next_for_goal(),
                false => self.engine.oldest().cloned(),
            };
            let Some(message) = next.filter(|message| !self.breaks_before(message)) else { break };
            match self.engine.begin(&message, Timestamp::now()) {
                Some(begun) => self.set_going(&message, begun),
                None => self.engine.stall(&message),
            }
        }
        false
    }

    fn due_step(&mut self) -> Option<(request::Step, Respond)> {
        // With nothing else to perform, it waits for a dropped file that is about to be taken.
        self.stepping.asked.pop_front_if(|(step, _)| {
            step.message.is_some()
                || self.engine.next_to_step().is_some()
                || self.intake.due().is_none()
        })
    }

    fn take_step(&mut self, step: &request::Step, respond: Respond) {
        let Some(id) = step.message.or(self.engine.next_to_step().map(|next| next.id)) else {
            return self.batch.responses.push((respond, Response::Step(Stepped::Idle)));
        };
        let begun = self.engine.startable(id).cloned().and_then(|message| {
            let begun = self.engine.begin(&message, Timestamp::now()).ok_or_else(|| {
                format!(
                    "{} cannot start until a running agent is done: they hold the rest of its \
                     budget, or every place that `max-agents` allows",
                    message.title()
                )
            })?;
            Ok((message, begun))
        });
        let (message, mut begun) = match begun {
            Ok(both) => both,
            Err(reason) => return drop(respond.send(Err(reason.into()))),
        };
        let stride = match step.reach {
            Reach::Over if self.paused => Some(Stride::Over),
            Reach::Out if self.paused => Some(Stride::Out),
            _ => None,
        };
        if let Some(stride) = stride {
            self.stepping.taken.iter_mut().for_each(|earlier| earlier.reaching = None);
            self.engine.aim(&message, stride);
        }
        let first = match &mut begun {
            Begun::Running(step, _) => First::Running(step.attempt.id),
            Begun::Decided(record) => {
                record.moment.get_or_insert_with(|| joins_decision(&message));
                First::Staged(self.next_seq())
            }
        };
        let reaching = stride.map(|_| message.run);
        self.stepping.taken.push(Taken { first, reaching, last: None, respond });
        self.go_on();
        self.set_going(&message, begun);
        self.publish(Event::Changed);
    }

    fn set_going(&mut self, message: &Message, begun: Begun) {
        self.breakpoints.begun(message.id);
        match begun {
            Begun::Decided(record) => self.stage(*record),
            Begun::Running(step, task) => {
                if step.settings.once || matches!(task, Task::Agent { .. }) {
                    self.decide_surely(Input::Lasting(step.attempt.id));
                }
                self.batch.launches.push((step, task));
            }
        }
    }

    /// The place that the next record to be staged will have.
    pub(super) fn next_seq(&self) -> Seq {
        self.store.journal.head() + self.batch.records.len() as Seq + 1
    }

    /// Call it only when everything is committed.
    pub(super) fn answer_steps(&mut self) {
        if self.stepping.taken.is_empty() {
            return;
        }
        let (has_goal, nears_goal) = (self.engine.stride().is_some(), self.engine.nears_goal());
        let is_over = |taken: &mut Taken| match taken.reaching {
            Some(_) if has_goal => !nears_goal,
            _ => taken.first == First::Committed,
        };
        for Taken { last, respond, .. } in self.stepping.taken.extract_if(.., is_over) {
            let did = last.map(|entry| Stepped::Did(Arc::unwrap_or_clone(entry).into()));
            respond.send(Ok(Response::Step(did.unwrap_or(Stepped::Idle)))).ok();
        }
    }
}

/// A message that is parked behind a decision which is already open makes no history by itself,
/// but a step has to say what it did.
fn joins_decision(message: &Message) -> Moment {
    let (to, kind) = (message.entity.clone(), HopKind::Asked { method: message.label() });
    let hops = vec![Hop { from: Some(to.clone()), to, kind }];
    Moment {
        at: Timestamp::now(),
        run: message.run,
        activation: None,
        hops,
        end: None,
        total: None,
    }
}
