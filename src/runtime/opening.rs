//! Reads a garden at a start: all of it, or the part that a short command needs.
//!
//! A part will do only when there is nothing to catch up with. At any sign of a crash, a renamed
//! entity, a file to mend or a time that has come, all is read.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow};
use jiff::Timestamp;

use super::programs::Programs;
use super::purpose::has_drops;
use super::{Options, Purpose};
use crate::contract::lower;
use crate::engine::Engine;
use crate::language::{Garden, GardenSource};
use crate::model::{Change, EntityName, GardenPath, Item, Seq, Stage};
use crate::store::{self, Fingerprint, Journal, Lock, Recovered, Store};
use crate::workspace::{Depth, Layout, together};

pub(super) struct Opened {
    pub programs: Programs,
    pub garden: Garden,
    pub recovered: Recovered,
    pub extent: Extent,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// Everything, for a look that has nothing to catch up with.
    Settled,
    /// No item that was left unread is at this place in line, or after it.
    Part {
        next_order: u64,
    },
}

impl Extent {
    /// Takes the census, or else gives the fingerprint of the items that no census has counted.
    pub fn account(
        self,
        engine: &mut Engine,
        journal: &mut Journal,
    ) -> Result<Option<Fingerprint>> {
        match self {
            Self::Whole => journal.take_census(engine.state().items()).map(|()| None),
            Self::Settled => journal.pass_over_census([].into_iter()).map(Some),
            Self::Part { next_order } => {
                engine.number_from(next_order);
                journal.pass_over_census(engine.state().items()).map(Some)
            }
        }
    }
}

pub(super) fn open(options: &Options, lock: Lock) -> Result<Opened> {
    let root = &options.root;
    let (store, written_through) = Store::open(root, lock)?;
    let stop = store.journal.last_stop()?.filter(|_| options.swaps.is_empty());
    if let Some(next_order) = stop
        && let Some((garden, items)) = part(options, &store)
    {
        let (programs, recovered) = (Programs::new(options), store.with(items));
        return Ok(Opened { programs, garden, recovered, extent: Extent::Part { next_order } });
    }
    let layout = Layout::of(root, Depth::Whole);
    let source = layout.source(|_| true);
    let mut programs = Programs::new(options);
    let (garden, mut recovered) = programs.watch_while(&layout, source, |source| {
        whole(options, &layout, source, store, written_through)
    })?;
    recovered.warnings.extend(layout.strays());
    let is_due = |change: &Change| matches!(change, Change::Put(item) if needs_attention(item));
    let is_settled = options.purpose == Purpose::Look
        && stop.is_some()
        && !recovered.store.is_behind()
        && recovered.renames.is_empty()
        && !recovered.changes.iter().any(is_due)
        && !garden.entities.keys().any(|entity| has_drops(&layout, entity));
    let extent = if is_settled { Extent::Settled } else { Extent::Whole };
    Ok(Opened { programs, garden, recovered, extent })
}

fn whole(
    options: &Options,
    layout: &Layout,
    source: &GardenSource,
    store: Store,
    written_through: Option<Seq>,
) -> Result<(Garden, Recovered)> {
    let compile = || lower::compile(source, &options.swaps).map_err(|why| anyhow!(why));
    let recover =
        |entities: BTreeSet<&EntityName>| store.recover(layout, &entities, written_through);
    if source.contracts.is_empty() {
        let remote = EntityName::remote();
        let entities = source.entities.iter().map(|entity| &entity.name).chain([&remote]).collect();
        let (recovered, garden) = together(|| recover(entities), compile);
        return Ok((garden?, recovered?));
    }
    // Only compiling tells which entities contracts make.
    let garden = compile()?;
    let recovered = recover(garden.homes().collect())?;
    Ok((garden, recovered))
}

/// `None` unless a part will do.
fn part(options: &Options, store: &Store) -> Option<(Garden, Vec<(Item, GardenPath)>)> {
    let Options { root, purpose, .. } = options;
    match purpose {
        Purpose::Any | Purpose::Look => return None,
        Purpose::History => return Some(Default::default()),
        _ => {}
    }
    let layout = Layout::of(root, Depth::Inboxes);
    let read = || {
        let wanted = purpose.programs(&layout, &store.journal);
        let mut source = layout.source(|folder| wanted.contains(folder));
        // Where no program is read, no name is looked up.
        let unnamed = wanted.is_empty().then(|| std::mem::take(&mut source.unread));
        let garden = source.contracts.is_empty().then(|| Garden::compile(&source, &[]))?.ok()?;
        let unread = unnamed.unwrap_or(source.unread);
        let items = store.glance(&purpose.files(&layout, &garden, &unread)?)?;
        let needs_more = |item| needs_attention(item) || purpose.may_continue(item, &garden);
        (!items.iter().any(|(item, _)| needs_more(item))).then_some((garden, items))
    };
    let (are_noted, part) = together(|| store::are_noted(root, layout.programmed()), read);
    part.filter(|_| are_noted)
}

/// Whether a runtime does something about it as soon as it starts.
fn needs_attention(item: &Item) -> bool {
    let due = match item {
        Item::Message(message) => match message.stage {
            Stage::Started { .. } => return true,
            Stage::Timed(due) => Some(due),
            _ => None,
        },
        Item::Ask(ask) => ask.kind.deadline(),
        _ => None,
    };
    due.is_some_and(|due| due <= Timestamp::now())
}
