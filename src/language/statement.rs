//! The grammar of Do and Have. Whether a line parses never depends on which names are known.

use std::collections::HashSet;

use super::amount::duration;
use super::condition::{Condition, sees_moustache};
use super::cursor::{Cursor, Word};
use super::operand::Operand;
use super::suggestion::Suggestion;
use super::{Fault, Names, Template};
use crate::model::Place;

const OPENERS: [&str; 4] = ["do", "have", "and have", "if"];
const CLAUSES: [&str; 3] = ["for each", "after", "as"];

/// `[If COND,] [[And] have E] do M [with …] [for each …] [after …] [as …]`
#[derive(Debug)]
pub struct Statement {
    pub place: Place,
    /// Its `as` name.
    pub result: Option<String>,
    pub(super) last_line: usize,
    pub(super) guard: Option<Condition>,
    /// Whether it says `And have`.
    pub(super) beside: bool,
    /// `None` for a Do.
    pub(super) entity: Option<Operand>,
    pub(super) method: Word,
    pub(super) args: Vec<(Word, Operand)>,
    /// The item's name and the list.
    pub(super) each: Option<(Word, Operand)>,
    pub(super) after: Option<Operand>,
    pub(super) result_place: Place,
    pub(super) suggestion: Option<Suggestion>,
}

pub fn sees_opener(cursor: Cursor) -> bool {
    cursor.sees(&OPENERS)
}

pub fn sees_clause(cursor: Cursor) -> bool {
    cursor.sees(&["with"]) || cursor.sees(&CLAUSES)
}

pub fn sees_argument(mut cursor: Cursor) -> bool {
    cursor.name("").is_ok() && cursor.sign("=")
}

/// Whether the line is a statement, or has the look of one with a slip in it.
pub fn resembles(cursor: Cursor) -> bool {
    let line = cursor.rest_of_line();
    sees_opener(cursor)
        && (line.contains('=')
            || line.contains("{{")
            || Statement::parse(cursor, &Names::default()).is_ok())
}

impl Statement {
    pub(super) fn parse(mut cursor: Cursor, names: &Names) -> Result<Self, Fault> {
        let start = cursor.skip_space();
        let cursor = &mut cursor;
        let guard = cursor.keyword("if").then(|| guard(cursor, names)).transpose()?;
        let beside = cursor.keyword("and have");
        let entity = (beside || cursor.keyword("have"))
            .then(|| Operand::parse(cursor, Some(names), "an entity"))
            .transpose()?;
        let (method, args) = call(cursor, Some(names))?;
        let each = clause(cursor, "for each").then(|| each(cursor, names)).transpose()?;
        let after = clause(cursor, "after").then(|| delay(cursor, names)).transpose()?;
        let result =
            clause(cursor, "as").then(|| cursor.name("a name for the result")).transpose()?;
        if !cursor.at_end() {
            return Err(leftover(*cursor, "the end of the statement", !args.is_empty()));
        }
        let place = cursor.since(start);
        Ok(Self {
            place,
            result_place: result.as_ref().map_or(place, |name| name.place),
            result: result.map(|name| name.text),
            last_line: cursor.line,
            suggestion: Suggestion::of(&method, &args),
            guard,
            beside,
            entity,
            method,
            args,
            each,
            after,
        })
    }

    /// The operands that are filled in once.
    pub(super) fn outer_operands(&self) -> impl Iterator<Item = &Operand> {
        let comparisons = self.guard.iter().flat_map(Condition::comparisons);
        let compared = comparisons.flat_map(|comparison| [&comparison.left, &comparison.right]);
        compared.chain(self.each.iter().map(|(_, list)| list)).chain(&self.after)
    }

    /// The operands that are filled in for each item.
    pub(super) fn inner_operands(&self) -> impl Iterator<Item = &Operand> {
        self.entity.iter().chain(self.args.iter().map(|(_, value)| value))
    }
}

fn guard(cursor: &mut Cursor, names: &Names) -> Result<Condition, Fault> {
    let condition = Condition::parse(cursor, names)?;
    if cursor.comma() {
        return Ok(condition);
    }
    Err(cursor.expected("`and`, `or` or a comma").suggest("put a value with spaces in quotes"))
}

/// `do M [with …]`, which is also the whole of a message.
pub fn call(
    cursor: &mut Cursor,
    names: Option<&Names>,
) -> Result<(Word, Vec<(Word, Operand)>), Fault> {
    if !cursor.keyword("do") {
        return Err(cursor.expected("`do`"));
    }
    let method = cursor.name("the name of a method")?;
    let mut args = Vec::new();
    let mut more = cursor.keyword("with") || clause(cursor, "with");
    while more && !cursor.ellipsis() {
        let form = "write each argument as `name = value`";
        let name = cursor.name("the name of an argument").map_err(|fault| fault.suggest(form))?;
        if !cursor.sign("=") {
            return Err(cursor.expected(&format!("`=` after `{}`", name.text)).suggest(form));
        }
        args.push((name, Operand::parse(cursor, names, "a value")?));
        more = !CLAUSES.iter().any(|phrase| clause(&mut cursor.clone(), phrase)) && cursor.comma();
    }
    Ok((method, args))
}

/// A comma may come first, so that a long statement can be broken before a clause.
fn clause(cursor: &mut Cursor, phrase: &str) -> bool {
    let mut ahead = *cursor;
    ahead.comma();
    let found = ahead.keyword(phrase) && !ahead.clone().sign("=");
    if found {
        *cursor = ahead;
    }
    found
}

fn each(cursor: &mut Cursor, names: &Names) -> Result<(Word, Operand), Fault> {
    let form = "write `for each item in {{list}}`, with a literal list in backticks";
    let item = cursor.name("a name for the item").map_err(|fault| fault.suggest(form))?;
    if !cursor.keyword("in") {
        return Err(cursor.expected("`in`").suggest(form));
    }
    let list = Operand::parse(cursor, Some(names), "a list")?;
    if list.template.literal() == Some("[") {
        return Err(Fault::new(list.place, "a bare value cannot be a list").suggest(form));
    }
    Ok((item, list))
}

fn delay(cursor: &mut Cursor, names: &Names) -> Result<Operand, Fault> {
    let start = cursor.skip_space();
    let mut delay = Operand::parse(cursor, Some(names), "a duration")?;
    if sees_moustache(start) || start.rest.starts_with(|c: char| c.is_ascii_digit()) {
        // A duration can have spaces in it: `1h 30m`, `{{n}} minutes`.
        while !cursor.at_end() && !cursor.sees(&CLAUSES) && !cursor.clone().sign(",") {
            let Template(parts) = Operand::parse(cursor, Some(names), "a unit")?.template;
            delay.template.push_text(" ");
            delay.template.extend(parts);
        }
    }
    delay.place = cursor.since(start);
    if !start.rest[..start.rest.len() - cursor.rest.len()].contains("{{") {
        duration(delay.template.literal().unwrap_or_default(), delay.place)?;
    }
    Ok(delay)
}

/// The fault for text that follows a whole call.
pub fn leftover(cursor: Cursor, expected: &str, has_args: bool) -> Fault {
    let is_argument = sees_argument(cursor);
    cursor.expected(expected).suggest(match cursor.rest_of_line().trim() {
        _ if is_argument && has_args => "put a comma between arguments",
        _ if is_argument => "put `with` before the arguments",
        "." | "!" | ";" | ":" => "leave out the closing punctuation",
        _ if cursor.sees(&CLAUSES) => {
            "the clauses are `with`, `for each`, `after` and `as`, in that order"
        }
        _ if has_args => "put a value with a space, comma or quote in it in double quotes",
        _ => "write arguments as `with name = value`",
    })
}

/// A fault for each argument that was given before.
pub fn repeats(args: &[(Word, Operand)]) -> impl Iterator<Item = Fault> {
    let mut seen = HashSet::new();
    args.iter().filter(move |(name, _)| !seen.insert(&name.text)).map(|(name, _)| {
        Fault::new(name.place, format!("the argument `{}` is given twice", name.text))
            .suggest("remove one of them")
    })
}
