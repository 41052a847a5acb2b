//! The sample garden does real work.

use crate::support::{Garden, text, wait_until};

/// Opens an order, issues it, and gives its lines of the narrative.
fn sprint(garden: &Garden, order: &str) -> Vec<String> {
    let before = garden.lines("sprint-orders/narrative.md").len();
    garden
        .run(&["run", "sprint-orders", "do open", &format!("order={order}")])
        .exits(0)
        .says("please issue");
    garden.run(&["answer", &text(&garden.inbox().pop().unwrap()["id"])]).exits(0);
    garden.run(&["run"]).exits(0);
    garden.lines("sprint-orders/narrative.md").split_off(before)
}

#[test]
fn one_order_is_accepted_one_returned_and_one_reworked() {
    let garden = Garden::sample();
    garden.run(&["check"]).exits(0);
    let slug = || garden.read("team/builder/workspace/slug.py");
    assert_eq!(
        sprint(&garden, "W-1"),
        [
            "opened W-1",
            "planned W-1: Spell out the ampersand",
            "issued W-1",
            "built W-1, round 1: 6 passed, 0 failed",
            "closed W-1: accepted",
        ]
    );
    let accepted = slug();
    assert!(accepted.contains("('&', ' and ')"));
    assert_eq!(
        sprint(&garden, "W-2")[3..],
        [
            "built W-2, round 1: 6 passed, 1 failed",
            "built W-2, round 2: 6 passed, 1 failed",
            "built W-2, round 3: 6 passed, 1 failed",
            "closed W-2: returned",
        ]
    );
    assert_eq!(slug(), accepted);
    assert_eq!(
        sprint(&garden, "W-3")[3..],
        [
            "built W-3, round 1: 7 passed, 1 failed",
            "built W-3, round 2: 8 passed, 0 failed",
            "closed W-3: accepted",
        ]
    );
}

#[test]
fn the_verdict_follows_from_the_tests() {
    let garden = Garden::sample();
    garden.write(
        "orders/W-1.md",
        garden.read("orders/W-1.md").replace("salt-and-pepper", "salt-n-pepper"),
    );
    assert_eq!(sprint(&garden, "W-1").pop().unwrap(), "closed W-1: returned");
}

#[test]
fn an_order_with_an_odd_name_goes_through_whole() {
    let garden = Garden::sample();
    garden.write("orders/it's \"odd\".md", garden.read("orders/W-1.md"));
    assert_eq!(sprint(&garden, "it's \"odd\"").pop().unwrap(), "closed it's \"odd\": accepted");
    garden.run(&["run", "sprint-orders", "do open with order = W-9"]).exits(1).says("no W-9.md");
}

#[test]
fn a_sprint_that_is_killed_finishes_with_each_line_once() {
    let garden = Garden::sample();
    garden.run(&["run", "sprint-orders", "do open with order = W-3"]).exits(0);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"])]).exits(0);
    for round in ["round 1: trying", "round 2: trying"] {
        let running = garden.start(&["run"]);
        wait_until(round, || {
            running.printed().contains(round)
                || garden.read("sprint-orders/state.md").contains("closed")
        });
        running.kill();
    }
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("sprint-orders/narrative.md"), sprint(&Garden::sample(), "W-3"));
}

#[test]
fn the_desk_sends_each_approved_reply_once_and_sums_them_up() {
    let garden = Garden::sample();
    let example = |name| garden.read(&format!("support/desk/examples/{name}.md"));
    garden.write("support/desk/tickets/1.md", example("accents"));
    garden.write(
        "support/desk/tickets/2.md",
        format!("\u{feff}{}", example("links").replace('\n', "\r\n")),
    );
    garden.write("support/desk/tickets/3.md", "From: c@example.com\n\nHello?\n");
    let serving = garden.serve();
    wait_until("three decisions", || garden.inbox().len() == 3);
    serving.kill();
    let serving = garden.serve();
    let answers = [
        ("becomes café-menu", "send"),
        ("**links**, of high", "edit"),
        ("in place of this one", "It's \"mended\"."),
        ("Hello?", "drop"),
    ];
    for (shown, answer) in answers {
        let decision = || garden.inbox().into_iter().find(|ask| text(&ask["text"]).contains(shown));
        wait_until(shown, || decision().is_some());
        garden.run(&["answer", &text(&decision().unwrap()["id"]), answer]).exits(0);
    }
    serving.kill();
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.list("support/desk/outbox"), ["1.eml", "2.eml"]);
    assert!(garden.read("support/desk/outbox/1.eml").contains("Letters of every script"));
    let edited = "To: web-team@example.com\nSubject: Re: Old links are broken since the upgrade\n\nIt's \"mended\".\n";
    assert_eq!(garden.read("support/desk/outbox/2.eml"), edited);
    garden.run(&["run", "desk", "do digest"]).exits(0).says("2 sent, 1 dropped").says("1 on links");
}
