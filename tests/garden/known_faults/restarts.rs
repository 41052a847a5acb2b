//! Work is neither repeated nor skipped when a runtime starts over what another left.

use crate::support::{Garden, column};

/// Each body notes itself directly, so a second run of it would show. Step 6 waits for `e/free`.
const LOOP: &str = "# To count with n\n\n```sh\n\
    [ {{n}} != 6 ] || [ -e free ] || { echo yes > stuck; sleep 600; }\necho {{n}} >> ran\n```\n\n\
    If {{n}} < 12, Do count with n = {{n}} + 1\n\n\
    # To note with n\n\n```sh\necho {{n}} >> ran\n```\n";

fn killed_in_the_loop() -> Garden {
    let garden = Garden::of(LOOP);
    let running = garden.start(&["run", "e", "do count with n = 1"]);
    garden.wait_for_file("e/stuck");
    running.kill();
    garden.write("e/free", "");
    garden
}

fn ran(garden: &Garden) -> Vec<u32> {
    garden.lines("e/ran").iter().map(|line| line.parse().unwrap()).collect()
}

#[test]
fn runs_that_start_during_recovery_and_beside_each_other_run_each_step_once() {
    let garden = killed_in_the_loop();
    let start = |n| garden.start(&["run", "e", &format!("do note with n = {n}")]);
    for running in [13, 14, 15, 16].map(start) {
        running.wait().exits(0);
    }
    garden.run(&["run"]).exits(0);
    let mut ran = ran(&garden);
    ran.sort();
    assert_eq!(ran, Vec::from_iter(1..=16));
}

#[test]
fn a_loop_that_was_killed_is_done_only_when_every_remaining_step_has_run() {
    let garden = killed_in_the_loop();
    assert_eq!(ran(&garden), Vec::from_iter(1..=5));
    assert_eq!(column(&garden.json(&["status"]), "hopper"), ["1"]);
    garden.run(&["run"]).exits(0);
    assert_eq!(ran(&garden), Vec::from_iter(1..=12));
}
