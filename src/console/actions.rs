//! The one table of actions. Dispatch, the footer and help all read it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Pause,
    Step,
    Attend,
    Chirp,
    Help,
    Quit,
    Suspend,
    Back,
    Zoom,
    OneRun,
    Pane(Way),
    Tab(Way),
    Ask(Way),
    Move(Motion),
    Perform,
    Dismiss,
    /// By the digit that was pressed.
    Choose,
    NewLine,
    Send,
    Complete,
    NextCompletion,
    Recall(Way),
    Wait,
    Stop,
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
    Top,
    End,
}

impl Motion {
    /// Where it leads from `index`, in `0..=last`.
    pub fn from(self, index: usize, last: usize, page: usize) -> usize {
        let page = page.saturating_sub(1).max(1);
        match self {
            Self::Line(Way::Previous) => index.saturating_sub(1),
            Self::Line(Way::Next) => index + 1,
            Self::Page(Way::Previous) => index.saturating_sub(page),
            Self::Page(Way::Next) => index + page,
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
    Panes,
    Moving,
    Notice,
    Choices,
    Answer,
    Inbox,
    Chirp,
    Help,
    Quit,
    Leaving,
}

pub struct Binding {
    pub scope: Scope,
    pub keys: &'static [&'static str],
    pub action: Action,
    /// Its word in the footer, or nothing if it is not shown there.
    pub hint: &'static str,
    /// Its line in help, or nothing if it shares the line of the binding before it.
    pub help: &'static str,
}

impl Binding {
    /// The key by which it is known.
    pub fn key(&self) -> &'static str {
        if self.action == Action::Choose { "1-9" } else { self.keys[0] }
    }
}

const fn bind(
    scope: Scope,
    keys: &'static [&'static str],
    action: Action,
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { scope, keys, action, hint, help }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Action as A;
    use Motion::{End, Line, Page, Top};
    use Scope as S;
    use Way::{Next, Previous};
    &[
        bind(S::Garden, &["space"], A::Pause, "pause", "pause or resume"),
        bind(S::Garden, &["s"], A::Step, "step", "pause, then step once"),
        bind(S::Garden, &["a"], A::Attend, "answer", "go to what needs you"),
        bind(S::Garden, &["c"], A::Chirp, "chirp", "send a message"),
        bind(S::Panes, &["tab"], A::Pane(Next), "pane", "next, previous pane"),
        bind(S::Panes, &["shift-tab"], A::Pane(Previous), "", ""),
        bind(S::Garden, &["z"], A::Zoom, "zoom", "zoom the pane"),
        bind(S::Garden, &["r"], A::OneRun, "", "one run or all runs"),
        bind(S::Garden, &["?"], A::Help, "help", "this help"),
        bind(S::Garden, &["q"], A::Quit, "quit", "quit"),
        bind(S::Always, &["ctrl-c"], A::Quit, "", ""),
        bind(S::Always, &["ctrl-z"], A::Suspend, "", "suspend"),

        bind(S::Moving, &["↑", "k"], A::Move(Line(Previous)), "", "select, scroll; or k j"),
        bind(S::Moving, &["↓", "j"], A::Move(Line(Next)), "", ""),
        bind(S::Moving, &["←", "h"], A::Tab(Previous), "", "change tab; or h l"),
        bind(S::Moving, &["→", "l"], A::Tab(Next), "", ""),
        bind(S::Panes, &["pgup"], A::Move(Page(Previous)), "", "move by a page"),
        bind(S::Panes, &["pgdn"], A::Move(Page(Next)), "", ""),
        bind(S::Moving, &["g", "home"], A::Move(Top), "", "go to the top, the end"),
        bind(S::Moving, &["G", "end"], A::Move(End), "", ""),
        bind(S::Panes, &["esc"], A::Back, "", "back, or follow again"),

        bind(S::Notice, &["enter", "ctrl-j"], A::Perform, "do it", "act on a notice"),
        bind(S::Notice, &["d"], A::Dismiss, "dismiss", "dismiss a notice"),
        bind(S::Notice, &["←", "h"], A::Ask(Previous), "", "other notices"),
        bind(S::Notice, &["→", "l"], A::Ask(Next), "", ""),
        bind(S::Choices, &["1", "2", "3", "4", "5", "6", "7", "8", "9"], A::Choose, "choose", "pick a choice"),
        bind(S::Answer, &["enter"], A::Send, "send", "send the answer"),
        bind(S::Answer, &["ctrl-j", "alt-enter", "shift-enter"], A::NewLine, "new line", "new line; or alt-enter"),
        bind(S::Inbox, &["ctrl-n"], A::Ask(Next), "next", "other items"),
        bind(S::Inbox, &["ctrl-p"], A::Ask(Previous), "", ""),
        bind(S::Inbox, &["esc"], A::Back, "back", "leave; a draft is kept"),

        bind(S::Chirp, &["enter", "ctrl-j"], A::Send, "send", "send it"),
        bind(S::Chirp, &["tab"], A::Complete, "complete", "complete"),
        bind(S::Chirp, &["shift-tab", "ctrl-n"], A::NextCompletion, "next match", "next match"),
        bind(S::Chirp, &["↑"], A::Recall(Previous), "history", "earlier chirps"),
        bind(S::Chirp, &["↓"], A::Recall(Next), "", ""),
        bind(S::Chirp, &["esc"], A::Back, "close", "close"),

        bind(S::Help, &["esc", "?", "q", "enter"], A::Back, "close", ""),
        bind(S::Quit, &["w", "enter"], A::Wait, "wait, then quit", ""),
        bind(S::Leaving, &["s", "q", "ctrl-c"], A::Stop, "stop now", ""),
        bind(S::Leaving, &["esc"], A::Back, "stay", ""),
    ]
};

/// The bindings that hold, the strongest first.
pub fn in_force(scopes: &[Scope]) -> impl Iterator<Item = &'static Binding> {
    scopes.iter().flat_map(|&scope| BINDINGS.iter().filter(move |binding| binding.scope == scope))
}

pub fn find(scopes: &[Scope], key: KeyEvent) -> Option<Action> {
    let name = name(key)?;
    in_force(scopes).find(|binding| binding.keys.contains(&&*name)).map(|binding| binding.action)
}

/// The key to mention for an action.
pub fn key_for(action: Action) -> &'static str {
    BINDINGS.iter().find(|binding| binding.action == action).map_or("", Binding::key)
}

fn name(key: KeyEvent) -> Option<String> {
    let base = match key.code {
        KeyCode::Char(' ') => "space",
        KeyCode::Char(character) => &character.to_string(),
        KeyCode::Enter if key.modifiers.contains(KeyModifiers::SHIFT) => "shift-enter",
        KeyCode::Enter => "enter",
        KeyCode::Tab => "tab",
        KeyCode::BackTab => "shift-tab",
        KeyCode::Esc => "esc",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "pgup",
        KeyCode::PageDown => "pgdn",
        KeyCode::Home => "home",
        KeyCode::End => "end",
        _ => return None,
    };
    let held = |modifier, prefix| if key.modifiers.contains(modifier) { prefix } else { "" };
    Some(format!(
        "{}{}{base}",
        held(KeyModifiers::CONTROL, "ctrl-"),
        held(KeyModifiers::ALT, "alt-")
    ))
}
