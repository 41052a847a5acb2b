//! What the timeline says, and how it holds still.

use super::Bench;
use super::garden::{BUILDER, Garden, ORDERS, back, have, hop};
use crate::model::{Outcome, RunEnd, Spent, Total};

/// Calls from the first of thirty lanes to each of the others, some times over.
fn star(rounds: usize) -> Garden {
    let mut garden = Garden::of(&["hub"]);
    for spoke in (0..rounds).flat_map(|_| 1..30).map(|spoke| format!("spoke-{spoke}")) {
        garden.step("hub", "ask", [hop("hub", &spoke, have("tell", 1, Some("ask+1")))]);
        garden.step(&spoke, "tell", [hop(&spoke, "hub", back(1, 1, "ask+1"))]);
    }
    garden
}

fn headings(bench: &Bench) -> String {
    let screen = bench.screen();
    let below_title = screen.lines().skip_while(|line| !line.contains("Timeline")).nth(1);
    below_title.unwrap().to_owned()
}

#[test]
fn a_gate_shows_either_way_and_a_run_ends_with_its_total() {
    let mut garden = Garden::of(&[BUILDER]);
    let began = garden.now;
    let refused = garden.step(BUILDER, "execute", []);
    (refused.outcome, refused.reason) = (Outcome::Gate, Some("tests fail".into()));
    garden.step(BUILDER, "execute", []).passed_gate = true;
    garden.end(RunEnd::Done(None));
    let spent = Some(Spent { usd: 0.42, ..Spent::default() });
    garden.entries[1].moment.total = Some(Total { began, spent });
    Bench::new(garden)
        .shows("✗ execute gate failed 320ms  tests fail")
        .shows("┃ execute ✓ gate 320ms")
        .shows("done in 640ms $0.42");
}

#[test]
fn thirty_lanes_hold_still_and_each_arrow_names_its_head() {
    for (width, height) in [(80, 24), (160, 50)] {
        let mut bench = Bench::new(star(12));
        bench.resize(width, height).settle().press("z");
        bench.shows("Have spoke-29 do tell").shows("return to hub").shows("spoke-29 tell");
        let before = headings(&bench);
        // Far enough to fetch older history.
        for _ in 0..110 {
            bench.press(&"k".repeat(10));
            assert_eq!(headings(&bench), before);
        }
        assert!(!bench.state.history.older);
    }
}

#[test]
fn lanes_with_the_same_last_name_are_told_apart() {
    let [north, south] = ["northern-region/worker", "southern-region/worker"];
    let mut garden = Garden::of(&["a"]);
    for lane in ["b", "c", north, south] {
        garden.step("a", "ask", [hop("a", lane, have("tell", 1, None))]);
    }
    Bench::new(garden).shows(&format!("Have {north} do")).shows(&format!("Have {south} do"));
}

#[test]
fn more_lanes_than_columns_are_all_named() {
    let mut garden = Garden::of(&["a"]);
    let calls = (0..200).map(|lane| hop("a", &format!("e{lane}"), have("tell", 1, None)));
    garden.step("a", "ask", calls.collect::<Vec<_>>());
    let mut bench = Bench::new(garden);
    for lane in (0..200).rev() {
        bench.press("k").shows(&format!("Have e{lane} do"));
    }
}

#[test]
fn the_position_is_in_all_of_history() {
    let mut garden = Garden::of(&[ORDERS]);
    (0..40_000).for_each(|_| garden.step(ORDERS, "m", []).attempt = 1);
    let mut bench = Bench::new(garden);
    bench.press(&"k".repeat(250)).shows("· 99%").press("g").shows("· 0%");
    for _ in 0..202 {
        bench.press(&"j".repeat(100));
    }
    bench.shows("· 50%");
    assert!(bench.state.history.len() < 10_000);
}

#[test]
fn a_fan_out_wider_than_the_window_keeps_its_count_while_it_is_followed() {
    let mut garden = Garden::of(&[ORDERS, BUILDER]);
    garden.step(ORDERS, "split", [hop(ORDERS, BUILDER, have("test", 20_000, Some("split+1")))]);
    let mut bench = Bench::new(garden);
    for thousand in 0..20 {
        bench.change(|garden| {
            for returned in thousand * 1000 + 1..=(thousand + 1) * 1000 {
                garden.step(
                    BUILDER,
                    "test",
                    [hop(BUILDER, ORDERS, back(returned, 20_000, "split+1"))],
                );
            }
        });
    }
    bench.shows("Have test ×20000").shows("┃ test ×20000 ").shows("return 20000/20000");
}
