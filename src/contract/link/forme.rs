//! Forme: wires a system's services by the names of their ports.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::catalog::Target;
use super::course::{Draft, ports};
use super::matching::Offers;
use super::order::ordered;
use super::pinned::{Pinned, name_replies};
use super::verdict::Board;
use crate::contract::read::leaf;
use crate::contract::{Callee, Course, Node, Port, Source, Way};
use crate::language::cursor::Word;

pub fn course(draft: &mut Draft) -> Option<Course> {
    let it = draft.declaration();
    let mut listed = draft.listed(draft.unit);
    // Without all the services, every wire to a missing one would be a second error.
    let is_whole = listed.len() == it.listed.len()
        && listed.iter().all(|(.., callee)| !callee.outputs.is_empty());
    let fillers = fillers(draft, &listed);
    listed.retain(|(_, target, _)| !fillers.contains(target));
    let (origins, mut nodes): (Vec<_>, Vec<_>) =
        listed.into_iter().map(|(name, target, callee)| ((name.place, target), callee)).unzip();
    let (given, wanted) = (ports(&it.inputs), ports(&it.outputs));
    name_replies(&it.wiring, &mut nodes);
    name_lone_reply(draft, &mut nodes, &given, &wanted);
    let offers = Offers::new(nodes.iter().enumerate(), &given);
    let mut faults = Vec::new();
    let pinned = Pinned::of(
        &it.wiring,
        &nodes,
        &given,
        &offers,
        if is_whole { &mut draft.faults } else { &mut faults },
    );
    let mut board = Board { draft, nodes: &nodes, origins: &origins, offers: &offers, is_whole };
    let inputs: Vec<_> = (0..nodes.len()).map(|node| inputs(&mut board, &pinned, node)).collect();
    let returns = returns(&mut board, &pinned);
    let producers = |inputs: &IndexMap<String, Source>| {
        let mut producers: Vec<usize> = inputs.values().filter_map(Source::producer).collect();
        producers.sort_unstable();
        producers.dedup();
        producers
    };
    let ordered = ordered(&inputs.iter().map(producers).collect::<Vec<_>>());
    ordered.cycles.iter().for_each(|cycle| board.cycle(cycle, &inputs));
    if !board.draft.is_sound() || !is_whole {
        return None;
    }
    board.unused(inputs.iter().chain([&returns]).flat_map(IndexMap::values));
    let nodes = nodes.into_iter().zip(inputs).map(|(callee, inputs)| Node { callee, inputs });
    Some(arranged(nodes.collect(), returns, &ordered.order, it.fallbacks.clone()))
}

/// What fills a slot runs inside its instance. It is a node as well only if the Wiring says so.
fn fillers(draft: &Draft, listed: &[(&Word, Target, Callee)]) -> HashSet<Target> {
    let (catalog, wiring) = (draft.catalog, &draft.declaration().wiring);
    let wired = wiring.services.iter().chain(wiring.edges.iter().map(|edge| &edge.producer));
    let wired: HashSet<&str> = wired.map(|name| leaf(&name.text)).collect();
    let mut pending: Vec<Target> = listed.iter().map(|&(_, target, _)| target).collect();
    let mut fillers = HashSet::new();
    while let Some(target) = pending.pop() {
        let Target::Unit(unit) = target else { continue };
        let slots = catalog.units[unit].declaration.instance.iter().flat_map(|it| it.with.values());
        let names =
            slots.flat_map(|(_, names)| names).filter(|name| !wired.contains(leaf(&name.text)));
        pending.extend(
            names
                .filter_map(|name| catalog.find(unit, &name.text))
                .filter(|it| fillers.insert(*it)),
        );
    }
    fillers
}

/// A method's reply goes by the entity's name. If just one such reply is unused, and just one name
/// has no source, then that is the reply's name.
fn name_lone_reply(draft: &mut Draft, nodes: &mut [Callee], given: &[Port], wanted: &[Port]) {
    if nodes.iter().all(|node| node.way != Way::Method) {
        return;
    }
    let edges = &draft.declaration().wiring.edges;
    let wiring = &draft.declaration().wiring;
    let pinned: HashSet<_> = edges
        .iter()
        .map(|edge| (leaf(&wiring.services[edge.receiver].text), &*edge.input.text))
        .collect();
    let mut used: HashSet<&str> = edges.iter().map(|edge| leaf(&edge.producer.text)).collect();
    let offers = Offers::new(nodes.iter().enumerate(), given);
    let inputs = nodes
        .iter()
        .zip(0..)
        .flat_map(|(node, at)| node.inputs.iter().map(move |port| (port, Some(at))));
    let mut unsupplied = HashSet::new();
    for (port, taker) in inputs.chain(wanted.iter().map(|port| (port, None))) {
        if taker.is_some_and(|at: usize| pinned.contains(&(&*nodes[at].name, &*port.name))) {
            continue;
        }
        let sources = offers.candidates(port, taker).sources;
        used.extend(sources.iter().filter_map(Source::producer).map(|node| &*nodes[node].name));
        if sources.is_empty() && !port.is_optional {
            unsupplied.insert(port.name.clone());
        }
    }
    let unused = (0..nodes.len())
        .filter(|&at| nodes[at].way == Way::Method && !used.contains(&*nodes[at].name));
    if let (&[node], [name]) = (&*unused.collect::<Vec<_>>(), &*Vec::from_iter(unsupplied)) {
        nodes[node].outputs = vec![Port::named(name)];
    }
}

fn inputs(board: &mut Board, pinned: &Pinned, node: usize) -> IndexMap<String, Source> {
    let mut inputs = IndexMap::new();
    for port in &board.nodes[node].inputs {
        let source = match pinned.edges.get(&(node, port.name.clone())) {
            Some(source) => source.clone(),
            None => board.choose(
                port,
                Some(node),
                board.origins[node].0,
                board.offers.candidates(port, Some(node)),
            ),
        };
        inputs.extend(source.map(|source| (port.name.clone(), source)));
    }
    inputs
}

/// Those that return to the caller are asked first.
fn returns(board: &mut Board, pinned: &Pinned) -> IndexMap<String, Source> {
    let (nodes, wanted) = (board.nodes, &board.draft.declaration().outputs);
    let preferred = Offers::new(pinned.returning.iter().map(|&node| (node, &nodes[node])), &[]);
    let mut returns = IndexMap::new();
    for output in wanted {
        let mut candidates = preferred.candidates(&output.port, None);
        if let ([], &[node], [_]) = (&*candidates.sources, &*pinned.returning, &**wanted)
            && let [only] = &*nodes[node].outputs
        {
            candidates.sources.push(Source::Node(node, only.name.clone()));
            candidates.are_loose = false;
        } else if candidates.sources.is_empty() {
            candidates = board.offers.candidates(&output.port, None);
        }
        let source = board.choose(&output.port, None, output.place, candidates);
        returns.extend(source.map(|source| (output.port.name.clone(), source)));
    }
    returns
}

fn arranged(
    nodes: Vec<Node>,
    mut returns: IndexMap<String, Source>,
    order: &[usize],
    fallbacks: Vec<String>,
) -> Course {
    let mut places = vec![0; nodes.len()];
    order.iter().enumerate().for_each(|(place, &node)| places[node] = place);
    let mut nodes: Vec<_> = nodes.into_iter().zip(&places).collect();
    nodes.sort_by_key(|(_, place)| **place);
    let mut nodes: Vec<Node> = nodes.into_iter().map(|(node, _)| node).collect();
    for source in
        nodes.iter_mut().flat_map(|node| node.inputs.values_mut()).chain(returns.values_mut())
    {
        if let Source::Node(node, _) = source {
            *node = places[*node];
        }
    }
    Course::Graph { nodes, returns, fallbacks }
}
