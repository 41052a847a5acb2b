//! Makes the lines of the panes that scroll through text. They are kept until their content or
//! width changes, so that drawing costs only what is in view.

mod activation;
mod entity;
mod hopper;

use ratatui::style::Style;
use ratatui::text::Line;

use super::layout;
use super::state::{Page, Pane, Scroll, State};
use super::text::{markdown, paragraphs, words};
use crate::protocol::AskViewKind;

/// Text beyond this is left to `garden show`.
const LONGEST: usize = 256 << 10;

type Lines = Vec<Line<'static>>;
type Make = fn(&State, usize) -> (Lines, Scroll);
type Place = fn(&mut State) -> &mut Page;

pub fn refresh(state: &mut State) {
    if !layout::fits(state.size) {
        return;
    }
    // The inbox is first, because the room for the others depends on its length.
    let pages: [(Pane, Place, Make); 3] = [
        (Pane::Inbox, |state| &mut state.inbox.page, question),
        (Pane::Hopper, |state| &mut state.hopper_page, hopper::lines),
        (Pane::Inspector, |state| &mut state.inspector.page, inspected),
    ];
    for (pane, place, make) in pages {
        let width = layout::inside(layout::areas(state).of(pane)).width;
        if width > 0 && place(state).width != Some(width) {
            let (lines, home) = make(state, width.into());
            let page = place(state);
            *page = Page { lines, width: Some(width), home, scrolled: page.scrolled };
        }
    }
}

fn inspected(state: &State, width: usize) -> (Lines, Scroll) {
    let lines = match (&state.inspector.shown, &state.inspector.refusal, state.entity()) {
        (Some(shown), ..) => return activation::lines(state, shown, width),
        (_, Some(refusal), _) => paragraphs(&refusal.to_string(), state.theme.failed, width),
        (.., Some(view)) => entity::lines(view, &state.theme, width),
        _ => Lines::new(),
    };
    (lines, Scroll::default())
}

fn question(state: &State, width: usize) -> (Lines, Scroll) {
    let lines = state.inbox.current().map(|ask| {
        let text = &abridged(&ask.text);
        match ask.kind {
            AskViewKind::Decision => markdown::render(text, &state.theme, width),
            _ if ask.suggests.is_some() => {
                paragraphs(&words::without_command(text), Style::new(), width)
            }
            _ => paragraphs(text, Style::new(), width),
        }
    });
    (lines.unwrap_or_default(), Scroll::default())
}

fn abridged(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(LONGEST)) {
        (all, "") => all.into(),
        (start, rest) => format!("{start}\n\n… and {} more bytes", rest.len()),
    }
}
