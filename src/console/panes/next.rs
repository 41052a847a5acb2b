//! The activation that a step would perform, or the message that is selected in the hopper.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::frame::{Frame, hints};
use super::tabs;
use crate::console::actions::{Action, Deed};
use crate::console::layout::inside;
use crate::console::state::{Next, Pane, State, Tab};
use crate::model::Animator;

const NAME: &str = "Next";
const GAP: &str = " · ";

pub fn tab_at(x: u16) -> Option<Tab> {
    tabs::at(&Next::TABS, x.checked_sub((2 + NAME.len() + GAP.chars().count()) as u16)?)
}

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let (theme, next) = (&state.theme, &state.next);
    let mut frame = Frame::pane(state, Pane::Next, area, buffer);
    frame.page(&next.page, inside(area));
    let Some(preview) = &next.preview else { return frame.title(NAME, "") };
    let mut title = Line::from(vec![frame.name(NAME), Span::styled(GAP, theme.muted)]);
    title.extend(tabs::line(&frame, &Next::TABS, next.tab(), theme));
    let style = if preview.message.swapped.is_some() { theme.attention } else { theme.muted };
    let by = (preview.animator != Animator::None).then(|| format!("by {}", preview.animator));
    frame.top(title, Span::styled(by.unwrap_or_default(), style).into());
    let deeds = [
        (Deed::Edit, "edit"),
        (Deed::Swap, "swap"),
        (Deed::StandIn, "answer"),
        (Deed::Hold, if preview.message.is_held { "release" } else { "hold" }),
        (Deed::Drop, "drop"),
    ];
    let hasten = preview.message.due.map(|_| (Deed::Hasten, "now"));
    let deeds: Vec<_> =
        hasten.into_iter().chain(deeds).map(|(deed, word)| (Action::On(deed), word)).collect();
    frame.bottom(hints(state, &deeds, inside(area).width), Line::default());
}
