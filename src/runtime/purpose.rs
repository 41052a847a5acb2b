//! What a short command is for, and so how much of the garden it has to read.

use std::collections::{BTreeSet, HashSet};

use super::ids;
use crate::language::{Garden, parse_message};
use crate::model::{ActivationId, AskKind, EntityName, Item, fold, folder};
use crate::protocol::Request;
use crate::protocol::request::Brief;
use crate::store::{ItemFile, Journal};
use crate::workspace::Layout;

/// A runtime that has a narrower one than `Any` must be asked nothing else.
#[derive(Clone, PartialEq)]
pub enum Purpose {
    Any,
    /// Reads everything, and changes nothing.
    Look,
    /// Reads the journal alone.
    History,
    /// Reads the open decisions and notices, and the messages that they are about.
    Inbox,
    /// Reads the journal, and the program of the activation with this ID.
    Show(String),
    /// Reads the program of the entity of this name.
    Brief(String),
    /// Reads that, the keys that the entity has seen, and any notice that could suggest the message.
    Send(String),
}

impl Purpose {
    pub fn of(request: &Request) -> Self {
        // Its text may suggest a message to any entity.
        let is_notice = |text| parse_message(text).is_ok_and(|it| fold(&it.method) == "receive");
        match request {
            Request::History(_) => Self::History,
            Request::Inbox(_) => Self::Inbox,
            Request::Show(show) => Self::Show(show.id.clone()),
            Request::Brief(Brief(message)) => Self::Brief(message.entity.clone()),
            Request::Chirp(chirp) if !is_notice(&chirp.message.statement) => {
                Self::Send(chirp.message.entity.clone())
            }
            _ => Self::Any,
        }
    }

    /// The folders whose programs it reads: those that its entity's name could mean, and those
    /// above them, for their configs.
    pub(super) fn programs<'a>(&self, layout: &'a Layout, journal: &Journal) -> HashSet<&'a str> {
        let name = match self {
            Self::Show(id) => entity_of(journal, id),
            Self::Brief(name) | Self::Send(name) => {
                Some(EntityName::new(name.trim().trim_end_matches('/')))
            }
            _ => None,
        };
        let Some(leaf) = name.map(|name| fold(name.leaf())) else { return HashSet::new() };
        let named = layout
            .folders()
            .filter(|path| path.rsplit('/').next().map(fold).as_ref() == Some(&leaf));
        let with_those_above =
            |path: &'a str| path.match_indices('/').map(move |(end, _)| &path[..end]).chain([path]);
        named.flat_map(with_those_above).collect()
    }

    /// The item files that it reads. `None` if a dropped file is ahead of its message.
    pub(super) fn files<'a>(
        &self,
        layout: &Layout,
        garden: &'a Garden,
        unread: &'a [EntityName],
    ) -> Option<Vec<ItemFile<'a>>> {
        if !matches!(self, Self::Inbox | Self::Send(_)) {
            return Some(Vec::new());
        }
        let entities = garden.homes().chain(unread);
        let mut files: Vec<_> =
            entities.flat_map(|it| ItemFile::all(layout, it, folder::INBOX)).collect();
        let mut with_more: BTreeSet<_> = files.iter().map(|file| file.entity).collect();
        if let Self::Send(name) = self {
            let entity = &garden.resolve(None, name).ok()?.name;
            if has_drops(layout, entity) {
                return None;
            }
            // The last in line, which may have been put there by hand.
            files.extend(ItemFile::all(layout, entity, folder::HOPPER).last());
            with_more = [entity].into();
        }
        files.extend(
            with_more.into_iter().flat_map(|it| ItemFile::all(layout, it, folder::WAITING)),
        );
        Some(files)
    }

    /// Whether this notice could take its message into a run, whose items may be anywhere.
    pub(super) fn may_continue(&self, item: &Item, garden: &Garden) -> bool {
        matches!((self, item), (Self::Send(name), Item::Ask(ask))
            if matches!(&ask.kind, AskKind::Notice { suggests: Some(chirp), .. }
                if garden.resolve(None, name).is_ok_and(|it| it.name == chirp.entity)))
    }
}

pub(super) fn has_drops(layout: &Layout, entity: &EntityName) -> bool {
    layout.names_in(entity, folder::HOPPER).iter().any(|name| folder::is_intake(name))
}

fn entity_of(journal: &Journal, typed: &str) -> Option<EntityName> {
    let id: ActivationId = journal.activations_in(&ids::range(typed).ok()?).ok()?.pop()?;
    Some(journal.record_of(id).ok()??.moment?.activation?.entity)
}
