//! Tells the items that declare a name from the sentences around them.

use indexmap::IndexMap;

use super::Declared;
use super::item::{Item, flat};
use super::name::{QUOTES, check_name, is_name, word};
use super::wording::{default_in, says_optional, takes_runs};
use crate::contract::Port;
use crate::language::Fault;
use crate::language::cursor::{Cursor, Word};
use crate::language::spelling::quoted;

/// Words that start an item as a name would, and are none.
pub const LABELS: [&str; 4] = ["material", "immaterial", "postcondition", "postconditions"];
/// The file that reports a failure is `__error.md`.
const FAILURE: &str = "__error";
/// Each name of an item gets a copy of its description.
const MOST_NAMES: usize = 64;

/// A name in backticks or quotes, or one that ends at a space or a sign.
pub fn token(cursor: &mut Cursor) -> Option<(Word, bool)> {
    cursor.take_while(char::is_whitespace);
    let start = *cursor;
    let quote = cursor.rest.chars().next().filter(|first| QUOTES.contains(first));
    let text = match quote {
        Some(quote) => {
            let inside = &cursor.rest[quote.len_utf8()..];
            let (end, closer) = inside.match_indices(QUOTES).next()?;
            cursor.advance(quote.len_utf8() + end + closer.len())
        }
        None => cursor.take_while(|c| !c.is_whitespace() && !":,(·•—–".contains(c)),
    };
    (!text.is_empty()).then(|| (word(text, cursor.since(start)), quote.is_some()))
}

/// What is left of an item, if it describes what came before.
pub fn description(rest: &str) -> Option<&str> {
    let rest = rest.trim_start();
    let after = [":", "—", "–", "--", "- "].iter().find_map(|sign| rest.strip_prefix(sign));
    after.or((rest.is_empty() || rest.starts_with('(')).then_some(rest))
}

/// The names that an item starts with, and their description. `None` for a sentence.
pub fn named(item: &Item) -> Option<(Vec<Word>, String)> {
    let mut cursor = item.cursor();
    let (first, is_quoted) = token(&mut cursor)?;
    let is_label = first.text.starts_with('*') || LABELS.contains(&&*first.text.to_lowercase());
    let is_remark = cursor.rest.trim().is_empty() && !is_name(&first.text) || item.says_none();
    if !is_quoted && (is_label || is_remark || cursor.rest.starts_with("://")) {
        return None;
    }
    let mut names = vec![first];
    loop {
        let mut ahead = cursor;
        let is_joined =
            ahead.sign(",") | ahead.keyword("and") || ahead.sign("/") || ahead.sign("+");
        match token(&mut ahead) {
            Some((name, true)) if is_quoted && is_joined => names.push(name),
            _ => break,
        }
        cursor = ahead;
    }
    Some((names, flat(description(cursor.rest)?)))
}

pub fn ports(items: &[Item], what: &str, faults: &mut Vec<Fault>) -> Vec<Declared> {
    let mut ports: IndexMap<String, Declared> = IndexMap::new();
    let mut sentences = Vec::new();
    for item in items {
        let Some((names, description)) = named(item) else {
            sentences.push(item);
            continue;
        };
        if names.len() > MOST_NAMES {
            let fault = Fault::new(item.place, format!("this item has over {MOST_NAMES} names"));
            faults.push(fault.suggest("split it into several"));
            continue;
        }
        let default = default_in(&description);
        let is_optional = default.is_some() || says_optional(&description);
        let takes_runs = takes_runs(&description);
        let shared = Port { name: String::new(), description, is_optional, default, takes_runs };
        for Word { text, place } in names {
            let name = text.trim_end_matches("[]").to_owned();
            if let Err(fault) = check_name(&name, place, what) {
                faults.push(fault);
            } else if name == FAILURE {
                let message = format!("`{FAILURE}` is how a service reports a failure");
                faults.push(Fault::new(place, message).suggest("choose another name"));
            } else if let Some(first) = ports.get(&name) {
                let message = format!("`{name}` is already declared, on line {}", first.place.line);
                faults.push(Fault::warning(place, message).suggest("join the two items"));
            } else {
                ports.insert(
                    name.clone(),
                    Declared { port: Port { name, ..shared.clone() }, place },
                );
            }
        }
    }
    faults.extend(sentences.into_iter().filter_map(|item| near_miss(item, what, &ports)));
    ports.into_values().collect()
}

/// A sentence that starts with a marked name, which nothing declares.
fn near_miss(item: &Item, what: &str, ports: &IndexMap<String, Declared>) -> Option<Fault> {
    let (Word { text, place }, is_quoted) = token(&mut item.cursor())?;
    let name = text.trim_matches('*');
    let is_marked = is_quoted || name != text && !LABELS.contains(&&*name.to_lowercase());
    (is_marked && is_name(name) && !ports.contains_key(name)).then(|| {
        Fault::warning(place, format!("this is a sentence, so {} is not {what}", quoted(name)))
            .suggest(format!("to declare it, start the item with `{name}:`"))
    })
}

/// The `if …: …` items.
pub fn fallbacks(items: &[Item]) -> Vec<String> {
    let is_fallback = |item: &&Item| item.cursor().keyword("if") && named(item).is_none();
    items.iter().filter(is_fallback).map(Item::whole).collect()
}
