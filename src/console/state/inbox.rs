//! Open decisions and notices, and the answers that are being written.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use ratatui_textarea::{TextArea, WrapMode};

use super::{Page, editor, editor_of};
use crate::console::actions::Way;
use crate::model::{AskId, MessageId, fold};
use crate::protocol::{AskView, AskViewKind, NamedFile};

/// The same when a question is put again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Matter {
    Message(MessageId),
    Ask(AskId),
}

fn matter(ask: &AskView) -> Matter {
    ask.message.map_or(Matter::Ask(ask.id), Matter::Message)
}

#[derive(Default)]
pub struct Inbox {
    /// The most pressing first.
    pub asks: Vec<AskView>,
    index: usize,
    drafts: HashMap<Matter, TextArea<'static>>,
    /// The draft is a note, and the next key picks the choice that it goes with.
    pub is_choosing: bool,
    /// A digit that was pressed, and when. It is a choice unless it turns out to begin a note.
    pub picked: Option<(char, Timestamp)>,
    /// The current one was dealt with elsewhere, and stays only to catch the keys meant for it.
    pub is_gone: bool,
    /// The message whose question the user is about to go to.
    pub expected: Option<MessageId>,
    pub files: Option<(AskId, Vec<NamedFile>)>,
    pub page: Page,
    /// Why the last answer to the current one was not taken.
    pub refusal: Option<String>,
    /// Dealt with here, but perhaps still in an overview that was asked for earlier.
    settled: Vec<AskId>,
    newest: Option<Timestamp>,
}

impl Inbox {
    pub const SECOND_THOUGHT: Duration = Duration::from_millis(400);

    pub fn current(&self) -> Option<&AskView> {
        self.asks.get(self.index)
    }

    pub fn position(&self) -> usize {
        self.index + 1
    }

    /// Those that the current one names.
    pub fn files(&self) -> &[NamedFile] {
        let is_current = |(id, _): &&(AskId, _)| self.current().is_some_and(|ask| ask.id == *id);
        self.files.as_ref().filter(is_current).map_or(&[], |(_, files)| files)
    }

    pub fn files_wanted(&self) -> Option<AskId> {
        let known = self.files.as_ref().map(|(id, _)| *id);
        self.current().map(|ask| ask.id).filter(|id| known != Some(*id))
    }

    /// Gives what has arrived, if anything has. With `keyboard`, the current one stays in place even if
    /// it is gone, so that keys meant for it do not reach another.
    pub fn take(&mut self, mut asks: Vec<AskView>, keyboard: bool) -> Option<&AskView> {
        self.settled.retain(|&id| asks.iter().any(|ask| ask.id == id));
        asks.retain(|ask| !self.settled.contains(&ask.id));

        let newest = asks.iter().map(|ask| ask.at).max();
        let arrived = newest > self.newest;
        self.newest = self.newest.max(newest);

        let was = self.current().cloned();
        let was_about = was.as_ref().map(matter);
        let drafted = !self.draft_is_empty();
        self.is_gone = false;
        self.index = match &was {
            Some(was) if keyboard => {
                asks.iter().position(|ask| matter(ask) == matter(was)).unwrap_or_else(|| {
                    self.refusal.get_or_insert("This was dealt with elsewhere.".into());
                    self.is_gone = true;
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
            self.drafts.remove(&matter(&was));
        }
        let is_new = |ask: &&AskView| Some(matter(ask)) != was_about && Some(ask.at) == newest;
        self.asks.iter().find(is_new).filter(|_| arrived)
    }

    /// Or the one that is expected.
    pub fn first(&mut self) {
        let expected = self.expected.take();
        let index = self.asks.iter().position(|ask| expected.is_some() && ask.message == expected);
        self.go_to(index.unwrap_or(0));
    }

    pub fn go_to(&mut self, index: usize) {
        if std::mem::replace(&mut self.index, index) != index {
            self.turned();
        }
    }

    pub fn turn(&mut self, way: Way) {
        self.index = way.around(self.index, self.asks.len());
        self.turned();
    }

    fn turned(&mut self) {
        self.page.reset();
        self.is_choosing = false;
        self.refusal =
            self.picked.take().map(|_| "The question changed, so nothing was sent.".into());
    }

    pub fn settle(&mut self, id: AskId, keeps_draft: bool) {
        self.settled.push(id);
        if let Some(ask) = self.asks.iter().find(|ask| ask.id == id && !keeps_draft) {
            self.drafts.remove(&matter(ask));
        }
        self.asks.retain(|ask| ask.id != id);
        self.index = 0;
        self.turned();
    }

    pub fn draft(&self) -> Option<&TextArea<'static>> {
        self.drafts.get(&matter(self.current()?))
    }

    pub fn draft_text(&self) -> String {
        self.draft().map(|draft| draft.lines().join("\n")).unwrap_or_default()
    }

    pub fn set_draft(&mut self, text: &str) {
        if let Some(draft) = self.edit() {
            *draft = editor_of(text, WrapMode::WordOrGlyph);
        }
    }

    pub fn has_drafts(&self) -> bool {
        let mut drafts = self.asks.iter().filter_map(|ask| self.drafts.get(&matter(ask)));
        drafts.any(|draft| !draft.is_empty())
    }

    /// Whether a digit would pick a choice.
    pub fn takes_a_choice(&self) -> bool {
        self.current().is_some_and(|ask| !ask.choices.is_empty())
            && (self.is_choosing || self.draft_is_empty())
    }

    /// Whether the draft is only a note, and still needs a choice.
    pub fn lacks_a_choice(&self) -> bool {
        let text = self.draft_text();
        let first = fold(text.trim().lines().next().unwrap_or_default().trim());
        let choices = self.current().map_or(&[][..], |ask| &ask.choices);
        !self.is_gone
            && (1..=9).contains(&choices.len())
            && !choices.iter().any(|choice| fold(choice) == first)
    }

    pub fn draft_is_empty(&self) -> bool {
        self.draft().is_none_or(TextArea::is_empty)
    }

    /// `None` unless the current one is a decision.
    pub fn edit(&mut self) -> Option<&mut TextArea<'static>> {
        let ask = self.current().filter(|ask| ask.kind == AskViewKind::Decision)?;
        Some(self.drafts.entry(matter(ask)).or_insert_with(|| editor(WrapMode::WordOrGlyph)))
    }
}
