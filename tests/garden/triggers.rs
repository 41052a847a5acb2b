//! `When cron`, `every`, `added`, `changed` and `needed`.

use std::fs;
use std::path::Path;
use std::time::Instant;

use crate::support::{Garden, column, text, wait_until};

/// A trigger that appends `line` to `e/seen`.
fn noting(title: &str, line: &str) -> String {
    format!("# When {title}\n\n```python\neffects.append('seen', '{line}\\n')\n```\n\n")
}

/// The last names of the paths in `e/seen`.
fn seen(garden: &Garden) -> Vec<String> {
    garden
        .lines("e/seen")
        .iter()
        .map(|path| Path::new(path).file_name().unwrap().to_str().unwrap().into())
        .collect()
}

/// Writes a file that does fire, and waits for it. Whatever else was going to fire has by then.
fn sentinel(garden: &Garden, path: &str) -> Vec<String> {
    garden.write(path, path);
    wait_until(path, || garden.read("e/seen").contains(&format!("{path}\n")));
    seen(garden)
}

#[test]
fn added_files_fire_once_each_whenever_they_came() {
    let garden = Garden::of(&noting("added \"in/*.md\"", "{{path}}"));
    let serving = garden.serve();
    assert_eq!(sentinel(&garden, "e/in/a.md"), ["a.md"]);
    serving.kill();
    for name in ["b.md", "it's \"c\".MD", "a.md", ".b.md", "b.md~", "b.txt", "deeper/d.md"] {
        garden.write(&format!("e/in/{name}"), "x");
    }
    garden.run(&["run"]).exits(0);
    assert_eq!(seen(&garden), ["a.md"], "`run` sends no triggers");
    let serving = garden.serve();
    assert_eq!(sentinel(&garden, "e/in/y.md"), ["a.md", "b.md", "it's \"c\".MD", "y.md"]);
    serving.stop().exits(0);
    fs::remove_dir_all(garden.path(".garden")).unwrap();
    fs::remove_file(garden.path("e/in/a.md")).unwrap();
    let _serving = garden.serve();
    assert_eq!(sentinel(&garden, "e/in/z.md")[4..], ["z.md"]);
    garden.write("e/in/a.md", "a new file of an old name");
    wait_until("the new a.md", || seen(&garden)[4..] == ["z.md", "a.md"]);
}

#[test]
fn an_added_file_can_be_read_through_effects() {
    let garden = Garden::of(
        "# When added \"in/*\"\n\n```python\neffects.write('copy', effects.read('{{path}}'))\n```\n",
    );
    garden.write("e/in/file", "whole");
    let _serving = garden.serve();
    wait_until("the copy", || garden.read("e/copy") == "whole");
}

#[test]
fn changes_fire_and_catch_up_but_the_entitys_own_writes_do_not() {
    let garden = Garden::of(
        &(noting("changed \"specs/**\"", "{{path}}")
            + "Do tidy\n\n# To tidy\n\n```sh\necho more >> specs/by-shell\n```\n\nDo index\n\n\
           # To index\n\n```python\neffects.append('specs/by-effects', 'more')\n```\n"),
    );
    garden.write("e/specs/old.md", "unchanged");
    garden.write("e/specs/deep/edited.md", "before");
    let serving = garden.serve();
    assert_eq!(sentinel(&garden, "e/specs/deep/edited.md"), ["edited.md"]);
    garden.wait_for_file("e/specs/by-effects");
    serving.stop().exits(0);
    garden.reply("do tidy");
    // A new process starts well within one tick of the clock that stamps files.
    garden.run(&["status"]).exits(0);
    garden.write("e/specs/old.md", "unchanged");
    garden.write("e/specs/meanwhile.md", "new");
    let _serving = garden.serve();
    wait_until("the catching up", || garden.read("e/specs/by-effects").len() == 3 * "more".len());
    garden.run(&["run"]).exits(0);
    assert_eq!(sentinel(&garden, "e/specs/last.md"), ["edited.md", "meanwhile.md", "last.md"]);
}

#[test]
fn an_edit_while_the_entitys_step_prints_and_waits_is_not_taken_for_its_own() {
    let garden = Garden::of(
        &(noting("changed \"specs/*\"", "{{path}}")
            + "# To wait\n\n```sh\nmkfifo gate\necho > waiting.txt\n(while sleep 0.01; do echo busy; done) &\nread line < gate\n```\n"),
    );
    let _serving = garden.serve();
    garden.chirp("e", "do wait");
    garden.wait_for_file("e/waiting.txt");
    // The first edit may fall in the same moment as the step's own write, so there are more.
    let began = Instant::now();
    wait_until("the message", || {
        let edit = (began.elapsed().as_secs() / 2).to_string();
        if garden.read("e/specs/a.md") != edit {
            garden.write("e/specs/a.md", edit);
        }
        column(&garden.json(&["status"]), "hopper") != ["0"]
    });
    garden.write("e/gate", "go\n");
    wait_until("the trigger", || seen(&garden).first().is_some_and(|name| name == "a.md"));
}

#[test]
fn every_never_overlaps_itself_and_since_is_the_last_success() {
    let garden = Garden::of(&(noting("every 20ms", "{{since}} {{now}}") + "Have boss do decide\n"));
    garden.write("boss/entity.md", "# To decide\n\nWell?\n\n```settings\nanimator: human\n```\n");
    garden.write("other/entity.md", noting("every 20ms", "tick"));
    let _serving = garden.serve();
    for (turn, status) in [(1, "0"), (2, "1"), (3, "0")] {
        let decisions = || {
            garden.inbox().into_iter().filter(|ask| ask["kind"] == "decision").collect::<Vec<_>>()
        };
        wait_until("the decision", || !decisions().is_empty());
        let ticks = garden.lines("other/seen").len();
        wait_until("turns to pass", || garden.lines("other/seen").len() > ticks + 3);
        assert_eq!(garden.lines("e/seen").len(), turn);
        garden.run(&["answer", &text(&decisions()[0]["id"]), "ok", "--status", status]).exits(0);
    }
    let lines = garden.lines("e/seen");
    let times: Vec<_> = lines.iter().map(|line| line.split_once(' ').unwrap()).collect();
    assert_eq!([times[1].0, times[2].0], [times[0].1; 2]);
}

#[test]
fn cron_catches_up_once_after_downtime() {
    let garden = Garden::of(
        &(noting("cron \"0 0 1 1 *\"", "{{since}}") + &noting("added \"in/*\"", "{{path}}")),
    );
    garden.serve().stop().exits(0);
    assert_eq!(garden.read("e/seen"), "", "a new trigger has missed nothing");
    // As if it had last run three years ago.
    let year = jiff::Timestamp::now().strftime("%Y").to_string();
    for name in garden.list("e/waiting") {
        let path = format!("e/waiting/{name}");
        garden.write(
            &path,
            garden.read(&path).replace(
                &format!("\"{year}-"),
                &format!("\"{}-", year.parse::<i32>().unwrap() - 4),
            ),
        );
    }
    for (round, file) in ["e/in/1", "e/in/2"].into_iter().enumerate() {
        let serving = garden.serve();
        assert_eq!(sentinel(&garden, file).len(), round + 2);
        serving.kill();
    }
    assert!(garden.read("e/seen").starts_with(&(year.parse::<i32>().unwrap() - 4).to_string()));
}

#[test]
fn needed_hears_of_other_runs_decisions_and_notices_but_not_its_own() {
    let garden = Garden::of(
        &(noting("needed", "{{id}} {{text}}")
            + "Have e do receive with channel = own, text = told\n"),
    );
    garden.write("boss/entity.md", "# To decide\n\nWell?\n\n```settings\nanimator: human\n```\n");
    let _serving = garden.serve();
    garden.run(&["run", "boss", "do decide"]).exits(3);
    garden.run(&["run", "boss", "do receive with channel = c, text = news"]).exits(0);
    garden.run(&["run"]).exits(3);
    let others = garden.inbox().into_iter().filter(|ask| ask["entity"] == "boss");
    let expected: Vec<_> =
        others.map(|ask| format!("{} {}", text(&ask["id"]), text(&ask["text"]).trim())).collect();
    assert_eq!((garden.lines("e/seen"), garden.inbox().len()), (expected, 4));
}
