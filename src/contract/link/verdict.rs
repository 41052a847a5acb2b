//! Accepts a wire, or says which contracts to tighten.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::catalog::Target;
use super::course::Draft;
use super::matching::{Candidates, Offers};
use super::order::Cycle;
use crate::contract::read::CALLER;
use crate::contract::{Callee, Port, Source, Way};
use crate::language::Fault;
use crate::language::spelling::{CANDIDATES, LISTED};
use crate::model::Place;

/// A system that is being wired.
pub struct Board<'a, 'c> {
    pub draft: &'a mut Draft<'c>,
    pub nodes: &'a [Callee],
    /// Where each node is listed, and what it is.
    pub origins: &'a [(Place, Target)],
    pub offers: &'a Offers<'a>,
    /// Every listed service was found, and has outputs.
    pub is_whole: bool,
}

impl Board<'_, '_> {
    /// `taker` is `None` for one of the system's own outputs.
    pub fn choose(
        &mut self,
        port: &Port,
        taker: Option<usize>,
        place: Place,
        found: Candidates,
    ) -> Option<Source> {
        let Candidates { mut sources, are_loose } = found;
        let name = &port.name;
        let wants = || match taker {
            Some(node) => format!("{} requires `{name}`", self.cite(node, name, true)),
            None => format!("the system ensures `{name}`"),
        };
        let fault = match &*sources {
            [_] if !are_loose => None,
            [source] => Some(
                Fault::warning(place, format!("{}, and takes {}", wants(), self.describe(source)))
                    .suggest("give the two the same name"),
            ),
            [] if port.is_optional || !self.is_whole => None,
            [] => Some(self.missing(port, taker, place, wants())),
            [first, ..] => {
                let mut all: Vec<_> =
                    sources.iter().take(LISTED).map(|it| self.describe(it)).collect();
                all.extend((sources.len() > LISTED).then(|| "…".into()));
                let message = format!("{}, which could be {}", wants(), all.join(", or "));
                Some(Fault::new(place, message).suggest(self.wiring(name, taker, first)))
            }
        };
        self.draft.faults.extend(fault);
        sources.pop().filter(|_| sources.is_empty())
    }

    fn missing(&self, port: &Port, taker: Option<usize>, place: Place, wants: String) -> Fault {
        let name = &port.name;
        if port.takes_runs && taker.is_some() {
            return Fault::new(place, format!("{wants}, a run, which only the caller can give"))
                .suggest(format!("add `{name}` to the system's Requires"));
        }
        let given = self.draft.declaration().inputs.iter().map(|it| &*it.port.name);
        let known = given.chain(self.offers.names()).take(CANDIDATES).filter(|known| known != name);
        let or = if taker.is_some() { ", or to the system's Requires" } else { "" };
        Fault::new(place, format!("{wants}, and nothing produces it"))
            .respell(name, known)
            .or_suggest(format!("add `{name}` to a service's Ensures{or}"))
    }

    fn wiring(&self, name: &str, taker: Option<usize>, source: &Source) -> String {
        let (from, output) = match source {
            Source::Caller(input) => (CALLER, input),
            Source::Node(node, output) => (&*self.nodes[*node].name, output),
        };
        let pair = if output == name { name.into() } else { format!("{name}: {output}") };
        let lines = match taker {
            Some(node) => {
                format!("{}:\n  receives: {{ {pair} }} from {from}", self.nodes[node].name)
            }
            None => format!("{from}:\n  returns to caller"),
        };
        format!(
            "rename the ports, or paste this below the system's Services, with the source that you mean:\n\n### Wiring\n\n{lines}"
        )
    }

    /// A node, and where it declares one of its ports.
    fn cite(&self, node: usize, port: &str, is_input: bool) -> String {
        let name = &self.nodes[node].name;
        let Target::Unit(unit) = self.origins[node].1 else { return format!("`{name}`") };
        let it = &self.draft.catalog.units[unit].declaration;
        let mut ports = if is_input { &it.inputs } else { &it.outputs }.iter().take(CANDIDATES);
        let place = ports.find(|it| it.port.name == port).map_or(it.name.place, |it| it.place);
        format!("`{name}` ({}:{})", self.draft.catalog.path(unit), place.line)
    }

    fn describe(&self, source: &Source) -> String {
        match source {
            Source::Caller(input) => format!("`{input}` from the caller"),
            Source::Node(node, output) => {
                format!("`{output}` from {}", self.cite(*node, output, false))
            }
        }
    }

    pub fn cycle(&mut self, cycle: &Cycle, inputs: &[IndexMap<String, Source>]) {
        let (first, closer) = (cycle.members[0], cycle.closer);
        let mut closing =
            inputs[closer].iter().filter(|(_, source)| source.producer() == Some(first));
        let Some((input, source)) = closing.next() else { return };
        let message = format!(
            "these services wait for each other in a cycle: {}; {} requires {}",
            cycle.describe(|node| self.nodes[node].name.clone()),
            self.cite(closer, input, true),
            self.describe(source),
        );
        let remedy = "drop or rename an input; to go round, use an Execution script with a `loop`";
        self.draft.faults.push(Fault::new(self.origins[closer].0, message).suggest(remedy));
    }

    pub fn unused<'s>(&mut self, sources: impl Iterator<Item = &'s Source>) {
        let used = sources.filter_map(|source| match source {
            Source::Node(node, output) => Some((*node, &**output)),
            Source::Caller(_) => None,
        });
        let used: HashSet<_> = used.collect();
        for (at, node) in self.nodes.iter().enumerate().filter(|(_, node)| node.way != Way::Method)
        {
            for output in node.outputs.iter().filter(|port| !used.contains(&(at, &*port.name))) {
                let message = format!(
                    "nothing uses {}",
                    self.describe(&Source::Node(at, output.name.clone()))
                );
                let fault = Fault::warning(self.origins[at].0, message);
                self.draft
                    .faults
                    .push(fault.suggest("require it, or add it to the system's Ensures"));
            }
        }
    }
}
