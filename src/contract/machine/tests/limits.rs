use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::graphs::graph;
use super::world::{World, answer, scripted};
use crate::contract::Machine;

#[test]
fn a_script_that_runs_away_is_stopped() {
    let recursion = |body: &str| format!("do again\nblock again:\n{body}");
    let rows = [
        ("loop:\n  try:\n    throw 1\n  catch:\n    continue".into(), "1000000 steps"),
        ("parallel repeat 999999999999:\n  call echo(1)".into(), "1000000 steps"),
        ("let a = \"ab\"\nloop:\n  a = \"{a}{a}\"".into(), "64 MiB"),
        ("let a = [1]\nloop:\n  a = [a, a]".into(), "64 MiB"),
        ("let a = []\nloop:\n  record a in a".into(), "64 MiB"),
        ("let a = 1\nloop:\n  a = { a }".into(), "64 levels"),
        ("let a = \"1\\n\"\nrepeat 21:\n  a = \"{a}{a}\"\na.length".into(), "1000000 steps"),
        (recursion("  do again"), "256 levels"),
        (
            recursion("  try:\n    do again\n  catch:\n    do again\n  finally:\n    do again"),
            "256 levels",
        ),
        (recursion("  parallel (on-fail: \"ignore\"):\n    do again"), "256 levels"),
        (recursion("  [1] | pmap:\n    call echo(do again)"), "256 levels"),
        (recursion("  session \"a\"\n    context: do again"), "256 levels"),
        (recursion("  call echo(1)\n  loop (max: 1):\n    do again"), "256 levels"),
    ];
    for (text, limit) in rows {
        let plan = scripted(&format!("{text}\nreturn 1"));
        let thread = std::thread::Builder::new().stack_size(Machine::STACK_BYTES * 3 / 4);
        let result = thread.spawn(move || World::finished(&plan).result()).unwrap().join().unwrap();
        assert!(result.starts_with("!limit-reached") && result.contains(limit), "{text}: {result}");
    }
}

fn processor_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap()
}

/// Ten times the size takes a hundred times the processor's time if the cost is quadratic.
#[test]
#[ignore = "a measurement: run it with --ignored --nocapture"]
fn time_is_linear() {
    let nodes = |size: usize, producers: fn(usize) -> Vec<usize>| {
        graph(&(0..size).map(|at| (format!("n{at}"), producers(at))).collect::<Vec<_>>(), &[])
    };
    let plans = |size: usize| {
        let list = format!("let list = call echo(repeat {size} as n:\n  n\n)\n");
        [
            ("chain", nodes(size, |at| at.checked_sub(1).into_iter().collect())),
            ("fan", nodes(size, |at| (at > 0).then_some(0).into_iter().collect())),
            (
                "rounds",
                scripted(&format!(
                    "let all = []\nrepeat {size} as n:\n  record call echo(n) in all\nreturn all"
                )),
            ),
            (
                "branches",
                scripted(&format!("{list}return parallel for a, i in list:\n  call echo(list[i])")),
            ),
            (
                "lines",
                scripted(
                    &((0..size)
                        .map(|n| format!("let a{n} = call echo({n})\n"))
                        .collect::<String>()
                        + "return 1"),
                ),
            ),
        ]
    };
    for ((name, small), (_, large)) in plans(1000).into_iter().zip(plans(10_000)) {
        let [small, large] = [small, large].map(|plan| {
            let start = processor_time();
            let world = World::new(&plan).shuffled(1, answer);
            assert!(world.returns.len() >= 1000, "{}", world.result());
            processor_time() - start
        });
        println!("{name}: {small:.0?} for 1,000 and {large:.0?} for 10,000");
        assert!(large < small * 30, "{name}");
    }
}
