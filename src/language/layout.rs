//! Finds the statements in a method's body, and cuts the body into segments at them.

use std::ops::Range;

use super::code::reader;
use super::markdown::{HIDDEN, Kind, Page, Row};
use super::near_miss::{AS_PROSE, NearMiss};
use super::outline::{acts, is_printed_title, nested};
use super::setting::{GATE, SETTINGS};
use super::signature::Title;
use super::statement::sees_opener;
use super::{Fault, Names, Statement};
use crate::model::Place;

/// A segment whose moustaches are not yet bound.
#[derive(Default)]
pub struct Cut {
    /// The rows before its statements.
    pub text: Range<usize>,
    pub blank: bool,
    /// Each with the row on which it starts.
    pub statements: Vec<(usize, Statement)>,
}

impl Cut {
    fn starting(row: usize) -> Self {
        Self { text: row..row, blank: true, statements: Vec::new() }
    }
}

#[derive(Default)]
pub struct Layout {
    pub cuts: Vec<Cut>,
    pub near_misses: Vec<NearMiss>,
    pub faults: Vec<Fault>,
    open: Cut,
}

impl Layout {
    pub fn of(page: &Page) -> Self {
        let mut layout = Self { open: Cut::starting(0), ..Self::default() };
        let mut index = 0;
        while let Some(row) = page.rows.get(index) {
            let mut next = index + 1;
            if let Some(statement) = layout.statement_at(&page.rows[index..]) {
                next += statement.last_line - row.line.number;
                layout.add_statement(index, statement);
            } else if !matches!(row.kind, Kind::Blank | Kind::Comment | Kind::Rule | Kind::Fenced) {
                layout.add_text(page, index);
            }
            if layout.open.statements.is_empty() {
                layout.open.text.end = next;
            }
            index = next;
        }
        layout.cut(index);
        layout
    }

    fn statement_at(&mut self, rows: &[Row]) -> Option<Statement> {
        let row = &rows[0];
        let mut cursor = row.line.cursor();
        let margin = row.shown.chars().take_while(|&c| c == HIDDEN || c.is_whitespace()).count();
        cursor.advance(row.line.text.char_indices().nth(margin)?.0);
        let follows_comment = row.shown.trim_start().starts_with(HIDDEN);
        let is_capital = cursor.rest.starts_with(char::is_uppercase);
        if !(is_capital || row.stands_out()) || !sees_opener(cursor) {
            return None;
        }
        let obstacle = match row.kind {
            Kind::Paragraph { .. } if follows_comment => Some(("a comment", "start a new line")),
            Kind::Paragraph { .. } => None,
            Kind::Indented => Some(("an indented block", "remove the indentation")),
            Kind::Nested if margin == 0 => Some(("the list or quote above it", "add a blank line")),
            _ => return None,
        };
        match (Statement::parse(cursor, &Names::default()), obstacle) {
            (Ok(statement), None) => return Some(statement),
            (Ok(statement), Some((block, remedy))) => self.faults.push(
                Fault::new(
                    statement.place,
                    format!("Markdown makes this statement part of {block}"),
                )
                .suggest(format!("{remedy} before it; {AS_PROSE}")),
            ),
            (Err(fault), None) => self
                .near_misses
                .extend(NearMiss::wrapped(rows).or_else(|| NearMiss::of(cursor, fault))),
            (Err(_), Some(_)) => {}
        }
        None
    }

    fn cut(&mut self, row: usize) {
        self.cuts.push(std::mem::replace(&mut self.open, Cut::starting(row)));
    }

    fn last(&self) -> Option<&Statement> {
        self.open.statements.last().map(|(_, statement)| statement)
    }

    /// The line of the unguarded Do that has ended the method, if one has.
    fn ended(&self) -> Option<usize> {
        let goto = self.last().filter(|last| last.entity.is_none() && last.guard.is_none());
        goto.map(|goto| goto.place.line)
    }

    fn add_statement(&mut self, row: usize, statement: Statement) {
        if let Some(line) = self.ended() {
            return self.faults.push(unreachable(statement.place, "statement", line));
        }
        let follows_have = self.last().is_some_and(|last| last.entity.is_some());
        if statement.beside && !follows_have {
            self.faults.push(
                Fault::new(statement.place, "`And have` must come straight after a Have")
                    .suggest("write `Have`, or move the text between them elsewhere"),
            );
        } else if follows_have && !statement.beside {
            self.cut(row);
        }
        self.open.statements.push((row, statement));
    }

    fn add_text(&mut self, page: &Page, index: usize) {
        self.faults.extend(stray(&page.rows[index..]));
        let row = &page.rows[index];
        if let Some(line) = self.ended() {
            if let Kind::Fence(fence) = row.kind
                && is_formal(&page.fences[fence].language)
            {
                self.faults.push(unreachable(row.line.place(), "inset", line));
            }
            return;
        }
        if self.last().is_some() {
            self.cut(index);
        }
        self.open.blank = false;
    }
}

/// Whether an inset in this language is more than part of the prose.
pub fn is_formal(language: &str) -> bool {
    reader(language).is_some() || [SETTINGS, GATE].contains(&language)
}

fn unreachable(place: Place, what: &str, line: usize) -> Fault {
    Fault::new(
        place,
        format!("this {what} is never reached: the Do on line {line} does not return"),
    )
    .suggest("move it above the Do, or call with `Have \"{{me}}\" do …`, which does return")
}

/// A method or an inset that would otherwise pass for prose.
fn stray(rows: &[Row]) -> Option<Fault> {
    let row = &rows[0];
    let is_method = match row.kind {
        Kind::Heading { .. } => Title::parse(row.title()).is_ok(),
        _ if is_printed_title(row) => {
            let is_inside =
                |next: &&Row| next.line.is_blank() || next.line.depth() > row.line.depth();
            rows[1..].iter().take_while(is_inside).any(acts)
        }
        _ => false,
    };
    if is_method {
        return Some(nested(row));
    }
    let language = row.line.fence()?.language();
    (is_formal(&language) && matches!(row.kind, Kind::Indented | Kind::Paragraph { .. })).then(
        || {
            Fault::new(row.line.place(), "this inset is indented too far for Markdown to see it")
                .suggest("line it up with the text around it")
        },
    )
}
