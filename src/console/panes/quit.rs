//! Asks whether to wait for running steps, and shows them while they finish.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::frame::{Frame, hint, middle, spaced};
use crate::console::actions::Bound;
use crate::console::state::{Dialog, State};
use crate::console::text::{fit, words};
use crate::model::count;

const WIDTH: u16 = 56;
const LISTED: usize = 5;

pub fn draw(state: &State, body: Rect, buffer: &mut Buffer) {
    let theme = &state.theme;
    let steps = count(state.active().len(), "running step", "running steps");
    let mut lines = vec![Line::from(match state.dialog {
        Some(Dialog::Quit) => format!("Wait for {steps}?"),
        _ => format!("Waiting for {steps}. No more will start."),
    })];
    lines.extend(state.active().iter().take(LISTED).map(|step| {
        let elapsed = words::duration(words::between(step.started, state.now));
        let spinner = Span::styled(words::spinner(state.now), theme.running);
        let name = format!(" {} {} ", step.entity, step.call.method);
        fit(
            vec![spinner, name.into(), Span::styled(elapsed, theme.running)],
            usize::from(WIDTH) - 4,
        )
    }));
    let scopes = state.scopes();
    let keys = state.keys.in_force(&scopes).filter(|bound| !bound.binding.hint.is_empty());
    let hint = |bound: &Bound| Some(hint(&bound.key()?, bound.binding.hint, theme));
    lines.extend([
        Line::default(),
        Line::styled("A step that is stopped runs again next time.", theme.muted),
        spaced(keys.filter_map(hint)),
    ]);
    let mut frame = Frame::dialog(theme, middle(body, WIDTH, lines.len() as u16 + 2), buffer);
    frame.title("Quit", "");
    frame.lines(&lines);
}
