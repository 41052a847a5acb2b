//! Calls that can never return, because the files of their callees have left the garden.

use std::collections::HashMap;

use super::Engine;
use crate::model::{Frame, Item, RunId, Stage};

impl Engine {
    /// The frames of a run that wait for more calls than are under way.
    pub fn stranded(&self, run: RunId) -> Vec<&Frame> {
        let (mut frames, mut under_way) = (Vec::new(), HashMap::<_, usize>::new());
        for item in self.state.items_of(run) {
            let caller = match item {
                Item::Message(message) if message.stage != Stage::Failed => &message.caller,
                Item::Frame(frame) if !frame.failed => {
                    frames.push(&**frame);
                    &frame.caller
                }
                _ => continue,
            };
            if let Some(to) = caller.return_to {
                *under_way.entry(to.frame).or_default() += 1;
            }
        }
        let is_stranded = |frame: &&Frame| {
            self.state.returned(frame.id) + under_way.get(&frame.id).unwrap_or(&0) < frame.calls()
        };
        frames.into_iter().filter(is_stranded).collect()
    }
}
