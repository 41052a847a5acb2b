//! Entities whose folders have been renamed or moved, and what that makes of stored names.

use std::collections::HashMap;
use std::sync::Arc;

use super::{
    Body, Call, Caller, Captured, Change, Chirp, Content, EntityName, GardenPath, Item, Mark,
    Piece, Record, Reply, Value,
};

/// Each entity's present name, by one that it had.
#[derive(Clone, Default, PartialEq)]
pub struct Renames(pub HashMap<EntityName, EntityName>);

impl Renames {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn path(&self, path: &GardenPath) -> GardenPath {
        let path_text = path.as_str();
        let mut folders = path_text.rmatch_indices('/').map(|(at, _)| at);
        let moved = folders.find_map(|at| {
            Some(self.0.get(&EntityName::new(&path_text[..at]))?.file(&path_text[at + 1..]))
        });
        moved.unwrap_or_else(|| path.clone())
    }

    pub fn item(&self, item: &mut Item) {
        if let Item::Mark(mark) = item {
            if let Some(now) = self.0.get(&mark.entity) {
                *mark = mark.moved(&mark.entity, now).into();
            }
            return;
        }
        item.visit_names(&mut |name| match name {
            Name::Entity(entity) => *entity = self.0.get(entity).unwrap_or(entity).clone(),
            Name::Path(path) => *path = self.path(path),
        });
    }

    pub fn record(&self, record: &mut Record) {
        if self.is_empty() {
            return;
        }
        for change in &mut record.changes {
            if let Change::Put(item) = change {
                self.item(item);
            }
        }
        let effects = record.effects.iter_mut().map(|effect| &mut effect.path);
        let replies = record.replies.iter_mut().map(|(path, _)| path);
        effects.chain(replies).chain(&mut record.taken).for_each(|path| *path = self.path(path));
    }
}

impl Mark {
    /// A file trigger's marks end in the paths that it has seen, which move with its entity.
    pub fn moved(&self, from: &EntityName, to: &EntityName) -> Self {
        let name = self.name.replacen(&format!("\": {from}/"), &format!("\": {to}/"), 1);
        Self { entity: to.clone(), name, value: self.value.clone() }
    }
}

pub enum Name<'a> {
    Entity(&'a mut EntityName),
    Path(&'a mut GardenPath),
}

type Visit<'a> = &'a mut dyn FnMut(Name);

impl Item {
    /// Every entity and file that it needs to go on.
    pub fn visit_names(&mut self, visit: Visit) {
        let entity = match self {
            Self::Message(message) => {
                let message = Arc::make_mut(message);
                in_call(&mut message.call, visit);
                in_caller(&mut message.caller, visit);
                match &mut message.body {
                    Body::Resume(at) => at.results.values_mut().for_each(|it| in_reply(it, visit)),
                    Body::Suggesting(chirp) => in_chirp(chirp, visit),
                    Body::New | Body::Unreadable { .. } => {}
                }
                if let Some(held) = &mut message.held {
                    if let Captured::Spilled { file, .. } = &mut held.finished.stdout {
                        visit(Name::Path(file));
                    }
                    held.finished.effects.iter_mut().for_each(|it| visit(Name::Path(&mut it.path)));
                }
                &mut message.entity
            }
            Self::Frame(frame) => {
                let frame = Arc::make_mut(frame);
                in_call(&mut frame.call, visit);
                in_caller(&mut frame.caller, visit);
                frame.resume.results.values_mut().for_each(|reply| in_reply(reply, visit));
                &mut frame.entity
            }
            Self::Return(returned) => {
                let returned = Arc::make_mut(returned);
                in_reply(&mut returned.reply, visit);
                &mut returned.entity
            }
            Self::Ask(ask) => {
                let ask = Arc::make_mut(ask);
                in_value(&mut ask.text, visit);
                if let super::AskKind::Notice { suggests: Some(chirp), .. } = &mut ask.kind {
                    in_chirp(chirp, visit);
                }
                &mut ask.entity
            }
            Self::Run(run) => {
                let run = Arc::make_mut(run);
                run.reply.iter_mut().for_each(|reply| in_reply(reply, visit));
                &mut run.entity
            }
            Self::Text(text) => &mut Arc::make_mut(text).entity,
            Self::Mark(mark) => &mut Arc::make_mut(mark).entity,
            Self::Ledger(ledger) => &mut Arc::make_mut(ledger).entity,
            Self::Letter(letter) => {
                let letter = Arc::make_mut(letter);
                letter.content.visit_paths(|path| visit(Name::Path(path)));
                &mut letter.entity
            }
        };
        visit(Name::Entity(entity));
    }
}

impl Content {
    /// The files that go with it.
    pub fn visit_paths(&mut self, mut visit: impl FnMut(&mut GardenPath)) {
        let visit: Visit = &mut |name| {
            if let Name::Path(path) = name {
                visit(path);
            }
        };
        match self {
            Self::Call(remote) => {
                in_call(&mut remote.call, visit);
                remote.suggests.iter_mut().for_each(|chirp| in_chirp(chirp, visit));
            }
            Self::Return(returned) => in_reply(&mut returned.reply, visit),
            Self::Terms(_) | Self::Cancel(_) | Self::Standing { .. } => {}
        }
    }
}

fn in_chirp(chirp: &mut Chirp, visit: Visit) {
    visit(Name::Entity(&mut chirp.entity));
    in_call(&mut chirp.call, visit);
}

fn in_call(call: &mut Call, visit: Visit) {
    call.args.values_mut().for_each(|value| in_value(value, visit));
}

fn in_value(value: &mut Value, visit: Visit) {
    let Value::Located(pieces) = value else { return };
    for piece in Arc::make_mut(pieces) {
        if let Piece::Path(path) = piece {
            visit(Name::Path(path));
        }
    }
}

fn in_caller(caller: &mut Caller, visit: Visit) {
    caller.carried.iter_mut().for_each(|reply| in_reply(reply, visit));
}

fn in_reply(reply: &mut Reply, visit: Visit) {
    reply.file.iter_mut().for_each(|file| visit(Name::Path(file)));
}
