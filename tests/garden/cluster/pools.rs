//! Gardens that share a name.

use std::process::Command;

use super::Server;
use crate::support::{Garden, text, wait_until};

const JOB: &str = "# To job with n\n\n```python\nimport os, time\nopen(\"began\", \"a\").write(\"{{n}}\\n\")\n\
    while not os.path.exists(\"go\"):\n    time.sleep(0.01)\neffects.append(\"done\", \"{{n}}\\n\")\n```\n";

#[test]
fn a_busy_worker_leaves_calls_to_the_others_and_a_copy_is_another_worker() {
    let Some(server) = Server::started() else { return };
    let (first, second) = (server.garden("lab", "exposes: job", JOB), Garden::empty());
    first.write("other/entity.md", "");
    first.write("other/config.md", super::settings("exposes: receive"));
    first.run(&["run"]).exits(0);
    assert!(
        Command::new("cp")
            .arg("-a")
            .args([first.path("."), second.path("")])
            .status()
            .unwrap()
            .success()
    );
    let hq = server.garden(
        "hq",
        "",
        "# To go\n\nHave e@lab do job with n = {{n}} for each n in `[1, 2, 3, 4, 5]`\n",
    );
    let _first = first.serve_linked();
    let calling = hq.start(&["run", "e", "do go"]);
    first.wait_for_file("e/began");
    // One entity's work holds up no other's.
    hq.run(&["run", "other@lab", "do receive with channel = a, text = b"]).exits(0);
    second.write("e/go", "");
    second.run(&["run"]).exits(0);
    first.write("e/go", "");
    calling.wait().exits(0);
    assert_eq!(
        (first.read("e/done"), second.read("e/done")),
        ("1\n".into(), "2\n3\n4\n5\n".into())
    );
}

#[test]
fn a_call_waits_for_its_dead_worker_until_it_is_reassigned() {
    let Some(server) = Server::started() else { return };
    let [first, second] = [(); 2].map(|()| server.garden("lab", "exposes: job", JOB));
    let hq = server.garden("hq", "", "");
    second.write("e/go", "");
    let _hq = hq.serve_linked();
    let die_with = |n: usize| {
        let serving = first.serve_linked();
        hq.chirp("e@lab", &format!("do job with n = {n}"));
        let worker = text(&hq.wait_for_call("taken")["worker"]["id"]);
        wait_until("the job", || first.lines("e/began").contains(&n.to_string()));
        serving.kill();
        worker
    };
    die_with(1);
    second.run(&["run"]).exits(0);
    first.write("e/go", "");
    first.run(&["run"]).exits(0);
    wait_until("the return", || hq.link()["away"] == 0);
    assert_eq!((first.read("e/done"), second.read("e/done")), ("1\n".into(), "".into()));

    std::fs::remove_file(first.path("e/go")).unwrap();
    let worker = die_with(2);
    hq.run(&["status"]).says(&format!("with worker {}", &worker[..8]));
    hq.run(&["reassign", "0123456789abcdef"]).exits(2).says("no worker");
    hq.run(&["reassign", &worker[..1]]).exits(2).says("is not a worker");
    hq.run(&["reassign", &worker[..8]]).exits(0).says("1 call");
    let _second = second.serve_linked();
    wait_until("the return", || hq.link()["away"] == 0);
    // If it does come back, it hears that the call is off before it goes on with it.
    first.write("e/go", "");
    first.run(&["run"]).exits(0);
    assert_eq!(first.lines("e/began"), ["1", "1", "2"]);
    assert_eq!((first.read("e/done"), second.read("e/done")), ("1\n".into(), "2\n".into()));
}

#[test]
fn a_repeat_is_dropped_by_every_worker_whatever_the_server_remembers() {
    let Some(mut server) = Server::started() else { return };
    let [first, second] = [(); 2].map(|()| server.garden("lab", "exposes: job", JOB));
    [&first, &second].iter().for_each(|worker| worker.write("e/go", ""));
    let (hq, mut wire) = (server.garden("hq", "", ""), server.wire());
    first.run(&["run"]).exits(0);
    wire.watch("promptran.lab.call.e.hq");
    hq.chirp("e@lab", "do job with n = 1");
    let call = wire.next();
    first.run(&["run"]).exits(0);
    // Without its header, the server does not know it for a repeat.
    let repeat = |server: &Server, workers: &[&Garden]| {
        assert_eq!(
            server.wire().request("promptran.lab.call.e.hq", &call)["stream"],
            "promptran-lab"
        );
        workers.iter().for_each(|worker| drop(worker.run(&["run"]).exits(0)));
        server.wait_until_taken("lab");
        assert_eq!((first.read("e/done"), second.read("e/done")), ("1\n".into(), "".into()));
    };
    repeat(&server, &[&first]);
    repeat(&server, &[&second, &first]);

    // The return is lost with the store, and the claim is too.
    server.restart_empty();
    first.run(&["run"]).exits(0);
    repeat(&server, &[&first]);
    let serving = first.serve_linked();
    hq.run(&["run"]).exits(0);
    assert_eq!(hq.log()[0]["outcome"], "ok");
    serving.stop().exits(0);

    first.run(&["run", "e", "do receive with channel = a, text = later"]).exits(0);
    first.run(&["answer", &text(&first.inbox()[0]["id"])]).exits(0);
    first.run(&["prune", "--before", "0s"]).exits(0);
    assert_eq!(first.log().len(), 0);
    repeat(&server, &[&first]);
}
