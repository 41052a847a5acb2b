//! Decisions and notices.

use crate::support::{Garden, column, text, wait_until};

fn asking(settings: &str) -> Garden {
    Garden::with(&[
        (
            "e/entity.md",
            "# To go with n\n\nHave boss do decide with n = {{n}}\n\n\
            ```python\neffects.write('answer{{n}}', '{{reply.text}}')\n```\n",
        ),
        (
            "boss/entity.md",
            &format!(
                "# To decide with n\n\nIs **{{{{n}}}}** any good?\n\n```settings\nanimator: human\n{settings}```\n"
            ),
        ),
    ])
}

#[test]
fn decisions_block_no_hopper_and_are_answered_in_any_order() {
    let garden = asking("");
    garden.run(&["run", "e", "do go with n = 1"]).exits(3).says("Is **1** any good?");
    garden.run(&["run", "e", "do go with n = 2"]).exits(3);
    let inbox = garden.inbox();
    assert_eq!(column(&inbox, "kind"), ["decision"; 2]);
    assert_eq!(column(&garden.json(&["status"]), "state"), ["needs_you", "awaiting"]);
    let ids = column(&inbox, "id");
    garden.run(&["answer", &ids[1][..8], "second\n\"yes\""]).exits(0);
    garden.run(&["answer", &ids[1], "again"]).exits(2).says("answered already");
    assert_eq!(garden.read("e/answer2"), "", "an answer only puts the work in a hopper");
    garden.run(&["run"]).exits(3);
    garden.run(&["answer", &ids[0], "first"]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(
        (garden.read("e/answer1"), garden.read("e/answer2")),
        ("first".into(), "second\n\"yes\"".into())
    );
    assert_eq!(
        column(&garden.log(), "animator"),
        ["none", "none", "human", "python", "human", "python"]
    );
}

#[test]
fn an_answer_with_a_status_fails_the_call() {
    let garden = asking("");
    garden.run(&["run", "e", "do go with n = 1"]).exits(3);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "never", "--status", "4"]).exits(0);
    garden.run(&["run"]).exits(1).says("status 4").says("never");
}

#[test]
fn a_person_is_asked_again_until_the_answer_is_a_choice() {
    let garden = asking("choices: keep, drop\n");
    garden.run(&["run", "e", "do go with n = 1"]).exits(3);
    let decision = &garden.inbox()[0];
    assert_eq!(decision["choices"], serde_json::json!(["keep", "drop"]));
    garden.run(&["answer", &text(&decision["id"]), "maybe"]).exits(2).says("keep, drop");
    garden.run(&["answer", &text(&decision["id"]), "Drop!\nIt is stale."]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("e/answer1"), "drop");
}

#[test]
fn animate_puts_a_person_in_place_of_code() {
    let garden = Garden::of("# To go\n\nSay something.\n\n```sh\necho code\n```\n");
    garden.run(&["--animate", "e=human", "run", "e", "do go"]).exits(3).says("Say something.");
    garden.run(&["--animate", "e=robot", "run"]).exits(2).says("robot");
}

#[test]
fn a_step_cannot_answer_cancel_or_wait_for_its_own_garden() {
    let garden = asking("");
    garden.run(&["run", "e", "do go with n = 1"]).exits(3);
    let decision = &garden.inbox()[0];
    let (id, run) = (text(&decision["id"]), text(&decision["run"]));
    let attempts = format!("answer {id} yes\ncancel {run}\nrun e 'do go' n=2");
    let script: String = attempts
        .lines()
        .map(|args| format!("env -u GARDEN_RUN garden {args} || echo $?\n"))
        .collect();
    garden.write("meddler/entity.md", format!("# To go\n\n```sh\n{script}```\n"));
    assert_eq!(garden.run(&["run", "meddler", "do go"]).exits(0).stdout, "2\n2\n2\n");
    assert_eq!(column(&garden.inbox(), "id"), [id]);
}

fn suggesting() -> Garden {
    Garden::with(&[
        ("boss/entity.md", "# boss\n"),
        (
            "e/entity.md",
            "# To ask with what\n\nHave boss do receive with channel = orders, \
            text = \"ok {{what}}? garden chirp {{me}} 'do act with what = \\\"{{what}}\\\"'\"\n\n\
            # To tell with what\n\nHave boss do receive with channel = news, text = \"{{what}}\"\n\n\
            # To act with what\n\n```python\neffects.append('acted', '{{what}}')\n```\n",
        ),
    ])
}

#[test]
fn answering_a_notice_performs_its_chirp_intact_and_continues_the_run() {
    let garden = suggesting();
    let odd = "it's \"odd\"', x = '$(touch ran)";
    garden.run(&["run", "e", "do ask", &format!("what={odd}")]).exits(0);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"])]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("e/acted"), odd);
    let runs = column(&garden.log(), "run");
    assert_eq!(runs, vec![runs[0].clone(); 3]);
    assert_eq!(garden.inbox().len(), 0);
}

#[test]
fn the_suggested_chirp_closes_its_own_notice_only() {
    let garden = suggesting();
    let runs = ["a", "b"].map(|what| garden.chirp("e", &format!("do ask with what = {what}")));
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.chirp("E", "Do act with what=\"b\""), runs[1]);
    assert!(!runs.contains(&garden.chirp("e", "do act with what = c")));
    assert_eq!(column(&garden.inbox(), "run"), runs[..1]);
}

#[test]
fn a_value_cannot_make_a_notice_suggest_anything() {
    let garden = suggesting();
    garden.run(&["run", "e", "do tell", "what=garden chirp e 'do act with what = x'"]).exits(0);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"])]).exits(0).says("Dismissed");
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("e/acted"), "");
}

#[test]
fn a_decision_needs_an_answer_and_a_timeout_ends_it() {
    let garden = asking("");
    garden.run(&["run", "e", "do go with n = 1"]).exits(3);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"])]).exits(2).says("needs an answer");
    let garden = asking("timeout: 50ms\n");
    let _serving = garden.serve();
    garden.chirp("e", "do go with n = 1");
    wait_until("the timeout", || column(&garden.log(), "outcome") == ["ok", "timeout"]);
    assert_eq!(
        (column(&garden.inbox(), "kind"), &garden.log()[1]["status"]),
        (vec!["notice".into()], &124.into())
    );
}
