//! A Wiring section, which looks like YAML and is not.

use super::item::shown;
use super::outline::{Part, Topic};
use super::port::token;
use crate::language::Fault;
use crate::language::cursor::{Cursor, Word};
use crate::language::markdown::Kind;

const FORM: &str = "under a line `service:`, write `receives: { input: output } from other`, \
    or `returns to caller`";

#[derive(Default)]
pub struct Wiring {
    /// Every service that has a line of its own.
    pub services: Vec<Word>,
    pub edges: Vec<Edge>,
    /// Places in `services`.
    pub returning: Vec<usize>,
}

pub struct Edge {
    /// A place in `services`.
    pub receiver: usize,
    pub input: Word,
    pub output: Word,
    pub producer: Word,
}

impl Wiring {
    pub fn read(part: &Part, faults: &mut Vec<Fault>) -> Self {
        let mut wiring = Self::default();
        for row in part.about(&[Topic::Wiring]).flat_map(|section| section.rows) {
            let text = shown(&row.shown).replace('`', " ");
            let is_decoration = matches!(row.kind, Kind::Rule | Kind::Heading { depth: 4.. });
            if is_decoration || text.trim().is_empty() || row.line.fence().is_some() {
                continue;
            }
            let mut cursor = Cursor::new(&text, row.line.number, 1);
            let _ = cursor.sign("- ") || cursor.sign("* ");
            faults.extend(wiring.line(cursor).err().map(|fault| fault.or_suggest(FORM)));
        }
        wiring
    }

    fn line(&mut self, mut cursor: Cursor) -> Result<(), Fault> {
        let start = cursor.skip_space();
        let mut ahead = cursor;
        if let Some((name, _)) = token(&mut ahead)
            && ahead.sign(":")
            && ahead.at_end()
        {
            self.services.push(name);
            return Ok(());
        }
        let receiver = self.services.len().checked_sub(1);
        let receiver = || receiver.ok_or_else(|| start.expected("a service's name and `:`"));
        if cursor.keyword("returns to caller") {
            self.returning.push(receiver()?);
        } else if cursor.keyword("receives") {
            cursor.sign(":");
            self.receives(receiver()?, &mut cursor)?;
        } else if cursor.rest.contains(['{', '}']) || !cursor.rest.ends_with(['.', ':']) {
            return Err(start.expected("`receives` or `returns to caller`"));
        } else {
            // A sentence about the wiring.
            return Ok(());
        }
        if cursor.at_end() { Ok(()) } else { Err(cursor.expected("the end of the line")) }
    }

    fn receives(&mut self, receiver: usize, cursor: &mut Cursor) -> Result<(), Fault> {
        loop {
            let (is_braced, mut pairs) = (cursor.sign("{"), Vec::new());
            while pairs.is_empty() || cursor.sign(",") {
                let input = cursor.name("an input's name")?;
                let output =
                    if cursor.sign(":") { cursor.name("an output's name")? } else { input.clone() };
                pairs.push((input, output));
            }
            if is_braced && !cursor.sign("}") {
                return Err(cursor.expected("`}`"));
            }
            if !cursor.keyword("from") {
                return Err(cursor.expected("`from`"));
            }
            let (producer, _) =
                token(cursor).ok_or_else(|| cursor.expected("a service, or `caller`"))?;
            let edge =
                |(input, output)| Edge { receiver, input, output, producer: producer.clone() };
            self.edges.extend(pairs.into_iter().map(edge));
            if !cursor.sign(",") {
                return Ok(());
            }
        }
    }
}
