//! The titles that make a facet a method, and the arguments that they ask for.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;

use super::amount::duration;
use super::cursor::{Cursor, Word};
use super::moustache::is_name_character;
use super::operand::{Operand, unquoted};
use super::pattern::Syntax;
use super::spelling::{LISTED, listed, quoted};
use super::{Fault, Names, Trigger};
use crate::model::{Args, Place, Value};

pub const TRIGGERS: [&str; 6] = ["cron", "every", "added", "changed", "posted", "needed"];

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    /// Each with its default, if it has one.
    pub parameters: IndexMap<String, Option<Value>>,
}

/// A title that parses, though it may still have faults.
pub struct Title {
    pub signature: Signature,
    pub trigger: Option<Trigger>,
    pub place: Place,
    pub faults: Vec<Fault>,
}

impl Title {
    /// The error is `None` unless the title begins as only a method's would.
    pub fn parse(mut cursor: Cursor) -> Result<Self, Option<Fault>> {
        let start = cursor.skip_space();
        let mut title = if cursor.keyword("to") {
            let name = cursor.name("").map_err(|_| None)?;
            let lists = cursor.keyword("with") || cursor.skip_space().rest.starts_with("{{");
            if !lists && !cursor.at_end() && !cursor.rest.starts_with(['(', '+', ':']) {
                return Err(None);
            }
            let form = "a signature is `To name` or `To name with first, second = \"default\"`";
            Self::to(name, lists, &mut cursor).map_err(|fault| fault.or_suggest(form))?
        } else if cursor.keyword("when") && cursor.sees(&TRIGGERS) {
            let trigger = trigger(&mut cursor)?;
            end(cursor)?;
            let name = start.rest[..start.rest.len() - cursor.rest.len()].trim_end();
            let signature = Signature::new(name, trigger.binds());
            Self { signature, trigger: Some(trigger), place: Place::START, faults: Vec::new() }
        } else {
            return Err(None);
        };
        title.place = cursor.since(start);
        Ok(title)
    }

    fn to(name: Word, lists: bool, cursor: &mut Cursor) -> Result<Self, Fault> {
        let (mut signature, mut faults) = (Signature::new(&name.text, &[]), Vec::new());
        let mut more = lists;
        while more && !cursor.ellipsis() {
            let braced = cursor.sign("{{");
            let parameter = cursor.name("the name of a parameter")?;
            if braced && !cursor.sign("}}") {
                return Err(cursor.expected("`}}`"));
            }
            let default = cursor.sign("=").then(|| literal(cursor, "a default")).transpose()?;
            let default = default.map(|default| default.text.into());
            if signature.parameters.insert(parameter.text.clone(), default).is_some() {
                let message = format!("there are two parameters named `{}`", parameter.text);
                faults.push(Fault::new(parameter.place, message).suggest("rename one of them"));
            }
            more = cursor.sign(",") || cursor.skip_space().rest.starts_with(['{', '.', '…']);
        }
        end(*cursor)?;
        Ok(Self { signature, trigger: None, place: name.place, faults })
    }
}

fn end(cursor: Cursor) -> Result<(), Fault> {
    if cursor.at_end() { Ok(()) } else { Err(cursor.expected("the end of the title")) }
}

fn literal(cursor: &mut Cursor, what: &str) -> Result<Word, Fault> {
    let Operand { template, place, .. } = Operand::parse(cursor, Some(&Names::default()), what)?;
    let text = template.literal().ok_or_else(|| {
        Fault::new(place, format!("{what} cannot have a moustache in it"))
            .suggest("write the value out, or put it in backticks if the braces are text")
    })?;
    Ok(Word { text: text.to_owned(), place })
}

fn trigger(cursor: &mut Cursor) -> Result<Trigger, Fault> {
    if cursor.keyword("cron") {
        let example = "write five fields in quotes, as in `When cron \"0 9 * * 1-5\"`";
        let Word { text, place } = literal(cursor, "a cron line")?;
        croner::Cron::from_str(Trigger::zoned(&text).1).map_err(|error| {
            Fault::new(place, format!("{} is not a cron line: {error}", quoted(&text)))
                .suggest(example)
        })?;
        Ok(Trigger::Cron(text))
    } else if cursor.keyword("every") {
        let start = cursor.skip_space();
        let text = unquoted(cursor.advance(cursor.rest_of_line().len()));
        let period = duration(text, cursor.since(start))?;
        if period.is_zero() {
            return Err(Fault::new(cursor.since(start), "a period must be longer than zero"));
        }
        Ok(Trigger::Every(period))
    } else if cursor.keyword("added") {
        glob(cursor).map(Trigger::Added)
    } else if cursor.keyword("changed") {
        glob(cursor).map(Trigger::Changed)
    } else if cursor.keyword("posted") {
        let Word { text, place } = literal(cursor, "a hook's name")?;
        let is_path = text.len() > 1 && text.starts_with('/') && Trigger::is_path(&text);
        if !is_path && (text.is_empty() || !text.chars().all(is_name_character)) {
            return Err(Fault::new(place, format!("{} cannot name a hook", quoted(&text)))
                .suggest("use letters, digits, `-` and `_`"));
        }
        Ok(Trigger::Posted(text))
    } else {
        cursor.keyword("needed");
        Ok(Trigger::Needed)
    }
}

fn glob(cursor: &mut Cursor) -> Result<String, Fault> {
    let Word { text, place } = literal(cursor, "a glob")?;
    let example = "write a pattern such as \"tickets/*.md\"";
    Syntax::Glob.check(&text, place).map_err(|fault| fault.suggest(example))?;
    Ok(text)
}

impl Trigger {
    /// Before the name of a time zone, at the start of a cron line.
    pub const ZONE: &str = "CRON_TZ=";

    /// A cron line's time zone, and its fields.
    pub fn zoned(line: &str) -> (Option<&str>, &str) {
        let split = line.strip_prefix(Self::ZONE).and_then(|rest| rest.split_once(' '));
        split.map_or((None, line), |(zone, fields)| (Some(zone), fields))
    }

    /// Whether it is a fixed path, as a hook's or a time zone's is.
    pub fn is_path(text: &str) -> bool {
        !text.is_empty()
            && text.chars().all(|it| it.is_ascii_alphanumeric() || "/-_.+".contains(it))
    }

    fn binds(&self) -> &'static [&'static str] {
        match self {
            Self::Cron(_) | Self::Every(_) => &["now", "since"],
            Self::Added(_) | Self::Changed(_) => &["path"],
            Self::Posted(_) => &["body"],
            Self::Needed => &["id", "text"],
        }
    }
}

impl Signature {
    pub fn new(name: &str, parameters: &[&str]) -> Self {
        let parameters = parameters.iter().map(|&name| (name.to_owned(), None)).collect();
        Self { name: name.to_owned(), parameters }
    }

    /// What is wrong with a call at `place` that gives these arguments.
    pub fn mismatches(&self, given: &IndexMap<&str, Place>, place: Place) -> Vec<Fault> {
        let absent = || self.parameters.iter().filter(|(name, _)| !given.contains_key(&name[..]));
        let unknown = given.iter().filter(|(name, _)| !self.parameters.contains_key(**name));
        let faults: Vec<Fault> = unknown
            .take(LISTED)
            .map(|(name, &place)| {
                Fault::new(place, format!("`{self}` has no parameter {}", quoted(name)))
                    .respell(name, absent().map(|(name, _)| name.as_str()))
            })
            .collect();
        let mut missing = absent().filter(|(_, default)| default.is_none()).peekable();
        // A misspelt argument is one slip, not two.
        let is_explained = faults.iter().any(|fault| fault.suggestion.is_some());
        let missing = missing.peek().copied().filter(|_| !is_explained).map(|(first, _)| {
            let names = listed(missing.map(|(name, _)| name.as_str()));
            Fault::new(place, format!("`{self}` needs a value for {names}"))
                .suggest(format!("add `{first} = …`"))
        });
        let faults = faults.into_iter().map(|fault| fault.or_suggest("remove the argument"));
        faults.chain(missing).collect()
    }

    /// The arguments in the signature's order, with defaults for those not given.
    pub fn complete(&self, given: &Args) -> Args {
        let value = |(name, default): (&String, &Option<Value>)| {
            Some((name.clone(), given.get(name).or(default.as_ref())?.clone()))
        };
        self.parameters.iter().filter_map(value).collect()
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        for (index, (name, default)) in self.parameters.iter().enumerate() {
            write!(f, "{} {name}", if index == 0 { " with" } else { "," })?;
            default.iter().try_for_each(|value| write!(f, " = {:?}", value.relative()))?;
        }
        Ok(())
    }
}
