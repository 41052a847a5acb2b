//! Responsibilities and gateways at work.

use std::fs;

use serde_json::Value as Json;

use super::{garden, worked};
use crate::console_pty::Console;
use crate::support::{Garden, column, text, wait_until};
use crate::webhooks::{BEARER, Server, serve};

const SECRET: &str = "GARDEN_HOOK_SECRET";

fn node(name: &str, kind: &str, sections: &[(&str, &str)]) -> (String, String) {
    let sections = sections.iter().map(|(title, text)| format!("\n### {title}\n\n{text}\n"));
    let text = format!("---\nname: {name}\nkind: {kind}\n---\n{}", sections.collect::<String>());
    (format!("{name}.prose.md"), text)
}

fn keeper(name: &str, requires: &str, maintains: &str) -> (String, String) {
    node(name, "responsibility", &[("Requires", requires), ("Maintains", maintains)])
}

fn of(nodes: &[(String, String)], cases: &str) -> Garden {
    garden(&nodes.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>(), cases)
}

fn receipts(garden: &Garden, node: &str) -> Vec<Json> {
    let lines = garden.lines(&format!("state/receipts/{node}.jsonl"));
    lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

fn statuses(garden: &Garden, node: &str) -> String {
    column(&receipts(garden, node), "status").join(" ")
}

pub fn wait_for_receipts(garden: &Garden, node: &str, count: usize) {
    wait_until(node, || receipts(garden, node).len() >= count);
}

fn wait_for_node(garden: &Garden, node: &str) {
    let has_it = |run: &String| garden.path(&format!("runs/{run}/workspace/{node}/pid")).exists();
    wait_until(node, || garden.list("runs").iter().any(has_it));
}

pub fn post(server: &Server, path: &str, body: &str) {
    let length = format!("Content-Length: {}", body.len());
    assert_eq!(server.send(path, &[BEARER, &length], body.as_bytes()), 202);
}

/// A door wakes `orders`, which keeps the orders in its brief, and that wakes `bill`.
fn kitchen(cases: &str) -> Garden {
    let door = node("door", "gateway", &[("Receives", "- POST /in/orders"), ("Emits", "- orders")]);
    let orders =
        node("orders", "responsibility", &[("Maintains", "- `dishes`: all that is ordered")]);
    let bill = keeper("bill", "- `dishes`: what to charge for", "- `total`: the sum");
    let keep = "echo \"$brief\" | grep -o 'dish[0-9]' | sort -u | xargs > dishes.md; exit;;";
    of(&[door, orders, bill], &format!("{cases}\norders) await \"$HOME/open\"; {keep}"))
}

#[test]
fn a_webhook_wakes_a_chain_and_wakes_that_come_meanwhile_merge() {
    let garden = kitchen("");
    let server = serve(&garden, "GARDEN_HOOK_SECRET_IN_ORDERS");
    assert_eq!(server.send("/in/orders", &["Content-Length: 1"], b"x"), 401);
    post(&server, "/in/orders", "dish1");
    wait_for_node(&garden, "orders");
    for order in ["dish2", "{\"name\": \"dish3\"}", "dish4"] {
        post(&server, "/in/orders", order);
    }
    wait_for_receipts(&garden, "door", 4);
    garden.write("../open", "");
    wait_for_receipts(&garden, "bill", 2);
    // The same payload again leaves the gateway's state as it was.
    post(&server, "/in/orders", "dish4");
    wait_for_receipts(&garden, "door", 5);
    server.process.stop().exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("state/world-model/orders/dishes.md"), "dish1 dish2 dish3 dish4");
    assert_eq!(worked(&garden, "ok"), "bill bill orders orders");
    let [first, second] = &receipts(&garden, "orders")[..] else { panic!("not two receipts") };
    assert_eq!(second["prev"], first["content_hash"]);
    assert!(text(&second["fingerprints"]["@atomic"]).starts_with("sha256:"));
    assert_eq!(second["wake"]["refs"].as_array().unwrap().len(), 3);
}

#[test]
fn a_kill_in_mid_chain_loses_no_wake_and_repeats_no_node() {
    let garden = kitchen("bill) await \"$HOME/pay\";;");
    garden.write("../open", "");
    let server = serve(&garden, SECRET);
    post(&server, "/in/orders", "dish1");
    wait_for_node(&garden, "bill");
    for (count, dish) in [(2, "dish2"), (3, "dish3")] {
        post(&server, "/in/orders", dish);
        wait_for_receipts(&garden, "orders", count);
    }
    server.process.kill();
    garden.write("../pay", "");
    garden.run(&["run"]).exits(0);
    assert_eq!(worked(&garden, "ok"), "bill bill orders orders orders");
    assert_eq!(statuses(&garden, "bill"), "rendered rendered");
    let made = &receipts(&garden, "orders")[2]["fingerprints"]["dishes"];
    assert_eq!(&receipts(&garden, "bill")[1]["input_fingerprints"]["dishes"], made);
}

#[test]
fn the_wakes_behind_a_cancelled_one_still_have_their_turn() {
    let garden = kitchen("");
    let server = serve(&garden, SECRET);
    let first = garden.chirp("door", "do run with event = dish1");
    wait_for_node(&garden, "orders");
    post(&server, "/in/orders", "dish2");
    garden.run(&["cancel", &first]).exits(0);
    garden.write("../open", "");
    wait_for_receipts(&garden, "bill", 1);
    assert_eq!(garden.read("state/world-model/orders/dishes.md"), "dish2");
}

/// `market` copies its facets from files in HOME. `menu` takes one of them, and `budget` the other.
fn market(further: &str) -> Garden {
    let facets =
        "`seen_at` is immaterial.\n\n#### fish\n\nThe catch.\n\n#### prices\n\nBy the kilo.";
    let sections =
        [("Requires", "- `day`: from the caller"), ("Maintains", facets), ("Criteria", further)];
    let nodes = [
        node("market", "responsibility", &sections),
        keeper("menu", "- `fish`: what to cook", "- `card`: the dishes"),
        keeper("budget", "- `prices`: what it costs", "- `sum`: the total"),
    ];
    let cases = "market) cp \"$HOME\"/stall/* .; exit;;\n\
        judge) case $brief in *rotten*) echo no;; *) echo yes;; esac; exit;;";
    let garden = of(&nodes, cases);
    garden.write("../stall/fish.md", r#"{"kind": "cod", "seen_at": 1}"#);
    garden.write("../stall/prices.md", "9");
    garden
}

#[test]
fn only_a_changed_facet_wakes_and_only_its_subscriber() {
    let garden = market("");
    garden.run(&["run", "menu.prose.md"]).exits(2).says("`day`");
    garden.run(&["run", "menu.prose.md", "day=1"]).exits(0).says("card by menu");
    assert_eq!(worked(&garden, "ok"), "budget market menu");
    assert_eq!(statuses(&garden, "menu"), "rendered");

    fs::remove_dir_all(garden.path(".garden")).unwrap();
    garden.run(&["run", "menu.prose.md", "day=1"]).exits(0).says("card by menu");
    assert_eq!(worked(&garden, "ok"), "");
    assert_eq!(statuses(&garden, "market"), "rendered skipped");

    garden.write("../stall/fish.md", r#"{"seen_at": 2, "kind": "cod"}"#);
    garden.write("../stall/prices.md", "10");
    garden.run(&["run", "market", "do run with day = 2"]).exits(0);
    assert_eq!(worked(&garden, "ok"), "budget market");
    assert_eq!(statuses(&garden, "menu"), "rendered skipped");
}

#[test]
fn a_failure_keeps_the_old_state_and_wakes_nobody() {
    let garden = market("- The fish is fresh.");
    let run = |day: &str| garden.run(&["run", "market.prose.md", day]);
    let retry = |at: usize| {
        let run = text(&receipts(&garden, "market")[at]["cost"]["run"]);
        garden.run(&["retry", &run]).exits(0);
        garden.run(&["run"]).exits(0);
    };
    run("day=1").exits(0);
    garden.write("../stall/fish.md", "rotten");
    run("day=2").exits(1).says("broken-postcondition");
    garden.write("../stall/__error.md", "# Error: shut\n");
    run("day=3").exits(1).says("shut");
    assert!(garden.read("state/world-model/market/fish.md").contains("cod"));
    assert_eq!(statuses(&garden, "menu"), "rendered");

    fs::remove_file(garden.path("../stall/__error.md")).unwrap();
    garden.write("../stall/fish.md", "hake");
    retry(2);
    assert_eq!(garden.read("state/world-model/market/fish.md"), "hake");
    // This one was overtaken, so it starts from the state as it is now.
    retry(1);
    assert_eq!(statuses(&garden, "market"), "rendered failed failed rendered rendered");
    assert_eq!(statuses(&garden, "menu"), "rendered rendered");
}

#[test]
fn a_clock_is_a_changed_input_and_a_script_may_do_the_work() {
    let script = "```prose\nreturn \"{previous_state}|{events}\"\n```";
    let sections = [
        ("Maintains", "- `tally`: so far"),
        ("Continuity", "- self-driven: every second"),
        ("Execution", script),
    ];
    let zoned = "- cron: * * * * * *\n- timezone: UTC";
    let nodes = [
        node("count", "responsibility", &sections),
        node("bell", "gateway", &[("Schedule", zoned)]),
    ];
    let garden = of(&nodes, "");
    let serving = garden.serve();
    wait_for_receipts(&garden, "count", 2);
    wait_for_receipts(&garden, "bell", 1);
    serving.stop();
    let second = &receipts(&garden, "count")[1];
    assert_eq!([&second["status"], &second["wake"]["source"]], ["rendered", "self"]);
    let tally = garden.read("state/world-model/count/tally.md");
    assert!(tally.starts_with("{\"tally\":") && tally.matches("|[").count() > 1, "{tally}");
    assert_eq!(worked(&garden, "ok"), "");
}

#[test]
fn a_wake_behind_a_decision_says_so() {
    let garden = market("- The fish is fresh.");
    garden.write("garden.md", format!("- judge: human\n\n{}", garden.read("garden.md")));
    for day in ["day=1", "day=2"] {
        garden.run(&["run", "market.prose.md", day]).exits(3).says("The fish is fresh");
    }
    assert_eq!(worked(&garden, "ok"), "market");
}

#[test]
fn what_cannot_be_run_is_named_with_its_line() {
    let sections = [("Receives", "- GET /menu"), ("Schedule", "- twice daily")];
    let garden = of(&[node("door", "gateway", &sections)], "");
    let checked = garden.run(&["check"]).exits(1).says("`GET /menu` is not supported");
    checked.says("door.prose.md:8").says("no cadence can be read").says("door.prose.md:12");
}

fn guests(fulfillment: &str) -> Garden {
    let sections = [("Criteria", "- Each review has an answer."), ("Fulfillment", fulfillment)];
    let services = [("draft", "venue activation_event", "letter")];
    let nodes = [
        node(
            "reviews",
            "gateway",
            &[("Receives", "POST /reviews"), ("Emits", "- thanked.evidence-change")],
        ),
        node("thanked", "responsibility", &sections),
        (
            "thanks.prose.md".into(),
            super::system(("thanks", "venue activation_event", "letter"), "", &services),
        ),
        ("shrug.prose.md".into(), super::service("shrug", "", "nothing")),
    ];
    of(&nodes, "judge) cat \"$HOME/verdict\"; exit;;")
}

#[test]
fn a_judged_responsibility_is_fulfilled_once_for_each_pressure() {
    let garden = guests("Use the `thanks` system.");
    garden.write("garden.md", format!("- venue: Bistro\n\n{}", garden.read("garden.md")));
    let server = serve(&garden, SECRET);
    let turns = [
        ("up", "a"),
        ("down", "five stars"),
        ("down", "five stars"),
        ("blocked", "b"),
        ("blocked", "c"),
    ];
    for (at, (verdict, review)) in turns.into_iter().enumerate() {
        garden.write("../verdict", verdict);
        post(&server, "/reviews", review);
        wait_for_receipts(&garden, "thanked", at + 1);
    }
    server.process.stop();
    assert_eq!(worked(&garden, "ok"), "draft");
    assert_eq!(garden.lines("state/pressure/thanked.jsonl").len(), 2);
    let files = garden.all_files();
    let (_, brief) = files.iter().find(|(name, _)| name.ends_with("/draft/brief")).unwrap();
    assert!(brief.contains("Bistro") && brief.contains("five stars"), "{brief}");
    let notices = column(&garden.inbox(), "text");
    assert!(matches!(&notices[..], [only] if only.contains("thanked blocked")), "{notices:?}");
}

#[test]
fn an_ambiguous_fulfillment_or_a_missing_input_spends_nothing() {
    for fulfillment in ["Whatever fits.", "Either `thanks` or `shrug`."] {
        let garden = guests(fulfillment);
        garden.run(&["run", "thanked.prose.md", "venue=x"]).exits(2).says("is ambiguous");
        assert_eq!(garden.methods(), [""; 0]);
    }
    let garden = guests("`thanks`");
    garden.run(&["run", "reviews.prose.md", "event=x"]).exits(1).says("nothing has given `venue`");
    assert!(!garden.methods().contains(&"judge".into()));
}

#[test]
fn the_console_draws_a_chain_as_a_graph() {
    let garden = kitchen("");
    garden.write("../open", "");
    garden.run(&["run", "bill.prose.md"]).exits(0);
    let mut console = Console::open(&garden, &[]);
    console.shows("Source  Graph").press("h").shows("bill  3 of 3 done").shows("✓ orders");
    console.press("q").ends();
}

#[test]
fn an_event_that_filters_nothing_is_warned_of() {
    let door = node("door", "gateway", &[("Receives", "- POST /in\n- Event: star")]);
    of(&[door], "").run(&["check"]).exits(0).says("door.prose.md:9").says("filters nothing");
}
