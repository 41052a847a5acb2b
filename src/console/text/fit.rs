//! Cutting and wrapping by the cells that text fills. Whatever passes through is also cleaned.

use std::borrow::Cow;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Control characters, and those that reorder or break the line around them.
pub fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of text, with a visible stand-in for each character that a terminal would obey.
pub fn clean(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let stand_in = |character| match character {
        '\n' => '↵',
        '\0'..='\x1f' => char::from_u32(0x2400 + u32::from(character)).unwrap_or('�'),
        _ if is_unsafe(character) => '�',
        _ => character,
    };
    text.replace('\t', "    ").chars().map(stand_in).collect()
}

struct Glyph<'a> {
    text: &'a str,
    style: Style,
    width: usize,
}

fn cleaned(line: Line<'_>) -> Line<'static> {
    let span = |span: Span| Span::styled(clean(&span.content).into_owned(), span.style);
    line.spans.into_iter().map(span).collect()
}

fn glyphs<'a>(line: &'a Line) -> impl Iterator<Item = Glyph<'a>> {
    line.spans.iter().flat_map(|span| {
        let glyph = |text: &'a str| Glyph { text, style: span.style, width: text.width() };
        span.content.graphemes(true).map(glyph)
    })
}

fn joined(glyphs: &[Glyph]) -> Line<'static> {
    let span = |run: &[Glyph]| {
        Span::styled(run.iter().map(|glyph| glyph.text).collect::<String>(), run[0].style)
    };
    glyphs.chunk_by(|a, b| a.style == b.style).map(span).collect()
}

/// How many of the first glyphs fit.
fn fitting(glyphs: &[Glyph], width: usize) -> usize {
    let mut used = 0;
    let fits = |glyph: &&Glyph| {
        used += glyph.width;
        used <= width
    };
    glyphs.iter().take_while(fits).count()
}

/// At most `width` cells, ending in an ellipsis if there was more.
pub fn fit<'a>(line: impl Into<Line<'a>>, width: usize) -> Line<'static> {
    let line = cleaned(line.into());
    if line.width() <= width {
        return line;
    }
    let mut glyphs: Vec<_> = glyphs(&line).take(width).collect();
    glyphs.truncate(fitting(&glyphs, width.saturating_sub(1)));
    if width > 0 {
        let style = glyphs.last().map(|glyph| glyph.style).unwrap_or_default();
        glyphs.push(Glyph { text: "…", style, width: 1 });
    }
    joined(&glyphs)
}

/// Breaks at spaces, or within a word that is longer than a line. Later lines keep its indent.
pub fn wrap<'a>(line: impl Into<Line<'a>>, width: usize) -> Vec<Line<'static>> {
    let line = cleaned(line.into());
    if line.width() <= width {
        return vec![line];
    }
    let glyphs: Vec<_> = glyphs(&line).collect();
    let (mut rest, mut lines) = (&glyphs[..], Vec::new());
    let spaces = |glyphs: &[Glyph]| glyphs.iter().take(width).take_while(|g| g.text == " ").count();
    let hanging = spaces(rest).min(width / 2);
    while !rest.is_empty() {
        let margin = if lines.is_empty() { 0 } else { hanging };
        let room = fitting(rest, width - margin).max(1);
        let indent = spaces(rest);
        let space = rest.get(..=room).and_then(|head| head.iter().rposition(|g| g.text == " "));
        let (end, next) = space.filter(|&at| at > indent).map_or((room, room), |at| (at, at + 1));
        lines.push([" ".repeat(margin).into()].into_iter().chain(joined(&rest[..end])).collect());
        rest = &rest[next..];
    }
    lines
}

/// Wraps `line` after `lead`, with later lines indented to match.
pub fn hang<'a>(lead: Line<'a>, line: impl Into<Line<'a>>, width: usize) -> Vec<Line<'static>> {
    let mut lead = cleaned(lead);
    let indent = Line::from(" ".repeat(lead.width()));
    let lines = wrap(line, width.saturating_sub(lead.width()).max(8));
    let led = |line| std::mem::replace(&mut lead, indent.clone()).into_iter().chain(line).collect();
    lines.into_iter().map(led).collect()
}

/// Plain text of any number of lines.
pub fn paragraphs(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    text.lines().flat_map(|line| wrap(Span::styled(line, style), width)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, width: usize) -> Vec<String> {
        wrap(text, width).iter().map(Line::to_string).collect()
    }

    #[test]
    fn wraps_at_spaces_and_within_long_words() {
        assert_eq!(wrapped("one two three", 7), ["one two", "three"]);
        assert_eq!(wrapped("  abcdefghij", 6), ["  abcd", "  efgh", "  ij"]);
    }

    #[test]
    fn wide_and_combining_characters_are_counted_in_cells() {
        assert_eq!(wrapped("日本語です", 5), ["日本", "語で", "す"]);
        assert_eq!(fit("日本語です", 6).to_string(), "日本…");
        assert_eq!(fit("e\u{301}e\u{301}e\u{301}x", 3).to_string(), "e\u{301}e\u{301}…");
        assert_eq!(wrapped("日本", 0), ["日", "本"]);
    }

    #[test]
    fn control_characters_are_shown_and_not_obeyed() {
        assert_eq!(fit(Span::from("a\x1b[2J\u{9b}\u{202e}\nb"), 20).to_string(), "a␛[2J��↵b");
    }
}
