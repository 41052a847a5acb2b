//! `garden conform` compares animators in scratch copies.

use promptran::internals::process::confinement;
use serde_json::{Value as Json, json};

use crate::scripted::Scripted;
use crate::support::{Garden, Ran, column, is_alive, wait_until};

const BOTH: [&str; 5] = ["conform", "e", "do go", "--animators", "python,shell"];

fn both(python: &str, shell: &str, more: &str) -> Garden {
    Garden::with(&[
        ("e/entity.md", &format!("# To go\n```python\n{python}\n```\n```sh\n{shell}\n```\n{more}")),
        ("other/entity.md", "# To take with data\n"),
        ("e/config.md", "```settings\nanimator: python\n```\n"),
    ])
}

fn scratch_copies(garden: &Garden) -> Vec<String> {
    garden.list("..").into_iter().filter(|name| name.starts_with("garden-")).collect()
}

/// It leaves the garden as it was, and no copy.
#[track_caller]
fn conform(garden: &Garden, args: &[&str]) -> Ran {
    let before = garden.all_files();
    let ran = garden.run(args);
    assert_eq!((garden.all_files(), scratch_copies(garden)), (before, Vec::new()));
    ran
}

fn verdict(garden: &Garden, status: i32) -> Json {
    conform(garden, &[&["--json"], &BOTH[..]].concat()).exits(status).json().remove(0)
}

#[test]
fn json_paths_and_runs_may_be_spelled_differently() {
    let garden = both(
        "import os\neffects.write('a.json', '{\"x\": 1.0, \"y\": [2]}')\n\
         effects.write('state.md', 'Now\\n```json\\n{\"a\": 1, \"b\": 2}\\n```\\n')\n\
         effects.write('{{run}}', os.getcwd() + '\\n')\neffects.send('other', 'take', data={'p': 1, 'q': 2})\nprint('a')",
        "echo '{\"y\":[2],\"x\":1}' > a.json; printf 'Now\\n```json\\n{\"b\":2,\"a\":1}\\n```\\n' > state.md\n\
         pwd > {{run}}; garden chirp other 'do take' data='{\"q\":2,\"p\":1}'; echo b",
        "Have other do take with data = \"{{output}}\"\n",
    );
    garden.chirp("e", "do go");
    garden.write("other/hopper/dropped.md", "Do take with data = 1");
    let found = verdict(&garden, 0);
    assert_eq!(column(found["trials"].as_array().unwrap(), "steps"), ["3", "3"]);
    conform(&garden, &BOTH).exits(0).says("animator  status  gates  steps  sent").says("The same");
}

#[test]
fn each_kind_of_difference_is_found() {
    let garden = both(
        "effects.write('both', 'one\\n')\neffects.write('wanted', '')\neffects.send('other', 'take', data=1)",
        "echo two > both; echo > extra",
        "```gate\nexists: wanted\n```\n",
    );
    let found = verdict(&garden, 1);
    let differences = found["differences"].as_array().unwrap();
    assert_eq!(
        column(differences, "name"),
        ["status", "gates", "messages", "e/both", "e/extra", "e/wanted"]
    );
    assert_eq!(column(&differences[3..], "fate"), ["changed", "created", "removed"]);
    assert_eq!(differences[3]["hunks"], "@@ -1 +1 @@\n-one\n+two\n");
    let ran = conform(&garden, &BOTH).exits(1).says("-other do take with data = \"1\"");
    assert!(ran.says("6 differences.").stdout.lines().all(|line| line.chars().count() <= 76));
}

#[test]
fn no_animator_can_write_outside_its_copy() {
    let garden = both("", "", "");
    let target = garden.root.with_file_name("escaped").display().to_string();
    let program =
        format!("# To go\n```python\nopen('{target}', 'w')\n```\n```sh\necho > '{target}'\n```\n");
    garden.write("e/entity.md", program);
    if confinement().holds_writes() {
        let ran = conform(&garden, &BOTH);
        assert_eq!(ran.stdout.matches("Permission denied").count(), 2, "{ran:?}");
        assert!(!garden.path("../escaped").exists());
    }
    let unconfined = Scripted::of("none", "# To go\n```sh\ntrue\n```\n");
    let ran = unconfined.run(&["conform", "e", "do go", "--animators", "shell,python"]);
    ran.exits(1).says("nothing confines").says("python found nothing to run");
}

#[test]
fn a_program_that_spells_out_its_gardens_path_means_the_copy() {
    let garden = both("open('{{out}}', 'w').write('x')", "printf x > {{out}}", "");
    garden.write("garden.md", format!("- out: {}\n", garden.path("out").display()));
    assert_eq!(column(verdict(&garden, 0)["trials"].as_array().unwrap(), "state"), ["done"; 2]);
}

#[test]
fn a_workdir_outside_is_copied_or_refused() {
    let settings = "```settings\nworkdir: ../../outside\n```\n";
    let garden = both("open('f', 'a').write('python\\n')", "echo shell >> f", settings);
    garden.write("../outside/f", "old\n");
    let hunks = &verdict(&garden, 1)["differences"][0]["hunks"];
    assert_eq!(hunks, "@@ -1,2 +1,2 @@\n old\n-python\n+shell\n");
    garden.write("other/entity.md", garden.read("e/entity.md"));
    garden.write("other/config.md", garden.read("e/config.md"));
    garden.write("e/entity.md", "# To go\nHave other do go\n");
    conform(&garden, &BOTH).exits(2).says("other go cannot run in a scratch copy");
    assert_eq!(garden.read("../outside/f"), "old\n");
}

#[test]
fn a_decision_ends_the_comparison() {
    let garden = both("print(1)", "echo 1", "\nShall I?\n");
    let ran = conform(&garden, &["conform", "e", "do go", "--animators", "python,shell,human"]);
    ran.exits(3).says("Under human, a person is asked:\n  Shall I?");
}

#[test]
fn the_trials_share_what_is_left_of_the_day() {
    let settings = "```settings\ndaily-budget: $10\n```\n";
    let garden = Garden::with(&[("garden.md", settings), ("e/entity.md", "# To go\nWork.\n")]);
    garden.install(
        "claude",
        "#!/bin/sh\ncat > /dev/null; cap=$(echo \"$@\" | sed 's/.*--max-budget-usd.\\([0-9.]*\\).*/\\1/')\n\
         echo '{\"type\":\"result\",\"subtype\":\"success\",\"result\":\"'$cap'\",\"total_cost_usd\":2}'\n",
    );
    garden.run(&["--animate", "e=claude", "run", "e", "do go"]).exits(0);
    let found =
        conform(&garden, &["--json", "conform", "e", "do go", "--animators", "claude,claude"]);
    for trial in found.exits(0).json()[0]["trials"].as_array().unwrap() {
        let cap: f64 = trial["reply"].as_str().unwrap().trim().parse().unwrap();
        assert_eq!((cap, &trial["cost_usd"]), (4.0, &json!(2.0)));
    }
}

#[test]
fn a_bad_call_is_refused() {
    let garden = both("", "", "");
    for (entity, message, animators, why) in [
        ("e", "do go", "python", "two or more"),
        ("e", "do go", "python,shel", "shell"),
        ("x", "do go", "python,shell", "x"),
        ("e", "do stop", "python,shell", "no method"),
        ("e", "do go with a = 1", "python,shell", "`a`"),
    ] {
        conform(&garden, &["conform", entity, message, "--animators", animators])
            .exits(2)
            .says(why);
    }
}

#[test]
fn a_signal_leaves_no_copy_and_no_process() {
    let python = "import os, time\nopen('pid', 'w').write(str(os.getpid()))\ntime.sleep(600)";
    let garden = both(python, "sleep 600 & echo $! > pid; wait", "");
    let running = garden.start(&BOTH);
    let mut pids = [String::new(), String::new()];
    wait_until("both steps", || {
        let copy = scratch_copies(&garden).pop().unwrap_or_default();
        pids = [0, 1].map(|side| garden.read(&format!("../{copy}/{side}/0/garden/e/pid")));
        pids.iter().all(|pid| !pid.is_empty())
    });
    running.stop().exits(130);
    assert!(scratch_copies(&garden).is_empty() && !pids.iter().any(|pid| is_alive(pid)));
}
