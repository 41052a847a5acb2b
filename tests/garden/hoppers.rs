//! Dropped files, broken entities and programs that are edited while the garden runs.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::calls::printing;
use crate::support::{Garden, column, text, wait_until};

const NOTE: &str = "# To note with n\n\n```python\neffects.append('notes', '{{n}}\\n')\n```\n";

#[test]
fn dropped_files_are_taken_once_however_they_were_saved() {
    let garden = Garden::of(NOTE);
    garden.write("e/hopper/1.md", "Do note with n = plain\n");
    garden.write("e/hopper/2.TXT", "\u{feff}\r\n\r\ndo NOTE with n = “curly {{n}}”  \r\n");
    garden.write("e/hopper/.hidden.md", "Do note with n = hidden\n");
    garden.write("e/hopper/1.md~", "Do note with n = backup\n");
    for _ in 0..2 {
        garden.run(&["run"]).exits(0);
        assert_eq!(garden.lines("e/notes"), ["plain", "curly {{n}}"]);
    }
    assert_eq!(garden.list("e/hopper"), [".hidden.md", "1.md~"]);
}

#[test]
fn a_served_garden_takes_files_as_they_come_and_the_same_name_again() {
    let garden = Garden::of(NOTE);
    let _serving = garden.serve();
    for round in 1..=3 {
        garden.write("e/hopper/.draft", format!("Do note with n = {round}"));
        fs::rename(garden.path("e/hopper/.draft"), garden.path("e/hopper/next.md")).unwrap();
        wait_until("the note", || garden.lines("e/notes").len() == round);
    }
    garden.write("e/hopper/written.md", "Do note with n = 4");
    wait_until("the note", || garden.lines("e/notes") == ["1", "2", "3", "4"]);
}

#[test]
fn what_is_not_read_because_of_its_name_is_warned_of() {
    let garden = Garden::of(NOTE);
    let write = |path: &[u8]| {
        let file = garden.root.join(OsStr::from_bytes(path));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, "Do note with n = 1").unwrap();
    };
    write(b"e/caf\xe9.md");
    assert_eq!(garden.run(&["status"]).exits(0).stderr, "");
    write(b"e/Hopper/1.md");
    write(b"e/methods/caf\xe9.md");
    write(b"caf\xe9/entity.md");
    for command in ["run", "status"] {
        let ran = garden.run(&[command]).exits(0).says("e/Hopper/ is not read");
        ran.says("e/methods/caf\u{fffd}.md is not read").says("caf\u{fffd} is not read");
    }
    let serving = garden.serve();
    write(b"e/hopper/caf\xe9.md");
    serving.wait_for("e/hopper/caf\u{fffd}.md is not read");
}

#[test]
fn a_bad_message_fails_alone_and_stays_readable() {
    let garden = Garden::of(NOTE);
    garden.write("e/hopper/1.md", "Please note this\n");
    garden.write("e/hopper/2.md", "Do nope\n");
    garden.write("e/hopper/3.md", b"Do note with n = caf\xe9\n");
    garden.write("e/hopper/4.md", "Do note with n = good\n");
    garden.run(&["run"]).exits(1).says("e/hopper/1.md").says("nope").says("not UTF-8");
    assert_eq!(garden.lines("e/notes"), ["good"]);
    let log = garden.log();
    assert_eq!(column(&log, "outcome"), ["failed", "failed", "failed", "ok"]);
    garden.run(&["show", &text(&log[0]["id"])]).says("Please note this");
    let kept =
        garden.list("e/replies").into_iter().find(|name| name.starts_with("refused")).unwrap();
    assert_eq!(
        fs::read(garden.path("e/replies").join(kept)).unwrap(),
        b"Do note with n = caf\xe9\n"
    );
}

#[test]
fn a_broken_entity_holds_its_own_messages_until_it_is_mended() {
    let garden =
        Garden::with(&[("e/entity.md", NOTE), ("fine/entity.md", &printing("go", "fine"))]);
    garden.chirp("e", "do note with n = 1");
    garden.write("e/entity.md", NOTE.replace("{{n}}", "{{m}}"));
    garden.run(&["chirp", "e", "do note with n = 2"]).exits(0).says("e/entity.md:4");
    garden.run(&["run", "fine", "do go"]).exits(0);
    garden.run(&["run"]).exits(1).says("e/entity.md:4");
    fs::remove_file(garden.path("e/entity.md")).unwrap();
    let status = garden.json(&["status"]);
    assert_eq!(
        (column(&status, "state"), column(&status, "hopper")),
        (vec!["broken".into(), "passive".into()], vec!["2".into(), "0".into()])
    );
    let _serving = garden.serve();
    garden.write("e/entity.md", NOTE);
    wait_until("the held messages", || garden.lines("e/notes") == ["1", "2"]);
}

#[test]
fn a_served_garden_uses_the_files_as_they_are_now() {
    let garden = Garden::of(&printing("go", "old"));
    let _serving = garden.serve();
    assert_eq!(garden.reply("do go"), "old");
    garden.write("e/entity.md", printing("go", "new"));
    assert_eq!(garden.reply("do go"), "new");
    garden.write("team/late/methods/go.md", printing("go", "late"));
    garden.write("team/late/entity.md", "");
    garden.run(&["run", "late", "do go"]).exits(0).says("late");
}

#[test]
fn a_waiting_message_is_a_do_that_can_be_edited() {
    let garden = Garden::of(NOTE);
    garden.chirp("e", "do note with n = first");
    let file = format!("e/hopper/{}", garden.list("e/hopper")[0]);
    assert!(garden.read(&file).starts_with("Do note with n = \"first\"\n"));
    garden.write(&file, garden.read(&file).replace("first", "edited").replace('\n', "\r\n"));
    garden.run(&["run"]).exits(0);
    assert_eq!(garden.lines("e/notes"), ["edited"]);
}

#[test]
fn the_files_follow_a_running_engine() {
    let garden = Garden::of("# To ask\n\nWell?\n\n```settings\nanimator: human\n```\n");
    let _serving = garden.serve();
    garden.chirp("e", "do ask");
    wait_until("the decision's file", || {
        garden.list("e/inbox").iter().any(|name| !name.starts_with('.'))
    });
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), "fine"]).exits(0);
    wait_until("the file to go", || garden.list("e/inbox").is_empty());
}
