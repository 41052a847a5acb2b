//! The `run` of a responsibility or a gateway, which wakes all that it depends on and then itself.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::network::Network;
use super::standing::parameter;
use crate::contract::reactor::{Feed, Given};
use crate::contract::standing::WakeSource;
use crate::contract::{Callee, Course, Plan, Port, Way};
use crate::model::{EntityName, GraphNode, wake};

/// What is kept of a network, so that each of these plans can wait until it is called for.
pub struct Upstream(IndexMap<EntityName, Node>);

struct Node {
    given: Vec<Given>,
    feeds: Vec<Feed>,
    /// Places among the nodes.
    producers: Vec<usize>,
    depth: usize,
    fingerprint: String,
    wake: WakeSource,
}

impl Upstream {
    pub fn of(network: &Network) -> Self {
        let names: IndexSet<_> = network.members.keys().copied().collect();
        let nodes = network.members.iter().map(|(&name, member)| {
            let producers = member.producers().into_iter().filter_map(|it| names.get_index_of(it));
            let node = Node {
                given: member.given.clone(),
                feeds: member.feeds.clone(),
                producers: producers.collect(),
                depth: member.depth,
                fingerprint: member.standing.fingerprint.clone(),
                wake: member.standing.wake,
            };
            (name.clone(), node)
        });
        Self(nodes.collect())
    }

    /// The places of all that the node depends on, each level after its producers, and then its own.
    fn levels(&self, node: &EntityName) -> Vec<Vec<usize>> {
        let own = Vec::from_iter(self.0.get_index_of(node));
        let (mut reached, mut next) = (IndexSet::<usize>::from_iter(own.clone()), 0);
        while let Some(&place) = reached.get_index(next) {
            reached.extend(&self.0[place].producers);
            next += 1;
        }
        let mut levels: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for place in reached.into_iter().skip(1) {
            levels.entry(self.0[place].depth).or_default().push(place);
        }
        levels.into_values().chain([own]).collect()
    }

    fn at<'a>(&'a self, places: &'a [usize]) -> impl Iterator<Item = (&'a EntityName, &'a Node)> {
        places.iter().filter_map(|&place| self.0.get_index(place))
    }

    /// Empty for a node that depends on none.
    pub fn graph(&self, node: &EntityName) -> Vec<GraphNode> {
        let all = self.levels(node).concat();
        let places: IndexSet<_> = all.iter().collect();
        let with_edges = |(entity, node): (&EntityName, &Node)| {
            let after = node.producers.iter().filter_map(|it| places.get_index_of(&it)).collect();
            GraphNode { entity: entity.clone(), after }
        };
        self.at(&all).filter(|_| all.len() > 1).map(with_edges).collect()
    }

    /// The caller's inputs of every node that it wakes.
    pub fn inputs(&self, node: &EntityName) -> Vec<Port> {
        let all = self.levels(node).concat();
        let mut given: IndexMap<&str, bool> = IndexMap::new();
        for it in self.at(&all).flat_map(|(_, node)| &node.given) {
            *given.entry(&it.name).or_insert(true) &= it.is_optional;
        }
        given.insert(wake::EVENT, true);
        let port = |(name, is_optional)| Port { is_optional, ..Port::named(name) };
        given.into_iter().map(port).collect()
    }

    /// Gives the plan its course.
    pub fn complete(&self, own: &EntityName, mut plan: Plan) -> Plan {
        let callee = |(name, node): (&EntityName, &Node)| {
            let given = node.given.iter().map(|it| it.name.as_str());
            let names =
                given.chain([wake::CAUSE, wake::FOR]).chain((name == own).then_some(wake::EVENT));
            Callee {
                name: name.leaf().into(),
                entity: name.clone(),
                way: Way::Standing,
                inputs: names.map(parameter).collect(),
                outputs: Vec::new(),
            }
        };
        let levels = self.levels(own);
        plan.course =
            Course::Refresh(levels.iter().map(|it| self.at(it).map(callee).collect()).collect());
        let all = levels.concat();
        let nodes = self.at(&all).map(|(name, Node { fingerprint, wake, .. })| {
            json!({ "node": name, "contract_fingerprint": fingerprint, "wake_source": wake })
        });
        let edges = self.at(&all).flat_map(|(name, node)| {
            node.feeds.iter().map(
                move |it| json!({ "subscriber": name, "producer": it.producer, "facet": it.facet }),
            )
        });
        let intent = json!({ "nodes": Vec::from_iter(nodes), "edges": Vec::from_iter(edges) });
        plan.files.push(("compiled-intent.json".into(), format!("{intent:#}\n")));
        plan
    }
}
