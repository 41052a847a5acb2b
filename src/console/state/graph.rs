//! How far a contract has come, read from the history at hand.

use std::collections::HashMap;
use std::ops::Add;
use std::time::Duration;

use super::State;
use crate::console::text::words;
use crate::model::{Activation, EntityName, HopKind, RunId, Spent};
use crate::protocol::EntityView;

pub struct Course<'a> {
    pub contract: &'a EntityView,
    /// `None` if it has not run lately.
    pub run: Option<RunId>,
    /// Whether the history at hand goes back to its start.
    pub is_whole: bool,
    pub is_over: bool,
    pub nodes: HashMap<&'a EntityName, Node<'a>>,
}

#[derive(Default)]
pub struct Node<'a> {
    pub calls: usize,
    pub open: usize,
    /// Of its last return, or else its last step.
    pub status: Option<i32>,
    pub reason: Option<&'a str>,
    pub took: Duration,
    pub spent: Option<Spent>,
}

impl State {
    /// The contract of what the inspector shows, and the run that it shows.
    pub fn contract(&self) -> Option<(&EntityView, Option<RunId>)> {
        let mut contracts = self.tree.entities.iter().filter(|it| !it.graph.is_empty()).peekable();
        contracts.peek()?;
        let with_graph = |name: &EntityName| self.tree.get(name).filter(|it| !it.graph.is_empty());
        let shown = self.inspector.shown.as_ref();
        let entity = shown.map(|it| it.step().0).or(self.entity().map(|it| &it.entity))?;
        let run = shown.map(|shown| shown.run());
        let callers = || {
            let moments = self.history.moments().rev().filter(|moment| Some(moment.run) == run);
            let hops = moments.flat_map(|moment| &moment.hops);
            hops.filter(|hop| matches!(hop.kind, HopKind::Have { .. }))
                .filter_map(|hop| Some((with_graph(hop.from.as_ref()?)?, &hop.to)))
        };
        let contract = with_graph(entity)
            .or_else(|| Some(callers().find(|(_, callee)| *callee == entity)?.0))
            .or_else(|| Some(callers().next()?.0))
            .or_else(|| contracts.find(|it| it.graph.iter().any(|node| node.entity == *entity)))?;
        Some((contract, run))
    }

    pub fn course(&self) -> Option<Course<'_>> {
        let (contract, run) = self.contract()?;
        let name = Some(&contract.entity);
        let mut course = Course {
            contract,
            run,
            is_whole: run.is_none(),
            is_over: false,
            nodes: HashMap::new(),
        };
        for moment in self.history.moments().filter(|moment| Some(moment.run) == run) {
            let is_start =
                |step: &&Activation| Some(&step.entity) == name && step.call.method == "run";
            course.is_whole |= moment.activation.iter().any(|step| is_start(&step));
            if let Some(step) = moment.activation.as_ref().filter(|step| !is_start(step)) {
                let node = course.nodes.entry(&step.entity).or_default();
                node.took += words::between(step.started, moment.at);
                node.spent =
                    node.spent.into_iter().chain(step.cost.map(Spent::from)).reduce(Add::add);
                node.reason = step.reason.as_deref();
                // A responsibility is woken, not called, so no return tells how it ended.
                node.status = node.status.filter(|_| node.calls > 0).or(Some(step.status));
            }
            for hop in &moment.hops {
                match (&hop.kind, &hop.from) {
                    (HopKind::Have { calls, .. }, from) if from.as_ref() == name => {
                        let node = course.nodes.entry(&hop.to).or_default();
                        (node.calls, node.open) = (node.calls + calls, node.open + calls);
                    }
                    (HopKind::Return { status, .. }, Some(from)) if Some(&hop.to) == name => {
                        let node = course.nodes.entry(from).or_default();
                        (node.open, node.status) = (node.open.saturating_sub(1), Some(*status));
                    }
                    (HopKind::Chirp { .. }, _) => course.is_whole = true,
                    (HopKind::Retry { .. }, _) => {
                        let node = course.nodes.entry(&hop.to).or_default();
                        node.open = node.open.max(1);
                    }
                    _ => {}
                }
            }
            course.is_over = moment.end.is_some();
        }
        Some(course)
    }
}
