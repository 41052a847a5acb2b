//! Messages that no garden of this version would send.

use serde_json::{Value as Json, json};

use super::Server;
use crate::support::{text, wait_until};

const KEEP: &str =
    "# To keep with text\n\n```python\neffects.append(\"kept\", \"{{text}}\\n\")\n```\n";

fn envelope(number: u32) -> Json {
    let id = format!("{number:016x}");
    json!({
        "format": 1, "id": id, "garden": "hq", "worker": { "id": "1", "host": "h" }, "way": "to_callee",
        "ticket": { "garden": "hq", "message": id, "first": 0 }, "attempt": 0,
    })
}

fn call(value: Json) -> Json {
    json!({ "call": { "entity": "e", "method": "keep", "args": { "text": value }, "depth": 1, "terms": { "round": 1 } } })
}

fn with(mut envelope: Json, field: &str, value: Json) -> Json {
    envelope[field] = value;
    envelope
}

#[test]
fn a_malformed_oversized_or_newer_message_is_refused_and_the_garden_goes_on() {
    let Some(mut server) = Server::new() else { return };
    server.configure("max_payload: 20MB");
    server.start();
    let (lab, hq) = (server.garden("lab", "exposes: keep", KEEP), server.garden("hq", "", ""));
    hq.run(&["run"]).exits(0);
    let serving = lab.serve_linked();
    let (mut wire, mut answers) = (server.wire(), server.wire());
    answers.watch("promptran.hq.*.*.lab");
    let (plain, queue) = (call("a".into()), "promptran.lab.call.e.hq");

    let unanswerable = [
        (queue, b"\xff\x00".to_vec(), "it is malformed: expected value"),
        (queue, b"".to_vec(), "it is malformed: EOF"),
        (queue, vec![b'['; 100_000], "its first line is over the limit"),
        (queue, br#"{"format":9}"#.to_vec(), "it has format 9"),
        ("promptran.lab.call.e.other", format!("{}\n{plain}", envelope(1)).into(), "do not agree"),
        ("promptran.lab.worker.any.a!b", b"{}".to_vec(), "from an unknown sender"),
    ];
    for (subject, message, why) in unanswerable {
        wire.request(subject, message);
        serving.wait_for(why);
    }
    let answered = [
        (
            queue,
            with(envelope(2), "format", 2.into()),
            json!("anything"),
            "it has format 2, and this version reads up to 1",
        ),
        (queue, envelope(3), json!({ "call": 7 }), "it is malformed"),
        (queue, envelope(4), call("x".repeat(17 << 20).into()), "over the limit of 16 MiB"),
        (
            queue,
            with(envelope(5), "files", json!([u64::MAX, 9])),
            plain.clone(),
            "over the limit of 1 GiB",
        ),
        (
            queue,
            with(envelope(6), "files", json!([100_000])),
            plain.clone(),
            "ends before its files do",
        ),
        (
            queue,
            envelope(7),
            call(json!([{ "path": "garden.md" }])),
            "names a file that it does not bring",
        ),
        ("promptran.lab.call.other.hq", envelope(8), plain.clone(), "does not belong in the queue"),
        ("promptran.lab.worker.any.hq", envelope(9), plain.clone(), "does not belong in the queue"),
        (queue, envelope(10), json!({ "terms": { "round": 1 } }), "no history of this call"),
    ];
    let mut greedy = plain.clone();
    greedy["call"]["terms"]["ceiling"] = vec![json!({ "tokens": 1 }); 1000].into();
    let greedy = (queue, envelope(12), greedy, "more than dollars and tokens");
    for (subject, envelope, letter, why) in answered.into_iter().chain([greedy]) {
        wire.request(subject, format!("{envelope}\n{letter}\n"));
        let answer = String::from_utf8(answers.next()).unwrap();
        let returned =
            &serde_json::from_str::<Json>(answer.lines().nth(1).unwrap()).unwrap()["return"];
        assert!(
            text(&returned["reason"]).contains(why) && returned["reply"]["status"] == 1,
            "{why}: {answer}"
        );
    }
    assert_eq!(lab.list("@remote/replies"), [""; 0]);

    wire.request(queue, format!("{}\n{plain}\n", envelope(11)));
    hq.run(&["run", "e@lab", "do keep with text = b"]).exits(0);
    assert_eq!(lab.lines("e/kept"), ["a", "b"]);
    server.wait_until_taken("lab");
    serving.stop().exits(0);
}

#[test]
fn an_answer_counts_only_from_the_garden_that_was_called_and_an_unreadable_one_fails_the_call() {
    let Some(server) = Server::started() else { return };
    let (lab, hq) = (server.garden("lab", "exposes: keep", KEEP), server.garden("hq", "", ""));
    lab.run(&["run"]).exits(0);
    let (mut wire, mut calls) = (server.wire(), server.wire());
    calls.watch("promptran.lab.call.e.hq");
    let calling = hq.start(&["run", "e@lab", "do keep with text = a"]);
    let mut answer: Json =
        serde_json::from_slice(calls.next().split(|&byte| byte == b'\n').next().unwrap()).unwrap();
    let queue = format!("promptran.hq.worker.{}", text(&answer["worker"]["id"]));
    answer["way"] = "to_caller".into();
    let returned =
        json!({ "return": { "reply": { "status": 0, "text": "forged" }, "spent": null } });
    wire.request(
        &format!("{queue}.other"),
        format!("{}\n{returned}\n", with(answer.clone(), "garden", "other".into())),
    );
    server.wait_until_taken("hq");
    assert_eq!(hq.link()["away"], 1);

    let newer = with(with(answer, "garden", "lab".into()), "format", 2.into());
    wire.request(&format!("{queue}.lab"), format!("{newer}\n{returned}\n"));
    calling.wait().exits(1).says("the answer of lab is refused: it has format 2");
    wait_until("the notice", || hq.inbox().len() == 1);
}
