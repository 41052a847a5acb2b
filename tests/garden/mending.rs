//! `retries`, `garden retry` and `garden cancel`.

use crate::support::{Garden, column, is_alive, text, wait_until};

const FLAKY: &str = "# To go\n\n```python\nimport os\nattempt = os.environ['GARDEN_ATTEMPT']\n\
    effects.append('lines', attempt + '\\n')\nassert attempt == '2'\n```\n\n";

#[test]
fn a_retry_delay_survives_a_kill_and_only_the_good_attempt_has_effects() {
    let garden = Garden::of(&format!("{FLAKY}```settings\nretries: 3\n```\n"));
    let running = garden.start(&["run", "e", "do go"]);
    running.wait_for("status 1: AssertionError");
    running.wait_for("go in 1.0s");
    running.kill();
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("e/lines"), ["2"]);
    let log = garden.log();
    assert_eq!(column(&log, "outcome"), ["failed", "ok"]);
    assert_eq!(column(&log, "attempt"), ["1", "2"]);
}

#[test]
fn retries_run_out_and_a_timeout_frees_the_hopper() {
    let garden = Garden::of(
        "# To hang\n\n```sh\nsleep 600\n```\n\n```settings\ntimeout: 100ms\nretries: 1\n```\n\n# To next\n\n```sh\ntrue\n```\n",
    );
    garden.chirp("e", "do hang");
    garden.chirp("e", "do next");
    garden.run(&["run"]).exits(1).says("timed out");
    let log = garden.log();
    assert_eq!(column(&log, "outcome"), ["timeout", "ok", "timeout"]);
    assert_eq!(column(&log, "status"), ["124", "0", "124"]);
}

const TOP: &str = "# To top\n\n```sh\necho top >> ../trace\n```\n\n\
    Have w do work with n = {{n}} for each n in \"[1, 2, 3]\"\n\n```sh\necho {{reply.text}}\n```\n";
const WORK: &str = "# To work with n\n\n```sh\necho begin {{n}} >> ../trace\n```\n\nHave w do nothing\n\n\
    ```sh\n[ {{n}} != 2 ]\necho done {{n}}\n```\n\n# To nothing\n\n```sh\ntrue\n```\n";

fn failed() -> (Garden, String) {
    let garden = Garden::with(&[("e/entity.md", TOP), ("w/entity.md", WORK)]);
    garden.run(&["run", "e", "do top"]).exits(1).says("garden retry");
    let run = text(&garden.inbox()[0]["run"]);
    (garden, run)
}

#[test]
fn retry_takes_up_a_mended_method_and_redoes_no_finished_step() {
    let (garden, run) = failed();
    garden.run(&["retry", &run]).exits(0);
    garden.run(&["retry", &run]).exits(2).says("has not failed");
    garden.run(&["run"]).exits(1);
    std::fs::remove_dir_all(garden.path(".garden")).unwrap();
    garden.write("w/entity.md", format!("Mended.\n\n{}", WORK.replace("[ {{n}} != 2 ]\n", "")));
    garden.run(&["retry", &run[..8]]).exits(0);
    garden.run(&["run"]).exits(0).says(r#"["done 1","done 2","done 3"]"#);
    assert_eq!(garden.methods(), ["work+1", "top+1"]);
    assert_eq!(garden.lines("trace"), ["top", "begin 1", "begin 2", "begin 3"]);
    assert_eq!(
        (garden.inbox().len(), garden.list("w/waiting").len(), garden.list("e/waiting").len()),
        (0, 0, 0)
    );
}

#[test]
fn retry_says_why_a_method_with_other_haves_cannot_be_taken_up() {
    let (garden, run) = failed();
    garden.write(
        "w/entity.md",
        WORK.replace("Have w do nothing\n", "Have w do nothing\n\nHave w do nothing\n"),
    );
    garden.run(&["retry", &run]).exits(2).says("same Haves");
    assert_eq!(garden.inbox().len(), 1);
    garden.run(&["cancel", &run]).exits(0);
    assert_eq!(
        (garden.inbox().len(), garden.list("w/waiting").len(), garden.list("e/waiting").len()),
        (0, 0, 0)
    );
}

#[test]
fn cancel_reaches_every_call_timer_decision_and_process() {
    let garden = Garden::with(&[
        (
            "e/entity.md",
            "# To go\n\nHave w do hang\nAnd have w do touch\nAnd have w do touch after 1h\nAnd have boss do decide\n\n\
            ```sh\necho {{status}} > went-on\n```\n",
        ),
        (
            "w/entity.md",
            "# To hang\n\n```sh\nsetsid sleep 600 &\necho $! > pid\nwait\n```\n\n# To touch\n\n```sh\necho x >> touched\n```\n",
        ),
        ("boss/entity.md", "# To decide\n\nWell?\n\n```settings\nanimator: human\n```\n"),
    ]);
    let serving = garden.serve();
    let waiting = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("w/pid");
    let other = garden.chirp("w", "do touch");
    garden.run(&["cancel", &text(&garden.inbox()[0]["run"])]).exits(0);
    assert!(!is_alive(&garden.read("w/pid")));
    waiting.wait().exits(1).says("cancelled");
    wait_until("the other run", || garden.log().len() == 3);
    serving.kill();
    garden.run(&["run"]).exits(0);
    let log = garden.log();
    assert_eq!(column(&log, "outcome"), ["ok", "cancelled", "ok"]);
    assert_eq!((text(&log[2]["run"]), garden.lines("w/touched").len()), (other.clone(), 1));
    assert!(garden.inbox().is_empty() && !garden.path("e/went-on").exists());
    garden.run(&["cancel", &other]).exits(2).says("already ended");
}
