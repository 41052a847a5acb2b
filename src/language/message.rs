//! A Do from outside the garden's programs.

use super::Fault;
use super::cursor::Cursor;
use super::markdown::front_matter;
use super::statement::{call, leftover, repeats, sees_argument, sees_clause, sees_opener};
use crate::model::{Call, limit, plain_text};

/// Reads a chirp or a dropped file. Moustaches in it are text.
pub fn parse_message(text: &str) -> Result<Call, String> {
    if text.len() > limit::MESSAGE_BYTES {
        let most = limit::MESSAGE_BYTES >> 20;
        return Err(format!("the message is over the limit of {most} MiB (pass a path instead)"));
    }
    whole(Cursor::new(&plain_text(text), 1, 1)).map_err(|fault| match fault.place.line {
        1 => format!("column {}: {}", fault.place.column, fault.reason()),
        line => format!("line {line}, column {}: {}", fault.place.column, fault.reason()),
    })
}

fn whole(mut cursor: Cursor) -> Result<Call, Fault> {
    cursor.advance(front_matter(cursor.rest).len());
    skip_comments(&mut cursor);
    if !cursor.sees(&["do"]) {
        return Err(cursor.expected("`do`").suggest("a message is `do METHOD with name = value`"));
    }
    let call = literal_call(&mut cursor)?;
    let is_whole = cursor.at_end();
    skip_comments(&mut cursor);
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

/// And the space around them.
fn skip_comments(cursor: &mut Cursor) {
    cursor.take_while(char::is_whitespace);
    while let Some(end) = cursor.rest.strip_prefix("<!--").and_then(|rest| rest.find("-->")) {
        cursor.advance("<!--".len() + end + "-->".len());
        cursor.take_while(char::is_whitespace);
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
