//! Markdown as wrapped, styled lines.

mod highlight;
mod table;

pub use highlight::highlight;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::code::Highlighter;
use super::wrap;
use crate::console::theme::Theme;

/// Quotes and lists that nest deeper than this are indented no further.
const MARGINS: usize = 8;

pub fn render(text: &str, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    lay_out(events(text), theme, width)
}

/// As in a chat, where every line break is meant.
pub fn render_message(text: &str, theme: &Theme, width: usize) -> Vec<Line<'static>> {
    let kept = |event| if event == Event::SoftBreak { Event::HardBreak } else { event };
    lay_out(events(text).map(kept), theme, width)
}

fn events(text: &str) -> Parser<'_> {
    Parser::new_ext(
        text,
        Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS,
    )
}

fn lay_out<'a>(
    events: impl Iterator<Item = Event<'a>>,
    theme: &Theme,
    width: usize,
) -> Vec<Line<'static>> {
    let mut page = Renderer { theme, width, written: Written::default() };
    events.for_each(|event| page.take(event));
    page.end_line();
    page.written.lines
}

struct Renderer<'a> {
    theme: &'a Theme,
    width: usize,
    written: Written,
}

#[derive(Default)]
struct Written {
    lines: Vec<Line<'static>>,
    line: Line<'static>,
    styles: Vec<Style>,
    margins: Vec<Margin>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
    code: Option<Highlighter>,
    /// The text so far of a code block that holds Markdown, which may hold code in its turn.
    quoted: Option<String>,
    table: Vec<Vec<Line<'static>>>,
    gap: bool,
}

struct Margin {
    next: Span<'static>,
    later: Span<'static>,
}

impl Renderer<'_> {
    fn take(&mut self, event: Event) {
        let theme = self.theme;
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text(&text),
            Event::Code(text) => self.push(&text, theme.string),
            Event::SoftBreak => self.push(" ", Style::new()),
            Event::HardBreak => self.end_line(),
            Event::TaskListMarker(true) => self.push("✓ ", theme.ok),
            Event::TaskListMarker(false) => self.push("○ ", theme.muted),
            Event::Rule => {
                self.push(&"─".repeat(self.width.min(40)), theme.faint);
                self.end_block();
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag) {
        let theme = self.theme;
        let mut style = Style::new();
        if matches!(tag, Tag::TableHead | Tag::TableRow) {
            self.end_line();
            self.written.table.push(Vec::new());
        }
        match tag {
            Tag::Heading { .. } => style = theme.accent.bold(),
            Tag::Strong | Tag::TableHead => style = style.bold(),
            Tag::Emphasis => style = style.italic(),
            Tag::Strikethrough => style = style.crossed_out(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.written.links.push(dest_url.into_string());
                style = style.underlined();
            }
            Tag::BlockQuote(_) => self.indent(Span::styled("▎ ", theme.muted), true),
            Tag::CodeBlock(CodeBlockKind::Fenced(language)) if &*language == "markdown" => {
                self.indent(Span::styled("│ ", theme.faint), true);
                self.written.quoted = Some(String::new());
            }
            Tag::CodeBlock(kind) => {
                self.indent(Span::styled("│ ", theme.faint), true);
                self.written.code = Some(Highlighter::new(match &kind {
                    CodeBlockKind::Fenced(language) => language,
                    CodeBlockKind::Indented => "",
                }));
            }
            Tag::List(first) => self.written.lists.push(first),
            Tag::Item => {
                let number = self.written.lists.last_mut().and_then(Option::as_mut);
                let bullet = number.map(|next| format!("{}. ", std::mem::replace(next, *next + 1)));
                self.indent(Span::styled(bullet.unwrap_or("• ".into()), theme.accent), false);
            }
            _ => {}
        }
        self.written.styles.push(self.style().patch(style));
    }

    fn close(&mut self, tag: TagEnd) {
        self.written.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.end_block(),
            TagEnd::TableCell => {
                let Written { table, line, .. } = &mut self.written;
                table.last_mut().into_iter().for_each(|row| row.push(std::mem::take(line)));
            }
            TagEnd::Table => {
                let rows = std::mem::take(&mut self.written.table);
                for line in table::lines(rows, self.theme, self.width) {
                    self.written.line = line;
                    self.write_line();
                }
                self.end_block();
            }
            TagEnd::Item => {
                self.end_line();
                self.written.margins.pop();
            }
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock => {
                for line in highlight(&self.written.quoted.take().unwrap_or_default(), self.theme) {
                    self.written.line = line;
                    self.write_line();
                }
                self.end_block();
                self.written.margins.pop();
                self.written.code = None;
            }
            TagEnd::List(_) => {
                self.written.lists.pop();
                self.written.gap |= self.written.lists.is_empty();
            }
            TagEnd::Link | TagEnd::Image => {
                let address = self.written.links.pop().unwrap_or_default();
                if self.written.line.spans.last().is_none_or(|span| span.content != address) {
                    self.push(&format!(" ({address})"), self.theme.muted);
                }
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.written.styles.last().copied().unwrap_or_default()
    }

    fn text(&mut self, text: &str) {
        if let Some(quoted) = &mut self.written.quoted {
            return quoted.push_str(text);
        }
        for piece in text.split_inclusive('\n') {
            let line = piece.trim_end_matches(['\r', '\n']);
            match &mut self.written.code {
                Some(code) => self.written.line.extend(code.line(line, self.theme)),
                None => self.push(line, Style::new()),
            }
            if piece.ends_with('\n') {
                self.write_line();
            }
        }
    }

    fn push(&mut self, text: &str, style: Style) {
        let span = Span::styled(text.to_owned(), self.style().patch(style));
        self.written.line.push_span(span);
    }

    fn indent(&mut self, next: Span<'static>, repeats: bool) {
        self.end_line();
        let later = if repeats { next.clone() } else { " ".repeat(next.width()).into() };
        self.written.margins.push(Margin { next, later });
    }

    fn end_block(&mut self) {
        self.end_line();
        self.written.gap = true;
    }

    fn end_line(&mut self) {
        if !self.written.line.spans.is_empty() {
            self.write_line();
        }
    }

    fn write_line(&mut self) {
        let Written { lines, line, margins, gap, .. } = &mut self.written;
        if std::mem::take(gap) {
            lines.push(Line::default());
        }
        let used: usize = margins.iter().take(MARGINS).map(|margin| margin.next.width()).sum();
        for line in wrap(std::mem::take(line), self.width.saturating_sub(used).max(8)) {
            let lead =
                |margin: &mut Margin| std::mem::replace(&mut margin.next, margin.later.clone());
            lines.push(margins.iter_mut().take(MARGINS).map(lead).chain(line).collect());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_laid_out_and_code_is_highlighted() {
        let theme = Theme::load("dark", None).unwrap();
        let text = "# Plan\r\n\r\nSee [it](a.md) <x>\n\n1. one two three four five\n   - in\n\n\
                    > said\n\n```python\nimport os\n\nx = 1\n```\n\n|a|b|\n|-|-|\n|100|2|";
        let lines = render(text, &theme, 20);
        let plain: Vec<_> = lines.iter().map(Line::to_string).collect();
        assert_eq!(
            plain.join("\n"),
            "Plan\n\nSee it (a.md) <x>\n\n1. one two three\n   four five\n   • in\n\n▎ said\n\n\
             │ import os\n│ \n│ x = 1\n\na   │ b\n────┼──\n100 │ 2"
        );
        assert!(lines[10].spans.contains(&Span::styled("import", theme.keyword)));
    }
}
