//! Budgets, provider limits and the bounds on agents, with scripted stand-ins for the programs.

use crate::support::{Garden, column, text, wait_until};

/// Spends what its brief says that it needs, or stops at its cap as the real one does.
pub const CLAUDE: &str = r#"#!/usr/bin/env python3
import json, re, sys, time, os
brief = sys.stdin.read()
need = float(re.search(r"It needs (\d[\d.]*\d|\d)", brief)[1])
flag = [i for i, arg in enumerate(sys.argv) if arg.startswith("--max-budget-usd")]
cap = float((sys.argv[flag[0]].partition("=")[2] or sys.argv[flag[0] + 1])) if flag else None
with open("caps", "a") as caps:
    caps.write(f"{cap and round(cap, 4)}\n")
if meeting := re.search(r"It meets (\d+)", brief):
    while len(open("caps").readlines()) < int(meeting[1]):
        time.sleep(0.01)
capped = cap is not None and need > cap
print(json.dumps({
    "type": "result", "is_error": capped, "result": "done", "total_cost_usd": cap if capped else need,
    "subtype": "error_max_budget_usd" if capped else "success",
    "terminal_reason": "budget_exhausted" if capped else "completed",
}))
sys.exit(capped)
"#;

/// Reports a dollar and 1,000 tokens, three times, and then works for ever unless `enough` exists.
const OPENCODE: &str = r#"#!/bin/sh
cat > /dev/null
step() { echo '{"type":"step_finish","part":{"reason":"'$1'","cost":1,"tokens":{"input":900,"output":100,"reasoning":0,"cache":{"read":0,"write":0}}}}'; }
[ -e enough ] && { echo '{"type":"text","part":{"text":"done"}}'; step stop; exit; }
step tool-calls; step tool-calls; step tool-calls
exec sleep 600
"#;

const WORK: &str = "# To work with need, meet = 0\n\nIt needs {{need}}. It meets {{meet}}.\n\n";

fn agents(garden_settings: &str, own_settings: &str, caller: &str) -> Garden {
    let garden = Garden::with(&[
        ("garden.md", &format!("```settings\n{garden_settings}\n```\n")),
        ("e/entity.md", caller),
        ("a/entity.md", WORK),
        ("a/config.md", &format!("```settings\nanimator: claude\n{own_settings}\n```\n")),
    ]);
    garden.install("claude", CLAUDE);
    garden.install("opencode", OPENCODE);
    garden
}

fn costs(garden: &Garden) -> Vec<String> {
    let log = garden.log().into_iter().filter(|row| row["entity"] == "a");
    log.map(|row| format!("{} {}", text(&row["outcome"]), row["cost_usd"])).collect()
}

fn decide(garden: &Garden, choice: &str) {
    let decision = garden.inbox().into_iter().find(|ask| ask["kind"] == "decision").unwrap();
    garden.run(&["answer", &text(&decision["id"]), choice]).exits(0);
}

const THRICE: &str = "# To go\n\nHave a do work with need = 2\n\nHave a do work with need = 2\n\nHave a do work with need = 2\n";

#[test]
fn a_runs_budget_passes_the_remainder_parks_when_spent_and_can_be_raised() {
    let garden = agents("budget: $5", "", THRICE);
    garden.run(&["run", "e", "do go"]).exits(3).says("the run's budget of $5.00 is spent");
    assert_eq!(garden.lines("a/caps"), ["5.0", "3.0", "1.0"]);
    assert_eq!(costs(&garden), ["ok 2.0", "ok 2.0", "interrupted 1.0"]);
    std::fs::remove_dir_all(garden.path(".garden")).unwrap();
    garden.run(&["run"]).exits(3);
    decide(&garden, "raise");
    garden.run(&["run"]).exits(0);
    garden.run(&["run", "a", "do work with need = 1"]).exits(0);
    assert_eq!(garden.lines("a/caps")[3..], ["5.0", "5.0"]);
}

#[test]
fn raising_doubles_the_total_so_a_step_that_is_too_big_soon_fits() {
    let garden = agents("budget: $1", "", "");
    garden.run(&["run", "a", "do work with need = 3"]).exits(3);
    for status in [3, 3, 0] {
        decide(&garden, "raise");
        garden.run(&["run"]).exits(status);
    }
    assert_eq!(garden.lines("a/caps"), ["1.0", "1.0", "2.0", "4.0"]);
}

#[test]
fn a_calls_budget_covers_all_that_it_causes_and_no_more() {
    let caller = format!(
        "# To top\n\nHave e do go\n\nHave a do work with need = 9\n\n{}",
        THRICE.replacen("\n\n", "\n\n```settings\nbudget: $7\n```\n\n", 1)
    );
    let garden = agents("", "", &caller);
    garden.run(&["run", "e", "do top"]).exits(0);
    assert_eq!(garden.lines("a/caps"), ["7.0", "5.0", "3.0", "None"]);
    assert_eq!(garden.list("e/waiting"), [""; 0]);
}

#[test]
fn the_daily_budget_covers_every_run_and_one_raise_frees_them_all() {
    let garden = agents("daily-budget: $3", "", "");
    garden.run(&["run", "a", "do work with need = 3"]).exits(0);
    for _ in 0..2 {
        garden
            .run(&["run", "a", "do work with need = 1"])
            .exits(3)
            .says("daily budget")
            .says("midnight");
    }
    decide(&garden, "raise");
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("a/caps"), ["3.0", "3.0", "2.0"]);
}

#[test]
fn a_run_that_a_notice_continues_keeps_its_spending() {
    let garden = agents(
        "budget: $5",
        "",
        "# To go\n\nHave a do work with need = 2\n\n\
        Have e do receive with channel = c, text = \"garden chirp a 'do work with need = 1'\"\n",
    );
    garden.run(&["run", "e", "do go"]).exits(0);
    garden.run(&["answer", &text(&garden.inbox()[0]["id"])]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("a/caps"), ["5.0", "3.0"]);
}

#[test]
fn agents_side_by_side_share_the_remainder_and_one_that_needs_more_gets_what_is_left() {
    let garden = agents(
        "budget: $9",
        "concurrency: 3",
        "# To go\n\nHave a do work with need = {{n}}, meet = 3 for each n in \"[1, 3.5, 0.5]\"\n",
    );
    garden.run(&["run", "e", "do go"]).exits(0);
    assert_eq!(garden.lines("a/caps"), ["3.0", "3.0", "3.0", "4.5"]);
}

#[test]
fn an_agent_is_stopped_when_its_streamed_usage_crosses_the_budget() {
    for budget in ["$2.50", "2500 tokens"] {
        let garden = agents(&format!("budget: {budget}"), "", "");
        garden
            .run(&["--animate", "a=opencode", "run", "a", "do work with need = 0"])
            .exits(3)
            .says("is spent");
        assert_eq!(costs(&garden), ["interrupted 3.0"]);
        decide(&garden, "stop");
        garden.run(&["run"]).exits(0);
        assert_eq!(costs(&garden).len(), 1);
    }
}

#[test]
fn work_that_crosses_the_budget_with_its_last_request_is_gated_and_kept() {
    let garden = agents("budget: $0.50", "", "");
    garden.write("a/entity.md", format!("{WORK}```gate\nrun: sleep 0.2\n```\n"));
    garden.write("a/enough", "");
    garden.install("opencode", &OPENCODE.replace("step stop;", "step stop; sleep 0.2;"));
    garden.run(&["--animate", "a=opencode", "run", "a", "do work with need = 0"]).exits(0);
    assert_eq!(costs(&garden), ["ok 1.0"]);
}

#[test]
fn tokens_of_unknown_price_are_not_counted_as_free() {
    let garden = agents("budget: $5", "", THRICE);
    garden.write("a/enough", "");
    garden.install("opencode", &OPENCODE.replace("\"cost\":1", "\"cost\":0"));
    garden
        .run(&["--animate", "a=opencode", "run", "e", "do go"])
        .exits(3)
        .says("reported no dollars");
    assert_eq!(costs(&garden), ["ok null"]);
    decide(&garden, "continue");
    garden.run(&["run"]).exits(0);
}

#[test]
fn what_an_agent_had_spent_when_the_runtime_was_killed_still_counts() {
    let garden = agents("budget: $10", "", "");
    let running = garden.start(&["--animate", "a=opencode", "run", "a", "do work with need = 1"]);
    let recorded = || {
        garden
            .list("a/hopper")
            .iter()
            .any(|name| garden.read(&format!("a/hopper/{name}")).contains("\"usd\": 3.0"))
    };
    wait_until("its usage", recorded);
    running.kill();
    garden.run(&["run"]).exits(0);
    assert_eq!(
        (costs(&garden), garden.lines("a/caps")),
        (vec!["interrupted 3.0".into(), "ok 1.0".into()], vec!["7.0".into()])
    );
}

#[test]
fn a_callers_dollar_budget_over_an_agent_with_no_price_fails_before_it_starts() {
    let garden = agents(
        "",
        "",
        "# To go with whom\n\n```settings\nbudget: $1\n```\n\nHave \"{{whom}}\" do work with need = 0\n",
    );
    garden.install("codex", "#!/bin/sh\ntouch started\n");
    garden.run(&["--animate", "a=codex", "run", "e", "do go with whom = a"]).exits(1).says("price");
    assert!(!garden.path("a/started").exists());
}

/// A garden whose agent `a` is this script.
fn scripted(script: &str, settings: &str) -> Garden {
    let garden = Garden::with(&[
        (
            "garden.md",
            &format!(
                "```settings\n{settings}\n```\n\n# Animator bot\n\n```settings\ncommand: bot\n```\n"
            ),
        ),
        ("a/entity.md", "# To work\n\nWork.\n\n# To again\n\nWork.\n\nDo again\n"),
        ("a/config.md", "```settings\nanimator: bot\nconcurrency: 8\n```\n"),
        (
            "e/entity.md",
            "# To go\n\nHave a do work for each n in \"[1, 2, 3, 4, 5, 6]\"\n\n# To deploy\n\n```sh\ntouch deployed\n```\n",
        ),
    ]);
    garden.install("bot", &format!("#!/bin/sh\n{script}\n"));
    garden
}

#[test]
fn max_agents_bounds_those_that_run_at_once() {
    // Each waits for a second one, so that two do run together.
    let script = "echo + >> trace\nuntil [ $(grep -c + trace) -ge 2 ]; do sleep 0.01; done\nsleep 0.1\necho - >> trace";
    let garden = scripted(script, "max-agents: 2");
    garden.run(&["run", "e", "do go"]).exits(0);
    let running = garden.lines("a/trace").into_iter().scan(0, |running, mark| {
        *running += if mark == "+" { 1 } else { -1 };
        Some(*running)
    });
    assert_eq!((running.max(), garden.lines("a/trace").len()), (Some(2), 12));
}

#[test]
fn check_says_that_no_budget_holds_a_plain_command() {
    scripted("true", "budget: 10 tokens").run(&["check"]).exits(0).says("no budget can hold `bot`");
}

#[test]
fn a_loop_of_agents_parks_at_its_maximum() {
    let garden = scripted("echo once more", "max-agent-activations: 3");
    garden.run(&["run", "a", "do again"]).exits(3).says("max-agent-activations");
    assert_eq!(costs(&garden), ["ok null"; 3]);
}

#[test]
fn an_agent_sends_only_what_its_setting_allows() {
    let script = "garden chirp e 'do receive with channel = c, text = hello'\ngarden chirp e 'do deploy' 2>&1 || true";
    let garden = scripted(script, "");
    garden.run(&["run", "a", "do work"]).exits(0).says("may not send deploy");
    assert_eq!(
        (column(&garden.inbox(), "text"), garden.path("e/deployed").exists()),
        (vec!["hello".into()], false)
    );
    let garden = scripted(script, "sends: receive, deploy");
    garden.run(&["run", "a", "do work"]).exits(0);
    assert!(garden.path("e/deployed").exists());
}

#[test]
fn a_retrys_brief_says_what_failed_and_show_has_it_word_for_word() {
    let garden = scripted(
        "cat > brief\n[ $GARDEN_ATTEMPT = 2 ] || { echo the sky fell >&2; exit 3; }",
        "retries: 1",
    );
    garden.write("a/state.md", "as it was");
    garden.run(&["run", "a", "do work"]).exits(0);
    garden.write("a/state.md", "as it is");
    let brief = garden.read("a/brief");
    assert!(brief.contains("the sky fell") && brief.contains("as it was"), "{brief}");
    assert_eq!(text(&garden.json(&["show", &text(&garden.log()[1]["id"])])[0]["brief"]), brief);
}

#[test]
fn a_providers_limit_parks_the_run_uses_no_retry_and_lifts_by_itself() {
    let garden = agents("", "", "");
    garden.install("claude", &format!("#!/bin/sh\ncat > /dev/null\n{}", r#"
        [ -e limited ] && exec echo '{"type":"result","subtype":"success","is_error":false,"result":"done"}'
        touch limited
        echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"result":"Usage limit reached. Try again in 2s."}'
        exit 1"#));
    garden.run(&["run", "a", "do work with need = 0"]).exits(3).says("usage limit");
    let _serving = garden.serve();
    wait_until("the limit to lift", || column(&garden.log(), "outcome") == ["interrupted", "ok"]);
    assert_eq!(garden.inbox().len(), 0);
}
