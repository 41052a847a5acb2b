//! Lines that remember where they are in their file, however they are dedented.

use super::cursor::Cursor;
use crate::model::Place;

const TAB_STOP: usize = 4;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub text: &'a str,
    pub number: usize,
    /// How many characters dedenting has taken.
    pub indent: usize,
    /// `text` and all the source after it, since a statement can go on below.
    onward: &'a str,
}

impl<'a> Line<'a> {
    pub fn split(source: &'a str, first: usize) -> Vec<Self> {
        let mut onward = source;
        let line = |(index, text): (usize, &'a str)| {
            let line = Self { text, number: first + index, indent: 0, onward };
            onward = onward.get(text.len() + 1..).unwrap_or_default();
            line
        };
        source.split_terminator('\n').enumerate().map(line).collect()
    }

    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    /// The width of its indentation.
    pub fn depth(&self) -> usize {
        self.margin().last().unwrap_or(0)
    }

    /// The width of the indentation after each of its characters.
    fn margin(&self) -> impl Iterator<Item = usize> {
        self.text.bytes().scan(0, |width, byte| {
            *width += match byte {
                b' ' => 1,
                b'\t' => TAB_STOP - *width % TAB_STOP,
                _ => return None,
            };
            Some(*width)
        })
    }

    /// Without up to `width` of its indentation.
    pub fn dedented(self, width: usize) -> Self {
        let taken = self.margin().take_while(|&reached| reached <= width).count();
        let (text, onward) = (&self.text[taken..], &self.onward[taken..]);
        Self { text, onward, indent: self.indent + taken, ..self }
    }

    /// Reads from the start of this line to the end of the source.
    pub fn cursor(&self) -> Cursor<'a> {
        Cursor::new(self.onward, self.number, self.indent + 1)
    }

    /// The line without its indentation.
    pub fn place(&self) -> Place {
        let margin = self.margin().count();
        let width = self.text[margin..].chars().count();
        Place { line: self.number, column: self.indent + margin + 1, width }
    }

    /// The run of backticks or tildes with which this line could open or close a fence.
    pub fn fence(&self) -> Option<Marker<'a>> {
        Marker::at(self.text.trim_start())
    }
}

/// Takes off the indentation that all the lines share.
pub fn dedent<'a>(lines: &[Line<'a>]) -> Vec<Line<'a>> {
    let shared = shallowest(lines.iter());
    lines.iter().map(|line| line.dedented(shared)).collect()
}

pub fn shallowest<'a>(lines: impl Iterator<Item = &'a Line<'a>>) -> usize {
    lines.filter(|line| !line.is_blank()).map(Line::depth).min().unwrap_or(0)
}

#[derive(Clone, Copy)]
pub struct Marker<'a> {
    pub run: &'a str,
    pub info: &'a str,
}

impl<'a> Marker<'a> {
    pub fn at(line: &'a str) -> Option<Self> {
        let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
        let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
        (run.len() >= 3 && !info.contains('`')).then_some(Self { run, info })
    }

    /// The first word of its label, in lower case: `Python title=x`, `{python}`, `{.python}`.
    pub fn language(&self) -> String {
        let label = self.info.trim_start().trim_start_matches(['{', '.']);
        let ends = |character: char| character.is_whitespace() || ",{}".contains(character);
        label.split(ends).next().unwrap_or_default().to_lowercase()
    }

    pub fn is_closed_by(&self, line: &Line) -> bool {
        line.fence().is_some_and(|end| end.run.starts_with(self.run) && end.info.is_empty())
    }
}
