//! The prompt for a chirp, with completions or a refusal below it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::frame::Frame;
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
    let y = body.y + body.height / 4;
    let height = (below.len().min(2 * LISTED) as u16 + 3).min(body.bottom() - y);
    let area = Rect::new(body.x + (body.width - width) / 2, y, width, height);
    let within = inside(area);

    let mut frame = Frame::dialog(theme, area, buffer);
    frame.title("Chirp", "ENTITY do METHOD with NAME = VALUE");
    frame.lines([&Span::styled("›", theme.key).into()].into_iter().chain(&below));
    if prompt.refusal.is_none() && prompt.highlighted < offers.len() {
        frame.select(within.y + 1 + (prompt.highlighted - skipped) as u16, true);
    }
    prompt.editor.render(Rect::new(within.x + 2, within.y, within.width - 2, 1), buffer);
}
