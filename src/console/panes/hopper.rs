//! The selected entity's messages, each with the continuation that rides on it.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::frame::Frame;
use crate::console::actions::Action;
use crate::console::layout::inside;
use crate::console::state::{Pane, State};
use crate::console::text::{fit, paragraphs, words};
use crate::protocol::Waiting;

/// A message's lines. Each has its message's place in the list.
struct Listing {
    lines: Vec<(usize, Line<'static>)>,
    top: usize,
}

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let (theme, hopper, within) = (&state.theme, &state.hopper, inside(area));
    let mut frame = Frame::pane(state, Pane::Hopper, area, buffer);
    let Some(entity) = &hopper.entity else {
        frame.title("Hopper", "");
        return frame.lines(&paragraphs("Messages wait here.", theme.muted, within.width.into()));
    };
    frame.title("Hopper", entity.as_str());
    if hopper.view.messages.is_empty() {
        let advice = format!("Empty. Press {} to chirp.", state.key(Action::Chirp));
        return frame.lines(&paragraphs(&advice, theme.muted, within.width.into()));
    }
    let Listing { lines, top } = listing(state, within);
    let shown = &lines[top..lines.len().min(top + usize::from(within.height))];
    frame.lines(shown.iter().map(|(_, line)| line));
    for (y, (index, _)) in (within.y..).zip(shown) {
        if hopper.is_browsed && *index == hopper.index {
            frame.select(y, state.focus == Pane::Hopper);
        }
    }
    if top > 0 || lines.len() > shown.len() {
        let place = format!("{} of {}", hopper.index + 1, hopper.view.total);
        let count = if hopper.is_browsed { place } else { format!("{} in all", hopper.view.total) };
        frame.bottom(Line::default(), Span::styled(count, theme.muted).into());
    }
}

pub fn message_at(state: &State, within: Rect, row: usize) -> Option<usize> {
    let Listing { lines, top } = listing(state, within);
    lines.get(top + row).map(|(index, _)| *index)
}

/// Only the messages around the selection.
fn listing(state: &State, within: Rect) -> Listing {
    let (hopper, height) = (&state.hopper, usize::from(within.height));
    let selected = if hopper.is_browsed { hopper.index } else { 0 };
    let running = hopper.view.messages.iter().take_while(|message| message.running).count();
    let near = hopper.view.messages.iter().enumerate().skip(selected.saturating_sub(height));
    let lines = near.take(2 * height + 1).flat_map(|(index, message)| {
        let lines = lines(state, message, (index + 1).saturating_sub(running));
        lines.into_iter().map(move |line| (index, fit(line, within.width.into())))
    });
    let lines: Vec<_> = lines.collect();
    let start = lines.partition_point(|(index, _)| *index < selected);
    let top = start.saturating_sub(height.saturating_sub(2) / 2);
    Listing { top: top.min(lines.len().saturating_sub(height)).min(start), lines }
}

fn lines(state: &State, message: &Waiting, place: usize) -> Vec<Line<'static>> {
    let theme = &state.theme;
    let mark = match message.due {
        _ if message.running => Span::styled("▸ ", theme.running),
        _ if message.is_held => Span::styled("‖ held ", theme.attention),
        Some(_) => Span::styled("◷ ", theme.attention),
        None => Span::styled(format!("{place} "), theme.muted),
    };
    let method = Span::styled(format!("{} ", message.call.method), Style::new().bold());
    let swapped = message.swapped.as_ref().map(|name| format!("by {name} "));
    let swapped = Span::styled(swapped.unwrap_or_default(), theme.attention);
    let due = message.due.map(|due| {
        Span::styled(
            format!("  at {}", words::when(due, state.now, &state.zone.0)),
            theme.attention,
        )
    });
    let then = message.then.as_ref().map(|(entity, method)| {
        Span::styled(format!("  ↩ then {} {method}", entity.leaf()), theme.waiting)
    });
    let first = Line::from(vec![mark, method, swapped, words::args(&message.call).into()]);
    [first].into_iter().chain(due.into_iter().chain(then).map(Line::from)).collect()
}
