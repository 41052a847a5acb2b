//! All that the console knows.

mod chirp;
mod history;
mod inbox;
mod inspector;
mod page;
mod tree;

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::layout::Size;
use ratatui::style::Style;
use ratatui_textarea::{TextArea, WrapMode};

pub use chirp::Prompt;
pub use history::History;
pub use inbox::Inbox;
pub use inspector::{Inspector, Tab};
pub use page::{Page, Scroll};
pub use tree::{Node, Tree};

use super::Options;
use super::actions::Scope;
use super::message::Input;
use super::text::words;
use super::theme::Theme;
use crate::model::EntityName;
use crate::protocol::{Active, AskViewKind, EntityView, HopperView, StatusView};

#[derive(Default)]
pub struct State {
    pub theme: Theme,
    pub colour: bool,
    pub attached: bool,
    pub zone: Zone,
    pub now: Timestamp,
    pub size: Size,

    /// `None` until the first pull is in.
    pub status: Option<StatusView>,
    pub tree: Tree,
    pub hopper: Option<(EntityName, HopperView)>,
    pub hopper_page: Page,
    pub history: History,
    pub inspector: Inspector,
    pub inbox: Inbox,
    pub prompt: Prompt,

    pub focus: Pane,
    /// Where the keyboard goes back to from the inbox.
    pub came_from: Pane,
    pub zoomed: bool,
    pub dialog: Option<Dialog>,
    pub flash: Option<Flash>,
    /// When the bell last rang.
    pub rang: Option<Timestamp>,

    pub pulls: Pulls,
    /// Presses of the step key that have not been answered. One of them is with the runtime.
    pub steps: usize,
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
    Inspector,
    Inbox,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialog {
    Help,
    Chirp,
    Quit,
    /// Paused, and quitting once nothing runs.
    Leaving {
        was_paused: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Awaited {
    /// An overview that has not been asked for yet, to find what needs the user.
    Inbox,
    /// That overview, now on its way.
    InboxComing,
    /// Whether an answer or a chirp was accepted.
    Verdict,
}

/// A line for the user. Any key clears it.
pub struct Flash {
    pub text: String,
    pub tone: Tone,
    pub at: Timestamp,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    /// Goes away by itself.
    Done,
    Note,
    Trouble,
}

impl Flash {
    const BRIEF: Duration = Duration::from_secs(4);

    pub fn remaining(&self, now: Timestamp) -> Option<Duration> {
        (self.tone == Tone::Done).then(|| Self::BRIEF.saturating_sub(words::between(self.at, now)))
    }
}

#[derive(Default)]
pub struct Pulls {
    pub overview_stale: bool,
    pub details_stale: bool,
    pub in_flight: bool,
    /// The user paused or resumed after the last overview was asked for, so it cannot know.
    pub pause_is_newer: bool,
}

impl Pulls {
    pub fn wanted(&self) -> bool {
        !self.in_flight && (self.overview_stale || self.details_stale)
    }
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

    pub fn paused(&self) -> bool {
        self.status.as_ref().is_some_and(|status| status.paused)
    }

    pub fn active(&self) -> &[Active] {
        self.status.as_ref().map_or(&[], |status| &status.active)
    }

    /// How long until the screen changes by itself, if it will.
    pub fn next_tick(&self) -> Option<Duration> {
        let spinner = (!self.active().is_empty()).then_some(words::SPINNER_FRAME);
        spinner.or_else(|| self.flash.as_ref()?.remaining(self.now))
    }

    /// The entity that the user chose, or else the one that the timeline points to.
    pub fn entity(&self) -> Option<&EntityView> {
        let name = self.tree.chosen.as_ref().or_else(|| self.history.entity());
        name.and_then(|name| self.tree.get(name)).or(self.tree.entities.first())
    }

    pub fn scopes(&self) -> &'static [Scope] {
        use Scope::{Always, Answer, Chirp, Choices, Garden, Leaving, Moving, Notice, Panes};
        let ask = self.inbox.current().filter(|_| self.focus == Pane::Inbox);
        match (self.dialog, ask) {
            (Some(Dialog::Help), _) => &[Scope::Help, Always],
            (Some(Dialog::Chirp), _) => &[Chirp, Always],
            (Some(Dialog::Quit), _) => &[Scope::Quit, Leaving, Always],
            (Some(Dialog::Leaving { .. }), _) => &[Leaving, Always],
            (None, None) => &[Garden, Moving, Panes, Always],
            (None, Some(ask)) if ask.kind == AskViewKind::Notice => {
                &[Notice, Scope::Inbox, Garden, Moving, Panes, Always]
            }
            (None, Some(ask)) if !ask.choices.is_empty() && self.inbox.draft_is_empty() => {
                &[Choices, Answer, Scope::Inbox, Panes, Always]
            }
            (None, Some(_)) => &[Answer, Scope::Inbox, Panes, Always],
        }
    }
}

fn editor(wrap: WrapMode) -> TextArea<'static> {
    let mut editor = TextArea::default();
    editor.set_cursor_line_style(Style::new());
    editor.set_selection_style(Style::new().reversed());
    editor.set_wrap_mode(wrap);
    editor
}
