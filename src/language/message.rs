//! A Do from outside the garden's programs.

use super::Fault;
use super::cursor::Cursor;
use super::source::plain;
use super::statement::{call, leftover, repeats, sees_argument, sees_clause, sees_opener};
use crate::model::{Call, limit};

/// Reads a chirp or a dropped file. Moustaches in it are text.
pub fn parse_message(text: &str) -> Result<Call, String> {
    if text.len() > limit::MESSAGE_BYTES {
        let most = limit::MESSAGE_BYTES >> 20;
        return Err(format!("the message is over the limit of {most} MiB (pass a path instead)"));
    }
    whole(Cursor::new(&plain(text), 1, 1)).map_err(|fault| match fault.place.line {
        1 => format!("column {}: {}", fault.place.column, fault.reason()),
        line => format!("line {line}, column {}: {}", fault.place.column, fault.reason()),
    })
}

fn whole(mut cursor: Cursor) -> Result<Call, Fault> {
    cursor.take_while(char::is_whitespace);
    if !cursor.sees(&["do"]) {
        return Err(cursor.expected("`do`").suggest("a message is `do METHOD with name = value`"));
    }
    let call = literal_call(&mut cursor)?;
    let is_whole = cursor.at_end();
    cursor.take_while(char::is_whitespace);
    let end = "the end of the message";
    if cursor.rest.is_empty() {
        Ok(call)
    } else if sees_opener(cursor) || is_whole && !sees_argument(cursor) && !sees_clause(cursor) {
        Err(cursor.expected(end).suggest("a message is one Do and nothing else"))
    } else if cursor.sees(&["for each", "after", "as"]) {
        Err(cursor.expected(end).suggest("only a statement in a method can have that clause"))
    } else {
        Err(leftover(cursor, end, !call.args.is_empty()))
    }
}

pub(super) fn literal_call(cursor: &mut Cursor) -> Result<Call, Fault> {
    let (method, args) = call(cursor, None)?;
    if let Some(fault) = repeats(&args).next() {
        return Err(fault);
    }
    let args = args
        .into_iter()
        .map(|(name, value)| (name.text, value.template.literal().unwrap_or_default().into()));
    Ok(Call { method: method.text, args: args.collect() })
}
