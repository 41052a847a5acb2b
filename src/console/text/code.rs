//! Syntax highlighting, in the theme's colours.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{LazyLock, Once};
use std::thread;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use syntect::easy::ScopeRegionIterator;
use syntect::parsing::{ParseState, ScopeStack, SyntaxSet};

use crate::console::theme::Theme;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_nonewlines);

/// Highlighting is slow enough to be felt, so it stops after this much of a block.
const HIGHLIGHTED_BYTES: usize = 8 << 10;

const REMEMBERED_LINES: usize = 2000;

thread_local! {
    /// Each line, and how the parser stood after it, by a hash of its block so far. A block that
    /// grows as it streams then costs only its new lines.
    static REMEMBERED: RefCell<HashMap<u64, (Line<'static>, ParseState, ScopeStack)>> =
        RefCell::default();
}

/// A grammar is compiled as it is first used, which would otherwise hold up a key.
pub fn warm_up() {
    static ONCE: Once = Once::new();
    const SAMPLES: [(&str, &str); 2] = [
        (
            "python",
            "import os\ndef f(a, b=[1, {'c': 2.0}]):\n    if a: print(f\"{a!r}\", r'x')  # y",
        ),
        ("sh", "for a in $(ls \"$B\"); do test -e $a && echo 'x' > y; done # z"),
    ];
    let highlight = || {
        for (language, text) in SAMPLES {
            let mut code = Highlighter::new(language);
            text.lines().for_each(|line| _ = code.line(line, &Theme::default()));
        }
    };
    ONCE.call_once(|| _ = thread::Builder::new().spawn(highlight));
}

/// Takes the lines of one block in order.
pub struct Highlighter {
    parser: Option<ParseState>,
    scopes: ScopeStack,
    seen: usize,
    block: DefaultHasher,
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
        let mut block = DefaultHasher::new();
        language.hash(&mut block);
        Self { parser: syntax.map(ParseState::new), scopes: ScopeStack::new(), seen: 0, block }
    }

    pub fn line(&mut self, line: &str, theme: &Theme) -> Line<'static> {
        self.seen += line.len() + 1;
        self.remembered(line, theme).unwrap_or_else(|| Span::from(line.to_owned()).into())
    }

    fn remembered(&mut self, line: &str, theme: &Theme) -> Option<Line<'static>> {
        self.parser.as_ref().filter(|_| self.seen <= HIGHLIGHTED_BYTES)?;
        (line, theme).hash(&mut self.block);
        let key = self.block.finish();
        REMEMBERED.with_borrow_mut(|remembered| {
            if let Some((styled, parser, scopes)) = remembered.get(&key).cloned() {
                (self.parser, self.scopes) = (Some(parser), scopes);
                return Some(styled);
            }
            if remembered.len() >= REMEMBERED_LINES {
                remembered.clear();
            }
            let styled = self.highlighted(line, theme)?;
            remembered.insert(key, (styled.clone(), self.parser.clone()?, self.scopes.clone()));
            Some(styled)
        })
    }

    fn highlighted(&mut self, line: &str, theme: &Theme) -> Option<Line<'static>> {
        let parser = self.parser.as_mut()?;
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
