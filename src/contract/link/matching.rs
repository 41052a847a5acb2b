//! Finds the outputs that a name could mean.

use std::collections::{BTreeMap, HashSet};

use crate::contract::{Callee, Port, Source};
use crate::language::spelling::LISTED;

pub struct Offers<'a> {
    /// Each output's name and its service's, so that a prefix of the service's is a range.
    outputs: BTreeMap<(&'a str, &'a str), usize>,
    given: HashSet<&'a str>,
}

pub struct Candidates {
    /// The first few.
    pub sources: Vec<Source>,
    /// They only end as the name does.
    pub are_loose: bool,
}

impl<'a> Offers<'a> {
    /// What these nodes produce, and what the caller gives.
    pub fn new(nodes: impl Iterator<Item = (usize, &'a Callee)>, given: &'a [Port]) -> Self {
        let outputs = nodes.flat_map(|(node, callee)| {
            callee.outputs.iter().map(move |output| ((&*output.name, &*callee.name), node))
        });
        Self { outputs: outputs.collect(), given: given.iter().map(|port| &*port.name).collect() }
    }

    pub fn has(&self, source: &Source, service: &str) -> bool {
        match source {
            Source::Caller(name) => self.given.contains(&**name),
            Source::Node(_, output) => self.outputs.contains_key(&(&**output, service)),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.outputs.keys().map(|(output, _)| *output)
    }

    /// By the first rule that finds any. `taker` is `None` for one of the system's own outputs.
    pub fn candidates(&self, port: &Port, taker: Option<usize>) -> Candidates {
        let name = &*port.name;
        let is_given = taker.is_some() && self.given.contains(name);
        let mut sources: Vec<_> =
            is_given.then(|| Source::Caller(name.into())).into_iter().collect();
        if port.takes_runs && taker.is_some() {
            return Candidates { sources, are_loose: false };
        }
        sources.extend(self.produced(name, "", taker));
        let splits =
            || name.match_indices(['_', '-']).map(|(at, _)| (&name[..at], &name[at + 1..]));
        if sources.is_empty() {
            let splits = splits().filter(|(prefix, _)| !prefix.is_empty());
            sources
                .extend(splits.flat_map(|(prefix, output)| self.produced(output, prefix, taker)));
        }
        let are_loose = sources.is_empty();
        if are_loose {
            sources.extend(splits().flat_map(|(_, output)| self.produced(output, "", taker)));
        }
        Candidates { sources, are_loose }
    }

    /// The output of that name from each service that starts with `prefix`, but for the taker.
    fn produced(&self, output: &str, prefix: &str, taker: Option<usize>) -> Vec<Source> {
        let outputs: &BTreeMap<(&str, &str), usize> = &self.outputs;
        let mut nodes: Vec<usize> = outputs
            .range((output, prefix)..)
            .take_while(|((name, service), _)| *name == output && service.starts_with(prefix))
            .map(|(_, &node)| node)
            .filter(|&node| Some(node) != taker)
            .take(LISTED + 1)
            .collect();
        nodes.sort_unstable();
        nodes.into_iter().map(|node| Source::Node(node, output.into())).collect()
    }
}
