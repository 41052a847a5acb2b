//! Takes a failed run up again at the steps that failed.

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use crate::language::Target;
use crate::model::{
    AskKind, Body, Call, EntityName, Frame, HopKind, Item, ItemKey, Message, Record, Resume, RunId,
    Stage, Trip, Wreck,
};

impl Engine {
    pub(super) fn retry(&self, id: RunId, now: Timestamp) -> Result<Record, String> {
        let run = self.state.run(id).filter(|run| run.failure.is_some());
        let run = run.ok_or_else(|| {
            format!("run {} has not failed, so there is nothing to retry", id.short())
        })?;
        let mut draft = Draft::new(self, id, &run.entity, now);
        draft.take_up_failed()?;
        Ok(draft.seal())
    }
}

impl Draft<'_> {
    /// After an error the draft is of no use.
    pub fn take_up_failed(&mut self) -> Result<(), String> {
        let (state, id) = (&self.engine.state, self.run.id);
        self.run.failure = None;
        let mut wrecks = Vec::new();
        for item in state.items_of(id) {
            match item {
                Item::Ask(ask) if ask.kind == AskKind::Failure => self.remove(item.key()),
                Item::Message(message)
                    if message.stage == Stage::Failed && message.caller.return_to.is_none() =>
                {
                    wrecks.push(Wreck::Message(message.id));
                }
                Item::Frame(frame) if frame.failed && frame.caller.return_to.is_none() => {
                    wrecks.push(Wreck::Frame(frame.id));
                }
                _ => {}
            }
        }
        let (mut messages, mut is_conducted) = (Vec::new(), false);
        while let Some(wreck) = wrecks.pop() {
            match wreck {
                Wreck::Message(id) => messages.extend(state.message(id)),
                Wreck::Frame(id) => {
                    let Some(frame) = state.frame(id) else { continue };
                    if frame.conducted.is_some() {
                        wrecks.extend(self.conduct_again(frame)?);
                        is_conducted = true;
                        continue;
                    }
                    self.reopen(frame);
                    for returned in state.returns(id).filter(|returned| returned.wreck.is_some()) {
                        self.remove(ItemKey::Return(returned.to));
                        wrecks.extend(returned.wreck);
                    }
                }
            }
        }
        if messages.is_empty() && !is_conducted {
            return Err(format!(
                "the step at which run {} failed is gone from waiting/",
                id.short()
            ));
        }
        messages.sort_by_key(|message| message.order);
        for message in messages {
            self.resend(message)?;
        }
        Ok(())
    }

    /// A caller did not fail itself, so if it has been reshaped it finishes in its old text.
    fn reopen(&mut self, frame: &Frame) {
        let current = self.take_up(&frame.entity, &frame.call, &frame.resume);
        let (call, resume) = current.unwrap_or_else(|_| (frame.call.clone(), frame.resume.clone()));
        self.put(Item::Frame(Frame { failed: false, call, resume, ..frame.clone() }.into()));
    }

    fn resend(&mut self, message: &Message) -> Result<(), String> {
        let (call, body) = match &message.body {
            Body::Unreadable { reason } => {
                return Err(format!("{reason}; send the message again instead of retrying"));
            }
            // Nothing of the call has finished, so any text will do.
            Body::Resume(resume) if resume.segment == 0 => (message.call.clone(), Body::New),
            Body::Resume(resume) => {
                let (call, resume) = self.take_up(&message.entity, &message.call, resume)?;
                (call, Body::Resume(resume))
            }
            body => (message.call.clone(), body.clone()),
        };
        let hop =
            HopKind::Retry { method: message.label(), attempt: message.attempts + 1, after: None };
        self.note(&message.lane(), hop);
        let trip = message.trip().map(|trip| Trip { began: self.now, ..trip.clone() });
        self.send(
            Message { call, body, failures: 0, answer: None, ..message.with_trip(trip) },
            None,
        );
        Ok(())
    }

    /// The same point of the call in the method as it is now.
    pub fn take_up(
        &mut self,
        entity: &EntityName,
        call: &Call,
        resume: &Resume,
    ) -> Result<(Call, Resume), String> {
        let cannot =
            |why: String| format!("cannot go on at {entity} {}: {why}", resume.label(&call.method));
        let entity = self.engine.garden.resolve(None, entity.as_str()).map_err(cannot)?;
        if let Some(problem) = entity.problems.first() {
            return Err(cannot(problem.to_string()));
        }
        let (Target::Method(current), call) = entity.accept(call).map_err(cannot)? else {
            return Err(cannot("the method is gone".into()));
        };
        let began = self.engine.method(entity, &call.method, resume.text).map_err(cannot)?;
        if let Some(difference) = began.differs_in_haves(&current) {
            return Err(cannot(format!(
                "the method no longer has the same Haves ({difference}), so its finished steps do \
                 not fit it; put them back, or cancel the run and send its message again"
            )));
        }
        self.pin(&current);
        Ok((call, Resume { text: current.text.digest, ..resume.clone() }))
    }
}
