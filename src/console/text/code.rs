//! Syntax highlighting, in the theme's colours.

use std::sync::LazyLock;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use crate::console::theme::Theme;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_nonewlines);

/// Highlighting is slow enough to be felt, so it stops after this much of a block.
const HIGHLIGHTED_BYTES: usize = 8 << 10;

/// Takes the lines of one block in order.
pub struct Highlighter {
    parser: Option<ParseState>,
    scopes: ScopeStack,
    seen: usize,
}

impl Highlighter {
    /// `language` is a fence's label or a file's extension.
    pub fn new(language: &str) -> Self {
        let syntax = match language.split_whitespace().next() {
            None => None,
            Some("shell") => SYNTAXES.find_syntax_by_token("sh"),
            Some("settings" | "gate") => SYNTAXES.find_syntax_by_token("yaml"),
            Some(language) => SYNTAXES.find_syntax_by_token(language),
        };
        Self { parser: syntax.map(ParseState::new), scopes: ScopeStack::new(), seen: 0 }
    }

    pub fn line(&mut self, line: &str, theme: &Theme) -> Line<'static> {
        self.seen += line.len() + 1;
        self.highlighted(line, theme).unwrap_or_else(|| line.to_owned().into())
    }

    fn highlighted(&mut self, line: &str, theme: &Theme) -> Option<Line<'static>> {
        let parser = self.parser.as_mut().filter(|_| self.seen <= HIGHLIGHTED_BYTES)?;
        let changes = parser.parse_line(line, &SYNTAXES).ok()?;
        let span = |(text, change): (&str, _)| {
            self.scopes.apply(change).ok()?;
            let mut scopes = self.scopes.as_slice().iter().rev();
            let style = scopes.find_map(|scope| style(&scope.build_string(), theme));
            Some(Span::styled(text.to_owned(), style.unwrap_or_default()))
        };
        ScopeRegionIterator::new(&changes, line).map(span).collect()
    }
}

fn style(scope: &str, theme: &Theme) -> Option<Style> {
    let roles = [
        ("markup.inserted", theme.ok),
        ("markup.deleted", theme.failed),
        ("meta.diff", theme.muted),
        ("comment", theme.comment),
        ("string", theme.string),
        ("constant", theme.number),
        ("keyword.operator", Style::new()),
        ("keyword", theme.keyword),
        ("storage", theme.keyword),
        ("entity.name", theme.function),
        ("support.function", theme.function),
        ("variable.function", theme.function),
    ];
    roles.into_iter().find(|(prefix, _)| scope.starts_with(prefix)).map(|(_, style)| style)
}
