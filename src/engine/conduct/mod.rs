//! Conducts contracts: one frame for each call of a plan, whose calls its machine opens as it goes.
//!
//! A frame's returns, in their order of arrival, are its machine's whole memory. A return is given
//! to the machine in the record that stores it, and that record carries what the machine then asks.

mod abandon;
mod again;
mod conductor;
mod errands;
mod needs;
mod receipt;
mod wake;

use std::sync::Arc;

pub(super) use conductor::Conductor;
pub(super) use errands::adjust;
pub use needs::Surroundings;

use super::Step;
use super::draft::Draft;
use super::returns::Returning;
use crate::contract::{CallKey, Course, Fault, Turn, Writing};
use crate::model::{
    Arrival, Conducted, Edit, EntityName, Failure, FileEffect, Frame, FrameId, GardenPath, HopKind,
    Item, ItemKey, Message, Reply, Return, ReturnTo, clip, folder, limit,
};

/// Not a call that the machine made: its return only has the frame looked at again.
pub(super) const REMINDER: usize = usize::MAX;

/// What the log calls a failure that no contract names.
const UNNAMED: &str = "failed";

fn key_of(to: ReturnTo) -> CallKey {
    CallKey(to.call as u64)
}

impl Draft<'_> {
    /// Performs a segment that holds a plan. On an error nothing has been sent.
    pub fn conduct(&mut self, step: &Step) -> Result<(), String> {
        let (message, entity) = (step.pinned(), &step.entity.name);
        if message.caller.return_to.is_some_and(|to| to.call == REMINDER) {
            self.remove(ItemKey::Message(message.id));
            self.succeed(entity, message.caller);
            return Ok(());
        }
        let Some(message) = self.wake(step, message)? else { return Ok(()) };
        let folder = message.caller.folder.clone().unwrap_or_else(|| self.run_folder(&message));
        let frame = Frame {
            id: FrameId(step.attempt.id.0),
            run: self.run.id,
            entity: entity.clone(),
            call: message.call,
            resume: step.point(),
            slots: Box::default(),
            joins: false,
            caller: message.caller,
            failed: false,
            conducted: Some(Conducted { folder, began: self.now, culprits: Vec::new() }.into()),
        };
        let mut conductor = Conductor::new(self.engine, &frame, &step.method)?;
        self.remove(ItemKey::Message(message.id));
        self.put(Item::Frame(frame.clone().into()));
        let turn = conductor.turn();
        let returning = self.take_turn(&frame, conductor, turn);
        self.deliver(returning);
        Ok(())
    }

    /// It ends with the start of the run's ID, if its reply is the run's.
    fn run_folder(&self, message: &Message) -> GardenPath {
        let id = if message.caller.leads_run { self.run.id.short() } else { message.id.short() };
        let time = self.now.strftime("%Y%m%d-%H%M%S");
        GardenPath::new(&format!("{}/{time}-{}", folder::RUNS, &id[..folder::RUN_ID_DIGITS]))
    }

    /// Gives a return to its frame's machine. If that ends the plan, gives the frame's own return.
    pub fn conduct_return(
        &mut self,
        frame: &Frame,
        to: ReturnTo,
        Returning { from, reply, wreck, .. }: Returning,
    ) -> Option<Returning> {
        let (engine, status) = (self.engine, reply.status);
        let kept = engine.conductors.borrow_mut().remove(&frame.id);
        // A draft that was only looked at may have taken it further than the stored returns.
        let kept = kept.filter(|kept| kept.given() == engine.state.returned(frame.id));
        let is_rebuilt = kept.is_none();
        let rebuilt = || {
            let method = engine.method_of(frame)?;
            Conductor::rebuild(engine, frame, &method, engine.state.returns(frame.id))
        };
        let mut returned = Return { to, entity: frame.entity.clone(), reply, wreck, arrival: None };
        let mut conductor = match kept.map_or_else(rebuilt, Ok) {
            Ok(conductor) => conductor,
            Err(message) => {
                let order = engine.state.returned(frame.id) as u64;
                returned.arrival = Some(Arrival { order, at: self.now });
                self.put(Item::Return(returned.into()));
                self.return_hop(&from, frame, status, (1, 0));
                self.abandon(frame, |key| key != key_of(to));
                let fault = Fault { name: "no-plan".into(), message, culprits: Vec::new() };
                return Some(self.fail_frame(frame, fault));
            }
        };
        let mut turn = if to.call == REMINDER {
            self.clear_wrecks(wreck.into_iter().collect());
            conductor.ending()
        } else {
            returned.arrival = Some(Arrival { order: conductor.next_order(), at: self.now });
            conductor.give(&returned);
            self.put(Item::Return(returned.into()));
            conductor.turn()
        };
        if is_rebuilt {
            self.reconcile(frame, to, &conductor, &mut turn);
        }
        self.return_hop(&from, frame, status, (conductor.given(), conductor.open().len()));
        self.take_turn(frame, conductor, turn)
    }

    fn return_hop(&mut self, from: &EntityName, frame: &Frame, status: i32, calls: (usize, usize)) {
        let (returned, open) = calls;
        let hop = HopKind::Return { status, returned, of: returned + open, resumes: None };
        self.hop(Some(from), &frame.entity, hop);
    }

    fn take_turn(&mut self, frame: &Frame, conductor: Conductor, turn: Turn) -> Option<Returning> {
        let Turn { requests, mut cancelled, writings, end } = turn;
        self.write(writings);
        if !cancelled.is_empty() {
            cancelled.sort_unstable();
            self.abandon(frame, |key| cancelled.binary_search(&key).is_ok());
        }
        self.send_errands(frame, &requests);
        if let (Course::Standing(reaction), Some(end)) = (&conductor.plan.course, &end) {
            self.end_wake(frame, reaction, end);
        }
        match end {
            None => {
                self.engine.conductors.borrow_mut().insert(frame.id, conductor);
                None
            }
            Some(Ok(outputs)) => {
                let text = serde_json::Value::from_iter(outputs).to_string() + "\n";
                self.clear(frame, self.returns_of(frame.id));
                let mut caller = frame.caller.clone();
                caller.carried = Some(self.reply_of(frame, &text).into());
                Some(Returning::success(&frame.entity, caller))
            }
            Some(Err(fault)) => Some(self.fail_frame(frame, fault)),
        }
    }

    /// A run's reply needs a file, and in the run's folder that is in nobody's way.
    fn reply_of(&mut self, frame: &Frame, text: &str) -> Reply {
        let is_runs = frame.caller.leads_run && text.len() <= limit::MESSAGE_BYTES;
        let Some(conducted) = frame.conducted.as_ref().filter(|_| is_runs) else {
            return self.reply(0, text, &frame.entity);
        };
        let file = GardenPath::new(&format!("{}/reply.json", conducted.folder));
        self.write(vec![Writing::Write(file.clone(), text.into())]);
        Reply { file: Some(file), ..Reply::new(0, text) }
    }

    fn write(&mut self, writings: Vec<Writing>) {
        self.record.effects.extend(writings.into_iter().map(|writing| {
            let (path, text, edit) = match writing {
                Writing::Write(path, text) => (path, text, Edit::Write { was: None }),
                Writing::Append(path, text) => (path, text, Edit::Append { at: 0 }),
            };
            FileEffect { path, text: text.into(), edit }
        }));
    }

    /// Its reply is as an `__error.md` would be.
    fn fail_frame(&mut self, frame: &Frame, fault: Fault) -> Returning {
        let Fault { name, message, culprits } = fault;
        let mut frame = Frame { failed: true, ..frame.clone() };
        if let Some(conducted) = &mut frame.conducted {
            conducted.culprits = culprits.iter().map(|key| key.0 as usize).collect();
        }
        let reason = if name == UNNAMED { message.clone() } else { format!("{name}: {message}") };
        let failure = Failure {
            entity: frame.entity.clone(),
            method: frame.call.method.clone(),
            status: 1,
            reason: clip(&reason, limit::INLINE_BYTES / 2),
        };
        let reply = self.reply(1, &folder::error_text(&name, &message), &frame.entity);
        let returning = Returning {
            from: frame.entity.clone(),
            caller: frame.caller.clone(),
            reply: Reply { failure: Some(Arc::new(failure)), ..reply },
            wreck: Some(crate::model::Wreck::Frame(frame.id)),
        };
        self.put(Item::Frame(frame.into()));
        returning
    }
}
