//! The edges that a Wiring section fixes.

use std::collections::{HashMap, HashSet};

use super::matching::Offers;
use crate::contract::read::{CALLER, Wiring, leaf};
use crate::contract::{Callee, Port, Source, Way};
use crate::language::Fault;
use crate::language::cursor::Word;
use crate::language::spelling::{listed, quoted};

#[derive(Default)]
pub struct Pinned {
    /// By node and input. `None` for an edge that is faulty, and has been reported.
    pub edges: HashMap<(usize, String), Option<Source>>,
    pub returning: Vec<usize>,
}

/// A PROMPTRAN method declares no outputs, so it has those that the Wiring takes from it.
pub fn name_replies(wiring: &Wiring, nodes: &mut [Callee]) {
    let mut taken: HashMap<&str, indexmap::IndexSet<&str>> = HashMap::new();
    for edge in &wiring.edges {
        taken.entry(leaf(&edge.producer.text)).or_default().insert(&edge.output.text);
    }
    for node in nodes.iter_mut().filter(|node| node.way == Way::Method) {
        if let Some(names) = taken.get(&*node.name) {
            node.outputs = names.iter().map(|name| Port::named(name)).collect();
        }
    }
}

fn lacks(owner: &str, what: &str, name: &Word, ports: &[Port]) -> Fault {
    let names = || ports.iter().map(|port| &*port.name);
    let known = if ports.is_empty() { "none".into() } else { listed(names()) };
    Fault::new(name.place, format!("{owner} has no {what} {}", quoted(&name.text)))
        .respell(&name.text, names())
        .or_suggest(format!("it has {known}"))
}

impl Pinned {
    pub fn of(
        wiring: &Wiring,
        nodes: &[Callee],
        given: &[Port],
        offers: &Offers,
        faults: &mut Vec<Fault>,
    ) -> Self {
        let mut pinned = Self::default();
        if wiring.services.is_empty() {
            return pinned;
        }
        let places: HashMap<&str, usize> = nodes.iter().map(|node| &*node.name).zip(0..).collect();
        let inputs = |(node, at): (_, usize)| {
            let node: &Callee = node;
            node.inputs.iter().map(move |input| (at, input.name.clone()))
        };
        let inputs: HashSet<_> = nodes.iter().zip(0..).flat_map(inputs).collect();
        let node = |Word { text, place }: &Word| {
            places.get(leaf(text)).copied().ok_or_else(|| {
                Fault::new(*place, format!("{} is not among the Services", quoted(text)))
                    .respell(text, nodes.iter().map(|node| &*node.name))
                    .or_suggest("add it to them")
            })
        };
        let services =
            wiring.services.iter().map(|name| node(name).map_err(|fault| faults.push(fault)).ok());
        let services: Vec<Option<usize>> = services.collect();
        pinned.returning = wiring.returning.iter().filter_map(|&at| services[at]).collect();
        for edge in &wiring.edges {
            let Some(receiver) = services[edge.receiver] else { continue };
            let output = edge.output.text.clone();
            let source = if edge.producer.text.eq_ignore_ascii_case(CALLER) {
                let source = Some(Source::Caller(output)).filter(|source| offers.has(source, ""));
                source.ok_or_else(|| lacks("the system", "input", &edge.output, given))
            } else {
                node(&edge.producer).and_then(|at| {
                    let Callee { name, outputs, .. } = &nodes[at];
                    let source =
                        Some(Source::Node(at, output)).filter(|source| offers.has(source, name));
                    source.ok_or_else(|| lacks(&quoted(name), "output", &edge.output, outputs))
                })
            };
            let source = source.map_err(|fault| faults.push(fault)).ok();
            let (key, taker) = ((receiver, edge.input.text.clone()), &nodes[receiver]);
            if !inputs.contains(&key) {
                faults.push(lacks(&quoted(&taker.name), "input", &edge.input, &taker.inputs));
            } else if pinned.edges.insert(key, source).is_some() {
                let message = format!("`{}` receives `{}` twice", taker.name, edge.input.text);
                faults.push(
                    Fault::new(edge.input.place, message)
                        .suggest("keep one, or give it a second input"),
                );
            }
        }
        pinned
    }
}
