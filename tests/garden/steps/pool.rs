use std::collections::HashSet;
use std::fs;
use std::time::Duration;

use futures_util::future::join_all;
use promptran::internals::animate::Job;
use promptran::internals::model::Ending;
use promptran::internals::model::{Captured, EntityName};
use tokio::sync::oneshot;

use super::{Bench, job};
use crate::support::is_alive;

/// Each prints the ID of a process that has left its session and lost its parent.
const ESCAPES: [(&str, &str); 2] = [
    ("sh", "(setsid sleep 100 & echo $!)"),
    ("py", "import os, time; os.system('(setsid sleep 100 & echo $!)')"),
];

fn then_sleep(language: &str, code: &str) -> Job {
    let sleep = if language == "sh" { "sleep 100" } else { "time.sleep(100)" };
    job(language, &format!("{code}\n{sleep}"), "")
}

#[tokio::test]
async fn nothing_outlives_a_step() {
    let bench = Bench::new();
    for (language, code) in ESCAPES {
        assert!(!is_alive(&bench.output(language, code, "").await));
    }
}

#[tokio::test]
async fn a_step_can_be_traced_and_stopped_while_it_streams() {
    for (language, code) in ESCAPES {
        let bench = Bench::new();
        let (job, (stop, stopped)) = (then_sleep(language, code), oneshot::channel());
        let id = job.id;
        let (finish, ()) = tokio::join!(bench.animators.run(job, stopped), async {
            bench.until_streamed("\n").await;
            let escaped = bench.streamed.borrow().trim().parse().unwrap();
            assert_eq!(bench.animators.caller(escaped), Some(id));
            assert_eq!(bench.animators.caller(std::process::id()), None);
            stop.send(()).unwrap();
        });
        assert_eq!(finish.ending, Ending::Stopped);
        assert!(!is_alive(&bench.text(&finish.stdout)));
    }
}

#[tokio::test]
async fn a_timeout_ends_the_step() {
    let bench = Bench::new();
    for (language, code) in ESCAPES {
        let timeout = Some(Duration::from_millis(50));
        let finish = bench.start(Job { timeout, ..then_sleep(language, code) }).await;
        assert_eq!((finish.status, finish.ending), (124, Ending::TimedOut));
    }
}

#[tokio::test]
async fn a_killed_keeper_fails_only_its_own_step() {
    let bench = Bench::new();
    for (language, code) in [
        ("sh", "sleep 100 & echo $!; kill -9 $PPID"),
        ("py", "import os, time\nif pid := os.fork(): print(pid); os.kill(os.getppid(), 9)"),
    ] {
        let finish = bench.start(then_sleep(language, code)).await;
        assert_eq!((finish.status, finish.ending), (137, Ending::Exited));
        assert!(!is_alive(&bench.text(&finish.stdout)));
        bench.output(language, "", "").await;
    }
}

#[tokio::test]
async fn a_worker_that_died_while_idle_fails_no_step() {
    let bench = Bench::new();
    let keeper = bench.output("py", "import os; print(os.getppid())", "").await;
    bench.output("sh", "kill {{v}}", keeper.trim()).await;
    while is_alive(&keeper) {
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    assert_eq!(bench.output("py", "print(1)", "").await, "1\n");
}

#[tokio::test]
async fn shutting_down_leaves_no_keeper() {
    let bench = Bench::new();
    let idle = bench.output("py", "import os; print(os.getppid())", "").await;
    let (finish, ()) = tokio::join!(bench.start(then_sleep("sh", "echo $$ busy")), async {
        bench.until_streamed("busy").await;
        bench.animators.shut_down().await;
    });
    assert_eq!(finish.ending, Ending::Stopped);
    assert!(!is_alive(&idle) && !is_alive(&bench.text(&finish.stdout).replace("busy", "")));
    assert!(!bench.animators.has_workers());
}

#[tokio::test]
async fn long_or_binary_output_goes_to_a_file_exactly() {
    let bench = Bench::new();
    let finish = bench.run("sh", "yes '€😀' | head -n 300000; printf '\\377' >&2", "").await;
    let expected = "€😀\n".repeat(300_000);
    assert!(bench.text(&finish.stdout) == expected);
    assert!(bench.streamed.borrow().replacen('\u{fffd}', "", 1) == expected);
    let Captured::Spilled { file, bytes: 1 } = finish.stderr else { panic!("{finish:?}") };
    assert_eq!(fs::read(file.under(&bench.root)).unwrap(), [0xFF]);
}

#[tokio::test]
async fn blocked_steps_overlap() {
    let bench = Bench::new();
    // No step can end until all have begun.
    let code = "echo >> begun; until [ $(wc -l < begun) -ge 40 ]; do sleep 0.2; done";
    join_all((0..40).map(|_| bench.output("sh", code, ""))).await;
}

#[tokio::test]
async fn quick_steps_share_a_few_workers() {
    let bench = Bench::new();
    let steps = (0..2000).map(|_| bench.output("py", "import os; print(os.getpid())", ""));
    let workers: HashSet<_> = join_all(steps).await.into_iter().collect();
    let cores = std::thread::available_parallelism().unwrap().get();
    assert!(workers.len() <= 4 * cores + 8, "{} workers", workers.len());
}

#[tokio::test]
async fn each_entity_has_its_own_python() {
    let bench = Bench::new();
    fs::create_dir(bench.root.join("f")).unwrap();
    let code = "import os; print(os.getpid(), os.environ['GARDEN_ENTITY'])";
    let first = bench.output("py", code, "").await;
    let other = bench.start(Job { entity: EntityName::new("f"), ..job("py", code, "") }).await;
    assert_ne!(bench.text(&other.stdout).replace('f', "e"), first);
    assert_eq!(bench.output("py", code, "").await, first);
}

#[tokio::test]
async fn the_lock_is_held_from_the_first_read_until_the_finish_is_dropped() {
    let bench = Bench::new();
    fs::write(bench.path("count"), "0").unwrap();
    let code = "effects.write('count', str(int(effects.read('count')) + 1))";
    let increment = async || {
        let finish = bench.start(Job { shared: true, ..job("py", code, "") }).await;
        tokio::time::sleep(Duration::from_millis(1)).await;
        fs::write(bench.path("count"), &*finish.writes[0].text).unwrap();
    };
    join_all((0..100).map(|_| increment())).await;
    assert_eq!(fs::read_to_string(bench.path("count")).unwrap(), "100");
}
