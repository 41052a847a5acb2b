//! Wired systems: order, overlap, failure, edits and crashes.

use std::collections::HashSet;
use std::fs;

use super::{
    RUN, agent, assert_is_over, garden, in_run, retry, review, review_contract, service, system,
    wait_for_node, worked,
};
use crate::support::{Garden, column, is_alive, text, wait_until};

const ALL: &str = "cover fetch merge post safety style";

#[track_caller]
fn assert_finished_once(garden: &Garden) {
    assert_eq!(worked(garden, "ok"), ALL);
    assert_log_is_whole(garden);
}

#[track_caller]
fn assert_log_is_whole(garden: &Garden) {
    let mut log = garden.lines(&in_run(garden, "vm.log.md"));
    // A group that a retry takes up again is closed again.
    if let Some(error) = log.iter().position(|line| line.starts_with("---error")) {
        log.remove(error - 1);
    }
    assert_eq!(log.iter().collect::<HashSet<_>>().len(), log.len(), "{log:#?}");
    for node in ALL.split(' ') {
        assert_eq!(
            log.iter().filter(|it| it.ends_with(&format!("→ {node} ✓"))).count(),
            1,
            "{log:#?}"
        );
    }
    assert!(log.last().unwrap().starts_with("---end"), "{log:#?}");
    assert_eq!(garden.list("runs").len(), 1);
    assert_is_over(garden);
}

#[test]
fn the_three_reviewers_overlap() {
    // None can finish until all three have started.
    let garden =
        review("safety|style|cover) await ../safety/pid; await ../style/pid; await ../cover/pid;;");
    let ran = garden.run(&RUN).exits(0).says(in_run(&garden, "").trim_end_matches('/'));
    assert_eq!(ran.stdout, "{\"link\":\"link by post\"}\n");
    assert_finished_once(&garden);
    assert_eq!(garden.read(&in_run(&garden, "bindings/style/nits.md")), "nits by style");
    let brief = garden.read(&in_run(&garden, "workspace/merge/brief"));
    assert!(
        ["risks by safety", "nits by style", "gaps by cover"].iter().all(|it| brief.contains(it))
    );
    let rows = garden.json(&["timeline"]);
    let count = |kind: &str| rows.iter().filter(|row| row["kind"] == kind).count();
    assert_eq!((count("have"), count("return")), (6, 6), "{rows:#?}");
}

#[test]
fn a_node_starts_as_soon_as_its_own_inputs_are_ready() {
    let services =
        [("slow", "", "a"), ("quick", "", "b"), ("next", "b", "c"), ("last", "a c", "d")];
    let contract = system(("s", "", "d"), "", &services);
    let garden = garden(&[("s.prose.md", &contract)], "slow) await ../../bindings/next/c.md;;");
    garden.run(&["run", "s.prose.md"]).exits(0).says("d by last");
}

#[test]
fn a_killed_system_resumes_without_running_a_finished_node_again() {
    for (node, is_clean) in [("fetch", false), ("style", false), ("post", false), ("style", true)] {
        let garden = review(&format!("{node}) await \"$HOME/go\";;"));
        let running = garden.start(&RUN);
        let pid = wait_for_node(&garden, node);
        if node == "style" {
            garden.wait_for_file(&in_run(&garden, "bindings/safety/risks.md"));
            garden.wait_for_file(&in_run(&garden, "bindings/cover/gaps.md"));
        }
        if is_clean {
            running.stop().exits(130);
            fs::remove_dir_all(garden.path(".garden")).unwrap();
        } else {
            running.kill();
        }
        wait_until("the agent's end", || !is_alive(&pid));
        garden.write("../go", "");
        garden.run(&["run"]).exits(0);
        assert_eq!(worked(&garden, "ok"), if is_clean { "merge post style" } else { ALL });
        assert_log_is_whole(&garden);
    }
}

#[test]
fn a_named_error_skips_dependents_and_a_retry_repeats_only_the_culprit() {
    let garden = review("style) printf '# Error: no-guide\\n\\nThere is none.' > __error.md;;");
    garden.run(&RUN).exits(1).says("no-guide").says("There is none.").says("garden retry");
    assert_eq!(
        (worked(&garden, "ok"), worked(&garden, "failed")),
        ("cover fetch safety".into(), "style".into())
    );
    let log = garden.read(&in_run(&garden, "vm.log.md"));
    assert!(log.contains("style ✗ no-guide") && log.trim_end().ends_with("no-guide"), "{log}");
    assert!(!garden.path(&in_run(&garden, "bindings/style")).exists());
    agent(&garden, "");
    retry(&garden);
    garden.run(&["run"]).exits(0);
    assert_finished_once(&garden);
    assert!(garden.read(&in_run(&garden, "workspace/style/brief")).contains("There is none."));
}

#[test]
fn a_retry_follows_a_mended_contract() {
    let without_post =
        review_contract().replace("- `post`\n", "").replacen("`link`", "`summary`", 1);
    let with_tag = review_contract()
        .replace("- `post`\n", "- `post`\n- `tag`\n")
        .replacen("`link`", "`label`", 1)
        + "\n## tag\n\n### Requires\n\n- `link`: x\n\n### Ensures\n\n- `label`: y\n";
    for (mended, ran, reply) in [
        (without_post, "cover fetch merge safety style".to_owned(), "summary by merge"),
        (with_tag, format!("{ALL} tag"), "label by tag"),
    ] {
        let garden = review("post) exit 3;;");
        garden.run(&RUN).exits(1);
        agent(&garden, "");
        garden.write("review.prose.md", &mended);
        retry(&garden);
        garden.run(&["run"]).exits(0);
        assert_eq!(worked(&garden, "ok"), ran);
        assert!(garden.read(&in_run(&garden, "reply.json")).contains(reply));
        assert_eq!(garden.read(&in_run(&garden, "root.prose.md")), mended);
        assert!(garden.lines(&in_run(&garden, "vm.log.md")).pop().unwrap().starts_with("---end"));
        assert_is_over(&garden);
    }
}

#[test]
fn a_system_edited_in_mid_run_finishes_in_the_plan_that_it_began_with() {
    let garden = review("fetch) await \"$HOME/go\";;");
    let serving = garden.serve();
    garden.chirp("review", "do run with url = u");
    wait_for_node(&garden, "fetch");
    let edited = review_contract().replace("- `post`\n", "").replacen("`link`", "`summary`", 1);
    garden.write("review.prose.md", edited.replace("the nits", "the nits, in verse"));
    // A request takes up the edit. Then the plan has to come back from its file.
    garden.run(&["brief", "review", "do run with url = u"]).exits(0);
    serving.stop();
    garden.write("../go", "");
    let _serving = garden.serve();
    garden.run(&["run"]).exits(0);
    assert_eq!(worked(&garden, "ok"), ALL);
    assert!(garden.read(&in_run(&garden, "workspace/style/brief")).contains("in verse"));
    garden.run(&RUN).exits(0).says("summary by merge");
    garden.write("review.prose.md", review_contract());
    garden.run(&RUN).exits(0).says("link by post");
}

#[test]
fn a_nested_system_keeps_its_finished_nodes_through_a_retry() {
    let outer = "---\nname: outer\nkind: system\n---\n\n### Services\n\n- `review`\n- `tell`\n\n\
         ### Requires\n\n- `url`: u\n\n### Ensures\n\n- `news`: n\n";
    let garden = review("merge) echo '# Error: torn' > __error.md;;");
    garden.write("outer.prose.md", outer);
    garden.write("tell/index.prose.md", service("tell", "link", "news"));
    garden.run(&["run", "outer.prose.md", "url=u"]).exits(1).says("torn");
    agent(&garden, "");
    retry(&garden);
    garden.run(&["run"]).exits(0);
    assert_eq!(worked(&garden, "ok"), format!("{ALL} tell"));
    assert_eq!(
        garden.read(&in_run(&garden, "workspace/review/bindings/post/link.md")),
        "link by post"
    );
    assert_is_over(&garden);
}

#[test]
fn cancel_and_timeouts_end_the_nodes_processes() {
    let garden = review("safety|style) await \"$HOME/never\";;");
    garden.write("review/safety/config.md", "```settings\ntimeout: 200ms\n```\n");
    let running = garden.start(&RUN);
    let pid = wait_for_node(&garden, "style");
    wait_until("the timeout", || worked(&garden, "timeout") == "safety");
    garden.run(&["cancel", &text(&garden.log()[0]["run"])]).exits(0);
    assert!(!is_alive(&pid));
    running.wait().exits(1).says("cancelled");
    assert_is_over(&garden);
}

#[test]
fn limits_hold_for_nodes() {
    let garden = review("");
    let settings = garden
        .read("garden.md")
        .replace("max-agents: 8", "max-agents: 1\nmax-agent-activations: 4");
    garden.write("garden.md", settings);
    garden.run(&RUN).exits(3).says("max-agent-activations");
    assert_eq!(worked(&garden, "ok"), "cover fetch safety style");
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "raise"]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_finished_once(&garden);
    assert_eq!(column(&garden.log(), "animator")[..2], ["none", "scripted"]);
}

#[test]
fn nodes_overlap_under_every_amount_of_confinement() {
    for layer in crate::scripted::LAYERS {
        let garden = review("safety) await ../../bindings/style/nits.md;;");
        let mut command = garden.command(&RUN);
        command.env("GARDEN_CONFINE", layer);
        crate::support::Background::start(command).wait().exits(0);
        assert_finished_once(&garden);
    }
}

#[test]
fn pruning_spares_the_long_returns_of_a_system_that_can_be_retried() {
    let garden = review("style) seq 5000 > nits.md; exit;;\nmerge) exit 1;;");
    garden.run(&RUN).exits(1);
    let run = text(&garden.log()[0]["run"]);
    garden.run(&["prune", "--before", "2999-01-01"]).exits(0);
    agent(&garden, "");
    garden.run(&["retry", &run]).exits(0);
    garden.run(&["run"]).exits(0);
    assert!(garden.read(&in_run(&garden, "workspace/merge/brief")).contains("\n5000\n"));
    assert_log_is_whole(&garden);
}
