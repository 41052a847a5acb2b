//! Takes up a conducted frame that failed: without its culprits' returns, and in the contract as it
//! is now. Calls that finished are found by their keys.

use std::collections::HashSet;

use super::{Conductor, REMINDER, key_of};
use crate::contract::Writing;
use crate::engine::draft::Draft;
use crate::model::{Body, Chirp, Frame, GardenPath, HopKind, Item, ItemKey, Wreck};

impl Draft<'_> {
    /// Gives the failed calls that are to go on from where they failed.
    pub fn conduct_again(&mut self, failed: &Frame) -> Result<Vec<Wreck>, String> {
        if self.wake_again(failed) {
            return Ok(Vec::new());
        }
        let (engine, state) = (self.engine, &self.engine.state);
        let mut frame = Frame { failed: false, ..failed.clone() };
        if let Ok(current) = self.take_up(&frame.entity, &frame.call, &frame.resume) {
            (frame.call, frame.resume) = current;
        }
        let Some(conducted) = &mut frame.conducted else { return Ok(Vec::new()) };
        let culprits: HashSet<_> = std::mem::take(&mut conducted.culprits).into_iter().collect();
        let folder = conducted.folder.clone();
        let (dropped, kept): (Vec<_>, Vec<_>) =
            state.returns(frame.id).partition(|returned| culprits.contains(&returned.to.call));
        let method = engine.method_of(&frame)?;
        let conductor = Conductor::rebuild(engine, &frame, &method, kept.into_iter())?;
        engine.conductors.borrow_mut().remove(&frame.id);
        self.put(Item::Frame(frame.clone().into()));
        if frame.resume.text != failed.resume.text {
            let files = conductor.plan.files.iter().map(|(path, text)| {
                Writing::Write(GardenPath::new(&format!("{folder}/{path}")), text.clone())
            });
            self.write(files.collect());
        }

        let (mut lacking, mut going_on) = (conductor.open().clone(), Vec::new());
        for returned in dropped {
            self.remove(ItemKey::Return(returned.to));
            let Some(wreck) = returned.wreck else { continue };
            let can_go_on = match wreck {
                Wreck::Frame(id) => state.frame(id).is_some(),
                Wreck::Message(id) => {
                    state.message(id).is_some_and(|it| !matches!(it.body, Body::Unreadable { .. }))
                }
            };
            match can_go_on.then(|| lacking.swap_remove(&key_of(returned.to))).flatten() {
                Some(_) => going_on.push(wreck),
                None => self.clear_wrecks(vec![wreck]),
            }
        }
        self.send_errands(&frame, &lacking.into_values().collect::<Vec<_>>());
        if conductor.open().is_empty() {
            // It has ended already, and its caller can hear that only once this record is in.
            let method = frame.call.method.clone();
            self.note(&frame.entity, HopKind::Retry { method, attempt: 1, after: None });
            let caller = frame.caller_of(REMINDER);
            self.resume(Chirp { entity: frame.entity, call: frame.call }, frame.resume, caller);
        }
        Ok(going_on)
    }
}
