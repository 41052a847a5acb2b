//! An agent's transcript: what it says as Markdown, between its tool calls and their results.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{ansi, fit, hang, markdown};
use crate::console::theme::Theme;

/// A line, by how [`crate::model::AgentEvent`] writes it.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Said,
    Call,
    Result,
    Failure,
    Note,
}

const MARKS: [(&str, Kind); 4] =
    [("● ", Kind::Call), ("  │ ", Kind::Result), ("  ✗ ", Kind::Failure), ("! ", Kind::Note)];

fn classified(line: &str) -> (Kind, &str) {
    let marked = MARKS.iter().find_map(|(mark, kind)| Some((*kind, line.strip_prefix(mark)?)));
    marked.unwrap_or((Kind::Said, line))
}

/// The last `bytes` of a line, in `style` where it has no colour of its own.
fn end_of<'a>(line: &'a Line, bytes: usize, style: Style) -> Line<'a> {
    let mut skipped = line.iter().map(|span| span.content.len()).sum::<usize>() - bytes;
    let end = |span: &'a Span| {
        let from = skipped.min(span.content.len());
        skipped -= from;
        Span::styled(&span.content[from..], style.patch(span.style))
    };
    line.iter().map(end).collect()
}

/// When `folded`, a call and a result that went well take one line each.
pub fn render(printed: &str, folded: bool, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let coloured = ansi::lines(printed);
    let plain: Vec<String> = coloured.iter().map(Line::to_string).collect();
    let plain: Vec<_> = plain.iter().map(|line| classified(line)).collect();
    let mut coloured = coloured.iter();
    let led = |mark: Span<'static>, line: Line, folded: bool| match folded {
        true => vec![fit([mark].into_iter().chain(line).collect::<Line>(), width)],
        false => hang(mark.into(), line, width),
    };
    let mut lines = Vec::new();
    for run in plain.chunk_by(|one, next| one.0 == next.0) {
        let (kind, texts) = (run[0].0, run.iter().map(|(_, text)| *text));
        let coloured: Vec<_> = coloured.by_ref().take(run.len()).collect();
        let (mark, style) = match kind {
            Kind::Said => {
                let said =
                    markdown::render_message(&texts.collect::<Vec<_>>().join("\n"), theme, width);
                lines.extend((!lines.is_empty() && !said.is_empty()).then(Line::default));
                lines.extend(said);
                continue;
            }
            Kind::Call => (Span::styled("● ", theme.accent), Style::new()),
            Kind::Result => (Span::styled("  │ ", theme.faint), theme.muted),
            Kind::Failure => (Span::styled("  ✗ ", theme.failed), theme.failed),
            Kind::Note => (Span::styled("! ", theme.attention), theme.attention),
        };
        let is_folded = folded && matches!(kind, Kind::Call | Kind::Result);
        let shown = if is_folded && kind == Kind::Result { 1 } else { run.len() };
        for (text, coloured) in texts.zip(coloured).take(shown) {
            let mut line = match text.split_once(' ').unwrap_or((text, "")) {
                (name, rest) if kind == Kind::Call => {
                    Line::from(vec![Span::styled(name, style.bold()), " ".into(), rest.into()])
                }
                _ => end_of(coloured, text.len(), style),
            };
            line.extend((shown < run.len()).then(|| Span::styled(" …", style)));
            lines.extend(led(mark.clone(), line, is_folded));
        }
    }
    lines
}
