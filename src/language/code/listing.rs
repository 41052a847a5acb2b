//! A segment's insets as one text, and what a scanner finds in it.

use std::ops::Range;

use super::{Demand, Inset};
use crate::language::{Fault, Found, Moustache};
use crate::model::Place;

/// Scanners recurse, so they stop at this depth of quotes and brackets.
pub const MAX_DEPTH: usize = 100;

pub struct Listing {
    pub text: String,
    /// The line of the file on which `text` starts.
    pub line: usize,
    /// For each line, the columns that dedenting took from it.
    margins: Vec<usize>,
}

/// All offsets are bytes into the listing's text.
#[derive(Default)]
pub struct Findings {
    /// In written order.
    pub holes: Vec<Hole>,
    /// They never overlap.
    pub edits: Vec<Edit>,
    pub flaws: Vec<Flaw>,
}

pub struct Hole {
    pub at: usize,
    pub moustache: Moustache,
    pub demand: Demand,
}

pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

pub struct Flaw {
    pub at: usize,
    pub width: usize,
    pub message: String,
    pub suggestion: &'static str,
}

impl Findings {
    pub fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.edits.push(Edit { range, text: text.into() });
    }

    /// Puts `placeholder` where the moustache at `at` was.
    pub fn add_hole(&mut self, at: usize, found: Found, placeholder: String) {
        self.replace(at..at + found.bytes, placeholder);
        self.holes.push(Hole { at, moustache: found.moustache, demand: Demand::Text });
    }

    /// Reports that a hole cannot be filled, because it `stands` where it does.
    pub fn refuse(&mut self, hole: usize, stands: &str, suggestion: &'static str) {
        let Hole { at, moustache, .. } = &self.holes[hole];
        let message = format!("`{{{{{}}}}}` stands {stands}", moustache.name);
        self.flaws.push(Flaw { at: *at, width: moustache.place.width, message, suggestion });
    }

    /// Reports a character that the shell would take for part of a word.
    pub fn lookalike(&mut self, at: usize, what: &str) {
        let message = format!("this is {what}, which the shell takes for a letter");
        let suggestion = "type a plain one; if you mean it, put it inside straight quotes";
        self.flaws.push(Flaw { at, width: 1, message, suggestion });
    }

    pub fn too_deep(&mut self, at: usize) {
        let message = format!("this code is nested more than {MAX_DEPTH} levels deep");
        self.flaws.push(Flaw { at, width: 1, message, suggestion: "split it into steps" });
    }
}

impl Listing {
    pub fn join(insets: &[&Inset]) -> Self {
        let line = insets.first().map_or(1, |inset| inset.line);
        let mut listing = Self { text: String::new(), line, margins: Vec::new() };
        for inset in insets {
            while line + listing.margins.len() < inset.line {
                listing.push("", 0);
            }
            let margin = common_margin(&inset.text);
            for text in inset.text.lines() {
                listing.push(text.strip_prefix(margin).unwrap_or(""), inset.indent + margin.len());
            }
        }
        listing
    }

    fn push(&mut self, line: &str, margin: usize) {
        self.text.push_str(line);
        self.text.push('\n');
        self.margins.push(margin);
    }

    pub fn edited(&self, mut edits: Vec<Edit>) -> String {
        edits.sort_by_key(|edit| edit.range.start);
        let mut source = String::with_capacity(self.text.len());
        let mut copied = 0;
        for Edit { range, text } in edits {
            source.extend([&self.text[copied..range.start], &text]);
            copied = range.end;
        }
        source + &self.text[copied..]
    }

    /// Turns offsets into places in the file.
    pub fn locate(&self, holes: Vec<Hole>, mut flaws: Vec<Flaw>) -> (Vec<Moustache>, Vec<Fault>) {
        let mut place = self.places();
        let holes = holes.into_iter().map(|Hole { at, moustache, .. }| Moustache {
            place: place(at, moustache.place.width),
            ..moustache
        });
        flaws.sort_by_key(|flaw| flaw.at);
        flaws.dedup_by_key(|flaw| flaw.at);
        let mut place = self.places();
        let faults = flaws.into_iter().map(|flaw| {
            Fault::new(place(flaw.at, flaw.width), flaw.message).suggest(flaw.suggestion)
        });
        (holes.collect(), faults.collect())
    }

    /// Places rising offsets, in one pass over the text.
    fn places(&self) -> impl FnMut(usize, usize) -> Place {
        let mut characters = self.text.char_indices().peekable();
        let (mut row, mut column) = (0, 1);
        move |at, width| {
            while let Some((_, character)) = characters.next_if(|&(offset, _)| offset < at) {
                (row, column) = if character == '\n' { (row + 1, 1) } else { (row, column + 1) };
            }
            let margin = self.margins.get(row).copied().unwrap_or(0);
            Place { line: self.line + row, column: column + margin, width }
        }
    }
}

/// The spaces and tabs that start every line that is not blank.
fn common_margin(text: &str) -> &str {
    text.lines()
        .filter_map(|line| Some(&line[..line.find(|c| c != ' ' && c != '\t')?]))
        .reduce(|a, b| &a[..a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()])
        .unwrap_or("")
}
