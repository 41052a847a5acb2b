//! The sample's review, from a PROMPTRAN method and in the console.

use super::{GARDEN, agent};
use crate::console_pty::Console;
use crate::support::{Garden, text};

const GH: &str =
    "#!/bin/sh\ncase $2 in diff) echo \"+it's new\";; comment) cat >> \"$HOME/posted\";; esac\n";

fn sample(cases: &str) -> Garden {
    let garden = Garden::sample();
    garden.write("garden.md", GARDEN);
    garden.write("review/config.md", "");
    garden.install("gh", GH);
    agent(&garden, cases);
    garden.chirp("pull-requests", "do review with repo = ., number = 12");
    garden
}

#[test]
fn a_pull_request_is_reviewed_and_its_comment_posted_once_a_person_agrees() {
    let garden = sample("");
    garden.run(&["run"]).exits(3);
    let decision = &garden.inbox()[0];
    assert!(text(&decision["text"]).contains("comment by write_comment"));
    assert_eq!(garden.read("../posted"), "");
    garden.run(&["answer", &text(&decision["id"]), "post"]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("../posted").trim(), "comment by write_comment");
}

#[test]
fn the_console_draws_its_nodes_as_lanes_and_as_a_graph() {
    let garden = sample("docs_review) await \"$HOME/go\";;");
    let mut console = Console::open(&garden, &[]);
    console.resize(160, 50).shows("Source  Graph").press("h").shows("3 of 6 done");
    console.shows("├─✓").shows("docs_review        running").shows("weigh_findings     waits");
    console.shows("Have work");
    garden.write("../go", "");
    console.shows("6 of 6 done").shows("1 needs you").press("q").ends();
}
