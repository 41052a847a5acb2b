//! Gathers the records of one turn of the loop, and commits them with one sync.
//!
//! A record is applied to the engine as soon as it is decided, so that the next decision builds on
//! it. Nothing outside the engine learns of it until the commit. If the commit fails the runtime
//! stops, and that state is thrown away.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::Runtime;
use crate::animate::EntityLock;
use crate::engine::{Input, Step, Task};
use crate::model::{AskKind, Change, EntityName, ItemKey, MessageId, Moment, Record, Seq, Stage};
use crate::protocol::{Entry, Event, Respond, Response};

#[derive(Default)]
pub(super) struct Batch {
    pub records: Vec<Record>,
    pub responses: Vec<(Respond, Response)>,
    pub launches: Vec<(Arc<Step>, Task)>,
    /// A running agent hears a choice only once it is on disk.
    pub permissions: Vec<(oneshot::Sender<usize>, usize)>,
    /// Messages that are over, whose files from before their first attempt are no longer needed.
    pub forgotten: Vec<(EntityName, MessageId)>,
    /// Messages that were dropped while their steps ran.
    pub abandoned: HashSet<MessageId>,
    /// Held until the effects that they guard are in their files.
    pub locks: Vec<EntityLock>,
}

impl Runtime {
    pub(super) fn stage(&mut self, mut record: Record) {
        if record == Record::default() {
            return;
        }
        self.renames.record(&mut record);
        let needed =
            if self.triggers.are_served() { self.engine.needed_by(&record) } else { Vec::new() };
        self.note_forgotten(&record);
        if let (Some(recorder), Some(moment)) = (&mut self.recorder, &record.moment) {
            let state = self.engine.state();
            let run = state.run(moment.run).filter(|run| state.live_in(run.id) > 0);
            recorder.stage(&record, run.map(AsRef::as_ref));
        }
        self.engine.follow(&record);
        self.break_after(&record);
        self.engine.apply(&record.changes);
        self.batch.records.push(record);
        for incoming in needed {
            self.decide_surely(Input::Receive(incoming));
        }
    }

    fn note_forgotten(&mut self, record: &Record) {
        let state = self.engine.state();
        for change in &record.changes {
            let Change::Drop(ItemKey::Message(id)) = change else { continue };
            let Some(message) = state.message(*id) else { continue };
            // A cancelled step may be running yet, or a person may yet claim what it set aside.
            let intrusion = AskKind::Intrusion { message: *id };
            let is_in_use = state.hoppers.is_taken(*id)
                || matches!(message.stage, Stage::Asked(ask) if state.ask(ask).is_some_and(|ask| ask.kind == intrusion));
            if !is_in_use {
                self.batch.forgotten.push((message.entity.clone(), *id));
            } else if state.hoppers.is_taken(*id) {
                self.batch.abandoned.insert(*id);
            }
        }
    }

    /// Call it at a start, with the changes that were recovered.
    pub(super) fn forget_ended(&self, changes: &[Change]) {
        let ended: HashSet<_> = (changes.iter())
            .filter_map(|change| match change {
                Change::Drop(ItemKey::Message(id)) => Some(*id),
                _ => None,
            })
            .collect();
        if !ended.is_empty() {
            let is_asked_about =
                |id| self.engine.state().inbox().any(|ask| ask.kind.message() == Some(id));
            let entities: Vec<_> = self.engine.garden().entities.keys().collect();
            self.steps.animators.sweep(&entities, |id| {
                ended.contains(&id)
                    && self.engine.state().message(id).is_none()
                    && !is_asked_about(id)
            });
        }
    }

    /// For the inputs that the engine never refuses.
    pub(super) fn decide_surely(&mut self, input: Input) {
        match self.engine.decide(input, Timestamp::now()) {
            Ok(record) => self.stage(record),
            Err(reason) => self.warn(reason),
        }
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        let mut records = std::mem::take(&mut self.batch.records);
        if !records.is_empty() {
            let first = self.store.commit(&mut records)?;
            if let Some(recorder) = &mut self.recorder {
                recorder.committed();
            }
            let written = self.store.write_files(&records);
            // These are on disk even if a file could not be written.
            self.respond();
            written?.into_iter().for_each(|warning| self.warn(warning));
            self.link.post_letters(&records);
            for (seq, record) in (first..).zip(records) {
                self.announce(seq, record.moment);
            }
        }
        self.respond();
        if let Some(fault) = self.steps.animators.disk_fault() {
            bail!("{fault}");
        }
        self.batch.locks.clear();
        for (choose, choice) in self.batch.permissions.drain(..) {
            choose.send(choice).ok();
        }
        for (entity, message) in self.batch.forgotten.drain(..) {
            self.steps.animators.forget(&entity, message);
        }
        for (step, task) in std::mem::take(&mut self.batch.launches) {
            self.launch(&step, task);
        }
        if !self.batch.abandoned.is_empty() {
            let abandoned = std::mem::take(&mut self.batch.abandoned);
            self.stop_steps(|step| abandoned.contains(&step.message.id));
        }
        Ok(())
    }

    fn respond(&mut self) {
        for (respond, response) in self.batch.responses.drain(..) {
            respond.send(Ok(response)).ok();
        }
    }

    fn announce(&mut self, seq: Seq, moment: Option<Moment>) {
        let Some(moment) = moment else { return self.publish(Event::Changed) };
        if let Some(activation) = &moment.activation {
            self.triggers.own_writes.finished(activation.id);
        }
        if moment.end.is_some() {
            self.triggers.clocks.run_ended(moment.run);
        }
        let entry = Arc::new(Entry { seq, moment: moment.clipped() });
        self.waiters.observe(&entry);
        self.stepping.observe(&entry);
        self.publish(Event::Committed(entry));
    }
}
