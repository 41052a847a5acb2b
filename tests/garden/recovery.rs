//! Nothing is lost or repeated: not by a kill, a move, an edit or the loss of the journal.

use std::fs;
use std::time::Duration;

use crate::support::{Garden, column, text, wait_until};

/// A call that parks at a decision, holding a long reply and the path of a short one.
fn parked() -> Garden {
    let garden = Garden::with(&[
        (
            "e/entity.md",
            "# To go\n\nHave e do speak with n = 20000 as long\n\nHave e do speak with n = 3\n\n\
            Do wait with file = \"{{reply}}\", long = \"{{long}}\"\n\n\
            # To speak with n\n\n```python\nprint('x' * {{n}})\n```\n\n\
            # To wait with file, long\n\nHave e do speak with n = 9000 as held\n\nHave boss do decide\n\n\
            ```python\nfound = [len(open(path).read()) for path in ('{{file}}', '{{long}}')]\n\
            effects.write('result', f'{found} {len(args[\"file\"]) > 0} ' + str(len('{{held.text}}')) + ' {{reply.text}} first text')\n```\n",
        ),
        ("boss/entity.md", "# To decide\n\nWell?\n\n```settings\nanimator: human\n```\n"),
    ]);
    garden.run(&["run", "e", "do go"]).exits(3);
    garden
}

fn finish(garden: &Garden) {
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "yes"]).exits(0);
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.read("e/result"), "[4, 20001] True 9000 yes first text");
    for folder in ["e/waiting", "e/hopper", "boss/waiting", "boss/inbox"] {
        assert_eq!(garden.list(folder), [""; 0], "{folder}");
    }
}

#[test]
fn a_garden_goes_on_when_moved_and_without_its_journal() {
    let mut garden = parked();
    let moved = garden.root.with_file_name("moved here");
    fs::rename(&garden.root, &moved).unwrap();
    garden.root = moved;
    fs::remove_dir_all(garden.path(".garden")).unwrap();
    finish(&garden);
}

#[test]
fn a_call_finishes_in_the_text_it_began_with() {
    let garden = parked();
    garden.write("e/entity.md", "# Every method is gone\n");
    finish(&garden);
}

#[test]
fn a_copied_entity_does_not_repeat_the_originals_work() {
    let garden = parked();
    assert!(
        std::process::Command::new("cp")
            .args(["-r", "boss", "boss2"])
            .current_dir(&garden.root)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(column(&garden.inbox(), "entity"), ["boss"]);
    finish(&garden);
}

#[test]
fn a_newer_format_and_a_damaged_journal_are_refused_by_name() {
    let garden = parked();
    let file = format!("boss/inbox/{}", garden.list("boss/inbox")[0]);
    let original = garden.read(&file);
    garden.write(&file, original.replace("\"format\": 1", "\"format\": 2"));
    garden.run(&["run"]).exits(2).says(&file).says("format 2");
    garden.write(&file, original);
    let damage = "not a database ".repeat(100);
    garden.write(".garden/journal.db", &damage);
    garden.run(&["run"]).exits(2).says("journal.db");
    assert_eq!(garden.read(".garden/journal.db"), damage);
}

#[test]
fn what_was_acknowledged_survives_a_kill() {
    let garden = parked();
    let serving = garden.serve();
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "yes"]).exits(0);
    garden.chirp("e", "do speak with n = 5");
    serving.kill();
    garden.run(&["run"]).exits(0);
    assert!(garden.read("e/result").ends_with("yes first text"));
    assert_eq!(
        garden.log().iter().filter(|row| row["args"]["n"] == "5" && row["outcome"] == "ok").count(),
        1
    );
}

const HANGS_ONCE: &str = "# To go\n\n```sh\necho $GARDEN_ATTEMPT $GARDEN_KEY >> attempts\n[ -e free ] || sleep 600\n```\n\n";

#[test]
fn a_step_that_is_stopped_runs_again_with_the_same_key() {
    let garden = Garden::of(HANGS_ONCE);
    let running = garden.start(&["run", "e", "do go"]);
    garden.wait_for_file("e/attempts");
    running.stop().exits(130);
    garden.write("e/free", "");
    garden.run(&["run"]).exits(0);
    let attempts = garden.lines("e/attempts");
    assert_eq!(attempts, [format!("1{}", &attempts[0][1..]), format!("2{}", &attempts[0][1..])]);
    assert_eq!(column(&garden.log(), "outcome"), ["interrupted", "ok"]);
}

#[test]
fn a_once_step_asks_after_a_crash() {
    for (answer, attempts, status) in [("again", 2, 0), ("done", 1, 0), ("fail", 1, 1)] {
        let garden = Garden::of(&format!("{HANGS_ONCE}```settings\nonce: true\n```\n"));
        let running = garden.start(&["run", "e", "do go"]);
        garden.wait_for_file("e/attempts");
        running.kill();
        garden.write("e/free", "");
        garden.run(&["run"]).exits(3).says("cut short");
        garden.run(&["answer", &text(&garden.inbox()[0]["id"]), answer]).exits(0);
        garden.run(&["run"]).exits(status);
        assert_eq!(garden.lines("e/attempts").len(), attempts);
    }
}

const COUNTS: &str = "# To count with n, to\n\n```python\neffects.append('lines', '{{n}}\\n')\neffects.write('state.md', '{{n}}')\n```\n\n\
    Have other do echo with n = {{n}}\n\n\
    If {{n}} < {{to}}, Do count with n = {{reply.text}} + 1, to = {{to}}\n";
const ECHOES: &str =
    "# To echo with n\n\n```python\neffects.append('lines', '{{n}}\\n')\nprint({{n}})\n```\n";

#[test]
fn kills_at_seeded_moments_lose_and_repeat_nothing() {
    const STEPS: usize = 600;
    let garden = Garden::with(&[("e/entity.md", COUNTS), ("other/entity.md", ECHOES)]);
    garden.chirp("e", &format!("do count with n = 1, to = {STEPS}"));
    let mut moments = fastrand::Rng::with_seed(7);
    for _ in 0..12 {
        let (running, reached) = (garden.start(&["run", "-q"]), garden.lines("e/lines").len());
        // Some fall in recovery itself.
        if moments.usize(..4) > 0 {
            wait_until("progress", || garden.lines("e/lines").len() > reached.min(STEPS - 1));
        }
        std::thread::sleep(Duration::from_micros(moments.u64(..20_000)));
        running.kill();
    }
    garden.run(&["run", "-q"]).exits(0);
    let expected: Vec<_> = (1..=STEPS).map(|n| n.to_string()).collect();
    assert_eq!(
        (garden.lines("e/lines"), garden.lines("other/lines")),
        (expected.clone(), expected)
    );
    assert_eq!(garden.read("e/state.md"), STEPS.to_string());
    assert_eq!(garden.log().iter().filter(|row| row["outcome"] == "ok").count(), 3 * STEPS);
}

/// So wide that most of its messages are taken before their files' turn comes.
#[test]
fn a_kill_in_a_wide_fan_out_loses_and_repeats_nothing() {
    const CALLS: usize = 6000;
    let garden = Garden::of(&format!(
        "# To spread\n\n```sh\nseq {CALLS}\n```\n\nHave e do park for each item in {{{{output.text}}}}\n\n\
         # To park\n\nHave e do wake after 9h\n\n# To wake\n"
    ));
    garden.write("garden.md", "```settings\nmax-activations: 100000\n```\n");
    let timed = || garden.list("e/waiting").iter().filter(|it| it.starts_with("message-")).count();
    let serving = garden.serve();
    garden.chirp("e", "do spread");
    wait_until("half of the files", || timed() > CALLS / 2);
    serving.kill();
    let serving = garden.serve();
    wait_until("all of the files", || timed() >= CALLS);
    serving.stop();
    assert_eq!((timed(), garden.list("e/hopper").len()), (CALLS, 0));
    assert_eq!(garden.methods().iter().filter(|method| *method == "park").count(), CALLS);
}

/// Killed by its own second step, so that no checkpoint can have come between.
fn crashed() -> Garden {
    let garden = Garden::of(
        "# To go\n\n```python\neffects.write('state.md', 'ours')\neffects.append('lines', 'once\\n')\n```\n\n\
        Do die\n\n# To die\n\n```sh\n[ -e died ] && exit\ntouch died\nkill -9 $(awk '{print $4}' /proc/$PPID/stat)\nsleep 600\n```\n",
    );
    garden.run(&["run", "e", "do go"]).exits(137);
    garden
}

#[test]
fn an_edit_after_a_crash_is_left_alone() {
    let garden = crashed();
    garden.write("e/state.md", "edited");
    garden.run(&["run"]).exits(0);
    assert_eq!(
        (garden.read("e/state.md"), garden.read("e/lines")),
        ("edited".into(), "once\n".into())
    );
}

#[test]
fn effects_that_a_power_cut_lost_are_written_again_and_an_edit_is_kept() {
    let garden = crashed();
    garden.write(".garden/applied", "another-boot 9\n");
    garden.write("e/lines", "on");
    garden.write("e/state.md", "edited");
    let ran = garden.run(&["run"]).exits(0);
    assert_eq!(
        (garden.read("e/state.md"), garden.read("e/lines")),
        ("ours".into(), "once\n".into())
    );
    let copy =
        garden.list("e").into_iter().find(|name| name.starts_with("state.md.conflict")).unwrap();
    assert_eq!(garden.read(&format!("e/{copy}")), "edited");
    ran.says(&copy);
}

#[test]
fn an_effect_that_cannot_be_written_fails_its_step_and_not_the_runtime() {
    let garden = Garden::of(
        "# To go with a, b\n\n```python\neffects.write('{{a}}', 'x')\neffects.write('{{b}}', 'x')\n```\n",
    );
    garden.write("e/folder/file", "");
    std::os::unix::fs::symlink(garden.scratch.path(), garden.path("e/link")).unwrap();
    for (a, b) in [
        ("ok", "folder"),
        ("ok", "folder/file/below"),
        ("ok", "ok/below"),
        ("ok", "link/out"),
        ("ok", "../out"),
    ] {
        garden.run(&["run", "e", &format!("do go with a = {a}, b = {b}")]).exits(1).says(b);
    }
    assert!(!garden.path("e/ok").exists());
    garden.reply("do go with a = new/deep/file, b = ./ok");
    assert_eq!(garden.read("e/new/deep/file") + &garden.read("e/ok"), "xx");
}
