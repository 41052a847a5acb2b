//! Programs so plain that what each step over or out does can be worked out.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;

use super::compile;
use crate::language::Garden;

const METHODS: usize = 7;
const ENTITIES: usize = 3;

/// Method `n` lives in entity `n % ENTITIES`, and calls only later methods.
pub struct Plan {
    /// The callees of each Have and the `And have`s beside it.
    pub joins: Vec<Vec<usize>>,
    /// Whether its continuations read the status.
    pub heeds: bool,
    pub tail: Option<usize>,
    /// The segment that fails.
    pub fails_at: Option<usize>,
}

pub fn plans(rng: &mut Rng) -> Vec<Plan> {
    let plan = |n: usize| {
        let is_leaf = n + 1 == METHODS;
        let mut callees =
            |most| (0..rng.usize(1..=most)).map(|_| rng.usize(n + 1..METHODS)).collect::<Vec<_>>();
        let (first, second, tail) =
            if is_leaf { Default::default() } else { (callees(3), callees(1), callees(1)) };
        let joins: Vec<_> =
            [first, second].into_iter().filter(|join| !join.is_empty() && rng.bool()).collect();
        let fails_at = (rng.usize(..6) == 0).then(|| rng.usize(..=joins.len()));
        Plan {
            joins,
            heeds: rng.bool(),
            tail: tail.first().copied().filter(|_| rng.bool()),
            fails_at,
        }
    };
    (0..METHODS).map(plan).collect()
}

pub fn garden(plans: &[Plan], rng: &mut Rng) -> Arc<Garden> {
    let mut programs = vec![String::new(); ENTITIES];
    for (n, plan) in plans.iter().enumerate() {
        let mut have = |callee: usize| {
            format!(
                "have e{} do m{callee}{}\n",
                callee % ENTITIES,
                if rng.usize(..4) == 0 { " after 1m" } else { "" }
            )
        };
        let mut text = format!("# To m{n}\n\n```sh\n:\n```\n\n");
        for join in &plan.joins {
            text += &join.iter().map(|&callee| have(callee)).collect::<Vec<_>>().join("And ");
            text +=
                if plan.heeds { "\n```sh\n: {{status}}\n```\n\n" } else { "\n```sh\n:\n```\n\n" };
        }
        programs[n % ENTITIES] += &(text + &plan.tail.map(have).unwrap_or_default() + "\n");
    }
    let configs = (1..).map(|n| format!("concurrency: {n}"));
    compile("", programs.into_iter().zip(configs))
}

/// How often each segment succeeds.
pub type Counts = BTreeMap<String, usize>;

pub fn label(method: usize, segment: usize) -> String {
    if segment == 0 { format!("m{method}") } else { format!("m{method}+{segment}") }
}

/// The call's reply, which is the name of its last segment, or `None` if it fails.
pub fn evaluate(plans: &[Plan], n: usize, counts: &mut Counts) -> Option<String> {
    let plan = &plans[n];
    for segment in 0..=plan.joins.len() {
        if plan.fails_at == Some(segment) {
            return None;
        }
        *counts.entry(label(n, segment)).or_default() += 1;
        let callees = plan.joins.get(segment).into_iter().flatten();
        let failures = callees.filter(|&&callee| evaluate(plans, callee, counts).is_none()).count();
        if failures > 0 && !plan.heeds {
            return None;
        }
    }
    plan.tail.map_or(Some(label(n, plan.joins.len())), |callee| evaluate(plans, callee, counts))
}
