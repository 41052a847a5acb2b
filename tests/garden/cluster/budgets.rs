//! A caller's budgets hold the agents of its callees.

use super::{Server, settings};
use crate::budgets::CLAUDE;
use crate::support::{Garden, column, wait_until};

const WORK: &str = "# To work with need\n\nIt needs {{need}}.\n\n";

fn agents(server: &Server, config: &str, more: &str) -> Garden {
    let lab =
        server.garden("lab", &format!("animator: claude\n{config}"), &format!("{WORK}{more}"));
    lab.install("claude", CLAUDE);
    lab
}

#[test]
fn the_cost_comes_back_and_a_spent_budget_is_the_callers_decision() {
    let Some(server) = Server::started() else { return };
    let lab = agents(&server, "exposes: work", "");
    let hq = server.garden(
        "hq",
        "",
        &format!("# To go\n\n{}", "Have e@lab do work with need = 2\n\n".repeat(3)),
    );
    hq.join("hq", &server.url(), "budget: $5");
    let _lab = lab.serve_linked();
    hq.run(&["run", "e", "do go"]).exits(3).says("the run's budget of $5.00 is spent");
    assert_eq!(lab.lines("e/caps"), ["5.0", "3.0", "1.0"]);
    assert!(lab.inbox().is_empty());
    hq.run(&["answer", &hq.wait_for_ask("is spent"), "raise"]).exits(0);
    hq.run(&["run"]).exits(0);
    let calls: Vec<_> = hq.log().into_iter().filter(|row| row["entity"] == "e@lab").collect();
    assert_eq!(column(&calls, "cost_usd"), ["2.0", "2.0", "3.0"]);
    assert_eq!(lab.lines("e/caps")[3..], ["5.0"]);

    hq.run(&["run", "e@lab", "do work with need = 9"]).exits(3);
    hq.run(&["answer", &hq.wait_for_ask("is spent"), "stop"]).exits(0);
    hq.run(&["run"]).exits(0);
    [hq, lab].iter().for_each(Garden::wait_until_clear);
}

#[test]
fn calls_side_by_side_cannot_spend_the_same_remainder_even_through_a_third_garden() {
    let Some(server) = Server::started() else { return };
    let lab = agents(&server, "exposes: work\nconcurrency: 8", "");
    let mid = server.garden(
        "mid",
        "exposes: work\nconcurrency: 8",
        "# To work with need\n\nHave e@lab do work with need = {{need}}\n",
    );
    let go = "Have e@mid do work with need = {{n}} for each n in `[1, 1, 1, 1, 1, 1, 1, 1]`";
    let hq = server.garden(
        "hq",
        "",
        &format!("# To go with most\n\n{}\n{go}\n", settings("budget: ${{most}}")),
    );
    let _serving = [&lab, &mid].map(Garden::serve_linked);
    let spent = || lab.log().iter().map(|row| row["cost_usd"].as_f64().unwrap()).sum::<f64>();
    hq.run(&["run", "e", "do go with most = 20"]).exits(0);
    assert_eq!(spent(), 8.0);
    let _hq = hq.serve_linked();
    hq.chirp("e", "do go with most = 3");
    hq.wait_for_ask("is spent");
    assert!((spent() - 11.0).abs() < 1e-6, "{}", spent());
}

#[test]
fn a_call_that_waits_for_a_person_gives_its_share_back_and_the_callees_own_budget_holds_too() {
    let Some(server) = Server::started() else { return };
    let ask =
        format!("# To ask\n\nWell?\n\n{}\nDo work with need = 1\n", settings("animator: human"));
    let lab = agents(&server, "exposes: ask, work", &ask);
    lab.join("lab", &server.url(), "budget: $3");
    let hq = server.garden("hq", "animator: claude", WORK);
    hq.install("claude", CLAUDE);
    hq.join("hq", &server.url(), "daily-budget: $10");
    let _serving = [&lab, &hq].map(Garden::serve_linked);
    hq.chirp("e@lab", "do ask");
    let question = lab.wait_for_ask("Well?");
    hq.run(&["run", "e", "do work with need = 8"]).exits(0);
    lab.run(&["answer", &question, "go on"]).exits(0);
    wait_until("the return", || hq.link()["away"] == 0);
    let cap: f64 = lab.lines("e/caps")[0].parse().unwrap();
    assert!(cap <= 1.0, "half of the two dollars that were left, at most: {cap}");

    hq.join("hq", &server.url(), "budget: $50");
    hq.chirp("e@lab", "do work with need = 4");
    lab.wait_for_ask("the run's budget of $3.00 is spent");
}

#[test]
fn a_call_that_nobody_takes_leaves_some_budget_for_work_here() {
    let Some(server) = Server::started() else { return };
    let go = "# To go\n\nHave e@lab do work\nAnd have e do work with need = 1 after 10ms\n";
    let hq = server.garden("hq", "animator: claude", &format!("{WORK}{go}"));
    hq.install("claude", CLAUDE);
    hq.join("hq", &server.url(), "budget: $4\ndaily-budget: $100");
    let _hq = hq.serve_linked();
    hq.chirp("e", "do go");
    hq.wait_for_file("e/caps");
    assert_eq!(hq.lines("e/caps"), ["2.0"]);
}

#[test]
fn a_garden_in_the_middle_hands_a_share_back_and_what_was_spent_counts_once() {
    let Some(server) = Server::started() else { return };
    let ask = format!(
        "# To ask\n\nHave e do work with need = 2\n\nWell?\n\n{}",
        settings("animator: human")
    );
    let lab = agents(&server, "exposes: ask, work", &ask);
    let mid = server.garden("mid", "exposes: ask", "# To ask\n\nHave e@lab do ask\n");
    let hq = server.garden("hq", "", "");
    hq.join("hq", &server.url(), "daily-budget: $10\nmax-agents: 1");
    let _serving = [&lab, &mid, &hq].map(Garden::serve_linked);
    let run = hq.chirp("e@mid", "do ask");
    lab.wait_for_ask("Well?");
    // There is one place, so this starts only once the first call has left it.
    hq.run(&["run", "e@lab", "do work with need = 1"]).exits(0);
    hq.run(&["cancel", &run]).exits(0);
    wait_until("the cancel", || lab.inbox().is_empty());
    hq.run(&["run", "e@lab", "do work with need = 1"]).exits(0);
    assert_eq!(lab.lines("e/caps"), ["5.0", "4.0", "3.5"]);
}

#[test]
fn the_run_pays_for_a_call_that_it_took_back() {
    let Some(server) = Server::started() else { return };
    let linger = "# To linger\n\nHave e do work with need = 2\n\n\
        ```sh\necho $$ >> began; until [ -e go ]; do sleep 0.01; done\n```\n\n";
    let lab =
        agents(&server, "exposes: linger", &format!("{linger}{}", settings("animator: shell")));
    let hq = server.garden("hq", "", "");
    let _serving = [&lab, &hq].map(Garden::serve_linked);
    hq.chirp("e@lab", "do linger");
    lab.wait_for_file("e/began");
    hq.run(&["reassign", hq.wait_for_call("taken")["worker"]["id"].as_str().unwrap()]).exits(0);
    wait_until("the second call", || lab.lines("e/began").len() == 2);
    lab.write("e/go", "");
    hq.run(&["run"]).exits(0);
    assert_eq!(hq.json(&["timeline"]).pop().unwrap()["cost_usd"], 4.0);
}
