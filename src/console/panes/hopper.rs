//! The selected entity's hopper.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::frame::Frame;
use crate::console::layout::inside;
use crate::console::state::{Pane, State};

pub fn draw(state: &State, area: Rect, buffer: &mut Buffer) {
    let mut frame = Frame::pane(state, Pane::Hopper, area, buffer);
    frame.title("Hopper", state.hopper.as_ref().map_or("", |(entity, _)| entity.as_str()));
    frame.page(&state.hopper_page, inside(area));
}
