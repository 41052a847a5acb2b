//! Ends a run by dropping every item of it in one record, so that no restart can bring any back.

use jiff::Timestamp;

use super::Engine;
use super::draft::Draft;
use crate::model::{AskKind, Item, ItemKey, Record, RunEnd, RunId};

impl Engine {
    /// The caller stops the run's steps. Each is logged as cancelled when it ends.
    pub(super) fn cancel(&self, run: RunId, now: Timestamp) -> Result<Record, String> {
        let first = self.state.items_of(run).next();
        let first = first.ok_or_else(|| format!("run {} has already ended", run.short()))?;
        Ok(Draft::new(self, run, first.entity(), now).cancel())
    }
}

impl Draft<'_> {
    pub fn cancel(mut self) -> Record {
        let Engine { state, conductors, .. } = self.engine;
        // A change that was set aside may be a person's own work, so that question stays.
        let stays = |item: &Item| matches!(item, Item::Ask(ask) if matches!(ask.kind, AskKind::Intrusion { .. }));
        for item in state.items_of(self.run.id).filter(|item| !stays(item)) {
            self.remove(item.key());
            if let Item::Frame(frame) = item {
                conductors.borrow_mut().remove(&frame.id);
                for returned in state.returns(frame.id) {
                    self.remove(ItemKey::Return(returned.to));
                }
            }
        }
        self.answer_visit(&RunEnd::Cancelled);
        self.seal_with(Some(RunEnd::Cancelled))
    }
}
