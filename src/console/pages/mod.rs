//! Makes the lines of the panes that scroll through text. They are kept until their content or
//! width changes, so that drawing costs only what is in view.

mod activation;
mod effects;
mod entity;
mod graph;
mod help;
mod next;
mod reader;
mod source;

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::layout::{self, Areas};
use super::state::{Page, Pane, Scroll, State};
use super::text::{markdown, paragraphs, words};
use super::theme::Theme;
use crate::model::BRIEF_TASK;
use crate::protocol::AskViewKind;

/// Text beyond this is left to `garden show`.
const LONGEST: usize = 256 << 10;

type Lines = Vec<Line<'static>>;

struct Maker {
    area: fn(&Areas) -> Rect,
    page: fn(&mut State) -> Option<&mut Page>,
    make: fn(&State, usize) -> Page,
}

/// The inbox is first, because the room for the others depends on its length.
const MAKERS: [Maker; 4] = [
    Maker { area: |it| it.of(Pane::Inbox), page: |it| Some(&mut it.inbox.page), make: question },
    Maker { area: |it| it.of(Pane::Next), page: |it| Some(&mut it.next.page), make: next::page },
    Maker {
        area: |it| it.of(Pane::Inspector),
        page: |it| Some(&mut it.inspector.page),
        make: inspected,
    },
    Maker { area: |it| it.reader, page: |it| Some(&mut it.reader_mut()?.page), make: reader::page },
];

pub fn refresh(state: &mut State) {
    if !layout::fits(state.size) {
        return;
    }
    let is_unfolded = state.inspector.is_unfolded || state.inspector.is_searched || state.zoomed;
    if std::mem::replace(&mut state.inspector.was_unfolded, is_unfolded) != is_unfolded {
        state.inspector.page.width = None;
    }
    for Maker { area, page, make } in MAKERS {
        let width = layout::inside(area(&layout::areas(state))).width;
        if width > 0 && page(state).is_some_and(|page| page.width != Some(width)) {
            let made = make(state, width.into());
            if let Some(page) = page(state) {
                *page = Page { width: Some(width), scrolled: page.scrolled, ..made };
            }
        }
    }
}

/// After a change that all of them show.
pub fn outdate(state: &mut State) {
    for Maker { page, .. } in MAKERS {
        page(state).into_iter().for_each(|page| page.width = None);
    }
}

fn inspected(state: &State, width: usize) -> Page {
    match (&state.inspector.shown, &state.inspector.refusal, state.entity()) {
        (Some(shown), ..) => activation::page(state, shown, width),
        (_, Some(refusal), _) => paragraphs(&refusal.to_string(), state.theme.failed, width).into(),
        (.., Some(view)) if view.problems.is_empty() && !view.graph.is_empty() => {
            graph::page(state, width)
        }
        (.., Some(view)) => entity::lines(view, &state.theme, width).into(),
        _ => paragraphs("What a step prints appears here.", state.theme.muted, width).into(),
    }
}

fn question(state: &State, width: usize) -> Page {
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
    lines.unwrap_or_default().into()
}

/// It opens at the task, below the background.
fn brief(text: &str, theme: &Theme, width: usize) -> Page {
    let lines = markdown::render(&abridged(text), theme, width);
    let task = lines.iter().position(|line| line.to_string() == BRIEF_TASK);
    Page { home: Scroll::FromTop(task.unwrap_or(0)), ..lines.into() }
}

fn abridged(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(LONGEST)) {
        (all, "") => all.into(),
        (start, rest) => format!("{start}\n\n… and {} more bytes", rest.len()),
    }
}
