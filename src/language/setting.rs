//! The lines of a `settings` inset.

use std::convert::Infallible;

use super::code::Inset;
use super::cursor::Word;
use super::field::Field;
use super::pattern::{STAND_IN, Syntax};
use super::scope::of_cast;
use super::{Fault, Moustache, Names, Template};
use crate::model::{Args, GardenPath, Place, fold};

pub const SETTINGS: &str = "settings";
pub const GATE: &str = "gate";

const KEYS: [(&str, Key); 22] = [
    ("animator", Key::Animator),
    ("model", Key::Model),
    ("workdir", Key::Workdir),
    ("worktree", Key::Worktree),
    ("writes", Key::Writes),
    ("timeout", Key::Timeout),
    ("retries", Key::Retries),
    ("choices", Key::Choices),
    ("about", Key::About),
    ("budget", Key::Budget),
    ("price", Key::Price),
    ("sends", Key::Sends),
    ("once", Key::Once),
    ("concurrency", Key::Concurrency),
    ("on-failure", Key::OnFailure),
    ("daily-budget", Key::DailyBudget),
    ("max-agents", Key::MaxAgents),
    ("max-activations", Key::MaxActivations),
    ("max-agent-activations", Key::MaxAgentActivations),
    ("exposes", Key::Exposes),
    ("name", Key::Name),
    ("nats", Key::Nats),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Animator,
    Model,
    Workdir,
    Worktree,
    Writes,
    Sends,
    Timeout,
    Retries,
    Once,
    Concurrency,
    OnFailure,
    Choices,
    About,
    Budget,
    DailyBudget,
    Price,
    MaxAgents,
    MaxActivations,
    MaxAgentActivations,
    Exposes,
    Name,
    Nats,
}

/// How much a `settings` inset applies to.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Reach {
    Segment,
    Entity,
    Garden,
}

#[derive(Debug)]
pub struct Setting {
    pub key: Key,
    pub name: Word,
    pub items: Vec<Template>,
    pub file: GardenPath,
    pub place: Place,
}

impl Key {
    /// The least that it can be set for.
    fn reach(self) -> Reach {
        match self {
            Self::DailyBudget | Self::MaxAgents | Self::Name | Self::Nats => Reach::Garden,
            Self::Concurrency
            | Self::MaxActivations
            | Self::MaxAgentActivations
            | Self::Exposes => Reach::Entity,
            _ => Reach::Segment,
        }
    }
}

/// The fault for a word that may be a setting in the wrong place, if it is the name of one.
pub fn misplaced_setting(name: &str, fault: impl FnOnce() -> Fault) -> Option<Fault> {
    let name = fold(name).replace('_', "-");
    match KEYS.iter().find(|(known, _)| *known == name)?.1 {
        // These are ordinary words too, and without them less happens, never more.
        Key::Name => None,
        Key::Nats | Key::Exposes => Some(fault().softened()),
        _ => Some(fault()),
    }
}

/// Reads the `settings` insets of one segment or config.
pub fn read<'a>(
    insets: impl IntoIterator<Item = &'a Inset>,
    file: &GardenPath,
    reach: Reach,
    names: &Names,
) -> (Vec<Setting>, Vec<Fault>) {
    let (mut settings, mut faults) = (Vec::<Setting>::new(), Vec::new());
    for field in insets.into_iter().flat_map(|inset| Field::all(inset, "setting")) {
        match field.and_then(|field| Setting::parse(field.without_comment(), file, reach, names)) {
            Ok(Setting { key, name, .. }) if settings.iter().any(|other| other.key == key) => {
                faults.push(set_twice(&name));
            }
            Ok(setting) => settings.push(setting),
            Err(fault) => faults.push(fault),
        }
    }
    (settings, faults)
}

pub fn set_twice(name: &Word) -> Fault {
    Fault::new(name.place, format!("`{}` is set twice", name.text)).suggest("remove one of them")
}

impl Setting {
    fn parse(field: Field, file: &GardenPath, reach: Reach, names: &Names) -> Result<Self, Fault> {
        let key = field.key(&KEYS, "setting")?;
        if reach < key.reach() {
            let one = if reach == Reach::Segment { "segment" } else { "entity" };
            let config = if key.reach() == Reach::Entity { "config.md or " } else { "" };
            let why = format!("`{}` cannot be set for one {one}", field.name.text);
            let fault = Fault::new(field.name.place, why);
            return Err(fault.suggest(format!("set it in {config}garden.md")));
        }
        let items = match key {
            Key::Animator | Key::Choices | Key::Writes | Key::Sends | Key::About => {
                field.list(names)
            }
            Key::Exposes | Key::Nats => field.list(names),
            Key::Worktree => field.around("from", names),
            _ => vec![field.whole(names)],
        };
        Ok(Self { key, place: field.place(), name: field.name, items, file: file.clone() })
    }

    /// Whether it is the word `none`. A value that reads `none` is only a name.
    pub fn is_none(&self) -> bool {
        matches!(&self.items[..], [only] if only.literal().is_some_and(|word| fold(word) == "none"))
    }

    pub fn fill<E>(
        &self,
        mut value: impl FnMut(&Moustache) -> Result<String, E>,
    ) -> Result<Vec<String>, E> {
        let is_glob = matches!(self.key, Key::Writes | Key::About);
        let syntax = if is_glob { Syntax::Glob } else { Syntax::Text };
        self.items.iter().map(|item| syntax.fill(item, &mut value)).collect()
    }

    /// Its items, if the casts alone decide them.
    pub fn constant(&self, casts: &Args) -> Option<Vec<String>> {
        self.fill(|moustache| of_cast(casts, moustache).ok_or(())).ok()
    }

    /// Its items with stand-ins for their values, if the text around those can be wrong by itself.
    pub fn sketch(&self) -> Option<Vec<String>> {
        let Ok(items) = self.fill(|_| Ok::<_, Infallible>(STAND_IN.to_owned()));
        matches!(self.key, Key::Writes | Key::About | Key::Workdir | Key::Worktree).then_some(items)
    }
}
