//! The prompt for a chirp, with completions or a refusal below it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use super::frame::{Frame, raised, typing};
use crate::console::layout::inside;
use crate::console::state::State;
use crate::console::text::{fit, paragraphs};

const LISTED: usize = 6;
const WIDEST: u16 = 110;

pub fn draw(state: &State, body: Rect, buffer: &mut Buffer) {
    let (theme, prompt) = (&state.theme, &state.prompt);
    let width = (body.width - 4).min(WIDEST);
    let room = usize::from(width) - 4;
    let offers = prompt.completions(&state.tree.entities);
    let skipped = (prompt.highlighted + 1).saturating_sub(LISTED);
    let listed = || offers.iter().skip(skipped).take(LISTED);
    let widest = listed().map(|offer| offer.name.width()).max().unwrap_or(0);
    let below: Vec<_> = match &prompt.refusal {
        Some(refusal) => paragraphs(&format!("✗ {refusal}"), theme.failed, room),
        None => listed()
            .map(|offer| {
                let name =
                    format!("  {}{}", offer.name, " ".repeat(widest - offer.name.width() + 2));
                fit(vec![name.into(), Span::styled(&offer.about, theme.muted)], room)
            })
            .collect(),
    };
    let area = raised(body, width, below.len().min(2 * LISTED) as u16 + 3);
    let within = inside(area);

    let mut frame = Frame::dialog(theme, area, buffer);
    frame.title("Chirp", "ENTITY do METHOD with NAME = VALUE");
    frame.lines([&Line::default()].into_iter().chain(&below));
    if prompt.refusal.is_none() && prompt.highlighted < offers.len() {
        frame.select(within.y + 1 + (prompt.highlighted - skipped) as u16, true);
    }
    typing(&prompt.editor, "", Rect { height: 1, ..within }, theme, buffer);
}
