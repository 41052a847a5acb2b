//! An item as a file: a few lines for people, then a `json` inset for the runtime.

use std::fs;
use std::path::Path;

use anyhow::Context;
use serde_json::{Value as Json, json};

use super::backlog::Stale;
use super::overwrite;
use crate::language::{last_json_inset, parse_message};
use crate::model::{
    Body, EntityName, FORMAT, GardenPath, Item, ItemKey, Ledger, Message, Name, ReturnTo, Stage,
    folder, json_fault, limit, plain_text,
};
use crate::workspace::{Layout, read_text};

const FENCE: &str = "\n```json\n";

pub(super) fn path(item: &Item) -> GardenPath {
    path_of(item.key(), item.entity(), place_in_line(item))
}

/// `None` unless it is in a hopper or an inbox.
pub(super) fn place_in_line(item: &Item) -> Option<u64> {
    match item {
        Item::Message(message) if message.remote.is_some() => None,
        Item::Message(message) if matches!(message.stage, Stage::Ready | Stage::Started { .. }) => {
            Some(message.order)
        }
        Item::Ask(ask) => Some(ask.order),
        _ => None,
    }
}

pub(super) fn path_of(key: ItemKey, entity: &EntityName, order: Option<u64>) -> GardenPath {
    let waiting = |kind: &str, id: u64| format!("{}/{kind}-{id:016x}.md", folder::WAITING);
    entity.file(&match (key, order) {
        (ItemKey::Message(id), Some(order)) => format!("{}/{order:09}-{id}.md", folder::HOPPER),
        (ItemKey::Ask(id), _) => format!("{}/{:09}-{id}.md", folder::INBOX, order.unwrap_or(0)),
        (ItemKey::Message(id), None) => waiting("message", id.0),
        (ItemKey::Frame(id), _) => waiting("frame", id.0),
        (ItemKey::Return(to), _) => waiting(&format!("return-{}", to.call), to.frame.0),
        (ItemKey::Ledger(id), _) => waiting("spending", id.0),
        (ItemKey::Run(id), _) => waiting("run", id.0),
        (ItemKey::Text(digest), _) => waiting("method", digest.0),
        (ItemKey::Mark(digest), _) => waiting("mark", digest.0),
        (ItemKey::Letter(digest), _) => waiting("letter", digest.0),
    })
}

pub fn write(root: &Path, item: &Item) -> anyhow::Result<()> {
    let path = path(item);
    overwrite(&path.under(root), render(item)?).with_context(|| format!("cannot write {path}"))
}

/// What agents spent on the last day that any ran, read without opening the garden.
pub fn day_ledger<'a>(
    root: &Path,
    mut entities: impl Iterator<Item = &'a EntityName>,
) -> Option<Ledger> {
    entities.find_map(|entity| {
        let wanted = Some(ItemKey::Ledger(Ledger::day_id()));
        let (_, path) = list(root, entity).find(|(key, _)| *key == wanted)?;
        match parse(&read_text(&path.under(root), limit::PROGRAM_BYTES).ok()?, entity).ok()? {
            (Item::Ledger(ledger), _) => Some(Ledger::clone(&ledger)),
            _ => None,
        }
    })
}

/// An entity's item files, each with the key that its name gives.
pub(super) fn list(
    root: &Path,
    entity: &EntityName,
) -> impl Iterator<Item = (Option<ItemKey>, GardenPath)> {
    folder::OF_ITEMS.into_iter().flat_map(move |kept| {
        let files = fs::read_dir(entity.folder(root).join(kept)).into_iter().flatten().flatten();
        let names = files.filter_map(|file| file.file_name().into_string().ok());
        let names = names.filter(|name| folder::is_item_file(name));
        names.map(move |name| (key(kept, &name), entity.file(&format!("{kept}/{name}"))))
    })
}

/// A file that the runtime named.
pub struct ItemFile<'a> {
    pub entity: &'a EntityName,
    key: Option<ItemKey>,
    pub(super) path: GardenPath,
}

impl<'a> ItemFile<'a> {
    /// Those that `entity` has in one of its folders.
    pub fn all(layout: &Layout, entity: &'a EntityName, kept: &str) -> impl Iterator<Item = Self> {
        let names = layout.names_in(entity, kept);
        (0..names.len()).filter_map(move |place| {
            let name = Some(&names[place]).filter(|name| folder::is_item_file(name))?;
            let path = GardenPath::new(&[entity.as_str(), kept, name].join("/"));
            Some(Self { entity, key: key(kept, name), path })
        })
    }

    pub(super) fn key_among(&self, stale: &Stale) -> Option<ItemKey> {
        self.key.filter(|key| stale.contains_key(key))
    }

    pub(super) fn read(&self, root: &Path) -> Result<(Item, EntityName), Unreadable> {
        let text = read_text(&self.path.under(root), limit::OUTPUT_BYTES as usize)?;
        parse(&text, self.entity)
    }
}

/// The inverse of [`path`].
fn key(folder: &str, name: &str) -> Option<ItemKey> {
    let (kind, id) = name.strip_suffix(".md")?.rsplit_once('-')?;
    Some(match (folder, kind) {
        (folder::HOPPER, _) | (_, "message") => ItemKey::Message(id.parse().ok()?),
        (folder::INBOX, _) => ItemKey::Ask(id.parse().ok()?),
        (_, "frame") => ItemKey::Frame(id.parse().ok()?),
        (_, "spending") => ItemKey::Ledger(id.parse().ok()?),
        (_, "run") => ItemKey::Run(id.parse().ok()?),
        (_, "method") => ItemKey::Text(id.parse().ok()?),
        (_, "letter") => ItemKey::Letter(id.parse().ok()?),
        (_, "mark") => ItemKey::Mark(id.parse().ok()?),
        _ => ItemKey::Return(ReturnTo {
            frame: id.parse().ok()?,
            call: kind.strip_prefix("return-")?.parse().ok()?,
        }),
    })
}

pub fn render(item: &Item) -> serde_json::Result<String> {
    let mut inset = json!({ "format": FORMAT, "item": serde_json::to_value(item)? });
    let head = match item {
        Item::Message(message) if message.remote.is_some() => {
            format!("Have {} do {}", message.lane(), message.call.clipped())
        }
        Item::Message(message) => match editable(message) {
            // The Do is then the only copy, so an edit to it counts.
            Some(statement) => {
                if let Some(fields) = inset["item"]["message"].as_object_mut() {
                    fields.retain(|field, _| field != "method" && field != "args");
                }
                statement
            }
            None => format!("Do {}", message.labelled().clipped()),
        },
        Item::Ask(ask) => format!(
            "{}\n\nTo answer: `garden answer {}`",
            ask.text.relative().trim(),
            ask.id.short()
        ),
        Item::Frame(frame) if frame.failed => {
            format!("A call to `{}` that failed, kept for `garden retry`.", frame.call.method)
        }
        Item::Frame(frame) => {
            format!("`{}` waits for its calls to return.", frame.resume.label(&frame.call.method))
        }
        Item::Return(_) => "A reply that waits for the rest of its join.".into(),
        Item::Run(run) => format!("Run {} is not over.", run.id.short()),
        Item::Text(text) => {
            format!("A method of {}, as it was when a call to it began.", text.file)
        }
        Item::Ledger(ledger) => format!("Agents have spent {}.", ledger.spent),
        Item::Letter(letter) => format!("A letter to {}, in the outbox.", letter.to),
        Item::Mark(_) => "Remembered, so that it is not acted on twice.".into(),
    };
    Ok(format!("{head}\n{FENCE}{inset:#}\n```\n"))
}

/// The message as a Do, if reading that Do gives the message back exactly.
fn editable(message: &Message) -> Option<String> {
    let statement = format!("Do {}", message.call);
    let is_new = matches!(message.body, Body::New | Body::Suggesting(_));
    (is_new && parse_message(&statement).as_ref() == Ok(&message.call)).then_some(statement)
}

#[derive(Debug)]
pub enum Unreadable {
    Newer(u64),
    Because(String),
}

impl<E: ToString> From<E> for Unreadable {
    fn from(error: E) -> Self {
        Self::Because(error.to_string())
    }
}

/// The item as `entity`'s own, and the entity that it was written for.
pub fn parse(text: &str, entity: &EntityName) -> Result<(Item, EntityName), Unreadable> {
    let text = plain_text(text);
    let (head, inset) = last_json_inset(&text).ok_or("it has no json inset")?;
    let trimmed = || {
        let inset = inset.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        serde_json::from_str(&inset).map_err(|error| {
            format!("line {} of its inset: {}", error.line(), json_fault(&inset, &error))
        })
    };
    let mut inset: Json = serde_json::from_str(inset).or_else(|_| trimmed())?;
    match inset["format"].as_u64().ok_or("it names no format")? {
        format if format > FORMAT.into() => return Err(Unreadable::Newer(format)),
        _ => {}
    }
    let mut item = inset["item"].take();
    let kind_and_fields = item.as_object_mut().and_then(|item| item.iter_mut().next());
    let (kind, fields) = kind_and_fields.ok_or("it holds no item")?;
    let fields = fields.as_object_mut().ok_or("it holds no item")?;
    if kind == "message" && !fields.contains_key("method") {
        let call = parse_message(head)?;
        fields.extend([("method".into(), json!(call.method)), ("args".into(), json!(call.args))]);
    }
    let written_in = fields.insert("entity".into(), json!(entity)).unwrap_or_default();
    let mut item: Item = serde_json::from_value(item)?;
    // The items of one entity share its name.
    item.visit_names(&mut |name| match name {
        Name::Entity(name) if name == entity => name.clone_from(entity),
        _ => {}
    });
    Ok((item, serde_json::from_value(written_in)?))
}
