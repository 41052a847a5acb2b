//! A cancel follows its call.

use super::Server;
use crate::support::{Garden, column, is_alive, text, wait_until};

const SLEEP: &str = "# To sleep\n\n```sh\necho $$ > pid; exec sleep 600\n```\n";

#[test]
fn a_cancel_ends_the_process_two_gardens_away() {
    let Some(server) = Server::started() else { return };
    let far = server.garden("far", "exposes: sleep", SLEEP);
    let lab = server.garden("lab", "exposes: pass", "# To pass\n\nHave e@far do sleep\n");
    let hq = server.garden("hq", "", "");
    let _serving = [&far, &lab].map(Garden::serve_linked);
    // With no runtime here, the caller has not even heard who took it.
    let run = hq.chirp("e@lab", "do pass");
    far.wait_for_file("e/pid");
    hq.run(&["cancel", &run]).exits(0);
    wait_until("the process to end", || !is_alive(&far.read("e/pid")));
    hq.run(&["run"]).exits(0);
    wait_until("the log", || column(&far.log(), "outcome") == ["cancelled"]);
    [hq, lab, far].iter().for_each(Garden::wait_until_clear);
}

#[test]
fn a_call_that_is_cancelled_before_it_is_taken_never_runs() {
    let Some(server) = Server::started() else { return };
    let (lab, hq) = (server.garden("lab", "exposes: sleep", SLEEP), server.garden("hq", "", ""));
    lab.run(&["run"]).exits(0);
    for garden in ["lab", "misspelt"] {
        let run = hq.chirp(&format!("e@{garden}"), "do sleep");
        hq.run(&["cancel", &run]).exits(0);
    }
    lab.run(&["run"]).exits(0);
    hq.run(&["run"]).exits(0);
    assert_eq!((lab.log().len(), lab.read("e/pid")), (0, "".into()));
    assert_eq!(hq.link()["outbox"], 0);
}

#[test]
fn a_cancel_at_the_callee_fails_the_call_and_a_retry_starts_it_anew() {
    let Some(server) = Server::started() else { return };
    let lab = server.garden("lab", "exposes: ask\nanimator: human", "# To ask\n\nWell?\n");
    let hq = server.garden("hq", "", "");
    let _lab = lab.serve_linked();
    let calling = hq.start(&["run", "e@lab", "do ask"]);
    lab.wait_for_ask("Well?");
    lab.run(&["cancel", &text(&lab.inbox()[0]["run"])]).exits(0);
    calling.wait().exits(1).says("cancelled in the garden that was called");
    hq.run(&["retry", &text(&hq.inbox()[0]["run"])]).exits(0);
    lab.run(&["answer", &lab.wait_for_ask("Well?"), "fine"]).exits(0);
    hq.run(&["run"]).exits(0);
    assert_eq!(column(&hq.log(), "outcome"), ["failed", "ok"]);
}
