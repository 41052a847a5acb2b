//! Asks for a message's new text, a fork's folder or the animators to compare.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::frame::{Frame, raised, typing, write};
use crate::console::layout::inside;
use crate::console::state::{Form, Purpose, State};
use crate::console::text::paragraphs;

const WIDEST: u16 = 100;
const BELOW: usize = 6;

pub fn draw(state: &State, form: &Form, body: Rect, buffer: &mut Buffer) {
    let (title, chirp, advice) = match &form.purpose {
        Purpose::Edit(_, chirp) => ("Edit", chirp, "The message keeps its place and its caller."),
        Purpose::Fork(_, chirp) => (
            "Fork before",
            chirp,
            "The folder for a new garden, as this one stood just before that step. \
             Add --workdir OLD=NEW for a workdir outside the garden.",
        ),
        Purpose::Conform(chirp, _) => (
            "Conform",
            chirp,
            "Two or more animators. Each runs the message in a scratch copy, and agents are paid.",
        ),
    };
    let (theme, width) = (&state.theme, (body.width - 4).min(WIDEST));
    let room = usize::from(width) - 4;
    let mut below = match &form.refusal {
        Some(refusal) => paragraphs(&format!("✗ {refusal}"), theme.failed, room),
        None => paragraphs(advice, theme.muted, room),
    };
    below.truncate(BELOW);
    let typed =
        (Span::from(form.text()).width() / (room - 10) + 2).min(usize::from(body.height / 2));
    let area = raised(body, width, (typed + below.len()) as u16 + 2);
    let mut frame = Frame::dialog(theme, area, buffer);
    frame.title(title, &format!("{} {}", chirp.entity, chirp.call.method));
    let within = inside(area);
    write(&below, Rect { y: within.y + typed as u16, ..within }.intersection(within), buffer);
    typing(&form.editor, "", Rect { height: typed as u16, ..within }, theme, buffer);
}
