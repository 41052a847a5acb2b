//! Seeded graphs and scripts, under seeded orders of return, restarts and retries.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use fastrand::Rng;

use super::graphs::graph;
use super::world::{World, answer, scripted, success};
use crate::contract::Plan;

const SEEDS: u64 = 120;

/// `may_race` allows what depends on the order: races, and failures that cancel other branches.
fn statement(random: &mut Rng, depth: usize, may_race: bool) -> String {
    let body = |random: &mut Rng| -> String {
        let statements: String =
            (0..random.usize(1..4)).map(|_| statement(random, depth + 1, may_race)).collect();
        statements.lines().map(|line| format!("  {line}\n")).collect()
    };
    let n = random.usize(..3);
    match random.usize(..if depth < 3 { 13 } else { 6 }) {
        0 => format!("record call echo({n}) in all\n"),
        1 => format!("last = call slow({n})\n"),
        2 => "do note(last)\n".into(),
        3 => format!("record session \"{n}\" in all\n"),
        4 if may_race => format!("call fail({n})\n  retry: 1\n"),
        4 | 5 => format!("try:\n  call fail({n})\ncatch as e:\n  record e.name in all\n"),
        6 if may_race => format!("parallel (\"first\"):\n{}", body(random)),
        6..=8 => format!("parallel:\n{}", body(random)),
        9 => format!("parallel for a{depth} in [1, 1, {n}]:\n{}", body(random)),
        10 => format!("repeat 2:\n{}", body(random)),
        11 => format!("try:\n{}finally:\n{}", body(random), body(random)),
        _ => format!(
            "if last is {}:\n{}else:\n{}",
            ["YES", "odd", "new"][n],
            body(random),
            body(random)
        ),
    }
}

fn plans(may_race: bool) -> impl Iterator<Item = (u64, Arc<Plan>)> {
    (0..SEEDS).map(move |seed| {
        let random = &mut Rng::with_seed(seed);
        if seed % 4 == 0 {
            let node = |at: usize| {
                let name = format!("{}{at}", if random.usize(..8) == 0 { "fail" } else { "node" });
                (name, (0..at).filter(|_| random.usize(..4) == 0).collect())
            };
            return (seed, graph(&(0..10).map(node).collect::<Vec<_>>(), &[]));
        }
        let body: String = (0..3).map(|_| statement(random, 0, may_race)).collect();
        let block = "block note(a):\n  record call pair(a) in all\n";
        (seed, scripted(&format!("let all = []\nlet last = 0\n{body}return [all, last]\n{block}")))
    })
}

#[test]
fn the_order_of_returns_leaves_no_trace() {
    let mut reordered = 0;
    for (seed, plan) in plans(false) {
        let [one, other] = [1, 2].map(|order| World::new(&plan).shuffled(order, answer));
        assert!(!one.result().starts_with("!invalid"), "{}", one.result());
        reordered += u64::from(one.log() != other.log());
        let trace = |mut world: World| {
            world.files.remove("runs/r1/vm.log.md");
            (BTreeMap::from_iter(world.asked), world.files, world.end)
        };
        assert_eq!(trace(one), trace(other), "seed {seed}");
    }
    assert!(reordered > SEEDS / 2);
}

#[test]
fn a_machine_rebuilt_from_its_returns_goes_on_alike() {
    for (seed, plan) in plans(true) {
        let whole = World::new(&plan).shuffled(seed, answer);
        let (before, after) =
            whole.returns.split_at(Rng::with_seed(seed).usize(..=whole.returns.len()));
        let mut rebuilt = World::rebuilt(&plan, before);
        after.iter().for_each(|returned| rebuilt.reply(returned.key, answer));
        assert_eq!(
            (rebuilt.asked, rebuilt.cancelled, rebuilt.files, rebuilt.end),
            (whole.asked, whole.cancelled, whole.files, whole.end),
            "seed {seed}"
        );
    }
}

#[test]
fn a_retry_repeats_no_call_that_finished() {
    let mut retried = 0;
    for (seed, plan) in plans(true) {
        let first = World::new(&plan).shuffled(seed, answer);
        let Some(Err(fault)) = &first.end else { continue };
        assert!(!fault.culprits.is_empty(), "seed {seed}");
        let kept: Vec<_> =
            first.returns.iter().filter(|it| !fault.culprits.contains(&it.key)).collect();
        let second = World::rebuilt(&plan, kept.iter().copied())
            .shuffled(seed, |errand| Ok(success(errand)));
        let keys: HashSet<_> = second.returns.iter().map(|returned| returned.key).collect();
        assert_eq!(keys.len(), second.returns.len(), "seed {seed}");
        assert!(second.returns.len() > kept.len() || second.end != first.end, "seed {seed}");
        retried += 1;
    }
    assert!(retried > SEEDS / 5);
}

#[test]
fn a_mended_script_finds_its_finished_calls() {
    let rest = "parallel for a in list:\n  call echo(a)\ncall slow(1)\n";
    let first =
        World::finished(&scripted(&format!("let list = [1, 2]\n{rest}return call fail(1)")));
    let mended = scripted(&format!("# Mended\nlet list = [3, 1, 2]\ncall pair(0)\n{rest}return 5"));
    let second = World::rebuilt(&mended, &first.returns[..3]).shuffled(0, answer);
    assert_eq!((&*second.result(), second.asked.len()), ("5", 2));
}
