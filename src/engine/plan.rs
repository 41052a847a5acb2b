//! What a waiting message would do, and who would animate it.

use std::sync::Arc;

use jiff::Timestamp;

use super::draft::Draft;
use super::{Engine, Step};
use crate::language::{Entity, Reading, Scope, Segment, Settings, Target, every_animator};
use crate::model::{
    ActivationId, Animator, Attempt, Bindings, Body, Call, Message, MessageId, RunId,
};

pub(super) enum Plan {
    Segment(Box<Step>, Reading),
    Receive(Call),
    Fail(Call),
}

/// An activation that has not begun.
pub struct Forecast {
    pub animator: Animator,
    /// `None` for a built-in method, and for a message that finds no segment.
    pub step: Option<Box<Step>>,
    /// Why it would be refused.
    pub problem: Option<String>,
}

impl Engine {
    pub(super) fn plan(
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
        let mut settings = text.settings(&entity, &scope)?.into_owned();
        if let Some(contract) = &entity.contract {
            super::conduct::adjust(&mut settings, contract, &method, &bindings.args, &self.root)?;
        }
        let own = text.reading(&settings);
        let stands_in = message.swap == Some(Animator::Human) && own != Ok(Reading::Human);
        let reading = match &message.swap {
            Some(swap) if stands_in || *swap != Animator::Human => {
                swapped(text, &mut settings, swap)?
            }
            _ => own?,
        };
        let (gate, message) = (text.gate(&scope)?, message.clone());
        let mut step =
            Step { attempt, message, entity, method, segment, bindings, settings, gate, stands_in };
        step.open_account();
        Ok(Plan::Segment(step.into(), reading))
    }

    /// A plan that is only looked at.
    fn sketch(&self, message: &Arc<Message>) -> Result<Plan, String> {
        let (id, started) = (ActivationId(0), Timestamp::UNIX_EPOCH);
        let entity = self.garden.entities.get(&message.entity);
        let entity = entity.ok_or_else(|| format!("{} is gone", message.entity))?;
        self.plan(message, entity.clone(), Attempt { id, animator: Animator::None, started })
    }

    /// The step that a waiting message would be.
    pub fn step_of(&self, id: MessageId) -> Option<Box<Step>> {
        match self.sketch(self.state.message(id)?) {
            Ok(Plan::Segment(step, _)) => Some(step),
            _ => None,
        }
    }

    pub fn needs_agent(&self, message: &Arc<Message>) -> bool {
        matches!(self.sketch(message), Ok(Plan::Segment(_, Reading::Agent(_))))
    }

    pub fn forecast(&self, message: &Arc<Message>, now: Timestamp) -> Forecast {
        match self.sketch(message) {
            Ok(Plan::Segment(mut step, reading)) => {
                let animator = reading.animator();
                // These would go straight on to their statements, which is more than a look.
                let problem = if reading == Reading::Nobody || message.is_under_way() {
                    None
                } else {
                    let mut trial = Draft::new(self, message.run, &message.entity, now);
                    trial.course(&mut step, reading).err()
                };
                Forecast { animator, step: Some(step), problem }
            }
            Ok(_) => Forecast { animator: Animator::Builtin, step: None, problem: None },
            Err(why) => Forecast { animator: Animator::None, step: None, problem: Some(why) },
        }
    }

    /// The animators that could read the message's segment.
    pub fn alternatives(&self, message: &Message) -> Result<Vec<Animator>, String> {
        let under = |animator: &Animator| {
            self.sketch(&Message { swap: Some(animator.clone()), ..message.clone() }.into())
        };
        let Plan::Segment(step, _) = under(&Animator::Human)? else {
            return Err(format!("{} is built in, so it has no animator", message.title()));
        };
        Ok(every_animator(&step.settings.own_animators).filter(|it| under(it).is_ok()).collect())
    }

    pub(super) fn scope<'a>(
        &'a self,
        entity: &'a Entity,
        run: RunId,
        bindings: &'a Bindings,
    ) -> Scope<'a> {
        Scope::new(&self.root, run, bindings, &entity.casts)
    }
}

/// What another animator reads, with the settings made to fit it.
fn swapped(text: &Segment, settings: &mut Settings, swap: &Animator) -> Result<Reading, String> {
    settings.animators = vec![swap.clone()];
    if *swap == Animator::Human {
        // The `timeout` was meant for a program.
        settings.patience = None;
        return Ok(Reading::Human);
    }
    settings.about.clear();
    match text.reading(settings)? {
        Reading::Nobody => {
            Err(format!("it was given to {swap}, which finds nothing to read in it"))
        }
        reading => Ok(reading),
    }
}
