//! Asks before something that cannot be undone.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::frame::{Frame, hints, middle};
use crate::console::actions::Action;
use crate::console::state::{Confirm, State};
use crate::console::text::paragraphs;

const WIDTH: u16 = 60;
const QUESTION_LINES: usize = 6;

pub fn draw(state: &State, confirm: &Confirm, body: Rect, buffer: &mut Buffer) {
    let room = WIDTH - 4;
    let mut lines = paragraphs(&confirm.question, Style::new().bold(), room.into());
    lines.truncate(QUESTION_LINES);
    lines.extend(paragraphs(confirm.consequence, state.theme.muted, room.into()));
    lines.extend([
        Line::default(),
        hints(state, &[(Action::Accept, "yes"), (Action::Back, "no")], room),
    ]);
    let mut frame =
        Frame::dialog(&state.theme, middle(body, WIDTH, lines.len() as u16 + 2), buffer);
    frame.title(confirm.title, "");
    frame.lines(&lines);
}
