//! Lines and their indentation. After a fault, reading goes on at the next statement.

use super::cursor::Cursor;
use super::syntax::{Body, Name, Program};
use crate::language::Fault;
use crate::model::{Place, Severity, unmarked};

const DEEPEST: usize = 48;

pub type Parsed<T> = Result<T, Fault>;

pub struct Parser<'a> {
    pub at: Cursor<'a>,
    /// The column at which the statement or property that is being read starts.
    pub margin: usize,
    pub depth: usize,
    pub program: Program,
    pub faults: Vec<Fault>,
    /// What is called by name, in written order.
    pub calls: Vec<Name>,
    /// The loop variables and parameters in scope, through which a slot can be called.
    pub aliases: Vec<String>,
}

pub struct Reading {
    pub program: Program,
    pub faults: Vec<Fault>,
    pub calls: Vec<Name>,
}

impl Reading {
    pub fn of(text: &str, line: usize) -> Self {
        let text = unmarked(text).replace("\r\n", "\n");
        let mut parser = Parser::new(Cursor { rest: &text, line, column: 1, has_tab: false }, 0);
        parser.at.skip_blanks();
        let mut body = Body::new();
        while !parser.at.rest.is_empty() {
            parser.lines(|parser| {
                body.extend(parser.top_item()?);
                Ok(())
            });
            parser.at.skip_blanks();
            if !parser.at.rest.is_empty() {
                let fault = parser.at.expected("a statement in line with the first");
                parser.faults.push(fault);
                parser.skip_statement(parser.at);
                parser.at.skip_blanks();
            }
        }
        let Parser { program, faults, calls, .. } = parser;
        Self { program: Program { body, ..program }, faults, calls }
    }
}

pub fn has_error(faults: &[Fault]) -> bool {
    faults.iter().any(|fault| fault.severity == Severity::Error)
}

impl<'a> Parser<'a> {
    pub fn new(at: Cursor<'a>, depth: usize) -> Self {
        let (program, faults, calls, aliases) = Default::default();
        Self { at, margin: at.column, depth, program, faults, calls, aliases }
    }

    pub fn deeper<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == DEEPEST {
            let message = format!("this is nested more deeply than the limit of {DEEPEST} levels");
            return Err(Fault::new(self.at.place(), message));
        }
        let (margin, aliases) = (self.margin, self.aliases.len());
        self.depth += 1;
        let parsed = read(self);
        self.depth -= 1;
        self.margin = margin;
        self.aliases.truncate(aliases);
        parsed
    }

    pub fn line_under(&self) -> Option<Cursor<'a>> {
        self.at
            .next_line()
            .filter(|next| next.column > self.margin && !next.rest.starts_with(ENDERS))
    }

    /// Reads each of the lines that are indented under this one, if there are any.
    pub fn indented(&mut self, read: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let Some(first) = self.line_under() else { return Ok(()) };
        self.deeper(|parser| {
            parser.at = first;
            parser.lines(read);
            Ok(())
        })
    }

    /// Reads this line, and those that follow in line with it.
    fn lines(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<()>) {
        let margin = self.at.column;
        loop {
            let start = self.at;
            self.margin = margin;
            let parsed = if start.has_tab {
                Err(Fault::new(self.at.place(), "this line is indented with a tab")
                    .suggest("use spaces"))
            } else if start.column > margin {
                Err(Fault::new(self.at.place(), "this line is not in line with any above it"))
            } else {
                read(self).and_then(|()| self.line_end())
            };
            if let Err(fault) = parsed {
                self.faults.push(fault);
                self.skip_statement(start);
            }
            match self.at.next_line() {
                Some(next) if next.column >= margin && !next.rest.starts_with(ENDERS) => {
                    self.at = next;
                }
                _ => return,
            }
        }
    }

    pub fn line_end(&mut self) -> Parsed<()> {
        if self.at.is_at_line_end() { Ok(()) } else { Err(self.at.expected("the end of the line")) }
    }

    fn skip_statement(&mut self, start: Cursor) {
        loop {
            self.at.take_while(|character| character != '\n');
            let goes_on = |next: &Cursor| {
                let is_clause =
                    matches!(next.peek_word(), Some("elif" | "else" | "catch" | "finally"));
                next.column > start.column
                    || next.column == start.column && (is_clause || next.rest.starts_with(ENDERS))
            };
            let Some(next) = self.at.next_line().filter(goes_on) else { return };
            self.at = next;
        }
    }

    /// A colon, and the statements under it.
    pub fn body(&mut self) -> Parsed<Body> {
        let mut body = Body::new();
        self.under_colon(|parser| {
            body.push(parser.statement()?);
            Ok(())
        })?;
        Ok(body)
    }

    /// The same, in which these names may stand for slots.
    pub fn body_with<'n>(&mut self, aliases: impl IntoIterator<Item = &'n str>) -> Parsed<Body> {
        let before = self.aliases.len();
        self.aliases.extend(aliases.into_iter().map(String::from));
        let body = self.body();
        self.aliases.truncate(before);
        body
    }

    pub fn under_colon(&mut self, read: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        let colon = self.at.place();
        self.at.expect(":")?;
        self.line_end()?;
        self.indented(read)?;
        if self.at.line == colon.line {
            self.faults.push(Fault::warning(colon, "nothing is indented under this line"));
        }
        Ok(())
    }

    /// Moves on to a line that carries this statement on with `word`, as `else` does.
    pub fn clause(&mut self, word: &str) -> bool {
        let is_it = |next: &Cursor| next.column == self.margin && next.peek_word() == Some(word);
        let Some(next) = self.at.next_line().filter(is_it) else { return false };
        self.at = next;
        self.at.eat(word)
    }

    /// Items up to `closer`, set apart by commas or line breaks.
    pub fn bracketed<T>(
        &mut self,
        closer: &str,
        mut read: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let opener = Place { line: self.at.line, column: self.at.column - 1, width: 1 };
        self.deeper(|parser| {
            let (mut items, mut is_apart) = (Vec::new(), true);
            loop {
                if let Some(next) = parser.at.next_line() {
                    (parser.at, parser.margin, is_apart) = (next, next.column, true);
                }
                if parser.at.eat(closer) {
                    return Ok(items);
                } else if parser.at.is_at_line_end() {
                    return Err(Fault::new(
                        opener,
                        format!("this is never closed with `{closer}`"),
                    ));
                } else if !is_apart {
                    return Err(parser.at.expected(&format!("`,` or `{closer}`")));
                }
                items.push(read(parser)?);
                is_apart = parser.at.eat(",");
            }
        })
    }

    /// What `read` gives, and the names that it calls.
    pub fn with_callees<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<(T, Vec<String>)> {
        let before = self.calls.len();
        let parsed = read(self)?;
        Ok((parsed, self.calls[before..].iter().map(|name| name.text.clone()).collect()))
    }
}

/// A line that starts with one of these belongs to something further out.
const ENDERS: [char; 4] = ['|', '}', ']', ')'];
