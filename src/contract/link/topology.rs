//! Joins responsibilities and gateways into the reactor's graph.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::catalog::Catalog;
use super::course::Draft;
use super::nearby::Nearby;
use super::order::ordered;
use super::trial;
use crate::contract::read::{CALLER, backticked, has_word};
use crate::contract::standing::{ATOMIC, Need, Standing, Subscription};
use crate::contract::{Callee, Kind};
use crate::language::spelling::{LISTED, listed, quoted};
use crate::language::{Fault, is_name_character};

/// A producer and one of its facets.
type Feed<'c> = (usize, &'c str);

/// Who offers each name. A need takes the first of these tables that has it.
#[derive(Default)]
struct Producers<'c> {
    facets: Nearby<&'c str>,
    fields: Nearby<&'c str>,
    nodes: Nearby<&'c str>,
    /// Names that Maintains only has in backticks.
    mentions: Nearby<&'c str>,
    /// The facet that holds a name, in one producer.
    within: HashMap<(usize, &'c str), &'c str>,
}

fn standing<'c>(catalog: &'c Catalog, unit: usize) -> Option<&'c Standing> {
    catalog.units[unit].declaration.standing.as_deref()
}

impl<'c> Producers<'c> {
    fn of(catalog: &'c Catalog) -> Self {
        let mut all = Self::default();
        for (unit, it) in
            (0..catalog.units.len()).filter_map(|at| Some((at, standing(catalog, at)?)))
        {
            let own = &catalog.units[unit];
            for name in IndexSet::from([&*own.declaration.name.text, own.entity.leaf()]) {
                all.nodes.add(catalog, name, unit, ATOMIC);
            }
            let mut offer = |table: &mut Nearby<&'c str>, name: &'c str, facet: &'c str| {
                all.within.entry((unit, name)).or_insert_with(|| {
                    table.add(catalog, name, unit, facet);
                    facet
                });
            };
            it.facets[1..]
                .iter()
                .for_each(|facet| offer(&mut all.facets, &facet.name, &facet.name));
            for facet in &it.facets {
                facet
                    .fields
                    .iter()
                    .for_each(|field| offer(&mut all.fields, &field.name, &facet.name));
            }
            // A mention may be of a field that several facets share, so it means the whole state.
            let mentions = it.facets.iter().flat_map(|facet| backticked(&facet.description));
            mentions.for_each(|name| offer(&mut all.mentions, name, ATOMIC));
        }
        all
    }

    fn node(&self, catalog: &Catalog, from: usize, name: &str) -> Option<usize> {
        match self.nodes.find(catalog, from, name, 2)[..] {
            [(unit, _)] => Some(unit),
            _ => None,
        }
    }

    fn feeds(&self, catalog: &Catalog, from: usize, need: &Need) -> Result<Vec<Feed<'c>>, Fault> {
        let names: Vec<&str> = need.names.iter().flat_map(|name| name.rsplit('.')).collect();
        let cited = cited(&need.text).filter_map(|name| self.node(catalog, from, name));
        let mut feeds = Vec::new();
        for unit in cited.collect::<IndexSet<_>>() {
            let facets = names.iter().filter_map(|&name| {
                let within: &HashMap<(usize, &str), &'c str> = &self.within;
                within.get(&(unit, name)).copied()
            });
            let facets: Vec<&str> = facets.collect();
            feeds.extend(
                if facets.is_empty() { vec![ATOMIC] } else { facets }
                    .into_iter()
                    .map(|it| (unit, it)),
            );
        }
        if !feeds.is_empty() {
            return Ok(feeds);
        }
        let takes_all = has_word(&need.text, &["all", "every", "fan-in"]);
        let most = if takes_all { usize::MAX } else { LISTED + 1 };
        for name in need.names.iter().filter_map(|name| name.rsplit('.').next()) {
            let tables = [&self.facets, &self.fields, &self.nodes, &self.mentions];
            let mut found = tables.iter().map(|table| table.find(catalog, from, name, most));
            let found = found.find(|found| !found.is_empty()).unwrap_or_default();
            if found.len() > 1 && !takes_all {
                let producers =
                    listed(found.iter().map(|feed| &*catalog.units[feed.0].declaration.name.text));
                let message = format!(
                    "{} is left unwired, since each of {producers} maintains it",
                    quoted(name)
                );
                return Err(Fault::warning(need.place, message)
                    .suggest("name those that you mean in this item"));
            }
            feeds.extend(found);
        }
        if feeds.is_empty()
            && !has_word(&need.text, &[CALLER, "caller-provided", "caller-supplied"])
        {
            return Err(Fault::warning(need.place, "no responsibility or gateway maintains this")
                .suggest("name its producer in backticks, or say that the caller gives it"));
        }
        Ok(feeds)
    }
}

/// The words that may name a node, up to where the text turns to what it does not want.
fn cited(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c| !is_name_character(c) && c != '`').filter(|word| !word.is_empty());
    let mut follows_from = false;
    words.take_while(|word| !matches!(*word, "not" | "never")).filter_map(move |word| {
        let is_marked = follows_from || word.contains(['`', '-', '_']);
        follows_from = matches!(word, "from" | "by") || follows_from && word == "the";
        is_marked.then(|| word.trim_matches('`'))
    })
}

pub fn connect(catalog: &Catalog, drafts: &mut [Draft]) {
    let producers = Producers::of(catalog);
    let mut feeds: Vec<IndexSet<Feed>> = vec![IndexSet::new(); drafts.len()];
    let mut emitted = Vec::new();
    let subscription = |&(unit, facet): &Feed| Subscription {
        producer: catalog.units[unit].entity.clone(),
        facet: facet.into(),
    };
    for (unit, draft) in drafts.iter_mut().enumerate() {
        let Some(mut it) = draft.standing.take() else { continue };
        for need in &mut it.needs {
            let found =
                producers.feeds(catalog, unit, need).map_err(|fault| draft.faults.push(fault));
            let found: IndexSet<Feed> = found.into_iter().flatten().collect();
            need.sources = found.iter().map(subscription).collect();
            feeds[unit].extend(found);
        }
        for emission in &mut it.emits {
            let name = emission.name.split('.').next().unwrap_or_default();
            let target = producers.node(catalog, unit, name);
            emission.target = target.map(|target| catalog.units[target].entity.clone());
            emitted.extend(target.map(|target| (target, unit)));
            if target.is_none() {
                let message =
                    format!("no one responsibility is named {}, so this wakes none", quoted(name));
                draft.faults.push(
                    Fault::warning(emission.place, message)
                        .suggest("give the `name` from its front matter"),
                );
            }
        }
        it.fulfillment = fulfillment(draft, &it);
        draft.standing = Some(it);
    }
    // One that has asked for a facet is not woken by the rest.
    let asked: IndexSet<_> = feeds
        .iter()
        .zip(0..)
        .flat_map(|(feeds, at)| feeds.iter().map(move |feed| (at, feed.0)))
        .collect();
    for (target, unit) in emitted.into_iter().filter(|edge| !asked.contains(edge)) {
        feeds[target].insert((unit, ATOMIC));
    }
    for (draft, feeds) in drafts.iter_mut().zip(&feeds) {
        draft
            .standing
            .iter_mut()
            .for_each(|it| it.subscriptions = feeds.iter().map(subscription).collect());
    }
    let upstream: Vec<Vec<usize>> =
        feeds.iter().map(|feeds| feeds.iter().map(|feed| feed.0).collect()).collect();
    for cycle in ordered(&upstream).cycles {
        let path = cycle.describe(|unit| catalog.location(unit));
        let draft = &mut drafts[cycle.closer];
        let fault = Fault::new(
            draft.declaration().name.place,
            format!("these subscribe to each other in a cycle: {path}"),
        );
        draft
            .faults
            .push(fault.suggest("drop one need: feedback uses a node's clock, never an edge"));
    }
}

fn fulfillment(draft: &mut Draft, it: &Standing) -> Option<Callee> {
    let declaration = draft.declaration();
    let mut found: Vec<_> =
        declaration.fulfillers.iter().map(|name| trial::find(draft, name)).collect();
    if let Some((name, target)) = found.iter().flatten().next() {
        if let Some((other, _)) = found.iter().flatten().find(|it| it.1 != *target) {
            let (name, place, other) = (quoted(&name.text), other.place, quoted(&other.text));
            let message = format!("the fulfillment is ambiguous: it could be {name} or {other}");
            draft.faults.push(Fault::new(place, message).suggest("leave one in backticks"));
        }
        return draft.call(name, *target);
    }
    let is_judged = it.facets.len() == 1 && it.facets[0].description.is_empty();
    if let Some(Err(fault)) = found.drain(..).next() {
        draft.faults.push(fault.softened());
    } else if is_judged && declaration.kind == Kind::Responsibility {
        let fault = Fault::warning(
            declaration.name.place,
            "no system is named to fulfil this, and none is guessed",
        );
        draft.faults.push(fault.suggest("name one in backticks, under `### Fulfillment`"));
    }
    None
}
