//! A test's Fixtures and assertions.

use super::item::Item;
use super::outline::{Part, Topic};
use super::port::{named, token};
use crate::language::cursor::Word;
use crate::language::line::dedent;
use crate::language::{Fault, unquoted};

#[derive(Default)]
pub struct Trial {
    pub subject: Option<Word>,
    pub fixtures: Vec<(Word, String)>,
    pub expects: Vec<String>,
    pub expects_not: Vec<String>,
}

impl Trial {
    pub fn read(part: &Part, subject: Option<Word>, faults: &mut Vec<Fault>) -> Self {
        let items = part.items(&[Topic::Fixtures]);
        let fixtures = items.iter().filter(|item| !item.says_none()).map(fixture);
        let fixtures = fixtures.filter_map(|read| read.map_err(|fault| faults.push(fault)).ok());
        let assertions = |topic| {
            let items = Some(part.items(&[topic])).filter(|items| !items.is_empty());
            let items = items.unwrap_or_else(|| part.statements(&[topic]));
            items.iter().filter(|item| !item.says_none()).map(Item::whole).collect()
        };
        Self {
            subject,
            fixtures: fixtures.collect(),
            expects: assertions(Topic::Expects),
            expects_not: assertions(Topic::ExpectsNot),
        }
    }
}

fn fixture(item: &Item) -> Result<(Word, String), Fault> {
    let mut cursor = item.cursor();
    let name = token(&mut cursor).filter(|_| named(item).is_some());
    let Some((name, _)) = name.filter(|_| cursor.sign(":") || cursor.sign("—")) else {
        return Err(Fault::new(item.place, "this fixture has no name and value")
            .suggest("write `name`: value"));
    };
    let first = cursor.rest_of_line().trim();
    let lines = dedent(&item.below.iter().map(|row| row.line).collect::<Vec<_>>());
    let mut lines: Vec<&str> = lines.iter().map(|line| line.text).collect();
    let value = match first {
        "" | "|" | "|-" | "|+" => return Ok((name, lines.join("\n").trim_matches('\n').into())),
        ">" | ">-" => lines.join(" "),
        _ => {
            lines.insert(0, first);
            lines.join(" ")
        }
    };
    Ok((name, serde_json::from_str(value.trim()).unwrap_or_else(|_| unquoted(&value).into())))
}
