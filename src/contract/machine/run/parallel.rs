//! Branches that run side by side, and their join.

use std::slice;

use futures_util::stream::{FuturesUnordered, StreamExt};

use super::value::{Fields, Value};
use super::variables::Changes;
use super::{Flow, Here, Stop};
use crate::contract::Fault;
use crate::contract::machine::log::{branch_step, inert};
use crate::contract::machine::strand::{Strand, digest};
use crate::contract::script::syntax::{Body, Branch, Join, OnFail, Quorum, Statement};

/// What setting up a branch costs, in steps.
const BRANCH_STEPS: usize = 4;
/// The room that it takes on the stack, in levels.
const BRANCH_LEVELS: usize = 1;

pub struct Work<'a> {
    body: &'a [Statement],
    callees: &'a [String],
    given: Vec<(&'a str, Value)>,
    /// The variables that it leaves behind at the join.
    bound: Vec<&'a str>,
}

struct Outcome {
    /// `None` after `continue`.
    end: Flow<Option<Value>>,
    bound: Vec<Option<Value>>,
    changes: Changes,
}

impl<'a> Work<'a> {
    pub(super) fn branch(Branch { statement, callees }: &'a Branch) -> Self {
        Self {
            body: slice::from_ref(statement),
            callees,
            given: Vec::new(),
            bound: statement.declared(),
        }
    }

    pub(super) fn round(
        body: &'a Body,
        callees: &'a [String],
        given: Vec<(&'a str, Value)>,
    ) -> Self {
        Self { body, callees, given, bound: Vec::new() }
    }
}

impl Here<'_> {
    pub(super) async fn side_by_side(
        self,
        works: Vec<Work<'_>>,
        join: Join,
        is_value: bool,
        is_wanted: bool,
    ) -> Flow {
        let nodes: Vec<Vec<String>> =
            works.iter().map(|work| self.nodes(work)).collect::<Flow<_>>()?;
        let names = || nodes.iter().map(|nodes| nodes.first().map_or("branch", String::as_str));
        let owners = nodes
            .iter()
            .zip(0..)
            .flat_map(|(nodes, at)| nodes.iter().map(move |node| (&**node, at)));
        let (fork, group) = (self.strand.fork(owners), self.strand.step());
        let mut strands = Vec::new();
        for ((work, name), index) in works.iter().zip(names()).zip(0..) {
            // Its item, more than its place, is what a branch is known by when a retry finds it again.
            let item = work.given.first().map(|(_, item)| self.text(item)).transpose()?;
            strands.push(fork.branch(
                index,
                &digest((name, item)).to_string(),
                branch_step(&group, index),
            ));
        }
        self.strand.folder.log_group(&group, names());

        let mut outcomes: Vec<Option<Outcome>> = works.iter().map(|_| None).collect();
        let start = |(index, (work, strand))| async move {
            (index, self.branch(work, strand, is_value, is_wanted).await)
        };
        let mut running: FuturesUnordered<_> =
            works.iter().zip(&strands).enumerate().map(start).collect();
        let mut tally = Tally::new(join, works.len());
        let mut stop = None;
        while !tally.is_decided()
            && let Some((index, outcome)) = running.next().await
        {
            match outcome.end {
                Ok(ref value) => tally.count(value.is_some()),
                Err(Stop::Fault(_)) if join.bears_failure() => tally.count(false),
                Err(other) => {
                    stop = Some((index, other));
                    break;
                }
            }
            outcomes[index] = Some(outcome);
        }
        drop(running);
        for (index, name) in names().enumerate() {
            if outcomes[index].is_none() && stop.as_ref().is_none_or(|(at, _)| *at != index) {
                strands[index].log(&format!("{} ✗ cancelled", inert(name)));
            }
        }
        self.strand.folder.log_group_done(&group);
        match stop {
            Some((_, stop)) => Err(stop),
            None if tally.wanted.is_some_and(|wanted| tally.succeeded < wanted) => {
                Err(self.shortfall(outcomes, &tally))
            }
            None => self.join(&works, outcomes, join),
        }
    }

    /// The nodes that a branch is known to call.
    fn nodes(self, work: &Work) -> Flow<Vec<String>> {
        self.spend(BRANCH_STEPS + work.callees.len())?;
        let slots = work.given.iter().filter_map(|(_, value)| match value {
            Value::Slot(callee) => Some(callee.name.clone()),
            _ => None,
        });
        let named = work.callees.iter().filter_map(|name| self.script.callees.get(name)).flatten();
        Ok(slots.chain(named.map(|callee| callee.name.clone())).collect())
    }

    async fn branch(
        self,
        work: &Work<'_>,
        strand: &Strand<'_>,
        is_value: bool,
        is_wanted: bool,
    ) -> Outcome {
        let (scope, overlay) = (self.scope.child(), self.overlay.child());
        let here = Here {
            scope: &scope,
            overlay: &overlay,
            strand,
            depth: self.depth + BRANCH_LEVELS,
            ..self
        };
        work.given.iter().for_each(|(name, value)| here.declare(name, value.clone()));
        let end = match here.statements(work.body, is_wanted).await {
            Ok(value) => Ok(Some(if is_wanted { value } else { Value::Null })),
            Err(Stop::Return(value)) if is_value => Ok(Some(value)),
            Err(Stop::Continue) => Ok(None),
            Err(stop) => Err(stop),
        };
        let bound =
            work.bound.iter().map(|name| here.find(name).filter(|_| scope.has(name))).collect();
        Outcome { end, bound, changes: overlay.into_changes() }
    }

    fn shortfall(self, outcomes: Vec<Option<Outcome>>, tally: &Tally) -> Stop {
        let faults = outcomes.into_iter().flatten().filter_map(|outcome| match outcome.end {
            Err(Stop::Fault(fault)) => Some(fault),
            _ => None,
        });
        let message =
            format!("{} of its branches had to succeed", tally.wanted.unwrap_or_default());
        let shortfall = self.fault("too-few-successes", message);
        faults.reduce(Fault::and).unwrap_or(shortfall).into()
    }

    fn join(self, works: &[Work], outcomes: Vec<Option<Outcome>>, join: Join) -> Flow {
        let keeps_failures = join.on_fail == Some(OnFail::Continue);
        let (mut values, mut named) = (Vec::new(), Fields::new());
        for (work, outcome) in works.iter().zip(outcomes) {
            let Outcome { end, bound, changes } = outcome.unwrap_or(Outcome {
                end: Ok(None),
                bound: Vec::new(),
                changes: Vec::new(),
            });
            self.spend(changes.len())?;
            changes.into_iter().try_for_each(|(variable, change)| self.apply(variable, change))?;
            let failure = match end {
                Err(Stop::Fault(fault)) if keeps_failures => Some(Value::Failure(fault.into())),
                end => {
                    values.extend(end.ok().flatten());
                    None
                }
            };
            values.extend(failure.clone().filter(|_| join.quorum == Quorum::All));
            for (at, name) in work.bound.iter().enumerate() {
                let value = bound.get(at).cloned().flatten().or_else(|| failure.clone());
                named.extend(value.clone().map(|value| (name.to_string(), value)));
                self.declare(name, value.unwrap_or(Value::Null));
            }
        }
        match join.quorum {
            Quorum::First => Ok(values.pop().unwrap_or(Value::Null)),
            Quorum::All if !works.is_empty() && works.iter().all(|work| !work.bound.is_empty()) => {
                self.object(named)
            }
            _ => self.list(values),
        }
    }
}

impl Join {
    /// A race goes on after a failure, unless it is told not to.
    fn bears_failure(self) -> bool {
        self.on_fail.map_or(self.quorum != Quorum::All, |on_fail| on_fail != OnFail::FailFast)
    }
}

struct Tally {
    /// How many successes end a race.
    wanted: Option<usize>,
    succeeded: usize,
    running: usize,
}

impl Tally {
    fn new(join: Join, running: usize) -> Self {
        let wanted = match join.quorum {
            Quorum::All => None,
            Quorum::First => Some(1),
            Quorum::Any(count) => Some(count),
        };
        Self { wanted, succeeded: 0, running }
    }

    fn count(&mut self, has_succeeded: bool) {
        self.running -= 1;
        self.succeeded += usize::from(has_succeeded);
    }

    fn is_decided(&self) -> bool {
        self.wanted.is_some_and(|wanted| {
            self.succeeded == wanted || self.succeeded + self.running < wanted
        })
    }
}
