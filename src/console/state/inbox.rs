//! Open decisions and notices, and the answers that are being written.

use std::collections::HashMap;

use jiff::Timestamp;
use ratatui_textarea::{TextArea, WrapMode};

use super::{Page, editor};
use crate::console::actions::Way;
use crate::model::AskId;
use crate::protocol::{AskView, AskViewKind};

#[derive(Default)]
pub struct Inbox {
    /// The most pressing first.
    pub asks: Vec<AskView>,
    index: usize,
    drafts: HashMap<AskId, TextArea<'static>>,
    pub page: Page,
    /// Why the last answer to the current one was not taken.
    pub refusal: Option<String>,
    /// Dealt with here, but perhaps still in an overview that was asked for earlier.
    settled: Vec<AskId>,
    newest: Option<Timestamp>,
}

impl Inbox {
    pub fn current(&self) -> Option<&AskView> {
        self.asks.get(self.index)
    }

    pub fn position(&self) -> usize {
        self.index + 1
    }

    /// Says whether something has arrived. With `keyboard`, the current one stays in place even if
    /// it is gone, so that keys meant for it do not reach another.
    pub fn take(&mut self, mut asks: Vec<AskView>, keyboard: bool) -> bool {
        self.settled.retain(|&id| asks.iter().any(|ask| ask.id == id));
        asks.retain(|ask| !self.settled.contains(&ask.id));

        let newest = asks.iter().map(|ask| ask.at).max();
        let arrived = newest > self.newest;
        self.newest = self.newest.max(newest);

        let was = self.current().cloned();
        let drafted = !self.draft_is_empty();
        self.index = match &was {
            Some(was) if keyboard => {
                asks.iter().position(|ask| ask.id == was.id).unwrap_or_else(|| {
                    self.refusal.get_or_insert("This was dealt with elsewhere.".into());
                    asks.insert(0, was.clone());
                    0
                })
            }
            _ => 0,
        };
        self.asks = asks;
        if self.current() != was.as_ref() {
            self.turned();
        }
        if let Some(was) = was.filter(|_| !drafted) {
            self.drafts.remove(&was.id);
        }
        arrived
    }

    pub fn first(&mut self) {
        if std::mem::take(&mut self.index) > 0 {
            self.turned();
        }
    }

    pub fn turn(&mut self, way: Way) {
        self.index = way.around(self.index, self.asks.len());
        self.turned();
    }

    fn turned(&mut self) {
        self.page.reset();
        self.refusal = None;
    }

    pub fn settle(&mut self, id: AskId) {
        self.settled.push(id);
        self.drafts.remove(&id);
        self.asks.retain(|ask| ask.id != id);
        self.index = 0;
        self.turned();
    }

    pub fn draft(&self) -> Option<&TextArea<'static>> {
        self.drafts.get(&self.current()?.id)
    }

    pub fn draft_is_empty(&self) -> bool {
        self.draft().is_none_or(TextArea::is_empty)
    }

    /// `None` unless the current one is a decision.
    pub fn edit(&mut self) -> Option<&mut TextArea<'static>> {
        let id = self.current().filter(|ask| ask.kind == AskViewKind::Decision)?.id;
        Some(self.drafts.entry(id).or_insert_with(|| editor(WrapMode::WordOrGlyph)))
    }
}
