//! Says what each line of a Markdown text is. The text itself is always taken from the source.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use super::code::Inset;
use super::cursor::Cursor;
use super::line::{Line, Marker, dedent};
use super::{Fault, statement};

/// Stands for each character of a comment, so that columns stay true. No program has one.
pub const HIDDEN: char = '\0';
const DEEPEST_HEADING: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Blank,
    /// Nothing but a comment, or front matter.
    Comment,
    /// A thematic break, or the line under a heading.
    Rule,
    Heading {
        depth: usize,
    },
    Paragraph {
        opens: bool,
    },
    /// The first line of a list item.
    Item,
    /// Any other line of a list or a block quote.
    Nested,
    /// A block that Markdown takes for code because of its indentation.
    Indented,
    /// The first line of the fence with this index.
    Fence(usize),
    Fenced,
}

pub struct Row<'a> {
    pub line: Line<'a>,
    pub kind: Kind,
    /// The line, with [`HIDDEN`] in place of its comments.
    pub shown: Cow<'a, str>,
}

impl Row<'_> {
    /// Reads `shown`, from a byte offset that has only ASCII before it.
    pub fn shown_from(&self, offset: usize) -> Cursor<'_> {
        Cursor::new(&self.shown[offset..], self.line.number, self.line.indent + offset + 1)
    }

    /// Reads a heading's title.
    pub fn title(&self) -> Cursor<'_> {
        let mut cursor = self.shown_from(0);
        cursor.take_while(|character| matches!(character, ' ' | '\t' | '#'));
        let title = cursor.rest.trim_end_matches(|c: char| c == HIDDEN || c.is_whitespace());
        let unclosed = title.trim_end_matches('#');
        cursor.rest =
            if unclosed.ends_with(char::is_whitespace) { unclosed.trim_end() } else { title };
        cursor
    }

    /// Lower case in the middle of a paragraph is a sentence that was wrapped there.
    pub fn stands_out(&self) -> bool {
        self.kind == Kind::Paragraph { opens: true }
            || self.line.text.trim_start().starts_with(char::is_uppercase)
    }
}

pub struct Page<'a> {
    pub rows: Vec<Row<'a>>,
    pub fences: Vec<Inset>,
    pub faults: Vec<Fault>,
    /// Where each row starts in the text that was parsed.
    starts: Vec<usize>,
}

impl<'a> Page<'a> {
    /// A whole file, which may start with front matter.
    pub fn of_file(text: &'a str) -> Self {
        let lines = Line::split(text, 1);
        Self::new(lines.get(front_matter(text).lines().count()..).unwrap_or_default())
    }

    pub fn new(lines: &[Line<'a>]) -> Self {
        let row = |&line: &Line<'a>| {
            let kind = if line.is_blank() { Kind::Blank } else { Kind::Nested };
            Row { line, kind, shown: line.text.into() }
        };
        let rows = lines.iter().map(row).collect();
        let mut page = Self { rows, fences: Vec::new(), faults: Vec::new(), starts: Vec::new() };
        let mut text = String::new();
        for line in lines {
            page.starts.push(text.len());
            text.push_str(&in_common_mark(line.text));
            text.push('\n');
        }
        let comments = page.read_blocks(&text);
        page.hide(&comments);
        page
    }

    /// Returns where the comments are.
    fn read_blocks(&mut self, text: &str) -> Vec<Range<usize>> {
        let (mut lists, mut quotes, mut comments) = (0_usize, 0_usize, Vec::new());
        for (event, span) in Parser::new(text).into_offset_iter() {
            match event {
                Event::Start(Tag::List(_)) => lists += 1,
                Event::End(TagEnd::List(_)) => lists -= 1,
                Event::Start(Tag::BlockQuote(_)) => quotes += 1,
                Event::End(TagEnd::BlockQuote(_)) => quotes -= 1,
                Event::InlineHtml(html) if html.starts_with("<!--") => comments.push(span),
                Event::Start(Tag::HtmlBlock) => {
                    self.read_html(text, span.clone(), &mut comments);
                    if lists + quotes == 0 {
                        self.mark(self.rows_of(text, span), Kind::Paragraph { opens: false });
                    }
                }
                _ if quotes > 0 => {}
                Event::Start(Tag::Item) => {
                    let start = span.end - text[span].trim_start().len();
                    let row = self.row_at(start);
                    self.rows[row].kind = Kind::Item;
                }
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    self.read_fence(text, span)
                }
                _ if lists > 0 => {}
                Event::Start(Tag::CodeBlock(_)) => {
                    self.mark(self.rows_of(text, span), Kind::Indented)
                }
                Event::Start(Tag::Paragraph) => self.mark_paragraph(self.rows_of(text, span)),
                Event::Start(Tag::Heading { level, .. }) => {
                    self.mark_heading(self.rows_of(text, span), level as usize);
                }
                Event::Rule => self.mark(self.rows_of(text, span), Kind::Rule),
                _ => {}
            }
        }
        comments
    }

    fn row_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    fn rows_of(&self, text: &str, span: Range<usize>) -> Range<usize> {
        let length = text[span.clone()].trim_end().len();
        self.row_at(span.start)..self.row_at(span.start + length.saturating_sub(1)) + 1
    }

    fn mark(&mut self, rows: Range<usize>, kind: Kind) {
        let rows = self.rows[rows].iter_mut();
        rows.filter(|row| kind == Kind::Fenced || !row.line.is_blank())
            .for_each(|row| row.kind = kind);
    }

    fn mark_paragraph(&mut self, rows: Range<usize>) {
        self.mark(rows.clone(), Kind::Paragraph { opens: false });
        self.rows[rows.start].kind = Kind::Paragraph { opens: true };
    }

    /// A statement, or a paragraph of several lines, above `---` has a rule under it.
    fn mark_heading(&mut self, rows: Range<usize>, level: usize) {
        let (first, line) = (rows.start, self.rows[rows.start].line);
        if rows.len() == 1 {
            self.rows[first].kind = Kind::Heading { depth: hashes(line.text.trim_start()) };
            return;
        }
        self.mark_paragraph(rows.clone());
        self.rows[rows.end - 1].kind = Kind::Rule;
        if rows.len() == 2 && !statement::resembles(line.cursor()) {
            self.rows[first].kind = Kind::Heading { depth: level };
        }
    }

    fn read_html(&mut self, text: &str, span: Range<usize>, comments: &mut Vec<Range<usize>>) {
        let mut from = span.start;
        while let Some(start) = text[from..span.end].find("<!--").map(|at| from + at) {
            let end = text[start + 2..span.end].find("-->").map(|at| start + at + 5);
            if end.is_none() {
                let place = self.rows[self.row_at(start)].line.place();
                let fault = Fault::new(place, "this comment is never closed");
                self.faults.push(fault.suggest("end it with `-->`"));
            }
            from = end.unwrap_or(span.end);
            comments.push(start..from);
        }
    }

    fn read_fence(&mut self, text: &str, span: Range<usize>) {
        let rows = self.rows_of(text, span);
        let opener = self.rows[rows.start].line;
        let margin = opener.text.find(['`', '~']).unwrap_or(0);
        let Some(marker) = Marker::at(&opener.text[margin..]) else { return };
        let mut inside: Vec<Line> =
            self.rows[rows.clone()].iter().skip(1).map(|row| row.line.dedented(margin)).collect();
        let is_closed = inside.pop_if(|last| marker.is_closed_by(last)).is_some();
        // Without its own closing line, a fence runs on to the end of the next one.
        let reopens =
            |line: &Line| Marker::at(line.text).is_some_and(|next| next.run == marker.run);
        if !is_closed || inside.iter().any(reopens) {
            let fault = Fault::new(opener.place(), "this inset is never closed");
            self.faults.push(fault.suggest(format!("end it with a line of {}", marker.run)));
        }
        let inside = dedent(&inside);
        self.mark(rows.clone(), Kind::Fenced);
        self.rows[rows.start].kind = Kind::Fence(self.fences.len());
        self.fences.push(Inset {
            language: marker.language(),
            text: inside.iter().flat_map(|line| [line.text, "\n"]).collect(),
            line: opener.number + 1,
            indent: inside.iter().find(|line| !line.is_blank()).map_or(0, |line| line.indent),
        });
    }

    fn hide(&mut self, mut comments: &[Range<usize>]) {
        for (row, &start) in self.rows.iter_mut().zip(&self.starts) {
            let mut reaches = |offset: usize| {
                while comments.first().is_some_and(|comment| comment.end <= offset) {
                    comments = &comments[1..];
                }
                comments.first().map(|comment| comment.start)
            };
            if reaches(start).is_none_or(|next| next > start + row.line.text.len()) {
                continue;
            }
            let shown = row.line.text.char_indices().map(|(at, character)| {
                let is_hidden = reaches(start + at).is_some_and(|next| next <= start + at);
                if is_hidden { HIDDEN } else { character }
            });
            row.shown = shown.collect();
            if row.shown.chars().all(|character| character == HIDDEN || character.is_whitespace()) {
                row.kind = Kind::Comment;
            }
        }
    }
}

/// The block between two `---` lines that a file starts with, or else nothing.
pub fn front_matter(text: &str) -> &str {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((line.trim_end(), *end))
    });
    let closes = |line: &str| matches!(line, "---" | "...");
    // With a blank line below it, the first line is only a rule.
    let opens = lines.next().is_some_and(|(line, _)| line == "---")
        && lines.next().is_some_and(|(line, _)| !line.is_empty() && !closes(line));
    let closer = opens.then(|| lines.find(|(line, _)| closes(line))).flatten();
    &text[..closer.map_or(0, |(_, end)| end)]
}

fn hashes(text: &str) -> usize {
    text.len() - text.trim_start_matches('#').len()
}

/// A line of the same length that CommonMark reads as this dialect does: headings have any
/// depth, they and list items have any kind of space after their marks, and a tag such as `<task>`
/// does not hide the insets and headings below it.
fn in_common_mark(line: &str) -> Cow<'_, str> {
    let (margin, text) = line.split_at(line.len() - line.trim_start().len());
    let depth = hashes(text);
    let title = text[depth..].trim_start();
    if depth > 0 && title.len() < text.len() - depth {
        let marks = &text[..depth.min(DEEPEST_HEADING)];
        [margin, marks, &" ".repeat(text.len() - title.len() - marks.len()), title].concat().into()
    } else if text.strip_prefix(['-', '*', '+']).is_some_and(|item| item.starts_with('\u{a0}')) {
        line.replacen('\u{a0}', "  ", 1).into()
    } else if text.starts_with('<') && !text.starts_with("<!--") {
        line.replacen('<', "x", 1).into()
    } else {
        line.into()
    }
}
