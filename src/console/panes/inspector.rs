//! One activation's output, brief, effects and source, or a broken entity's problems.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::frame::{Frame, hints, spaced};
use super::tabs;
use crate::console::actions::{Action, Way};
use crate::console::layout::inside;
use crate::console::state::{Pane, State, Tab};
use crate::console::text::words;
use crate::console::timeline::outcome;
use crate::protocol::Progress;

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let (theme, inspector) = (&state.theme, &state.inspector);
    let mut frame = Frame::pane(state, Pane::Inspector, area, buffer);
    frame.page(&inspector.page, inside(area));
    let Some(shown) = &inspector.shown else {
        return match state.entity() {
            Some(view) if !view.problems.is_empty() => {
                frame.title("Problems", view.entity.as_str())
            }
            Some(view) if !view.graph.is_empty() => frame.title("Graph", view.entity.as_str()),
            view => frame.title("Output", view.map_or("", |view| view.entity.as_str())),
        };
    };
    let tabs = tabs::line(&frame, state.tabs(), inspector.tab, theme);
    let keys = [Way::Previous, Way::Next].map(|way| state.key(Action::Tab(way))).join(" ");
    let keys = Span::styled(keys, theme.key);
    let has_room = tabs.width() + keys.width() + 2 <= inside(area).width.into();
    let tabs =
        if state.focus == Pane::Next || !has_room { tabs } else { spaced([tabs, keys.into()]) };
    let mut subject = subject(state, &shown.view.progress);
    // Part of an amount would read as another amount.
    let cost = shown.cost().map(|cost| Span::from(format!(" {cost}")));
    let room = usize::from(inside(area).width).saturating_sub(subject.width());
    subject.extend(cost.filter(|cost| cost.width() <= room));
    let beside_tabs = tabs.width() + subject.width() + 8 <= area.width.into();
    let (above, below) =
        if beside_tabs { (subject, Line::default()) } else { (Line::default(), subject) };
    frame.top(tabs, above);
    let has_callers = inspector.tab == Tab::Source && shown.view.stack.levels.len() > 1;
    let folds = inspector.tab == Tab::Output && shown.cost().is_some() && !state.zoomed;
    let offers = [
        (inspector.pinned().is_some(), Action::Back, "follow"),
        (has_callers, Action::Level(Way::Next), "caller"),
        (
            folds && state.focus == Pane::Inspector,
            Action::Enter,
            if inspector.is_unfolded { "fold" } else { "unfold" },
        ),
    ];
    let offers: Vec<_> = offers.into_iter().filter(|it| it.0).map(|it| (it.1, it.2)).collect();
    let room = inside(area).width.saturating_sub(below.width() as u16 + 3);
    frame.bottom(below, hints(state, &offers, room));
}

pub fn tab_at(x: u16) -> Option<Tab> {
    tabs::at(&Tab::ALL, x.checked_sub(2)?)
}

/// Whose step it is, and how it stands.
fn subject(state: &State, progress: &Progress) -> Line<'static> {
    let theme = &state.theme;
    let (entity, call, glyph, verdict, style) = match progress {
        Progress::Running(step) if state.active().iter().any(|active| active.id == step.id) => {
            let elapsed = words::duration(words::between(step.started, state.now));
            (&step.entity, &step.call, words::spinner(state.now), elapsed, theme.running)
        }
        Progress::Running(step) => (&step.entity, &step.call, "·", "ended".into(), theme.muted),
        Progress::Finished { activation: step, ended, .. } => match outcome(step) {
            Some(trouble) => (&step.entity, &step.call, "✗", trouble, theme.failed),
            None => {
                let took = words::duration(words::between(step.started, *ended));
                (&step.entity, &step.call, "✓", took, theme.ok)
            }
        },
    };
    let name = format!(" {} {} ", entity.leaf(), call.method);
    vec![Span::styled(glyph, style), name.into(), Span::styled(verdict, style)].into()
}
