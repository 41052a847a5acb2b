//! Agents that die, hang, loop or spend.

use rustix::process::{Pid, Signal, kill_process};

use crate::scripted::{Scripted, method};
use crate::support::{Garden, column, is_alive, text, wait_until};

#[test]
fn an_agent_that_is_killed_fails_at_once_and_the_others_go_on() {
    let garden = Scripted::of(
        "none",
        "# To go\n\nHave {{who}} do go for each who in `[\"a\", \"b\", \"c\"]`\n",
    );
    for who in ["a", "b", "c"] {
        garden.write(&format!("{who}/entity.md"), method("Work.", "animator: scripted", ""));
    }
    // Its child keeps the output open, which must not pass for life.
    let script = "sleep 600 & echo $$ > pid; until [ -e free ]; do sleep 0.02; done";
    garden.script(script);
    let running = garden.start(&["run", "e", "do go"]);
    ["a/pid", "b/pid", "c/pid"].into_iter().for_each(|file| garden.wait_for_file(file));
    let pid = Pid::from_raw(garden.read("b/pid").trim().parse().unwrap()).unwrap();
    kill_process(pid, Signal::KILL).unwrap();
    wait_until("its failure", || garden.outcomes() == ["ok", "failed"]);
    ["a/free", "c/free"].into_iter().for_each(|file| garden.write(file, ""));
    running.wait().exits(1);
    assert_eq!(garden.outcomes()[..4], ["ok", "failed", "ok", "ok"]);
}

#[test]
fn an_agent_that_fails_as_it_starts_leaves_no_process_of_any_name() {
    let script = "ln -s \"$(command -v sh)\" odd-name\n\
                  (setsid ./odd-name -c 'echo $$ > pid; sleep 600; :' &)\n\
                  until [ -s pid ]; do sleep 0.02; done; exit 127";
    let garden = Scripted::new("none", script, "", "");
    let _serving = garden.serve();
    garden.go().exits(1);
    assert!(!garden.read("e/pid").is_empty() && !is_alive(&garden.read("e/pid")));
}

#[test]
fn an_agent_that_goes_silent_has_timed_out_and_nothing_follows_it() {
    let work = method("Work.", "animator: scripted\ntimeout: 300ms", "wrote: report");
    let garden =
        Scripted::of("", &format!("{work}\nDo next\n\n# To next\n\n```sh\ntouch next\n```\n"));
    // It even leaves with status 0 when it is told to.
    garden.script("trap 'exit 0' INT TERM; echo All done.; sleep 600 & wait");
    garden.go().exits(1).says("timed out");
    assert_eq!(garden.outcomes(), ["timeout"]);
    assert!(!garden.path("e/next").exists());
}

#[test]
fn a_loop_of_repairs_that_never_work_is_parked_without_any_setting() {
    let garden = Scripted::of(
        "none",
        &format!(
            "{}\n# To repair\n\nHave e do go\nIf {{{{status}}}} > 0, Do repair\n",
            method("Mend it.", "animator: scripted", "")
        ),
    );
    garden.script("exit 1");
    garden.run(&["run", "-q", "e", "do repair"]).exits(3);
    assert!(garden.decision().1.contains("max-agent-activations"));
    assert_eq!(garden.outcomes().iter().filter(|outcome| *outcome == "failed").count(), 100);
}

/// Reports steps of these costs, and ends well.
fn opencode(garden: &Garden, costs: &[f64]) {
    let step = |cost| {
        format!(
            r#"echo '{{"type":"step_finish","part":{{"reason":"stop","cost":{cost},"tokens":{{"input":9,"output":1,"reasoning":0,"cache":{{"read":0,"write":0}}}}}}}}'"#
        )
    };
    let steps: Vec<_> = costs.iter().map(step).collect();
    let said = r#"echo '{"type":"text","part":{"text":"done"}}'"#;
    garden.install(
        "opencode",
        &format!("#!/bin/sh\ncat > /dev/null\n{said}\n{}\n", steps.join("\n")),
    );
}

#[test]
fn one_budget_covers_retries_branches_and_children_across_a_restart() {
    let garden = Garden::with(&[
        ("garden.md", "```settings\nbudget: $4\nmax-agents: 1\n```\n"),
        (
            "e/entity.md",
            "# To go\n\nHave a do go\nAnd have e do child\n\nHave e do pause\n\n\
             Have a do go\n\nHave a do go\n\n# To child\n\nHave a do go\n\n\
             # To pause\n\nGo on?\n\n```settings\nanimator: human\n```\n",
        ),
        (
            "a/entity.md",
            &method(
                "Work.",
                "animator: opencode\nretries: 1",
                "run: [ -e again ] || ! touch again",
            ),
        ),
    ]);
    opencode(&garden, &[1.0]);
    let serving = garden.serve();
    garden.chirp("e", "do go");
    wait_until("the pause", || garden.inbox().len() == 1);
    serving.kill();
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "yes"]).exits(0);
    garden.run(&["run"]).exits(3).says("$4.00");
    let agents: Vec<_> = garden.log().into_iter().filter(|row| row["entity"] == "a").collect();
    assert_eq!(column(&agents, "outcome"), ["gate", "ok", "ok", "ok"]);
}

#[test]
fn a_cost_that_is_summed_has_no_noise() {
    let garden = Garden::of(&method("Work.", "animator: opencode", ""));
    opencode(&garden, &[0.1, 0.2]);
    garden.reply("do go");
    assert_eq!(column(&garden.log(), "cost_usd"), ["0.3"]);
}

#[test]
fn an_agent_with_no_price_is_traced_to_the_flag_that_chose_it() {
    let budget = "```settings\nbudget: $4\n```\n";
    for file in ["garden.md", "e/config.md"] {
        let garden = Garden::with(&[
            ("e/entity.md", "# To go\n\nHave a do go\n"),
            ("a/entity.md", &method("```sh\ntrue\n```", "", "")),
            (file, budget),
        ]);
        garden
            .run(&["--animate", "a=codex", "run", "e", "do go"])
            .exits(1)
            .says("`--animate` chose for a");
    }
}
