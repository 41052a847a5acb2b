//! An entity's messages, each with the continuation that rides on it.

use ratatui::style::Style;
use ratatui::text::Span;

use super::Lines;
use crate::console::state::{Scroll, State};
use crate::console::text::{fit, paragraphs, words};

pub fn lines(state: &State, width: usize) -> (Lines, Scroll) {
    let theme = &state.theme;
    let Some((_, hopper)) = &state.hopper else { return Default::default() };
    let mut lines = Lines::new();
    let mut place = 0;
    for message in &hopper.messages {
        let mark = match message.due {
            _ if message.running => Span::styled("▸ ", theme.running),
            Some(_) => Span::styled("◷ ", theme.attention),
            None => {
                place += 1;
                Span::styled(format!("{place} "), theme.muted)
            }
        };
        let method = Span::styled(&message.call.method, Style::new().bold());
        lines.push(fit(vec![mark, method, " ".into(), words::args(&message.call).into()], width));
        if let Some(due) = message.due {
            let due = format!("  at {}", words::when(due, state.now, &state.zone.0));
            lines.push(fit(Span::styled(due, theme.attention), width));
        }
        if let Some((entity, method)) = &message.then {
            let then = format!("  ↩ then {} {method}", entity.leaf());
            lines.push(fit(Span::styled(then, theme.waiting), width));
        }
    }
    let footnote = match hopper.total.saturating_sub(hopper.messages.len()) {
        0 if lines.is_empty() => "Empty. Press c to chirp.".into(),
        0 => String::new(),
        more => format!("… and {more} more"),
    };
    lines.extend(paragraphs(&footnote, theme.muted, width));
    (lines, Scroll::default())
}
