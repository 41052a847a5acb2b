//! What the inspector says of an entity when it has no activation to show.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::Lines;
use crate::console::text::{clean, fit, hang, paragraphs};
use crate::console::theme::Theme;
use crate::model::{Diagnostic, Severity};
use crate::protocol::EntityView;

pub fn lines(view: &EntityView, theme: &Theme, width: usize) -> Lines {
    if !view.problems.is_empty() {
        let mut lines: Lines =
            view.problems.iter().flat_map(|one| problem(one, theme, width)).collect();
        lines.extend(paragraphs("Its messages wait until it is mended.", theme.muted, width));
        return lines;
    }
    let mut lines = paragraphs("A step's output will appear here.", theme.muted, width);
    for signature in &view.methods {
        let params = signature.params.join(", ");
        let params = if params.is_empty() { params } else { format!(" with {params}") };
        let line = vec![Span::styled(&signature.method, Style::new().bold()), params.into()];
        lines.extend(hang(Span::styled("To ", theme.accent).into(), line, width));
    }
    lines
}

fn problem(problem: &Diagnostic, theme: &Theme, width: usize) -> Lines {
    let (glyph, style) = match problem.severity {
        Severity::Error => ("✗ ", theme.failed),
        Severity::Warning => ("! ", theme.attention),
    };
    let place = problem.place;
    let at = format!("{}:{}:{}", problem.file, place.line, place.column);
    let mut lines =
        hang(Span::styled(glyph, style).into(), Span::styled(&problem.message, style), width);
    lines.extend(hang("  ".into(), Span::styled(at, theme.muted), width));
    if !problem.excerpt.trim().is_empty() {
        // A fault far along its line is brought into view.
        let column = place.column.saturating_sub(1);
        let skipped =
            if column + place.width + 4 > width { column.saturating_sub(width / 4) } else { 0 };
        let part = |from, len| problem.excerpt.chars().skip(from).take(len).collect::<String>();
        let cells = |from, len| Span::from(clean(&part(from, len))).width();
        let bar = Span::styled("  │ ", theme.faint);
        let carets = "^".repeat(cells(column, place.width).max(1));
        let carets = format!("{}{carets}", " ".repeat(cells(skipped, column - skipped)));
        lines.push(fit(vec![bar.clone(), part(skipped, width).into()], width));
        lines.push(fit(vec![bar, Span::styled(carets, style)], width));
    }
    if let Some(suggestion) = &problem.suggestion {
        lines.extend(hang(Span::styled("  → ", theme.ok).into(), suggestion.as_str(), width));
    }
    lines.push(Line::default());
    lines
}
