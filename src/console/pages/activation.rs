//! The four tabs of an activation.

use ratatui::text::{Line, Span};

use super::{Lines, abridged};
use crate::console::pull::Shown;
use crate::console::state::{Scroll, State, Tab};
use crate::console::text::code::Highlighter;
use crate::console::text::{ansi, hang, markdown, paragraphs, transcript, wrap};
use crate::console::theme::Theme;
use crate::model::{Captured, Edit};
use crate::protocol::{ActivationView, Progress, SourceView};

pub fn lines(state: &State, shown: &Shown, width: usize) -> (Lines, Scroll) {
    let (theme, view) = (&state.theme, &shown.view);
    let running = matches!(view.progress, Progress::Running(_));
    let top = Scroll::default();
    let ((lines, home), when_empty) = match state.inspector.tab {
        Tab::Output => (
            (output(state, shown, width), Scroll::FromEnd(0)),
            if running { "Nothing printed yet." } else { "This step printed nothing." },
        ),
        Tab::Brief => (
            (markdown::render(&abridged(&view.brief), theme, width), top),
            "This step has no brief.",
        ),
        Tab::Effects => (
            (effects(view, theme, width), top),
            if running {
                "Effects appear when the step ends."
            } else {
                "This step had no effects."
            },
        ),
        Tab::Source => (
            view.source.as_ref().map(|view| source(view, theme, width)).unwrap_or_default(),
            "This step has no source.",
        ),
    };
    if !lines.is_empty() {
        return (lines, home);
    }
    let mut lines = paragraphs(when_empty, theme.muted, width);
    if state.inspector.tab == Tab::Output && !running {
        // What a silent step did is the next best thing.
        lines.extend(effects(view, theme, width));
        return (lines, top);
    }
    (lines, home)
}

fn output(state: &State, shown: &Shown, width: usize) -> Lines {
    let (theme, mut lines) = (&state.theme, Lines::new());
    if is_cut(shown) {
        let earlier = format!("… garden show {} has the earlier output", shown.id.short());
        lines = paragraphs(&earlier, theme.muted, width);
    }
    let is_agent = shown.cost().is_some();
    if is_agent {
        lines.extend(transcript::render(&shown.printed, !state.zoomed, theme, width));
    } else {
        lines.extend(ansi::lines(&shown.printed).into_iter().flat_map(|line| wrap(line, width)));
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

fn effects(view: &ActivationView, theme: &Theme, width: usize) -> Lines {
    let heading = |verb: &'static str, rest: String| {
        hang(Span::styled(verb, theme.accent.bold()).into(), rest, width)
    };
    let mut lines = Lines::new();
    for effect in &view.effects {
        let (verb, mark) = match effect.edit {
            Edit::Write { .. } => ("wrote ", Span::styled("│ ", theme.faint)),
            Edit::Append { .. } => ("appended to ", Span::styled("+ ", theme.ok)),
        };
        lines.extend(heading(verb, effect.path.to_string()));
        for line in abridged(&effect.text).lines() {
            lines.extend(hang(mark.clone().into(), line, width));
        }
    }
    for chirp in &view.sent {
        lines.extend(heading("sent ", format!("{} do {}", chirp.entity, chirp.call.clipped())));
    }
    lines
}

/// The method as it is written, with a bar beside the segment. It opens at that segment.
fn source(
    SourceView { method, segment }: &SourceView,
    theme: &Theme,
    width: usize,
) -> (Lines, Scroll) {
    let mut lines = paragraphs(method.file.as_str(), theme.muted, width);
    let text = abridged(&method.text);
    let digits = (method.line + text.lines().count()).to_string().len();
    let (mut inset, mut start) = (None::<Highlighter>, 0);
    for (number, line) in (method.line..).zip(text.lines()) {
        let fence = ["```", "~~~"].iter().find_map(|fence| line.trim_start().strip_prefix(fence));
        let styled: Line = match (fence, &mut inset) {
            (Some(label), _) => {
                inset = inset.is_none().then(|| Highlighter::new(label));
                Span::styled(line, theme.muted).into()
            }
            (None, Some(code)) => code.line(line, theme),
            _ if number == method.line => Span::styled(line, theme.accent.bold()).into(),
            _ => line.into(),
        };
        if number == segment.start && number > method.line + 2 {
            start = lines.len();
        }
        let bar = if segment.contains(&number) { "▌" } else { " " };
        let wrapped = wrap(styled, width.saturating_sub(digits + 2));
        for (index, line) in wrapped.into_iter().enumerate() {
            let number = if index == 0 { number.to_string() } else { String::new() };
            let number = Span::styled(format!("{number:>digits$} "), theme.muted);
            lines.push([number, Span::styled(bar, theme.accent)].into_iter().chain(line).collect());
        }
    }
    (lines, Scroll::FromTop(start))
}
