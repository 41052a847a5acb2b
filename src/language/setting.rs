//! The lines of a `settings` inset.

use std::collections::HashSet;
use std::num::{NonZeroU64, NonZeroUsize};

use super::code::Inset;
use super::cursor::{Cursor, Word};
use super::operand::{duration, unquoted};
use super::spelling::{listed, quoted};
use super::{Fault, Names, OnFailure, Settings, Template};
use crate::model::{Animator, Args, Place, fold};

pub const SETTINGS: &str = "settings";
pub const GATE: &str = "gate";

const KEYS: [(&str, Key); 8] = [
    ("animator", Key::Animator),
    ("timeout", Key::Timeout),
    ("retries", Key::Retries),
    ("once", Key::Once),
    ("concurrency", Key::Concurrency),
    ("on-failure", Key::OnFailure),
    ("choices", Key::Choices),
    ("max-activations", Key::MaxActivations),
];
/// Settings of the language that this version does not have.
const ABSENT: [&str; 11] = [
    "model",
    "workdir",
    "worktree",
    "writes",
    "sends",
    "max-agents",
    "about",
    "budget",
    "daily-budget",
    "price",
    "max-agent-activations",
];
const AGENTS: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Animator,
    Timeout,
    Retries,
    Once,
    Concurrency,
    OnFailure,
    Choices,
    MaxActivations,
}

#[derive(Debug)]
pub struct Setting {
    pub key: Key,
    pub name: Word,
    /// A list is split before it is filled in, so a value never adds an item.
    pub items: Vec<Template>,
    pub place: Place,
}

fn known_names() -> impl Iterator<Item = &'static str> {
    KEYS.into_iter().map(|(name, _)| name).chain(ABSENT)
}

pub fn is_setting(name: &str) -> bool {
    let name = fold(name).replace('_', "-");
    known_names().any(|known| known == name)
}

pub fn absent(place: Place, what: &str) -> Fault {
    Fault::new(place, format!("this version of promptran does not have {what}"))
}

pub fn gate(place: Place) -> Fault {
    absent(place, "gates").suggest("make the check in a `sh` or `python` inset instead")
}

/// Adds the settings of one inset to `settings`.
pub fn read(inset: &Inset, names: &Names, settings: &mut Vec<Setting>) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (index, line) in inset.text.lines().enumerate() {
        let line = line.split(" # ").next().unwrap_or(line);
        let mut cursor = Cursor::new(line, inset.line + index, inset.indent + 1);
        if cursor.at_end() || cursor.sign("#") {
            continue;
        }
        match Setting::parse(cursor, names) {
            Ok(Setting { key, name, .. }) if settings.iter().any(|other| other.key == key) => {
                let fault = Fault::new(name.place, format!("`{}` is set twice", name.text));
                faults.push(fault.suggest("remove one of them"));
            }
            Ok(setting) => settings.push(setting),
            Err(fault) => faults.push(fault),
        }
    }
    faults
}

impl Setting {
    fn parse(mut cursor: Cursor, names: &Names) -> Result<Self, Fault> {
        let form = "write each setting as `name: value`";
        let name = cursor.name("the name of a setting").map_err(|fault| fault.suggest(form))?;
        if !cursor.sign(":") {
            return Err(cursor.expected("`:`").suggest(form));
        }
        let key = key(&name)?;
        let start = cursor.skip_space();
        let is_list = matches!(key, Key::Animator | Key::Choices);
        if is_list && cursor.rest.trim_end().ends_with(']') && cursor.sign("[") {
            cursor.rest = cursor.rest.trim_end().strip_suffix(']').unwrap_or_default();
        }
        let mut items = Vec::new();
        while items.is_empty() || cursor.sign(",") {
            let mut item = cursor.skip_space();
            let written = cursor.take_while(|character| !is_list || character != ',').trim_end();
            item.rest = unquoted(written);
            item.column += usize::from(item.rest.len() < written.len());
            let mut template = Template::default();
            template.push_prose(item, names);
            items.push(template);
        }
        let place =
            Place { line: start.line, column: start.column, width: start.rest.chars().count() };
        Ok(Self { key, name, items, place })
    }

    /// Its items, if the casts alone decide them.
    pub fn constant(&self, casts: &Args) -> Option<Vec<String>> {
        self.items.iter().map(|item| item.constant(casts)).collect()
    }

    /// `items` are this setting's, filled in.
    pub fn apply(&self, items: Vec<String>, settings: &mut Settings) -> Result<(), Fault> {
        let (place, value) = (self.place, items.first().map_or("", |item| item.trim()));
        let wrong = |wanted: &str| {
            Fault::new(place, format!("`{}` cannot be {}", self.name.text, quoted(value)))
                .suggest(format!("write {wanted}"))
        };
        let word = fold(value);
        let positive = "a whole number above 0";
        match self.key {
            Key::Animator => settings.animators = animators(&items, place)?,
            Key::Timeout if word == "none" => settings.timeout = None,
            Key::Timeout => {
                let limit = Some(duration(value, place)?).filter(|limit| !limit.is_zero());
                settings.timeout = Some(limit.ok_or_else(|| wrong("`none` for no limit"))?);
            }
            Key::Retries => {
                settings.retries = value.parse().map_err(|_| wrong("a whole number"))?
            }
            Key::Once => settings.once = word.parse().map_err(|_| wrong("`true` or `false`"))?,
            Key::Concurrency => {
                let most: NonZeroUsize = value.parse().map_err(|_| wrong(positive))?;
                settings.concurrency = most.get();
            }
            Key::MaxActivations => {
                let most: NonZeroU64 = value.parse().map_err(|_| wrong(positive))?;
                settings.max_activations = most.get();
            }
            Key::OnFailure if word == "propagate" => settings.on_failure = OnFailure::Propagate,
            Key::OnFailure if word == "resume" => settings.on_failure = OnFailure::Resume,
            Key::OnFailure => return Err(wrong("`propagate` or `resume`")),
            Key::Choices => settings.choices = choices(&items, place)?,
        }
        Ok(())
    }
}

fn key(name: &Word) -> Result<Key, Fault> {
    let folded = fold(&name.text);
    if ABSENT.contains(&folded.as_str()) {
        return Err(absent(name.place, &format!("the setting `{folded}`")).suggest("remove it"));
    }
    let key = KEYS.into_iter().find(|(known, _)| *known == folded).map(|(_, key)| key);
    key.ok_or_else(|| {
        Fault::new(name.place, format!("there is no setting {}", quoted(&name.text)))
            .respell(&folded, known_names())
            .or_suggest(format!("the settings are {}", listed(KEYS.map(|(name, _)| name))))
    })
}

pub fn animators(names: &[impl AsRef<str>], place: Place) -> Result<Vec<Animator>, Fault> {
    let known = "use `python`, `shell` or `human`";
    let animator = |name: &str| match fold(name.trim()).as_str() {
        "python" => Ok(Animator::Python),
        "shell" => Ok(Animator::Shell),
        "human" => Ok(Animator::Human),
        agent if AGENTS.contains(&agent) => {
            Err(absent(place, &format!("the animator `{agent}`")).suggest(known))
        }
        _ => Err(Fault::new(place, format!("there is no animator {}", quoted(name)))
            .respell(name, ["python", "shell", "human"])
            .or_suggest(known)),
    };
    names.iter().map(|name| animator(name.as_ref())).collect()
}

fn choices(items: &[String], place: Place) -> Result<Vec<String>, Fault> {
    let mut seen = HashSet::new();
    let choice = |item: &String| {
        let item = item.trim();
        let why = match item {
            "" => "a choice cannot be empty".to_owned(),
            _ if item.contains('\n') => format!("the choice {} is not one line", quoted(item)),
            _ if !seen.insert(fold(item)) => format!("the choice {} is listed twice", quoted(item)),
            _ => return Ok(item.to_owned()),
        };
        Err(Fault::new(place, why).suggest("list them with commas between: `accept, return`"))
    };
    items.iter().map(choice).collect()
}
