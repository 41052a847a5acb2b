//! A row of tabs in a border.

use ratatui::style::Modifier;
use ratatui::text::{Line, Span};

use super::frame::{Frame, spaced};
use crate::console::state::Tab;
use crate::console::theme::Theme;

pub fn line(frame: &Frame, tabs: &[Tab], current: Tab, theme: &Theme) -> Line<'static> {
    spaced(tabs.iter().map(|&tab| match tab == current {
        true => frame.name(tab.name()).patch_style(Modifier::UNDERLINED).into(),
        false => Span::styled(tab.name(), theme.muted).into(),
    }))
}

/// `x` counts from the first letter of the first.
pub fn at(tabs: &[Tab], x: u16) -> Option<Tab> {
    let mut end = 0;
    tabs.iter().copied().find(|tab| {
        end += tab.name().len() + 2;
        usize::from(x) < end
    })
}
