//! The keys as they are until the user changes them.

use super::{Action, Deed, Motion, Scope, Way};
use crate::protocol::Reach;

pub struct Binding {
    pub scope: Scope,
    /// In `keys.toml` and in the palette.
    pub name: &'static str,
    pub keys: &'static str,
    pub action: Action,
    /// Its word in the footer, or nothing if it is not shown there.
    pub hint: &'static str,
    /// Its line in help, or nothing if it shares the line of the binding before it.
    pub help: &'static str,
}

const fn bind(
    scope: Scope,
    name: &'static str,
    keys: &'static str,
    action: Action,
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { scope, name, keys, action, hint, help }
}

#[rustfmt::skip]
pub const BINDINGS: &[Binding] = {
    use Action as A;
    use Action::{Move, On};
    use Motion::{End, Line, Page, Top};
    use Scope as S;
    use Way::{Next, Previous};
    &[
        bind(S::Stepping, "pause", "space", A::Pause, "pause", "pause or continue"),
        bind(S::Stepping, "step", "s", A::Step(Reach::One), "step", "pause, then step once"),
        bind(S::Stepping, "step-over", "n", A::Step(Reach::Over), "over", "step over its Haves"),
        bind(S::Stepping, "step-out", "o", A::Step(Reach::Out), "out", "step out to the caller"),
        bind(S::Stepping, "breakpoint", "b", On(Deed::Breakpoint), "break", "toggle a breakpoint"),

        bind(S::Garden, "answer", "a", A::Attend, "answer", "go to what needs you"),
        bind(S::Garden, "files", "f", On(Deed::Files), "", "read the files it names"),
        bind(S::Garden, "chirp", "c", A::Chirp, "chirp", "send a message"),
        bind(S::Garden, "commands", ":", A::Palette, "commands", "all commands, by name"),
        bind(S::Garden, "zoom", "z", A::Zoom, "zoom", "zoom the pane"),
        bind(S::Garden, "open", "enter", A::Enter, "", "go in, or unfold"),
        bind(S::Garden, "mouse", "M", A::Mouse, "", "free or take the mouse"),
        bind(S::Garden, "help", "?", A::Help, "help", "list the keys"),
        bind(S::Garden, "quit", "q", A::Quit, "quit", "quit"),
        bind(S::Always, "interrupt", "ctrl-c", A::Quit, "", ""),
        bind(S::Always, "suspend", "ctrl-z", A::Suspend, "", "suspend"),

        bind(S::Message, "edit", "e", On(Deed::Edit), "", "edit the message"),
        bind(S::Message, "swap", "w", On(Deed::Swap), "", "swap its animator"),
        bind(S::Message, "stand-in", "m", On(Deed::StandIn), "", "answer it yourself"),
        bind(S::Message, "hold", "H", On(Deed::Hold), "", "hold or release it"),
        bind(S::Message, "hasten", "!", On(Deed::Hasten), "", "end its timer now"),
        bind(S::Message, "drop", "x", On(Deed::Drop), "", "drop it"),

        bind(S::Row, "one-run", "r", A::OneRun, "", "show one run or all"),
        bind(S::Row, "retry", "R", On(Deed::Retry), "", "retry the run"),
        bind(S::Row, "cancel", "X", On(Deed::Cancel), "", "cancel the run"),
        bind(S::Row, "fork", "F", On(Deed::Fork), "", "fork the garden here"),
        bind(S::Row, "conform", "C", On(Deed::Conform), "", "compare animators on it"),
        bind(S::Row, "caller", "[", A::Level(Next), "", "show the caller's source"),
        bind(S::Row, "callee", "]", A::Level(Previous), "", "show the callee's source"),

        bind(S::Text, "find", "/", A::Find, "find", "find in the pane"),
        bind(S::Text, "copy", "y", On(Deed::Copy), "copy", "copy to the clipboard"),
        bind(S::Text, "editor", "E", On(Deed::OpenEditor), "$EDITOR", "open in $EDITOR"),

        bind(S::Panes, "next-pane", "tab", A::Pane(Next), "pane", "next, previous pane"),
        bind(S::Panes, "previous-pane", "shift-tab", A::Pane(Previous), "", ""),
        bind(S::Moving, "up", "up k", Move(Line(Previous)), "", "select or scroll"),
        bind(S::Moving, "down", "down j", Move(Line(Next)), "", ""),
        bind(S::Moving, "left", "left h", A::Tab(Previous), "", "change tab or file"),
        bind(S::Moving, "right", "right l", A::Tab(Next), "", ""),
        bind(S::Paging, "page-up", "pgup", Move(Page(Previous)), "", "move by a page"),
        bind(S::Paging, "page-down", "pgdn", Move(Page(Next)), "", ""),
        bind(S::Moving, "top", "g home", Move(Top), "", "go to the top, the end"),
        bind(S::Moving, "end", "G end", Move(End), "", ""),
        bind(S::Panes, "back", "esc", A::Back, "", "back, or follow again"),

        bind(S::Notice, "perform", "enter ctrl-j", A::Perform, "do it", "act on a notice"),
        bind(S::Notice, "edit-chirp", "e", A::EditChirp, "edit", "edit its chirp first"),
        bind(S::Notice, "dismiss", "d", A::Dismiss, "dismiss", "dismiss a notice"),
        bind(S::Notice, "previous-notice", "left h", A::Ask(Previous), "", "other notices"),
        bind(S::Notice, "next-notice", "right l", A::Ask(Next), "", ""),
        bind(S::Choices, "choose", "1 2 3 4 5 6 7 8 9", A::Choose, "choose", "pick a choice"),
        bind(S::Answer, "send-answer", "enter", A::SendAnswer, "send", "send the answer"),
        bind(S::Answer, "hand-back", "ctrl-r", A::HandBack, "hand back", "hand a step back"),
        bind(S::Answer, "new-line", "ctrl-j alt-enter shift-enter", A::NewLine, "new line", "new line"),
        bind(S::Answer, "answer-files", "ctrl-o", On(Deed::Files), "", "read the files it names"),
        bind(S::Answer, "answer-editor", "ctrl-g", A::Compose, "$EDITOR", "write it in $EDITOR"),
        bind(S::Inbox, "next-item", "ctrl-n", A::Ask(Next), "next", "other items"),
        bind(S::Inbox, "previous-item", "ctrl-p", A::Ask(Previous), "", ""),
        bind(S::Inbox, "leave", "esc", A::Back, "back", "leave; a draft is kept"),

        bind(S::File, "edit-file", "e", A::EditFile, "edit", "edit it here"),
        bind(S::File, "compare", "d", A::Compare, "changes", "its changes, or all of it"),
        bind(S::Editor, "save-file", "ctrl-s", A::Accept, "save", "save your edit"),
        bind(S::Editor, "leave-file", "esc", A::Back, "back", "leave; your edit is kept"),

        bind(S::Chirp, "send-chirp", "enter ctrl-j", A::Accept, "send", "send it"),
        bind(S::Chirp, "complete", "tab", A::Complete, "complete", "complete"),
        bind(S::Chirp, "next-completion", "shift-tab ctrl-n", A::Highlight(Next), "next match", "next match"),
        bind(S::Chirp, "earlier-chirp", "up", A::Recall(Previous), "history", "earlier chirps"),
        bind(S::Chirp, "later-chirp", "down", A::Recall(Next), "", ""),
        bind(S::Chirp, "close-chirp", "esc", A::Back, "close", "close"),

        bind(S::Find, "keep-match", "enter", A::Accept, "stay here", ""),
        bind(S::Find, "previous-match", "up ctrl-p", A::Match(Previous), "previous", ""),
        bind(S::Find, "next-match", "down ctrl-n", A::Match(Next), "next", ""),
        bind(S::Find, "close-find", "esc", A::Back, "close", ""),
        bind(S::Found, "match-below", "n", A::Match(Next), "next match", ""),
        bind(S::Found, "match-above", "N", A::Match(Previous), "previous", ""),
        bind(S::Found, "clear-find", "esc", A::Back, "clear", ""),
        bind(S::Picker, "pick", "enter ctrl-j", A::Accept, "choose", ""),
        bind(S::Picker, "previous-pick", "up ctrl-p shift-tab", A::Highlight(Previous), "up", ""),
        bind(S::Picker, "next-pick", "down ctrl-n tab", A::Highlight(Next), "down", ""),
        bind(S::Picker, "close-picker", "esc", A::Back, "close", ""),
        bind(S::Form, "submit", "enter ctrl-j", A::Accept, "do it", ""),
        bind(S::Form, "form-editor", "ctrl-g", A::Compose, "$EDITOR", ""),
        bind(S::Form, "close-form", "esc", A::Back, "close", ""),
        bind(S::Confirm, "yes", "y enter", A::Accept, "yes", ""),
        bind(S::Confirm, "no", "n esc", A::Back, "no", ""),
        bind(S::Forked, "visit-fork", "enter", A::Accept, "open the fork", ""),
        bind(S::Reader, "close", "esc q ?", A::Back, "close", ""),
        bind(S::Quit, "wait", "w enter", A::Wait, "wait, then quit", ""),
        bind(S::Leaving, "stop", "s q ctrl-c", A::Stop, "stop now", ""),
        bind(S::Leaving, "stay", "esc", A::Back, "stay", ""),
    ]
};
