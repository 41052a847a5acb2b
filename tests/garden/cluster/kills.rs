//! A thousand calls, while the caller, the workers and the servers are killed in turn.
//!
//! `PROMPTRAN_CLUSTER_KILLS` is how many times, and `PROMPTRAN_SEED` picks the moments.

use std::time::{Duration, Instant};

use fastrand::Rng;

use super::Server;
use crate::kills::setting;
use crate::support::{Background, Garden, PATIENCE, wait_until};

const CHAINS: usize = 20;
const LINKS: usize = 50;
const CALLS: usize = CHAINS * LINKS;

const CALLER: &str = "# To go with chains\n\nHave e do chain with name = {{name}}, n = 1 for each name in {{chains}}\n\n\
    # To chain with name, n\n\nHave e@lab do work with name = {{name}}, n = {{n}}\n\n\
    ```python\neffects.append(\"got\", \"{{reply.text}}\".split()[0] + \"\\n\")\n```\n\n\
    If {{n}} < 50, Do chain with name = {{name}}, n = {{n}} + 1\n";
/// A few of the replies go through the object store.
const WORKER: &str = "# To work with name, n\n\n```python\neffects.append(\"done\", \"{{name}}-{{n}}\\n\")\n\
    print(\"{{name}}-{{n}}\", \"x\" * 400_000 * (({{name}} + {{n}}) % 40 == 0))\n```\n";

fn await_returns(hq: &Garden, goal: usize, serving: &[Background]) {
    let began = Instant::now();
    while hq.lines("e/got").len() < goal {
        if began.elapsed() > PATIENCE {
            let printed: String = serving.iter().map(Background::printed).collect();
            let news: Vec<_> = printed.lines().filter(|it| !it.contains(['✓', '│'])).collect();
            panic!("{}\n{}", hq.run(&["status"]).stdout, news.join("\n"));
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// `strike` kills a server.
fn trial(servers: &mut [Server], default_kills: u64, strike: impl Fn(&mut [Server], usize)) {
    let kills = setting("PROMPTRAN_CLUSTER_KILLS", default_kills) as usize;
    let mut rng = Rng::with_seed(setting("PROMPTRAN_SEED", 1));
    let urls = servers.iter().map(Server::url).collect::<Vec<_>>().join(", ");
    let gardens = [
        ("hq", "", CALLER),
        ("lab", "exposes: work\nconcurrency: 4", WORKER),
        ("lab", "exposes: work\nconcurrency: 4", WORKER),
    ];
    let gardens = gardens.map(|(name, config, program)| {
        let garden = servers[0].garden(name, config, program);
        garden.join(name, &urls, "");
        garden
    });
    let mut serving = gardens.each_ref().map(Garden::serve_linked);
    let [hq, workers @ ..] = &gardens;
    hq.chirp("e", &format!("do go with chains = \"{:?}\"", Vec::from_iter(0..CHAINS)));

    let mut in_flight = 0;
    for kill in 0..kills {
        let goal = CALLS * (kill + 1) / (kills + 2);
        await_returns(hq, goal, &serving);
        std::thread::sleep(Duration::from_micros(rng.u64(..5_000)));
        in_flight += usize::from(hq.lines("e/got").len() < CALLS);
        let victim = match kill % 3 {
            0 => 0,
            1 => 1 + kill / 3 % 2,
            _ => {
                strike(servers, kill / 3);
                continue;
            }
        };
        rustix::process::kill_process(serving[victim].pid(), rustix::process::Signal::KILL)
            .unwrap();
        wait_until("its end", || serving[victim].has_ended());
        serving[victim] = gardens[victim].serve();
    }
    await_returns(hq, CALLS, &serving);
    hq.run(&["run", "-q"]).exits(0);
    println!("{in_flight} of {kills} kills came with calls in flight");
    assert!(in_flight * 2 > kills, "only {in_flight} kills came in time");

    let sorted = |mut lines: Vec<String>| {
        lines.sort();
        lines
    };
    let all = sorted(
        (0..CHAINS).flat_map(|name| (1..=LINKS).map(move |n| format!("{name}-{n}"))).collect(),
    );
    assert!(workers.iter().all(|worker| !worker.lines("e/done").is_empty()));
    assert_eq!(sorted(workers.iter().flat_map(|worker| worker.lines("e/done")).collect()), all);
    assert_eq!(sorted(hq.lines("e/got")), all);
}

#[test]
fn no_effect_is_lost_or_repeated_when_the_caller_a_worker_or_the_server_is_killed() {
    let Some(server) = Server::started() else { return };
    trial(&mut [server], 9, |servers, _| {
        servers[0].kill();
        servers[0].start();
    });
}

#[test]
fn nor_when_the_leading_node_of_three_is() {
    let Some(mut nodes) = Server::three() else { return };
    trial(&mut nodes, 3, |nodes, turn| {
        let stream = ["promptran-lab", "promptran-hq", "KV_promptran-lab-claims"][turn % 3];
        // The node that was struck last is down until now, so the other two have had to do the work.
        nodes.iter_mut().filter(|node| !node.is_up()).for_each(Server::start);
        let mut leader = None;
        wait_until("three nodes in step", || {
            let cluster = nodes[0].wire().impatient().stream(stream)["cluster"].take();
            let replicas = cluster["replicas"].as_array().into_iter().flatten();
            leader = nodes.iter().position(|node| cluster["leader"] == node.name());
            replicas.filter(|it| it["current"] == true).count() == 2 && leader.is_some()
        });
        nodes[leader.unwrap()].kill();
    });
}
