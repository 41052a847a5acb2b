//! A program's output as styled lines. Colours are kept; every other escape sequence is dropped.

use ansi_to_tui::IntoText;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthChar;
use vte::{Params, Parser, Perform};

use super::is_unsafe;

const TAB_STOP: usize = 8;

pub fn lines(raw: &str) -> Vec<Line<'static>> {
    let mut kept = String::new();
    for line in raw.lines() {
        // A parser for each line, so that a sequence that is never closed hides no more than that.
        let mut filter = Filter::default();
        Parser::new().advance(&mut filter, line.as_bytes());
        kept.extend([&filter.overwritten_colours, &filter.line, "\n"]);
    }
    let span = |span: Span<'static>| Span::styled(span.content, tamed(span.style));
    let lines = kept.into_text().unwrap_or_default().lines;
    lines
        .into_iter()
        .take(raw.lines().count())
        .map(|line| line.into_iter().map(span).collect())
        .collect()
}

/// Without any escape sequence.
pub fn plain(raw: &str) -> String {
    let mut text = String::new();
    for line in raw.split_inclusive('\n') {
        let mut filter = Filter { is_plain: true, ..Filter::default() };
        Parser::new().advance(&mut filter, line.as_bytes());
        text.extend([&*filter.line, if line.ends_with('\n') { "\n" } else { "" }]);
    }
    text
}

/// A reset goes back to the theme's colours, and nothing blinks or hides.
fn tamed(style: Style) -> Style {
    let set = |colour: Option<Color>| colour.filter(|colour| *colour != Color::Reset);
    let unwanted = Modifier::HIDDEN | Modifier::SLOW_BLINK | Modifier::RAPID_BLINK;
    Style { fg: set(style.fg), bg: set(style.bg), ..Style::new() }
        .add_modifier(style.add_modifier - unwanted)
}

#[derive(Default)]
struct Filter {
    line: String,
    column: usize,
    /// The colour sequences in `line`, which outlast it when it is overwritten.
    colours: String,
    overwritten_colours: String,
    returned: bool,
    /// Colours are dropped, and tabs are kept.
    is_plain: bool,
}

impl Perform for Filter {
    fn print(&mut self, character: char) {
        if std::mem::take(&mut self.returned) {
            self.overwritten_colours += &std::mem::take(&mut self.colours);
            self.line.clear();
            self.column = 0;
        }
        if !is_unsafe(character) {
            self.line.push(character);
            self.column += character.width().unwrap_or(0);
        }
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\r' => self.returned = true,
            b'\t' if self.is_plain => self.line.push('\t'),
            b'\t' => (self.column % TAB_STOP..TAB_STOP).for_each(|_| self.print(' ')),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], ignore: bool, action: char) {
        if action != 'm' || self.is_plain || ignore || !intermediates.is_empty() {
            return;
        }
        let codes = params.iter().flat_map(|param| match *param {
            [layer @ (38 | 48), 2, _colour_space, r, g, b] => vec![layer, 2, r, g, b],
            [38 | 48, ..] => param.to_vec(),
            _ => param.iter().take(1).copied().collect(),
        });
        let codes: Vec<_> = codes.map(|code| code.min(255).to_string()).collect();
        let sequence = format!("\x1b[{}m", codes.join(";"));
        self.line += &sequence;
        self.colours += &sequence;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(raw: &str) -> Vec<String> {
        lines(raw).iter().map(Line::to_string).collect()
    }

    #[test]
    fn colours_are_kept_across_lines_and_returns() {
        let lines = lines("\x1b[31m10%\r99%\nstill\x1b[0m plain \x1b[38:2::1:2:3mrgb");
        assert_eq!(lines[0].spans, [Span::styled("99%", Color::Red)]);
        let styles: Vec<_> = lines[1].iter().map(|span| span.style.fg).collect();
        assert_eq!(styles, [Some(Color::Red), None, Some(Color::Rgb(1, 2, 3))]);
    }

    #[test]
    fn other_sequences_are_dropped() {
        let raw = "a\x1b[2J\x1b[H\x1b]0;title\x07\x1b]52;c;aGk=\x1b\\\x1bc\x07\x08\u{202e}b";
        assert_eq!(plain(raw), ["ab"]);
        assert_eq!(plain("a\x1b]0;never closed\nb"), ["a", "b"]);
    }

    #[test]
    fn line_ends_tabs_and_progress() {
        assert!(plain("").is_empty());
        assert_eq!(super::plain("\x1b[31ma\tb\x1b[0m\r\n1%\r2%"), "a\tb\n2%");
        assert_eq!(plain("a\tb\r\n\n1%\r2%\r"), ["a       b", "", "2%"]);
    }
}
