//! What the user can do, and by which keys. Dispatch, the footer, help and the palette all read
//! one table.

mod key;
mod keymap;
mod table;

use key::Key;
pub use keymap::{Bound, Keymap};

use crate::protocol::Reach;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Pause,
    Step(Reach),
    Attend,
    Chirp,
    Find,
    Palette,
    Help,
    Mouse,
    Quit,
    Suspend,
    Back,
    Zoom,
    OneRun,
    Enter,
    Pane(Way),
    Tab(Way),
    Level(Way),
    Ask(Way),
    Move(Motion),
    On(Deed),
    Perform,
    Dismiss,
    EditChirp,
    /// By the digit that was pressed.
    Choose,
    NewLine,
    SendAnswer,
    HandBack,
    Compose,
    Complete,
    Recall(Way),
    /// What a dialog is there for.
    Accept,
    Highlight(Way),
    Match(Way),
    EditFile,
    Compare,
    Wait,
    Stop,
}

/// An action on what is selected, which therefore has to be fetched first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deed {
    Attend,
    Breakpoint,
    Edit,
    Swap,
    StandIn,
    Hold,
    Hasten,
    Drop,
    Retry,
    Cancel,
    Fork,
    Conform,
    Copy,
    OpenEditor,
    Files,
    /// After the file on show may have been edited.
    Reshow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Previous,
    Next,
}

impl Way {
    /// The neighbour of `index` in a ring of `len`.
    pub fn around(self, index: usize, len: usize) -> usize {
        let step = if self == Self::Next { 1 } else { len.saturating_sub(1) };
        (index + step) % len.max(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Line(Way),
    Page(Way),
    By(Way, usize),
    Top,
    End,
}

impl Motion {
    pub fn between(from: usize, to: usize) -> Self {
        Self::By(if to < from { Way::Previous } else { Way::Next }, from.abs_diff(to))
    }

    /// Where it leads from `index`, in `0..=last`.
    pub fn from(self, index: usize, last: usize, page: usize) -> usize {
        let page = page.saturating_sub(1).max(1);
        match self {
            Self::Line(Way::Previous) => index.saturating_sub(1),
            Self::Line(Way::Next) => index + 1,
            Self::Page(Way::Previous) => index.saturating_sub(page),
            Self::Page(Way::Next) => index + page,
            Self::By(Way::Previous, lines) => index.saturating_sub(lines),
            Self::By(Way::Next, lines) => index + lines,
            Self::Top => 0,
            Self::End => last,
        }
        .min(last)
    }
}

/// When a binding holds. Several scopes hold at once, and the first with the key wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Always,
    /// No text is being typed and no dialog is open.
    Garden,
    Stepping,
    Message,
    Row,
    /// The text of a pane or a dialog.
    Text,
    Panes,
    Moving,
    Paging,
    Notice,
    Choices,
    Answer,
    Inbox,
    Chirp,
    Picker,
    Form,
    Find,
    /// A search is closed, and its matches are still marked.
    Found,
    Confirm,
    Reader,
    File,
    Forked,
    Editor,
    Quit,
    Leaving,
}

impl Scope {
    /// Those that hold while the keyboard is in a pane with nothing to type.
    pub const PANE: [Self; 9] = [
        Self::Stepping,
        Self::Garden,
        Self::Message,
        Self::Row,
        Self::Text,
        Self::Moving,
        Self::Paging,
        Self::Panes,
        Self::Always,
    ];

    /// Whether it can hold while text is typed, so that its keys must not be letters.
    fn holds_while_typing(self) -> bool {
        use Scope::{Always, Answer, Chirp, Editor, Find, Form, Inbox, Paging, Panes, Picker};
        matches!(
            self,
            Always | Answer | Chirp | Editor | Find | Form | Inbox | Paging | Panes | Picker
        )
    }

    fn competes_with(self, other: Self) -> bool {
        self == other
            || [self, other].contains(&Self::Always)
            || [self, other].iter().all(|scope| Self::PANE.contains(scope))
    }
}
