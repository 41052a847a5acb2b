//! The bottom lines: the keys that work now, and anything that the console has to say.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::Span;
use ratatui::widgets::Widget;

use super::frame::{clear, hint, spaced, write};
use crate::console::actions::{self, Action, Binding};
use crate::console::state::{State, Tone};
use crate::console::text::{fit, hang};
use crate::protocol::Urgency;

const FLASH_LINES: usize = 3;

pub fn keys(state: &State, area: Rect, buffer: &mut Buffer) {
    let area = area.inner(Margin::new(1, 0));
    let shown = actions::in_force(state.scopes()).filter_map(|binding| {
        Some((binding.action, hint(binding.key(), word(state, binding)?, &state.theme)))
    });
    let mut hints: Vec<_> = shown.collect();
    // The ways out are the last to go.
    let spare = |(action, _): &(Action, _)| !matches!(action, Action::Help | Action::Quit);
    hints.sort_by_key(|hint| !spare(hint));
    while hints.iter().map(|(_, hint)| hint.width() + 2).sum::<usize>()
        > usize::from(area.width) + 2
        && let Some(last) = hints.iter().rposition(spare)
    {
        hints.remove(last);
    }
    spaced(hints.into_iter().map(|(_, hint)| hint)).render(area, buffer);
}

/// A binding's word as things stand, or `None` if it is not worth a place.
fn word(state: &State, binding: &Binding) -> Option<&'static str> {
    let urgency = state.inbox.current().map(|ask| ask.urgency);
    Some(match binding.action {
        _ if binding.hint.is_empty() => return None,
        Action::Pause if state.paused() => "resume",
        Action::Zoom if state.zoomed => "unzoom",
        Action::Perform if urgency == Some(Urgency::Failure) => "retry",
        Action::Perform if urgency == Some(Urgency::News) => "dismiss",
        Action::Dismiss if urgency == Some(Urgency::News) => return None,
        Action::Ask(_) if state.inbox.asks.len() < 2 => return None,
        _ => binding.hint,
    })
}

pub fn warning(state: &State, area: Rect, buffer: &mut Buffer) {
    let warnings = state.status.iter().flat_map(|status| &status.warnings);
    let text = format!(" ! {}", warnings.map(String::as_str).collect::<Vec<_>>().join("; "));
    fit(Span::styled(text, state.theme.attention), area.width.into()).render(area, buffer);
}

/// Lies over the bottom border of the panes, so that nothing moves.
pub fn flash(state: &State, body: Rect, buffer: &mut Buffer) {
    let Some(flash) = &state.flash else { return };
    let (glyph, style) = match flash.tone {
        Tone::Done => (" ✓ ", state.theme.ok),
        Tone::Note => (" ◆ ", state.theme.accent.reversed()),
        Tone::Trouble => (" ✗ ", state.theme.failed.reversed()),
    };
    let mut lines = hang(glyph.into(), Span::from(&flash.text), usize::from(body.width) - 5);
    lines.truncate(FLASH_LINES);
    let width = lines.iter().map(|line| line.width() + 1).max().unwrap_or(0) as u16;
    let height = lines.len() as u16;
    let area = Rect::new(body.x + 1, body.bottom() - height, width, height);
    clear(area, buffer);
    write(&lines, area, buffer);
    buffer.set_style(area, style);
    // No tail of a label in the border is left showing.
    for x in area.right()..body.right() {
        let cell = &mut buffer[(x, body.bottom() - 1)];
        if cell.symbol().starts_with(|glyph| ('─'..='╿').contains(&glyph)) {
            break;
        }
        cell.set_char(' ');
    }
}
