//! The files that lay in hoppers at a fork's point, and had not become messages yet.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::Point;
use super::files::is_within;
use crate::language::parse_message;
use crate::model::{
    Body, Call, Change, FileEffect, GardenPath, Item, Message, Record, fold, folder,
};
use crate::store::overwrite;
use crate::workspace::Relocation;

/// A file is taken within this time of being dropped. An older one was moved there later.
const SETTLING: Duration = Duration::from_secs(2);

struct Dropped {
    path: GardenPath,
    text: Arc<str>,
    call: Option<Call>,
}

pub struct Drops {
    point: Point,
    /// Written by effects, and not taken so far.
    written: VecDeque<Dropped>,
    /// Taken after the point.
    late: Vec<Dropped>,
}

pub fn is_one(effect: &FileEffect) -> bool {
    let mut names = effect.path.as_str().rsplit('/');
    names.next().is_some_and(folder::is_dropped_file) && names.next() == Some(folder::HOPPER)
}

impl Dropped {
    fn became(&self, message: &Message) -> bool {
        let is_same = match &self.call {
            None => matches!(message.body, Body::Unreadable { .. }),
            Some(Call { method, args }) => {
                fold(method) == fold(&message.call.method)
                    && args.iter().all(|(name, value)| message.call.args.get(name) == Some(value))
            }
        };
        is_same && self.path.as_str().starts_with(message.entity.file(folder::HOPPER).as_str())
    }
}

impl Drops {
    pub fn new(point: Point) -> Self {
        Self { point, written: VecDeque::new(), late: Vec::new() }
    }

    pub fn note(&mut self, record: &Record, is_past: bool) {
        for FileEffect { path, text, .. } in
            record.effects.iter().filter(|it| is_past && is_one(it))
        {
            let call = parse_message(text).ok();
            self.written.push_back(Dropped { path: path.clone(), text: text.clone(), call });
        }
        let Some(moment) = record.moment.as_ref().filter(|_| record.taken.is_some()) else {
            return;
        };
        let Some(message) = record.changes.iter().find_map(|change| match change {
            Change::Put(Item::Message(message)) => Some(message),
            _ => None,
        }) else {
            return;
        };
        let written = self.written.iter().position(|dropped| dropped.became(message));
        let written = written.and_then(|place| self.written.remove(place));
        let was_there = record.dropped.is_some_and(|at| !self.point.precedes(at))
            && moment.at < self.point.started + SETTLING
            && !matches!(message.body, Body::Unreadable { .. });
        let again = || Dropped {
            path: message.entity.file(&format!("{}/dropped{}.md", folder::HOPPER, message.order)),
            text: format!("Do {}\n", message.call).into(),
            call: None,
        };
        if !is_past {
            self.late.extend(written.or_else(|| was_there.then(again)));
        }
    }

    pub fn restore(self, copy: &Path, moved: &Relocation) -> Result<()> {
        for Dropped { path, text, .. } in self.late.into_iter().chain(self.written) {
            if is_within(copy, &path.under(copy)) {
                overwrite(&path.under(copy), &*moved.text(&text))?;
            }
        }
        Ok(())
    }
}
