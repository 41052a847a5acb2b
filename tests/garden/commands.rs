//! Each command's output and exit status.

use crate::calls::printing;
use crate::support::{Garden, column, text};

fn greeter() -> Garden {
    Garden::of(&printing("greet with name, mood = \"well\"", "{{name}} is {{mood}}"))
}

#[test]
fn init_and_new_give_a_garden_that_runs() {
    let garden = Garden::empty();
    garden.run(&["status"]).exits(2).says("garden init");
    garden.run(&["init"]).exits(0);
    garden.run(&["new", "team/greeter"]).exits(0);
    garden.run(&["check"]).exits(0);
    assert_eq!(garden.run(&["run", "greeter", "do greet"]).exits(0).stdout, "Hello, world!\n");
    garden.run(&["init"]).exits(2).says("already");
    garden.run(&["new", "team/greeter"]).exits(2).says("exists");
    garden.run(&["new", "../outside"]).exits(2).says("not a name");
}

#[test]
fn the_garden_is_found_upward_or_named() {
    let garden = greeter();
    let mut inside = garden.command(&["check"]);
    assert!(inside.current_dir(garden.path("e")).output().unwrap().status.success());
    let mut outside = garden.command(&["-C", garden.root.to_str().unwrap(), "check"]);
    assert!(outside.current_dir("/").output().unwrap().status.success());
}

#[test]
fn check_reports_every_error_with_its_place_and_writes_nothing() {
    let garden = Garden::with(&[
        ("a/entity.md", "# To go with name\n\n```sh\necho {{nmae}}\n```\n"),
        ("b/entity.md", "# To go\n\nHave a do og\n"),
        ("c/entity.md", "# To go\n\nDo og\n"),
        ("c/config.md", "```settings\nretrys: 2\n```\n"),
    ]);
    garden
        .run(&["check"])
        .exits(1)
        .says("a/entity.md:4:6")
        .says("^^^^^^^^")
        .says("name")
        .says("retries");
    let found = garden.run(&["check", "--json"]).exits(1).json();
    assert_eq!(column(&found, "file"), ["a/entity.md", "c/config.md", "c/entity.md"]);
    assert_eq!(column(&found, "line"), ["4", "2", "3"]);
    assert_eq!(column(&found, "severity"), ["error"; 3]);
    assert!(!garden.path(".garden").exists());
}

#[test]
fn hidden_and_ignored_folders_hold_no_entities() {
    let entity = "# It\n";
    let garden = Garden::with(&[
        (".gitignore", "vendor/\nconfig.md\n"),
        ("a/Entity.md", &printing("go", "{{secret}}")),
        ("a/config.md", "- secret: kept\n"),
        ("vendor/b/entity.md", entity),
        (".hidden/entity.md", entity),
        ("other/garden.md", ""),
        ("other/c/entity.md", entity),
    ]);
    assert_eq!(column(&garden.json(&["status"]), "entity"), ["a"]);
    garden.run(&["run", "a", "do go"]).exits(0).says("kept");
}

#[test]
fn a_refused_message_sends_nothing_and_keeps_the_others() {
    let garden = greeter();
    garden.chirp("e", "do greet with name = Ada");
    for command in ["chirp", "run"] {
        garden.run(&[command, "nobody", "do greet"]).exits(2).says("nobody");
        garden.run(&[command, "e", "do gret"]).exits(2).says("greet");
        garden.run(&[command, "e", "do greet"]).exits(2).says("greet with name");
        garden.run(&[command, "e", "do greet with name = a, age = 3"]).exits(2).says("age");
        garden.run(&[command, "e", "do greet with name = \"open"]).exits(2).says("column");
        garden.run(&[command, "e", "do greet with name = a", "name=b"]).exits(2).says("twice");
        garden.run(&[command, "e", "do", "greet"]).exits(2).says("quotes");
    }
    assert_eq!(column(&garden.json(&["status"]), "hopper"), ["1"]);
    garden.run(&["run"]).exits(0).says("Ada is well");
}

#[test]
fn arguments_are_taken_as_they_are_or_from_files() {
    let garden = greeter();
    garden.write("name", "from a file");
    let ran = garden.run(&["run", "e", "do greet", "name=@name", "mood=@@home, \"x\"=1"]).exits(0);
    assert_eq!(ran.stdout, "from a file is @home, \"x\"=1\n");
    garden.run(&["run", "e", "do greet", "name=@missing"]).exits(2).says("missing");
    garden.write("name", vec![b'x'; (16 << 20) + 1]);
    garden.run(&["run", "e", "do greet", "name=@name"]).exits(2).says("16 MiB");
}

#[test]
fn a_repeated_key_sends_nothing_even_without_history() {
    let garden = greeter();
    let chirp = ["chirp", "e", "do greet with name = a", "--key", "k"];
    assert_eq!(garden.json(&chirp)[0]["sent"], true);
    garden.run(&["run"]).exits(0);
    std::fs::remove_dir_all(garden.path(".garden")).unwrap();
    assert_eq!(garden.json(&chirp)[0]["sent"], false);
    assert_eq!(column(&garden.json(&["status"]), "hopper"), ["0"]);
}

#[test]
fn step_performs_the_oldest_activation_only() {
    let garden = Garden::with(&[
        ("a/entity.md", &printing("go", "from a")),
        ("b/entity.md", &printing("go", "from b")),
    ]);
    ["b", "a", "b"].iter().for_each(|entity| _ = garden.chirp(entity, "do go"));
    garden.run(&["step"]).exits(0).says("from b").says("next: a do go");
    assert_eq!(column(&garden.json(&["step", "-n", "5"]), "entity"), ["a", "b"]);
    garden.run(&["step"]).exits(0).says("Nothing");
}

#[test]
fn log_has_the_promised_fields_and_filters() {
    let garden = greeter();
    garden.reply("do greet with name = one");
    garden.reply("do greet with name = two");
    let log = garden.log();
    let expected = serde_json::json!({
        "entity": "e", "method": "greet", "args": { "name": "two", "mood": "well" }, "animator": "shell",
        "attempt": 1, "status": 0, "outcome": "ok", "cost_usd": null,
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(field, value)| assert_eq!(log[1].get(field), Some(value)));
    assert!(
        text(&log[0]["ended"]) < text(&log[1]["started"])
            && text(&log[1]["started"]) < text(&log[1]["ended"])
    );
    assert_eq!(garden.json(&["log", "--run", &text(&log[0]["run"])[..8]]), log[..1]);
    assert_eq!(garden.json(&["log", "--since", &text(&log[1]["started"])]), log[1..]);
    assert_eq!(garden.json(&["log", "--since", "1h"]), log);
    garden.run(&["log", "--run", "not-an-id"]).exits(2);
}

#[test]
fn log_follows_across_runtimes() {
    let garden = greeter();
    let following = garden.start(&["log", "--follow"]);
    for name in ["one", "two"] {
        garden.reply(&format!("do greet with name = {name}"));
        following.wait_for(name);
    }
}

#[test]
fn show_gives_the_brief_as_it_was_with_output_and_effects() {
    let garden = Garden::of(
        "# To note with what\n\nNote {{what}} for {{who}}.\n\n\
        ```python\nprint('noted')\neffects.append('notes', '{{what}}')\n```\n",
    );
    garden.write("garden.md", "- who: then\n");
    garden.reply("do note with what = milk");
    garden.write("garden.md", "- who: now\n");
    garden.write("e/entity.md", "# Gone\n");
    let id = text(&garden.log()[0]["id"]);
    garden
        .run(&["show", &id[..6]])
        .exits(0)
        .says("Note milk for then.")
        .says("appended to e/notes");
    let shown = &garden.json(&["show", &id])[0];
    assert_eq!(
        (&shown["output"], &shown["effects"][0]["text"]),
        (&"noted\n".into(), &"milk".into())
    );
}

#[test]
fn brief_has_the_description_state_files_and_message_and_sends_nothing() {
    let garden = Garden::with(&[
        (
            "e/entity.md",
            "# e\n\nA careful clerk.\n\n# To file with what\n\nFile {{what}} away.\n\n```sh\ntrue\n```\n",
        ),
        ("e/state.md", "Three files so far.\n"),
        ("e/ledger.csv", ""),
    ]);
    let ran = garden.run(&["brief", "e", "do file with what = taxes"]).exits(0);
    ran.says("A careful clerk.")
        .says("Three files so far.")
        .says("ledger.csv")
        .says("File taxes away.");
    assert_eq!(column(&garden.json(&["status"]), "hopper"), ["0"]);
}

#[test]
fn commands_reach_a_running_engine_however_deep_the_garden_lies() {
    let mut garden = greeter();
    let deep = garden.root.with_file_name("a folder with a long name ".repeat(6));
    std::fs::rename(&garden.root, &deep).unwrap();
    garden.root = deep;
    let serving = garden.serve();
    assert_eq!(garden.reply("do greet with name = Ada"), "Ada is well");
    serving.wait_for("Ada is well");
    garden.run(&["serve"]).exits(2).says("already runs");
    garden.run(&["step"]).exits(2).says("pause");
    serving.stop().exits(0);
}

#[test]
fn what_a_step_prints_cannot_drive_the_terminal() {
    let garden =
        Garden::of("# To go\n\n```sh\nprintf 'a\\033]0;title\\007b\\033[2Jc\\rd\\n'\n```\n");
    let mut command = garden.command(&["run", "e", "do go"]);
    let ran = command.env("CLICOLOR_FORCE", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&ran.stderr).contains("abcd"));
    assert_eq!(ran.stdout, b"a\x1b]0;title\x07b\x1b[2Jc\rd\n");
}

#[test]
fn the_console_says_when_it_has_no_terminal() {
    greeter().run(&[]).exits(2).says("needs a terminal");
}
