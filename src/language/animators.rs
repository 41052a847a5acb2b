//! The animators that a garden can name: the built-in ones, and its `# Animator` facets.

use super::code::{self, Inset};
use super::cursor::Word;
use super::field::Field;
use super::markdown::{Kind, Page, Row};
use super::setting::{GATE, SETTINGS, set_twice};
use super::spelling::{listed, quoted};
use super::{Fault, Names, OwnAnimator, OwnAnimators, Protocol};
use crate::model::{Animator, GardenPath, Place, fold};

const BUILT_IN: [(&str, Animator); 7] = [
    ("python", Animator::Python),
    ("shell", Animator::Shell),
    ("human", Animator::Human),
    ("claude", Animator::Claude),
    ("codex", Animator::Codex),
    ("gemini", Animator::Gemini),
    ("opencode", Animator::Opencode),
];
/// What the log calls a step that no animator ran.
const LOGGED: [&str; 2] = ["builtin", "none"];
const KEYS: [(&str, usize); 3] = [("command", 0), ("reads", 1), ("protocol", 2)];
const KIND: &str = "animator setting";

pub fn every_animator(own: &OwnAnimators) -> impl Iterator<Item = Animator> {
    let own = own.values().map(|own| Animator::Own(own.name[..].into()));
    BUILT_IN.into_iter().map(|(_, animator)| animator).chain(own)
}

pub fn named(
    names: &[impl AsRef<str>],
    own: &OwnAnimators,
    place: Place,
) -> Result<Vec<Animator>, Fault> {
    let animator = |name: &str| {
        let folded = fold(name.trim());
        let built_in = BUILT_IN.into_iter().find(|(known, _)| *known == folded).map(|(_, it)| it);
        let defined = || own.get(&folded).map(|own| Animator::Own(own.name[..].into()));
        built_in.or_else(defined).ok_or_else(|| {
            let own = || own.values().map(|own| own.name.as_str());
            let names = || BUILT_IN.into_iter().map(|(name, _)| name).chain(own());
            Fault::new(place, format!("there is no animator {}", quoted(name)))
                .respell(name, names())
                .or_suggest(format!("use {}, or define it in garden.md", listed(names())))
        })
    };
    names.iter().map(|name| animator(name.as_ref())).collect()
}

/// The name in the title `Animator NAME`.
fn title(row: &Row) -> Option<Word> {
    let mut title = row.title();
    let name = title.keyword("animator").then(|| title.name("").ok())??;
    title.at_end().then_some(name)
}

/// An `# Animator` facet.
pub struct Facet<'a> {
    pub name: Word,
    /// How many rows it has.
    pub length: usize,
    insets: Vec<&'a Inset>,
}

impl<'a> Facet<'a> {
    pub fn at(page: &'a Page, index: usize) -> Option<Self> {
        let Kind::Heading { depth } = page.rows[index].kind else { return None };
        let name = title(&page.rows[index])?;
        let is_inside = |row: &&Row| match row.kind {
            Kind::Heading { depth: next } => next > depth && title(row).is_none(),
            _ => true,
        };
        let body = page.rows[index + 1..].iter().take_while(is_inside);
        let insets = body.clone().filter_map(|row| match row.kind {
            Kind::Fence(fence) => Some(&page.fences[fence]).filter(|it| it.language == SETTINGS),
            _ => None,
        });
        Some(Self { name, length: 1 + body.count(), insets: insets.collect() })
    }

    /// Stands for a facet that has an error, so that each use of its name is not another. The
    /// error holds every entity, so this never runs.
    pub fn placeholder(&self) -> OwnAnimator {
        let name = self.name.text.clone();
        OwnAnimator { name, command: String::new(), reads: None, protocol: Protocol::Acp }
    }

    /// `earlier` are the animators that are defined above it.
    pub fn read(&self, earlier: &OwnAnimators, names: &Names) -> Result<OwnAnimator, Fault> {
        let Word { text: name, place } = &self.name;
        if named(&[name], earlier, *place).is_ok() || LOGGED.contains(&fold(name).as_str()) {
            let fault = Fault::new(*place, format!("there is already an animator `{name}`"));
            return Err(fault.suggest("choose another name"));
        }
        let mut fields: [Option<Field>; KEYS.len()] = Default::default();
        for field in self.insets.iter().flat_map(|inset| Field::all(inset, KIND)) {
            let field = field?;
            if fields[field.key(&KEYS, KIND)?].replace(field.clone()).is_some() {
                return Err(set_twice(&field.name));
            }
        }
        let [command, reads, protocol] = fields;
        let word = |field: Field| {
            let field = field.without_comment();
            (fold(field.whole(names).literal().unwrap_or_default()), field.place())
        };
        let protocol = match protocol.map(word) {
            None => Protocol::Plain,
            Some((word, _)) if word == "acp" => Protocol::Acp,
            Some((word, _)) if word == "embedded" => Protocol::Embedded,
            Some((word, place)) => {
                let fault = Fault::new(place, format!("there is no protocol {}", quoted(&word)));
                return Err(
                    fault.suggest("write `acp` or `embedded`, or leave it out for standard input")
                );
            }
        };
        let reads = reads.map(word).map(|(word, place)| language(word, place, protocol));
        let command = match (command.filter(|command| !command.value.at_end()), protocol) {
            (None, Protocol::Embedded) => String::new(),
            (Some(command), Protocol::Embedded) => {
                let fault = Fault::new(command.place(), "an embedded animator has no command");
                return Err(fault.suggest("remove `command` or `protocol`"));
            }
            (Some(command), _) => literal_command(&command, names)?,
            (None, _) => {
                let fault = Fault::new(*place, format!("the animator `{name}` has no command"));
                return Err(fault.suggest("give it a `settings` inset with `command: …`"));
            }
        };
        Ok(OwnAnimator { name: name.clone(), command, reads: reads.transpose()?, protocol })
    }
}

fn literal_command(command: &Field, names: &Names) -> Result<String, Fault> {
    match command.whole(names).moustaches().next() {
        Some(moustache) => {
            Err(Fault::new(moustache.place, "an animator's command takes no moustaches")
                .suggest("values reach it on standard input; write `\\{{` for braces"))
        }
        None => {
            // Only for its faults, which name no file.
            let inset = [command.as_shell()];
            let (_, faults) = code::prepare(Animator::Shell, &GardenPath::new(""), &inset, names);
            let text = command.value.rest.trim().replace("\\{{", "{{");
            faults.into_iter().next().map_or(Ok(text), Err)
        }
    }
}

fn language(word: String, place: Place, protocol: Protocol) -> Result<String, Fault> {
    if protocol == Protocol::Acp {
        let fault = Fault::new(place, "an ACP agent reads the brief, and not insets");
        Err(fault.suggest("remove `reads` or `protocol`"))
    } else if ["", SETTINGS, GATE].contains(&word.as_str()) || word.contains([' ', '\t', ',']) {
        let fault = Fault::new(place, format!("`reads` cannot be {}", quoted(&word)));
        Err(fault.suggest("write the language of its insets, such as `sql`"))
    } else {
        Ok(word)
    }
}
