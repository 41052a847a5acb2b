//! No process outlives its step, or the runtime that started it.

use crate::support::{Garden, is_alive, text, wait_until};

/// Each leaves a process that has no parent and its own session, and writes its ID to `pid`.
const ESCAPES: [(&str, &str, &str); 2] = [
    ("sh", "(setsid sleep 100 & echo $! > pid)", "sleep 100"),
    (
        "python",
        "import os, time; os.system('(setsid sleep 100 & echo $! > pid)')",
        "time.sleep(100)",
    ),
];

fn garden_of(language: &str, code: &str, rest: &str) -> Garden {
    Garden::of(&format!("# To go\n\n```{language}\n{code}\n```\n\n{rest}\n"))
}

#[test]
fn what_a_step_leaves_is_dead_before_the_next_step() {
    let look = "Do look\n\n# To look\n\n```sh\npid=$(cat pid)\nkill -0 $pid || echo dead\n```";
    for (language, escape, _) in ESCAPES {
        assert_eq!(garden_of(language, escape, look).reply("do go"), "dead");
    }
}

#[test]
fn a_killed_runtime_takes_its_steps_with_it() {
    for (language, escape, sleep) in ESCAPES {
        let garden = garden_of(language, &format!("{escape}\n{sleep}"), "");
        let running = garden.start(&["run", "e", "do go"]);
        garden.wait_for_file("e/pid");
        let pid = garden.read("e/pid");
        assert!(is_alive(&pid));
        running.kill();
        wait_until("the escaped process to end", || !is_alive(&pid));
    }
}

#[test]
fn a_step_runs_again_only_when_its_first_attempt_is_dead() {
    let (_, escape, sleep) = ESCAPES[0];
    let again = "if [ -f pid ]; then kill -0 $(cat pid) || touch dead; exit; fi";
    let garden = garden_of("sh", &format!("{again}\n{escape}\n{sleep}"), "");
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("e/pid");
    running.kill();
    garden.run(&["run"]).exits(0);
    assert!(garden.path("e/dead").exists());
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    for (language, escape, sleep) in ESCAPES {
        let garden =
            garden_of(language, &format!("{escape}\n{sleep}"), "```settings\ntimeout: 1s\n```");
        garden.run(&["run", "e", "do go"]).exits(1).says("timed out after 1s");
        let step = &garden.log()[0];
        assert_eq!((&step["status"], &step["outcome"]), (&124.into(), &"timeout".into()));
        let pid = garden.read("e/pid");
        assert!(pid.is_empty() || !is_alive(&pid));
    }
}

#[test]
fn a_step_cut_short_keeps_what_it_printed_without_a_flush() {
    let code = "import os\nprint('so' + 'far', end='')\nos.kill(os.getpid(), 9)";
    let garden = garden_of("python", code, "");
    garden.run(&["run", "e", "do go"]).exits(1).says("signal 9");
    garden.run(&["show", &text(&garden.log()[0]["id"])]).exits(0).says("sofar");
}
