//! The bottom lines: the keys that work now, and anything that the console has to say.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::frame::{clear, hint, spaced, write};
use crate::console::actions::{Action, Bound, Deed};
use crate::console::state::{Dialog, Purpose, Reader, Reading, State, Tone};
use crate::console::text::{fit, hang};
use crate::protocol::{Reach, Urgency};

const FLASH_LINES: usize = 3;

pub fn keys(state: &State, area: Rect, buffer: &mut Buffer) {
    let area = area.inner(Margin::new(1, 0));
    spaced(hints(state, area.width).into_iter().map(|(_, hint)| hint)).render(area, buffer);
}

pub fn action_at(state: &State, area: Rect, x: u16) -> Option<Action> {
    let (area, mut end) = (area.inner(Margin::new(1, 0)), 0);
    let is_hit = |(_, hint): &(_, Line)| {
        end += hint.width() + 2;
        usize::from(x) < end
    };
    hints(state, area.width).into_iter().find(is_hit).map(|(action, _)| action)
}

fn hints(state: &State, width: u16) -> Vec<(Action, Line<'static>)> {
    let scopes = state.scopes();
    let shown = state.keys.in_force(&scopes).filter_map(|bound| {
        Some((bound.binding.action, hint(&bound.key()?, word(state, bound)?, &state.theme)))
    });
    let mut hints: Vec<_> = shown.collect();
    // The ways to everything else, and out, are the last to go.
    let spare = |(action, _): &(Action, _)| {
        !matches!(action, Action::Palette | Action::Help | Action::Quit | Action::Back)
    };
    let is_minor = |action| matches!(action, Action::Zoom | Action::Pane(_));
    hints.sort_by_key(|hint| (!spare(hint), is_minor(hint.0)));
    while hints.iter().map(|(_, hint)| hint.width() + 2).sum::<usize>() > usize::from(width) + 2
        && let Some(last) = hints.iter().rposition(spare)
    {
        hints.remove(last);
    }
    hints
}

/// A binding's word as things stand, or `None` if it is not worth a place.
fn word(state: &State, Bound { binding, .. }: &Bound) -> Option<&'static str> {
    let ask = state.inbox.current();
    let (urgency, reading) = (ask.map(|ask| ask.urgency), state.reader().map(|it| &it.reading));
    Some(match (binding.action, &state.dialog) {
        _ if binding.hint.is_empty() => return None,
        (Action::Pause, _) if state.paused() && !state.is_reaching() => "resume",
        (Action::Step(Reach::Over | Reach::Out), _)
            if state.message().is_none() || !state.paused() =>
        {
            return None;
        }
        (Action::On(Deed::Breakpoint), _) if !state.paused() => return None,
        (Action::On(Deed::OpenEditor), None) => return None,
        (Action::Zoom, _) if state.zoomed => "unzoom",
        (Action::Perform, _) if urgency == Some(Urgency::Failure) => "retry",
        (Action::Perform, _) if urgency == Some(Urgency::News) => "dismiss",
        (Action::Dismiss, _) if urgency == Some(Urgency::News) => return None,
        (Action::HandBack, _) if !ask?.is_swapped => return None,
        (Action::Step(Reach::Over), _) if state.find.is_some() => return None,
        (Action::EditChirp, _) if ask?.suggests.is_none() => return None,
        (Action::Ask(_), _) if state.inbox.asks.len() < 2 => return None,
        (Action::Compare, _) => match reading? {
            Reading::File { shows_changes: true, .. } => "whole file",
            _ => state.reader().and_then(Reader::file)?.hunks.as_ref().map(|_| binding.hint)?,
        },
        (Action::Accept, Some(Dialog::Form(form))) => match form.purpose {
            Purpose::Edit(..) => "save",
            Purpose::Fork(..) => "fork",
            Purpose::Conform(..) => "run them",
        },
        _ => binding.hint,
    })
}

pub fn warning(state: &State, area: Rect, buffer: &mut Buffer) {
    let warnings = state.status.iter().flat_map(|status| status.troubles());
    let text = format!(" ! {}", warnings.collect::<Vec<_>>().join("; "));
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
