//! A method as it is written, under the stack of calls that wait for it.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{Lines, abridged};
use crate::console::state::{Page, Scroll, State};
use crate::console::text::code::Highlighter;
use crate::console::text::{fit, hang, paragraphs, words, wrap};
use crate::console::theme::Theme;
use crate::protocol::{Breakpoint, Level, SourceView, Stack};

/// `own` is the source of the activation itself, and `level` the call to show.
pub fn page(
    state: &State,
    stack: &Stack,
    level: usize,
    own: &Option<SourceView>,
    width: usize,
) -> Page {
    let (theme, chosen) = (&state.theme, stack.levels.get(level));
    let mut heading = calls(state, stack, level, width);
    let Some(source) = stack.source(level, own) else {
        let lines = paragraphs("This step has no source.", theme.muted, width);
        return Page { heading, lines, ..Page::default() };
    };
    let file = fit(Span::styled(source.method.file.as_str(), theme.muted), width.saturating_sub(3));
    let rule = |len| Span::styled("─".repeat(len), theme.faint);
    let rest = rule(width.saturating_sub(file.width() + 3));
    heading.push([rule(1), " ".into()].into_iter().chain(file).chain([" ".into(), rest]).collect());

    let breaks = chosen.is_some_and(|level| {
        state
            .breakpoints()
            .contains(&Breakpoint::Method(level.entity.clone(), level.call.method.clone()))
    });
    let (mut lines, start) = numbered(source, breaks, theme, width);
    lines.extend(chosen.map(|level| bindings(level, theme, width)).unwrap_or_default());
    Page { heading, lines, home: Scroll::FromTop(start), ..Page::default() }
}

/// As many levels as there is room for, around the chosen one.
fn calls(state: &State, stack: &Stack, chosen: usize, width: usize) -> Lines {
    let (theme, room) = (&state.theme, usize::from(state.size.height / 8).clamp(3, 8));
    let top = (chosen + 2).saturating_sub(room).min(stack.levels.len().saturating_sub(room));
    let hidden = (stack.levels.len() + stack.beyond).saturating_sub(top + room);
    let line = |(index, level): (usize, &Level)| {
        let (mark, style) =
            if index == 0 { ("▸ ", theme.running) } else { ("↩ ", theme.waiting) };
        let name = format!("{} {}", level.entity.leaf(), level.call.method);
        let is_marked = index == chosen && stack.levels.len() > 1;
        let name_style = if is_marked { theme.accent.bold().underlined() } else { Style::new() };
        let more = if hidden > 0 && index + 1 == top + room {
            format!("  +{hidden} callers")
        } else {
            String::new()
        };
        let args = Span::styled(format!("  {}", words::args(&level.call)), theme.muted);
        let spans = vec![
            Span::styled(mark, style),
            Span::styled(name, name_style),
            Span::styled(more, style),
            args,
        ];
        fit(spans, width)
    };
    stack.levels.iter().enumerate().skip(top).take(room).map(line).collect()
}

/// With a bar beside the segment. Also gives the line at which to open it.
fn numbered(
    SourceView { method, segment }: &SourceView,
    breaks: bool,
    theme: &Theme,
    width: usize,
) -> (Lines, usize) {
    let text = abridged(&method.text);
    let digits = (method.line + text.lines().count()).to_string().len();
    let (mut lines, mut inset, mut start) = (Lines::new(), None::<Highlighter>, 0);
    for (number, line) in (method.line..).zip(text.lines()) {
        let fence = ["```", "~~~"].iter().find_map(|fence| line.trim_start().strip_prefix(fence));
        let styled: Line = match (fence, &mut inset) {
            (Some(label), _) => {
                inset = inset.is_none().then(|| Highlighter::new(label));
                Span::styled(line, theme.muted).into()
            }
            (None, Some(code)) => code.line(line, theme),
            _ if number == method.line => Span::styled(line, theme.accent.bold()).into(),
            _ => prose(line, theme),
        };
        if number + 2 == segment.start && number > method.line + 1 {
            start = lines.len();
        }
        let wrapped = wrap(styled, width.saturating_sub(digits + 3));
        for (index, line) in wrapped.into_iter().enumerate() {
            let bar = match segment.contains(&number) {
                true if breaks && number == segment.start && index == 0 => {
                    Span::styled("◉", theme.attention)
                }
                true => Span::styled("▌", theme.accent),
                false => " ".into(),
            };
            let number = if index == 0 { number.to_string() } else { String::new() };
            let number = Span::styled(format!("{number:>digits$} "), theme.muted);
            lines.push([number, bar, " ".into()].into_iter().chain(line).collect());
        }
    }
    (lines, start)
}

/// Picks out the word that begins a statement, and the moustaches.
fn prose<'a>(line: &'a str, theme: &Theme) -> Line<'a> {
    let keyword = ["Do ", "Have ", "And have ", "If "].into_iter().find(|it| line.starts_with(it));
    let (keyword, mut rest) = line.split_at(keyword.map_or(0, str::len));
    let mut styled = Line::from(Span::styled(keyword, theme.keyword.bold()));
    while let Some(start) = rest.find("{{")
        && let Some(len) = rest[start..].find("}}")
    {
        let end = start + len + 2;
        styled.extend([rest[..start].into(), Span::styled(&rest[start..end], theme.number)]);
        rest = &rest[end..];
    }
    styled + Span::from(rest)
}

fn bindings(level: &Level, theme: &Theme, width: usize) -> Lines {
    let args = level.call.args.iter().map(|(name, value)| (name, value.relative().into_owned()));
    let results = level.results.iter().map(|(name, reply)| {
        let file = || reply.file.as_ref().map(|file| format!("in {file}"));
        let text = reply.text.as_deref().map(|text| text.trim().to_owned()).or_else(file);
        let status = (reply.status != 0).then(|| format!("status {}: ", reply.status));
        (name, status.into_iter().chain(text).collect())
    });
    let bound = args.chain(results).flat_map(|(name, value): (_, String)| {
        let lead = vec![Span::styled(name.clone(), theme.number), Span::styled(" = ", theme.muted)];
        hang(lead.into(), Span::from(value), width)
    });
    let mut lines: Lines = bound.collect();
    if !lines.is_empty() {
        lines.splice(..0, [Line::default(), Span::styled("Bindings", theme.accent.bold()).into()]);
    }
    lines
}
