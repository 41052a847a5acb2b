//! Help, a command's report or a file, and the editor for that file.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::frame::{Frame, hints};
use crate::console::actions::{Action, Motion, Way};
use crate::console::layout::inside;
use crate::console::state::{Reader, Reading, State};
use crate::console::text::words;

pub fn draw(state: &State, reader: &Reader, area: Rect, buffer: &mut Buffer) {
    let (theme, within) = (&state.theme, inside(area));
    let mut frame = Frame::dialog(theme, area, buffer);
    frame.page(&reader.page, within);
    let (mut left, mut right) = (Span::default(), Line::default());
    if reader.page.top(within.height.into()) + usize::from(within.height) < reader.page.lines.len()
    {
        right = hints(state, &[(Action::Move(Motion::Page(Way::Next)), "read on")], within.width);
    }
    match &reader.reading {
        Reading::Help => frame.title("Keys", ""),
        Reading::Command { title, about, report, .. } => {
            frame.title(title, about);
            if report.is_none() {
                left =
                    Span::styled(format!("{} running", words::spinner(state.now)), theme.running);
            }
        }
        Reading::File { file, shows_changes, .. } => {
            frame.title(if *shows_changes { "Changes" } else { "File" }, &file.name);
            let files = state.inbox.files();
            if let Some(index) = files.iter().position(|it| it.path == file.path && files.len() > 1)
            {
                right = hints(state, &[(Action::Tab(Way::Next), "next file")], within.width);
                right.push_span(Span::styled(
                    format!("  {} of {}", index + 1, files.len()),
                    theme.muted,
                ));
            }
            if state.file_drafts.contains_key(&file.path) {
                let key = state.key(Action::EditFile);
                left = Span::styled(
                    format!("● Your edit is not saved; {key} goes on with it"),
                    theme.attention,
                );
            }
        }
    }
    frame.bottom(left.into(), right);
}

pub fn editor(state: &State, reader: &Reader, area: Rect, buffer: &mut Buffer) {
    let Some(file) = reader.file() else { return };
    let Some(draft) = state.file_drafts.get(&file.path) else { return };
    let theme = &state.theme;
    let mut frame = Frame::dialog(theme, area, buffer);
    frame.title("Edit", &file.name);
    let standing = match &draft.refusal {
        Some(why) => Span::styled(format!("✗ {why}"), theme.failed),
        None if draft.is_changed() => Span::styled("● not saved", theme.attention),
        None => Span::default(),
    };
    frame.bottom(standing.into(), Line::default());
    draft.editor.render(inside(area), buffer);
}
