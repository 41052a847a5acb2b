//! Agents that speak the Agent Client Protocol, played by a script.

use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::agents::{shown, task};
use crate::support::{Background, Garden, text, wait_until};

fn garden(behaviour: &str, settings: &str) -> Garden {
    let command = format!("python3 \"$GARDEN_ROOT/agent.py\" {behaviour}");
    let animator =
        format!("# Animator bot\n\n```settings\ncommand: {command}\nprotocol: acp\n```\n");
    Garden::with(&[
        ("garden.md", &animator),
        ("agent.py", include_str!("../acp_agent.py")),
        ("e/entity.md", &task("bot", settings)),
    ])
}

fn received(garden: &Garden) -> Vec<Json> {
    garden
        .lines("e/received.jsonl")
        .iter()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Serves until the agent asks for permission, and gives the decision.
fn asking(garden: &Garden) -> (Background, Json) {
    let serving = garden.serve();
    garden.chirp("e", "do work");
    wait_until("the request", || !garden.inbox().is_empty());
    (serving, garden.inbox().remove(0))
}

fn finished(garden: &Garden) -> Json {
    wait_until("the step", || !garden.log().is_empty());
    shown(garden)
}

#[test]
fn a_prompt_gives_the_last_message_and_the_cost() {
    let garden = garden("works", "model: big");
    assert_eq!(garden.reply("do work"), "All done.");
    let step = shown(&garden);
    assert_eq!(step["cost_usd"], 0.25);
    let end = garden.json(&["timeline"]).pop().unwrap();
    assert_eq!([&end["kind"], &end["cost_usd"]], [&json!("end"), &json!(0.25)]);
    assert_eq!(step["stderr"], "Let me see.\n● execute rm -r build\n  │ it completed\nAll done.\n");
    let received = received(&garden);
    assert_eq!(received[1]["params"]["cwd"], json!(garden.path("e")));
    assert_eq!(
        received[2]["params"],
        json!({ "sessionId": "s", "configId": "brain", "value": "big" })
    );
    assert!(text(&received[3]["params"]["prompt"][0]["text"]).contains("Write hello.txt."));
}

#[test]
fn a_request_for_permission_is_a_decision_and_the_wait_is_not_timed() {
    let garden = garden("asks", "timeout: 3s");
    let (_serving, decision) = asking(&garden);
    assert_eq!(decision["choices"], json!(["Allow once", "Reject"]));
    assert!(text(&decision["text"]).contains("rm -r build"), "{decision}");
    std::thread::sleep(Duration::from_millis(3500));
    garden.run(&["answer", &text(&decision["id"]), "allow once"]).exits(0);
    assert_eq!(finished(&garden)["outcome"], "ok");
    assert_eq!(received(&garden).pop().unwrap()["result"]["outcome"]["optionId"], "yes");
}

#[test]
fn work_that_ends_on_a_rejected_request_has_failed() {
    let garden = garden("asks", "");
    let (_serving, decision) = asking(&garden);
    garden.run(&["answer", &text(&decision["id"]), "Reject"]).exits(0);
    let step = finished(&garden);
    assert_eq!(step["outcome"], "failed");
    assert!(text(&step["error"]).contains("denied the use of rm -r build"), "{step}");
}

#[test]
fn cancelling_a_run_withdraws_its_request() {
    let garden = garden("asks", "");
    let (_serving, decision) = asking(&garden);
    garden.run(&["cancel", &text(&decision["run"])]).exits(0);
    assert_eq!(finished(&garden)["outcome"], "cancelled");
    assert!(garden.inbox().iter().all(|ask| ask["kind"] != "decision"));
}

#[test]
fn a_timeout_cancels_the_session_and_keeps_its_cost() {
    let garden = garden("hangs", "timeout: 3s");
    garden.run(&["run", "e", "do work"]).exits(1);
    let step = shown(&garden);
    assert_eq!([&step["status"], &step["cost_usd"]], [&json!(124), &json!(0.25)]);
}

#[test]
fn what_is_not_understood_is_shown_and_the_work_goes_on() {
    let garden = garden("strays", "");
    assert_eq!(garden.reply("do work"), "All done.");
    let transcript = text(&shown(&garden)["stderr"]);
    for said in ["{half a line", "telepathy", "fs/read_text_file"] {
        assert!(transcript.contains(said), "{transcript}");
    }
    assert_eq!(received(&garden).pop().unwrap()["error"]["code"], -32601);
}

#[test]
fn only_the_end_of_a_turn_is_success() {
    for (behaviour, error) in [
        ("refuses", "`refusal`"),
        ("dies", "bot ended without finishing"),
        ("logged-out", "bot is not logged in"),
    ] {
        garden(behaviour, "").run(&["run", "e", "do work"]).exits(1).says(error);
    }
}
