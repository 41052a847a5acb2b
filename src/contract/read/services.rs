//! The components that a Services or Patterns section lists.

use super::instance::{Instance, entries};
use super::item::Item;
use super::outline::{Part, Topic};
use super::port::{description, token};
use crate::language::Fault;
use crate::language::cursor::Word;
use crate::language::spelling::quoted;

const SEPARATORS: [&str; 3] = ["·", ",", "•"];

/// The instances that it declares, at any depth, are added to `instances`.
pub fn listed(part: &Part, instances: &mut Vec<Instance>, faults: &mut Vec<Fault>) -> Vec<Word> {
    let mut names = Vec::new();
    let mut items = part.items(&[Topic::Services]);
    let mut fences = part.fences(&[Topic::Services, Topic::Patterns]);
    fences.retain(|fence| matches!(&*fence.language, "yaml" | "yml" | ""));
    if items.is_empty() && fences.is_empty() {
        items = part.statements(&[Topic::Services]);
    }
    for item in items.iter().filter(|item| !item.says_none()) {
        faults.extend(read_names(item, &mut names).err());
    }
    for fence in fences {
        names.extend(entries(fence, instances, faults));
    }
    names
}

fn read_names(item: &Item, names: &mut Vec<Word>) -> Result<(), Fault> {
    let mut cursor = item.cursor();
    while let Some((name, is_quoted)) = token(&mut cursor) {
        let ends_line = cursor.at_end();
        cursor.take_while(char::is_whitespace);
        let goes_on = SEPARATORS.iter().any(|sign| cursor.sign(sign));
        if !(goes_on || is_quoted || ends_line || description(cursor.rest).is_some()) {
            let message = format!("{} is not a service's name", quoted(&item.sentence()));
            return Err(Fault::new(item.place, message)
                .suggest("give each name its own item, and put `:` before any remark"));
        }
        names.push(name);
        if !goes_on {
            break;
        }
    }
    Ok(())
}
