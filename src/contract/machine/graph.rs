//! A wired system: each node starts as soon as its own inputs are ready.

use futures_util::stream::{FuturesUnordered, StreamExt};

use super::Texts;
use super::call::Retry;
use super::folder::Folder;
use super::log::branch_step;
use super::strand::Strand;
use crate::contract::{Fault, Node, Source};

pub struct Graph<'a> {
    pub nodes: &'a [Node],
    pub inputs: &'a Texts,
    /// `None` for a node that was skipped.
    pub ends: Vec<Option<Result<Texts, Fault>>>,
}

/// The nodes that are equally far from the inputs. They share a step in the log, and nothing else.
struct Level<'a> {
    step: String,
    names: Vec<&'a str>,
    unsettled: usize,
    has_started: bool,
}

impl<'a> Graph<'a> {
    pub async fn run(nodes: &'a [Node], inputs: &'a Texts, strand: &Strand<'_>) -> Self {
        let mut graph = Self { nodes, inputs, ends: vec![None; nodes.len()] };
        let mut dependents = vec![Vec::new(); nodes.len()];
        let mut awaited = vec![0_usize; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for producer in producers(node) {
                dependents[producer].push(index);
                awaited[index] += 1;
            }
        }
        let (mut levels, seats) = Level::seat(nodes, strand.folder);
        let fork = strand.fork(nodes.iter().map(|node| node.callee.name.as_str()).zip(0..));
        let branch = |(index, &(level, seat)): (usize, &(usize, usize))| {
            fork.branch(index, &nodes[index].callee.name, levels[level].step_of(seat))
        };
        let strands: Vec<Strand> = seats.iter().enumerate().map(branch).collect();

        let mut running = FuturesUnordered::new();
        let mut ready: Vec<usize> = (0..nodes.len()).filter(|&node| awaited[node] == 0).collect();
        loop {
            for index in ready.drain(..) {
                let is_due = producers(&nodes[index]).all(|node| graph.outputs(node).is_some());
                let given = is_due.then(|| graph.texts(&nodes[index].inputs));
                if is_due {
                    levels[seats[index].0].start(strand.folder);
                }
                let (strand, callee) = (&strands[index], &nodes[index].callee);
                running.push(async move {
                    match given {
                        Some(given) => {
                            (index, Some(strand.call(callee, given, Retry::NEVER).await))
                        }
                        None => (index, None),
                    }
                });
            }
            let Some((index, end)) = running.next().await else { return graph };
            graph.ends[index] = end;
            levels[seats[index].0].settle(strand.folder);
            for &dependent in &dependents[index] {
                awaited[dependent] -= 1;
                ready.extend((awaited[dependent] == 0).then_some(dependent));
            }
        }
    }

    pub fn outputs(&self, node: usize) -> Option<&Texts> {
        self.ends[node].as_ref()?.as_ref().ok()
    }

    /// Those that exist.
    pub fn texts<'s>(&self, sources: impl IntoIterator<Item = (&'s String, &'s Source)>) -> Texts {
        let text = |source: &Source| match source {
            Source::Caller(name) => self.inputs.get(name),
            Source::Node(node, name) => self.outputs(*node)?.get(name),
        };
        let entry =
            |(name, source): (&String, &Source)| Some((name.clone(), text(source)?.clone()));
        sources.into_iter().filter_map(entry).collect()
    }
}

fn producers(node: &Node) -> impl Iterator<Item = usize> {
    node.inputs.values().filter_map(Source::producer)
}

impl<'a> Level<'a> {
    /// Also gives each node's level, and its place within it.
    fn seat(nodes: &'a [Node], folder: &Folder) -> (Vec<Self>, Vec<(usize, usize)>) {
        let (mut levels, mut seats) = (Vec::<Self>::new(), Vec::<(usize, usize)>::new());
        for node in nodes {
            let depth = producers(node).map(|producer| seats[producer].0 + 1).max().unwrap_or(0);
            if depth == levels.len() {
                let step = folder.next_step();
                levels.push(Self { step, names: Vec::new(), unsettled: 0, has_started: false });
            }
            seats.push((depth, levels[depth].names.len()));
            levels[depth].names.push(&node.callee.name);
            levels[depth].unsettled += 1;
        }
        (levels, seats)
    }

    fn is_group(&self) -> bool {
        self.names.len() > 1
    }

    fn step_of(&self, seat: usize) -> String {
        if self.is_group() { branch_step(&self.step, seat) } else { self.step.clone() }
    }

    fn start(&mut self, folder: &Folder) {
        if self.is_group() && !self.has_started {
            self.has_started = true;
            folder.log_group(&self.step, self.names.iter().copied());
        }
    }

    fn settle(&mut self, folder: &Folder) {
        self.unsettled -= 1;
        if self.has_started && self.unsettled == 0 {
            folder.log_group_done(&self.step);
        }
    }
}
