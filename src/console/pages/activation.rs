//! The four tabs of an activation.

use ratatui::style::Style;
use ratatui::text::Span;

use super::{Lines, abridged, brief, effects, graph, source};
use crate::console::pull::Shown;
use crate::console::state::{Page, Scroll, State, Tab};
use crate::console::text::{ansi, hang, markdown, paragraphs, transcript, wrap};
use crate::model::Captured;
use crate::protocol::Progress;

pub fn page(state: &State, shown: &Shown, width: usize) -> Page {
    let (theme, view, tab) = (&state.theme, &shown.view, state.inspector.tab);
    let running = matches!(view.progress, Progress::Running(_));
    let (lines, when_empty) = match (tab, running) {
        (Tab::Source, _) => {
            return source::page(state, &view.stack, state.inspector.level, &view.source, width);
        }
        (Tab::Graph, _) => return graph::page(state, width),
        (Tab::Output, true) => (output(state, shown, width), "Nothing printed yet."),
        (Tab::Output, false) => (output(state, shown, width), "This step printed nothing."),
        (Tab::Brief, _) => return brief(&view.brief, theme, width),
        (Tab::Effects, true) => (Lines::new(), "Effects appear when the step ends."),
        (Tab::Effects, false) => (effects::lines(view, theme, width), "This step had no effects."),
    };
    let follows = tab == Tab::Output && (running || !lines.is_empty());
    let home = if follows { Scroll::FromEnd(0) } else { Scroll::default() };
    let mut page = Page { home, ..lines.into() };
    if page.lines.is_empty() {
        page.lines = paragraphs(when_empty, theme.muted, width);
        if tab == Tab::Output {
            // What a silent step did is the next best thing.
            page.lines.extend(effects::lines(view, theme, width));
        }
    }
    page
}

fn output(state: &State, shown: &Shown, width: usize) -> Lines {
    let (theme, mut lines) = (&state.theme, Lines::new());
    if is_cut(shown) {
        let earlier = format!("… garden show {} has the earlier output", shown.id.short());
        lines = paragraphs(&earlier, theme.muted, width);
    }
    let is_agent = shown.cost().is_some();
    if is_agent {
        lines.extend(transcript::render(
            &shown.printed,
            !state.inspector.was_unfolded,
            theme,
            width,
        ));
    } else {
        let mut printed = ansi::lines(&shown.printed);
        // Where the beginning is missing, there is no telling code from prose.
        if !is_cut(shown) && printed.iter().flatten().all(|span| span.style == Style::new()) {
            let text: String = printed.iter().map(|line| format!("{line}\n")).collect();
            printed = markdown::highlight(&text, theme);
        }
        lines.extend(printed.into_iter().flat_map(|line| wrap(line, width)));
    }
    let Some(error) = &shown.view.detail.error else { return lines };
    // An error that repeats the end of standard error is cut to its last line.
    let error = error.trim();
    let repeats = shown.printed.contains(error);
    let error = if repeats { error.lines().last().unwrap_or(error) } else { error };
    if repeats && !is_agent && shown.printed.trim_end().ends_with(error) {
        lines.truncate(lines.len().saturating_sub(wrap(error, width).len()));
    }
    for (index, line) in ansi::lines(&abridged(error)).into_iter().enumerate() {
        let lead = Span::styled(if index == 0 { "✗ " } else { "  " }, theme.failed);
        lines.extend(hang(lead.into(), Span::styled(line.to_string(), theme.failed), width));
    }
    lines
}

fn is_cut(Shown { view, printed, bytes, .. }: &Shown) -> bool {
    let size = |captured: &Captured| match captured {
        Captured::Inline(text) => text.len() as u64,
        Captured::Spilled { bytes, .. } => *bytes,
    };
    // A cut may take a few bytes more, to fall between characters.
    printed.len() + char::MAX_LEN_UTF8 > *bytes
        || size(&view.detail.stdout) + size(&view.detail.stderr) > printed.len() as u64
}
