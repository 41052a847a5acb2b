//! One entity's messages, and the one that is selected.

use crate::console::actions::Motion;
use crate::model::EntityName;
use crate::protocol::{HopperView, Waiting};

/// How many are fetched beyond the selection.
const AHEAD: usize = 100;

#[derive(Default)]
pub struct Hopper {
    pub entity: Option<EntityName>,
    pub view: HopperView,
    pub index: usize,
    /// The user is looking through it, so it keeps to its entity and says which message is shown.
    pub is_browsed: bool,
}

impl Hopper {
    pub fn selected(&self) -> Option<&Waiting> {
        self.view.messages.get(self.index)
    }

    pub fn limit(&self) -> usize {
        self.index + AHEAD
    }

    pub fn select(&mut self, motion: Motion, page: usize) {
        self.index = motion.from(self.index, self.view.messages.len().saturating_sub(1), page);
    }

    pub fn browse(&mut self) {
        if !std::mem::replace(&mut self.is_browsed, true) {
            self.index = self.first_waiting();
        }
    }

    fn first_waiting(&self) -> usize {
        self.view.messages.iter().position(|message| !message.running).unwrap_or(0)
    }

    /// The selection stays with its message, or else in its place.
    pub fn take(&mut self, fetched: Option<(EntityName, HopperView)>) {
        let was = self.selected().map(|message| message.id);
        let (entity, view) = fetched.unzip();
        let is_same = self.is_browsed && entity == self.entity;
        (self.entity, self.view) = (entity, view.unwrap_or_default());
        let messages = &self.view.messages;
        self.index = match messages.iter().position(|message| Some(message.id) == was) {
            _ if !is_same => self.first_waiting(),
            Some(index) => index,
            None => self.index.min(messages.len().saturating_sub(1)),
        };
    }
}
