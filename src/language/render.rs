//! Draws a diagnostic for a terminal.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::model::{Diagnostic, Place, Severity};

/// The message, the line with a caret under the place, and the suggestion.
pub fn render(diagnostic: &Diagnostic, colour: bool) -> String {
    let Place { line, column, width } = diagnostic.place;
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let (path, excerpt) = (printable(diagnostic.file.as_str()), printable(&diagnostic.excerpt));
    let mut offsets = excerpt.char_indices().map(|(at, _)| at).chain([excerpt.len()]);
    let start = offsets.nth(column.saturating_sub(1)).filter(|_| !excerpt.is_empty());
    let group = Group::with_title(level.primary_title(printable(&diagnostic.message)));
    let group = match start {
        Some(start) => {
            let end = offsets.take(width).last().unwrap_or(start);
            let snippet = Snippet::source(&excerpt).path(&path).line_start(line);
            group.element(snippet.annotation(AnnotationKind::Primary.span(start..end)))
        }
        None => group.element(Origin::path(&path).line(line).char_column(column)),
    };
    // Any further lines are for pasting, so they keep to the margin.
    let mut lines = diagnostic.suggestion.iter().flat_map(|text| text.lines()).map(printable);
    let help = lines.next().map(|text| Level::HELP.message(text));
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    lines.fold(renderer.render(&[group.elements(help)]), |text, line| text + "\n" + &line)
}

/// One character for each, so that columns stay true.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\t', "\u{fffd}")
}
