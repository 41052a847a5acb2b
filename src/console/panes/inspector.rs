//! One activation's output, brief, effects and source, or a broken entity's problems.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};

use super::frame::{Frame, hint, spaced};
use crate::console::actions::{Action, key_for};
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
            view => frame.title("Output", view.map_or("", |view| view.entity.as_str())),
        };
    };
    let tabs = Tab::ALL.map(|(tab, name)| match tab == inspector.tab {
        true => frame.name(name).patch_style(Modifier::UNDERLINED).into(),
        false => Span::styled(name, theme.muted).into(),
    });
    let tabs = spaced(tabs.into_iter().chain([Span::styled("← →", theme.key).into()]));
    let mut subject = subject(state, &shown.view.progress);
    // Part of an amount would read as another amount.
    let cost = shown.cost().map(|cost| Span::from(format!(" {cost}")));
    let room = usize::from(inside(area).width).saturating_sub(subject.width());
    subject.extend(cost.filter(|cost| cost.width() <= room));
    let beside_tabs = tabs.width() + subject.width() + 8 <= area.width.into();
    let (above, below) =
        if beside_tabs { (subject, Line::default()) } else { (Line::default(), subject) };
    frame.top(tabs, above);
    let held = inspector.pinned().map(|_| hint(key_for(Action::Back), "follow", theme));
    frame.bottom(below, held.unwrap_or_default());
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
