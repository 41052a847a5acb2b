//! The top line: the garden, how it stands, and whether it needs the user.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use super::frame::spaced;
use crate::console::state::State;
use crate::console::text::fit;
use crate::model::{Budget, count};
use crate::protocol::{Breakpoint, EntityState, LinkState, Reach, StatusView, Urgency};

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let Some(status) = &state.status else { return };
    let (theme, area) = (&state.theme, area.inner(Margin::new(1, 0)));
    let name = status.root.file_name().unwrap_or_default().to_string_lossy();
    let mode = match (status.paused, status.active.is_empty() && status.next.is_none()) {
        _ if state.is_unanswered() => {
            Span::styled(" ! the runtime does not answer ", theme.failed.reversed())
        }
        (true, _) => {
            Span::styled(format!(" {} ", pause(status)), theme.attention.reversed().bold())
        }
        (false, true) if status.link.as_ref().is_some_and(|link| link.away > 0) => {
            Span::styled("◌ awaiting", theme.waiting)
        }
        (false, true) => Span::styled("○ at rest", theme.muted),
        (false, false) => Span::styled("► running", theme.running.bold()),
    };
    let next = status.next.as_ref().filter(|_| status.paused).map(|next| {
        let step = format!("{} {}", next.entity.leaf(), next.call.method);
        Line::from(vec![Span::styled("next: ", theme.attention), step.into()])
    });
    let left = spaced([
        fit(Span::styled(name, Style::new().bold()), usize::from(area.width / 4)),
        mode.into(),
        next.unwrap_or_default(),
        Span::styled(counts(state, status), theme.muted).into(),
    ]);
    let broken =
        state.tree.entities.iter().filter(|view| view.state == EntityState::Broken).count();
    let broken = (broken > 0).then(|| Span::styled(format!("! {broken} broken"), theme.failed));
    let right = spaced([
        broken.unwrap_or_default().into(),
        link(state, status),
        spending(state, status),
        needs(state, status),
    ]);
    fit(left, usize::from(area.width).saturating_sub(right.width() + 1)).render(area, buffer);
    right.right_aligned().render(area, buffer);
}

fn pause(status: &StatusView) -> String {
    let awaits = match (status.decisions, status.timers) {
        _ if !status.active.is_empty() => "",
        (1.., _) => ", awaiting you",
        (_, 1..) => ", awaiting a timer",
        _ => "",
    };
    match (&status.debug.stopped_by, status.debug.reaching) {
        (Some(Breakpoint::Failure), _) => "◉ stopped at a failure".into(),
        (Some(_), _) => "◉ breakpoint".into(),
        (None, Some(Reach::Over)) => format!("▷ stepping over{awaits}"),
        (None, Some(Reach::Out)) => format!("▷ stepping out{awaits}"),
        (None, _) => "‖ paused".into(),
    }
}

fn counts(state: &State, status: &StatusView) -> String {
    let some = |number: usize, text: String| (number > 0).then_some(text);
    let (steps, breakpoints) = (state.steps.len(), status.debug.breakpoints.len());
    let counts = [
        some(status.active.len(), format!("{} active", status.active.len())),
        some(status.queued, format!("{} queued", status.queued)),
        status.link.as_ref().and_then(|link| some(link.away, format!("{} away", link.away))),
        some(status.timers, count(status.timers, "timer", "timers")),
        some(steps.saturating_sub(1), format!("{} to go", count(steps, "step", "steps"))),
        some(breakpoints, count(breakpoints, "breakpoint", "breakpoints")),
        state.attached.then(|| "attached".into()),
        status.hooks.map(|address| format!("hooks at {address}")),
    ];
    counts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn link(state: &State, status: &StatusView) -> Line<'static> {
    let (Some(link), theme) = (&status.link, &state.theme) else { return Line::default() };
    let (name, word) = (&link.name, link.state.word());
    let waiting =
        if link.outbox > 0 { format!(", {} to send", link.outbox) } else { String::new() };
    match &link.state {
        LinkState::Up(_) if link.troubles.is_empty() => Span::styled(format!("⇄ {name}"), theme.ok),
        LinkState::Up(_) => Span::styled(format!("⇄ {name}{waiting}"), theme.attention),
        LinkState::Down(_) => {
            Span::styled(format!("⇄ {name} {word}{waiting}"), theme.failed.bold())
        }
        LinkState::Off | LinkState::Connecting => {
            Span::styled(format!("⇄ {name} {word}"), theme.muted)
        }
    }
    .into()
}

/// What agents have used today.
fn spending(state: &State, status: &StatusView) -> Line<'static> {
    let spent = status.spent.unwrap_or_default();
    let text = match (status.daily_budget, status.spent) {
        (None, None) => return Line::default(),
        (None, Some(spent)) => format!("{spent} today"),
        (Some(budget @ Budget::Dollars(_)), _) => format!("{spent} of {budget}"),
        (Some(budget), _) => {
            format!("{} of {budget}", budget.used(spent)).replacen(" tokens", "", 1)
        }
    };
    let is_spent = status.daily_budget.is_some_and(|all| all.used(spent).amount() >= all.amount());
    Span::styled(text, if is_spent { state.theme.attention } else { Style::new() }).into()
}

fn needs(state: &State, status: &StatusView) -> Line<'static> {
    let theme = &state.theme;
    let pressing = state.inbox.asks.iter().filter(|ask| ask.urgency != Urgency::News).count();
    let pressing = pressing.saturating_sub(state.inbox.is_gone.into()).max(status.decisions);
    match (pressing, status.notices) {
        (0, 0) => Span::default(),
        (0, notices) => {
            Span::styled(format!("◆ {}", count(notices, "notice", "notices")), theme.muted)
        }
        (1, _) => Span::styled(" ● 1 needs you ", theme.attention.reversed().bold()),
        (many, _) => {
            Span::styled(format!(" ● {many} need you "), theme.attention.reversed().bold())
        }
    }
    .into()
}
