//! Colours Markdown and leaves every character in place, for text that may not be Markdown at all.

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::console::text::code::Highlighter;
use crate::console::theme::Theme;

struct Writer<'a> {
    text: &'a str,
    done: usize,
    lines: Vec<Line<'static>>,
    line: Line<'static>,
}

impl Writer<'_> {
    fn write_to(&mut self, end: usize, mut styled: impl FnMut(&str) -> Line<'static>) {
        for piece in self.text[self.done.min(end)..end].split_inclusive('\n') {
            self.line.extend(styled(piece.trim_end_matches(['\r', '\n'])));
            if piece.ends_with('\n') {
                self.lines.push(std::mem::take(&mut self.line));
            }
        }
        self.done = self.done.max(end);
    }

    fn style_to(&mut self, end: usize, style: Style) {
        self.write_to(end, |piece| Span::styled(piece.to_owned(), style).into());
    }
}

pub fn highlight(text: &str, theme: &Theme) -> Vec<Line<'static>> {
    let mut writer = Writer { text, done: 0, lines: Vec::new(), line: Line::default() };
    let mut code = None;
    for (event, range) in super::events(text).into_offset_iter() {
        let style = match (event, &mut code) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                code = Some(Highlighter::new(&language));
                writer.style_to(range.start, Style::new());
                continue;
            }
            (Event::Text(_), Some(code)) => {
                writer.style_to(range.start, theme.muted);
                writer.write_to(range.end, |line| code.line(line, theme));
                continue;
            }
            (Event::End(TagEnd::CodeBlock), Some(_)) => {
                code = None;
                writer.style_to(range.end, theme.muted);
                continue;
            }
            // A log's rule of dashes does not make a heading of all that is above it.
            (Event::Start(Tag::Heading { .. }), _) if text[range.clone()].starts_with('#') => {
                theme.accent.bold()
            }
            (Event::Start(Tag::Strong), _) if text[range.clone()].starts_with('*') => {
                Style::new().bold()
            }
            (Event::Code(_), _) => theme.string,
            _ => continue,
        };
        writer.style_to(range.start, Style::new());
        writer.style_to(range.end, style);
    }
    writer.style_to(text.len(), Style::new());
    writer.lines.extend((!writer.line.spans.is_empty()).then_some(writer.line));
    writer.lines
}

#[cfg(test)]
mod tests {
    use proptest::prelude::{ProptestConfig, proptest};
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn headings_and_code_are_coloured() {
        let theme = Theme::load("dark", None).unwrap();
        let lines = highlight("# Plan\nsee `a`\n```python\nimport os\n```\n__init__", &theme);
        let has = |line: usize, text, style| lines[line].spans.contains(&Span::styled(text, style));
        assert!(has(0, "# Plan", theme.accent.bold()) && has(1, "`a`", theme.string));
        assert!(has(3, "import", theme.keyword) && has(5, "__init__", Style::new()));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_character_is_lost(text in "(```|\\*\\*|[-#`>|a日 \t\n]){0,40}") {
            let lines = highlight(&text, &Theme::default());
            assert_eq!(lines.iter().map(Line::to_string).collect::<Vec<_>>(), text.lines().collect::<Vec<_>>());
        }
    }
}
