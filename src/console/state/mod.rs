//! All that the console knows.

mod chirp;
mod dialog;
mod file_draft;
mod find;
mod flash;
mod graph;
mod history;
mod hopper;
mod inbox;
mod inspector;
mod next;
mod page;
mod picker;
mod pulls;
mod tree;

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::Size;
use ratatui::style::Style;
use ratatui_textarea::{TextArea, WrapMode};

pub use chirp::Prompt;
pub use dialog::{Confirm, Confirmed, Dialog, Form, Purpose, Reader, Reading};
pub use file_draft::FileDraft;
pub use find::Find;
pub use flash::{Flash, Tone};
pub use graph::Course;
pub use history::History;
pub use hopper::Hopper;
pub use inbox::Inbox;
pub use inspector::{Inspector, Tab};
pub use next::Next;
pub use page::{Page, Scroll};
pub use picker::{Choice, Offer, Picker};
pub use pulls::{Awaited, Pulls};
pub use tree::{Node, Tree};

use super::Options;
use super::actions::{Action, Keymap, Scope};
use super::message::Input;
use super::text::words;
use super::theme::Theme;
use crate::model::{MessageId, Seq};
use crate::protocol::request::Step;
use crate::protocol::{Active, AskViewKind, Breakpoint, EntityView, StatusView, Waiting};

#[derive(Default)]
pub struct State {
    pub theme: Theme,
    pub colour: bool,
    pub keys: Keymap,
    /// The mouse is left to the terminal, for its own selection.
    pub mouse_is_free: bool,
    pub attached: bool,
    pub zone: Zone,
    pub now: Timestamp,
    pub size: Size,

    /// `None` until the first pull is in.
    pub status: Option<StatusView>,
    pub tree: Tree,
    pub hopper: Hopper,
    pub next: Next,
    pub history: History,
    pub inspector: Inspector,
    pub inbox: Inbox,
    pub prompt: Prompt,
    /// Edits that have not been saved.
    pub file_drafts: HashMap<PathBuf, FileDraft>,

    pub focus: Pane,
    /// Where the keyboard goes back to from the inbox.
    pub came_from: Pane,
    pub zoomed: bool,
    pub dialog: Option<Dialog>,
    pub find: Option<Find>,
    pub flash: Option<Flash>,
    /// When the bell last rang.
    pub rang: Option<Timestamp>,

    pub pulls: Pulls,
    /// Steps that have not been answered. The first is with the runtime.
    pub steps: VecDeque<Step>,
    /// What must come in before the next key can be understood, and the keys that wait for it.
    pub awaited: Option<Awaited>,
    pub held: VecDeque<Input>,
}

pub struct Zone(pub TimeZone);

impl Default for Zone {
    fn default() -> Self {
        Self(TimeZone::UTC)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pane {
    #[default]
    Timeline,
    Entities,
    Hopper,
    Next,
    Inspector,
    Inbox,
}

impl Pane {
    pub const ALL: [Self; 6] =
        [Self::Timeline, Self::Entities, Self::Hopper, Self::Next, Self::Inspector, Self::Inbox];
}

impl State {
    pub fn new(options: Options, theme: Theme, colour: bool, zone: TimeZone) -> Self {
        let greeting = |text| Flash { text, tone: Tone::Note, at: Timestamp::UNIX_EPOCH };
        Self {
            theme,
            colour,
            attached: options.attached,
            zone: Zone(zone),
            flash: options.greeting.map(greeting),
            pulls: Pulls { overview_stale: true, ..Pulls::default() },
            ..Self::default()
        }
    }

    pub fn say(&mut self, tone: Tone, text: impl ToString) {
        self.flash = Some(Flash { text: text.to_string(), tone, at: self.now });
    }

    pub fn root(&self) -> &Path {
        self.status.as_ref().map_or(Path::new(""), |status| &status.root)
    }

    /// The newest entry of history that the runtime has.
    pub fn head(&self) -> Seq {
        self.status.as_ref().map_or(0, |status| status.head)
    }

    pub fn paused(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.paused)
    }

    pub fn active(&self) -> &[Active] {
        self.status.as_ref().map_or(&[], |status| &status.active)
    }

    pub fn breakpoints(&self) -> &[Breakpoint] {
        self.status.as_ref().map_or(&[], |status| &status.debug.breakpoints)
    }

    /// A step over or out is under way.
    pub fn is_reaching(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.debug.reaching.is_some())
    }

    /// How long until the screen changes by itself, if it will.
    pub fn next_tick(&self) -> Option<Duration> {
        let is_seeking = self.find.as_ref().is_some_and(|find| find.seeking.is_some());
        let is_busy = !self.active().is_empty() || self.reader().is_some_and(Reader::is_running);
        let spinner = (is_busy || is_seeking).then_some(words::SPINNER_FRAME);
        let left = |since, all: Duration| all.saturating_sub(words::between(since, self.now));
        let picked = self.inbox.picked.map(|(_, at)| left(at, Inbox::SECOND_THOUGHT));
        let asked = self.pulls.asked.filter(|_| !self.is_unanswered());
        let flash = self.flash.as_ref().and_then(|flash| flash.remaining(self.now));
        let link = self.status.as_ref().and_then(|status| status.link.as_ref());
        let away = link.filter(|link| link.away > 0).map(|_| Duration::from_secs(1));
        [spinner, away, picked, asked.map(|at| left(at, Pulls::PATIENCE)), flash]
            .into_iter()
            .flatten()
            .min()
    }

    /// The runtime's process may be suspended.
    pub fn is_unanswered(&self) -> bool {
        self.pulls.asked.is_some_and(|at| words::between(at, self.now) >= Pulls::PATIENCE)
    }

    /// The entity that the user chose, or else the one that the timeline points to.
    pub fn entity(&self) -> Option<&EntityView> {
        let browsed = self.hopper.entity.as_ref().filter(|_| self.hopper.is_browsed);
        let name = self.tree.chosen.as_ref().or(browsed).or_else(|| self.history.entity());
        name.and_then(|name| self.tree.get(name)).or(self.tree.entities.first())
    }

    /// Its place among the tree's entities.
    pub fn entity_index(&self) -> Option<usize> {
        self.tree.position(&self.entity()?.entity)
    }

    /// The waiting message that the user chose, or else the one that a step would perform.
    pub fn message(&self) -> Option<&Waiting> {
        match self.hopper.is_browsed {
            true => self.hopper.selected().filter(|message| !message.running),
            false => self.status.as_ref()?.next.as_ref().filter(|_| self.paused()),
        }
    }

    pub fn message_id(&self) -> Option<MessageId> {
        self.message().map(|message| message.id)
    }

    /// It stays between one step and the next, so that the panes keep still.
    pub fn shows_next(&self) -> bool {
        let is_stepping = self.paused() && !(self.active().is_empty() && self.steps.is_empty());
        self.message().is_some() || is_stepping
    }

    /// The inspector's.
    pub fn tabs(&self) -> &'static [Tab] {
        let has_graph = self.inspector.tab == Tab::Graph || self.contract().is_some();
        &Tab::ALL[..Tab::ALL.len() - usize::from(!has_graph)]
    }

    pub fn reader(&self) -> Option<&Reader> {
        match &self.dialog {
            Some(Dialog::Reader(reader)) => Some(reader),
            _ => None,
        }
    }

    pub fn reader_mut(&mut self) -> Option<&mut Reader> {
        match &mut self.dialog {
            Some(Dialog::Reader(reader)) => Some(reader),
            _ => None,
        }
    }

    /// The text that has the keyboard, unless a list has it.
    pub fn page(&mut self) -> Option<&mut Page> {
        match (&mut self.dialog, self.focus) {
            (Some(Dialog::Reader(reader)), _) => Some(&mut reader.page),
            (_, Pane::Next) => Some(&mut self.next.page),
            (_, Pane::Inspector) => Some(&mut self.inspector.page),
            (_, Pane::Inbox) => Some(&mut self.inbox.page),
            (_, Pane::Timeline | Pane::Entities | Pane::Hopper) => None,
        }
    }

    pub fn key(&self, action: Action) -> String {
        self.keys.key_for(&self.scopes(), action)
    }

    pub fn scopes(&self) -> Vec<Scope> {
        use Scope::{Always, Answer, Choices, Find, Inbox, Notice, Paging, Panes};
        let ask = self.inbox.current().filter(|_| self.focus == Pane::Inbox);
        let mut scopes = match (&self.dialog, ask) {
            _ if self.find.as_ref().is_some_and(|find| find.is_open) => {
                return vec![Find, Paging, Always];
            }
            (Some(dialog), _) => [dialog.scopes(), &[Always]].concat(),
            (None, None) => Scope::PANE.into(),
            (None, Some(ask)) if ask.kind == AskViewKind::Notice => {
                [&[Notice, Inbox], &Scope::PANE[..]].concat()
            }
            (None, Some(_)) if self.inbox.takes_a_choice() => {
                vec![Choices, Answer, Inbox, Paging, Panes, Always]
            }
            (None, Some(_)) => vec![Answer, Inbox, Paging, Panes, Always],
        };
        scopes.splice(..0, self.find.as_ref().map(|_| Scope::Found));
        scopes
    }
}

/// With the cursor at the end.
fn editor_of(text: &str, wrap: WrapMode) -> TextArea<'static> {
    let mut editor = editor(wrap);
    editor.insert_str(text);
    editor
}

fn editor(wrap: WrapMode) -> TextArea<'static> {
    let mut editor = TextArea::default();
    editor.set_cursor_line_style(Style::new());
    editor.set_selection_style(Style::new().reversed());
    editor.set_wrap_mode(wrap);
    editor
}
