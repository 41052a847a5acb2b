//! The responsibilities and gateways of a garden, and what flows between them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::{IndexMap, IndexSet};

use crate::contract::reactor::{Feed, Given, Part, Subscriber, fingerprint, takes_pressure};
use crate::contract::read::{LABELS, says_optional};
use crate::contract::standing::{ATOMIC, Subscription, WakeSource};
use crate::contract::{Component, Kind, Standing};
use crate::language::is_name_character;
use crate::model::{EntityName, wake};

/// The one part of a state in which Maintains names none.
const WHOLE: &str = "state";

#[derive(Default)]
pub struct Network<'l> {
    pub members: BTreeMap<&'l EntityName, Member<'l>>,
}

pub struct Member<'l> {
    pub component: &'l Component,
    pub standing: &'l Standing,
    pub parts: Vec<Part>,
    pub given: Vec<Given>,
    pub feeds: Vec<Feed>,
    pub subscribers: Vec<Subscriber>,
    /// The length of the longest chain of producers above it.
    pub depth: usize,
}

impl Member<'_> {
    pub fn maintains(&self) -> bool {
        matches!(&self.standing.facets[..], [whole, rest @ ..] if !rest.is_empty() || !whole.description.is_empty())
    }

    pub fn is_judged(&self) -> bool {
        self.component.kind == Kind::Responsibility && !self.maintains()
    }

    pub fn producers(&self) -> IndexSet<&EntityName> {
        self.feeds.iter().map(|feed| &feed.producer).collect()
    }
}

impl<'l> Network<'l> {
    pub fn of(components: &[(&'l EntityName, &'l Component)]) -> Self {
        let members = components.iter().filter_map(|&(entity, component)| {
            let standing = component.standing.as_deref()?;
            let (parts, given) = (parts(standing), given(standing, component.line));
            let (feeds, subscribers) = Default::default();
            Some((
                entity,
                Member { component, standing, parts, given, feeds, subscribers, depth: 0 },
            ))
        });
        let mut network = Self { members: members.collect() };
        for node in network.members.keys().copied().collect::<Vec<_>>() {
            network.connect(node);
        }
        network.measure_depths();
        network
    }

    fn connect(&mut self, node: &EntityName) {
        let member = &self.members[node];
        let feeds = self.feeds(member);
        let takes_every_event = member.is_judged() || member.standing.wake == WakeSource::External;
        let mut facets: IndexMap<_, Vec<_>> = IndexMap::new();
        feeds.iter().for_each(|it| facets.entry(&it.producer).or_default().push(it.facet.clone()));
        for (producer, facets) in facets {
            let subscriber = Subscriber { node: node.clone(), facets, takes_every_event };
            self.members
                .get_mut(producer)
                .into_iter()
                .for_each(|it| it.subscribers.push(subscriber.clone()));
        }
        if let Some(member) = self.members.get_mut(node) {
            member.feeds = feeds;
        }
    }

    /// An input has its need's name if that says which it is, and otherwise its producer's.
    fn feeds(&self, Member { standing, given, .. }: &Member) -> Vec<Feed> {
        let needed = standing.needs.iter().flat_map(|need| {
            let name =
                need.names.first().filter(|_| need.names.len() == 1 && need.sources.len() == 1);
            need.sources.iter().map(move |source| (source, name.map(|name| slug(name))))
        });
        let mut sources: IndexSet<_> = needed.collect();
        let asked: IndexSet<_> = sources.iter().map(|(source, _)| *source).collect();
        sources.extend(
            standing.subscriptions.iter().filter(|it| !asked.contains(it)).map(|it| (it, None)),
        );
        let mut taken: BTreeSet<String> = given.iter().map(|it| it.name.clone()).collect();
        taken.extend(wake::PARAMETERS.map(String::from));
        let feed = |(Subscription { producer, facet }, name): (&Subscription, Option<String>)| {
            let parts = &self.members.get(producer)?.parts;
            let field = name.as_ref().filter(|name| parts.iter().any(|part| part.name == **name));
            let (facet, plain) = match facet == ATOMIC {
                true => (field.unwrap_or(facet).clone(), slug(producer.leaf())),
                false => (slug(facet), slug(&format!("{}-{facet}", producer.leaf()))),
            };
            let numbered = (2..).map(|number| format!("{plain}-{number}"));
            let input = name
                .into_iter()
                .chain([plain.clone()])
                .chain(numbered)
                .find(|it| taken.insert(it.clone()))?;
            Some(Feed { input, producer: producer.clone(), facet })
        };
        sources.into_iter().filter_map(feed).collect()
    }

    /// A cycle is an error already, so the depths in one do not matter.
    fn measure_depths(&mut self) {
        let counts = self.members.iter().map(|(node, it)| ((*node).clone(), it.producers().len()));
        let mut awaited: HashMap<_, _> = counts.collect();
        let mut ready: Vec<_> =
            awaited.iter().filter(|it| *it.1 == 0).map(|it| it.0.clone()).collect();
        while let Some(node) = ready.pop() {
            let Member { depth, ref subscribers, .. } = self.members[&node];
            for next in subscribers.iter().map(|it| it.node.clone()).collect::<Vec<_>>() {
                if let Some((member, left)) =
                    self.members.get_mut(&next).zip(awaited.get_mut(&next))
                {
                    (member.depth, *left) = (member.depth.max(depth + 1), *left - 1);
                    ready.extend((*left == 0).then_some(next));
                }
            }
        }
    }
}

/// A title as the name of an input or a file.
fn slug(title: &str) -> String {
    let words = title.split(|it| !is_name_character(it)).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

fn parts(standing: &Standing) -> Vec<Part> {
    let Some((whole, facets)) = standing.facets.split_first() else { return Vec::new() };
    let everywhere = fingerprint::immaterial_in(&whole.description);
    let fields = whole.fields.iter().map(|field| (slug(&field.name), Vec::new()));
    let fields = fields.filter(|(name, _)| !LABELS.contains(&&*name.to_lowercase()));
    let facets =
        facets.iter().map(|it| (slug(&it.name), fingerprint::immaterial_in(&it.description)));
    let mut parts: IndexMap<_, _> = fields.chain(facets).collect();
    if parts.is_empty() {
        parts.insert(WHOLE.into(), Vec::new());
    }
    let part = |(name, own)| Part { name, immaterial: [everywhere.clone(), own].concat() };
    parts.into_iter().map(part).collect()
}

/// The named needs that nothing produces, and what its Fulfillment takes besides the pressure.
fn given(standing: &Standing, line: usize) -> Vec<Given> {
    let needs = standing.needs.iter().filter(|need| need.sources.is_empty()).flat_map(|need| {
        let (line, is_optional) = (need.place.line, says_optional(&need.text));
        need.names.iter().map(move |name| Given { name: slug(name), line, is_optional })
    });
    let is_needed = |name: &String| standing.needs.iter().any(|need| need.names.contains(name));
    let ports = standing.fulfillment.iter().flat_map(|callee| &callee.inputs);
    let ports = ports.filter(|it| !takes_pressure(&it.name) && !is_needed(&it.name)).map(|it| {
        Given { name: it.name.clone(), line, is_optional: it.is_optional || it.default.is_some() }
    });
    let named: IndexMap<_, _> = needs.chain(ports).map(|it| (it.name.clone(), it)).collect();
    named.into_values().collect()
}
