//! A short command reads only a part of the garden, and answers as if it had read all of it.

use std::fs;
use std::process::Command;

use crate::fork::fork;
use crate::support::{Garden, column, text, wait_until};

const WORKER: &str = r#"# To note with word

```sh
echo {{word}} >> notes
```

# To greet

```sh
echo {{greeting}} >> notes
```

# To wait

Do note with word = late after 1s

# To risk

```sh
echo began > risked; sleep 60
```

```settings
once: true
```
"#;
const BOSS: &str = r#"# To decide

Is it good?

```settings
animator: human
```

# To suggest

Do receive with channel = idea, text = "Try: garden chirp worker 'do note with word = suggested'"
"#;
/// With an animator swapped, a command reads everything.
const THE_LONG_WAY: [&str; 2] = ["--animate", "idle=human"];

/// With history, an open decision and waiting messages.
fn garden() -> Garden {
    let garden = Garden::with(&[
        ("team/entity.md", ""),
        ("team/config.md", "- greeting: hello\n"),
        ("team/worker/entity.md", WORKER),
        ("boss/entity.md", BOSS),
        ("idle/entity.md", "# To rest\n"),
    ]);
    garden.run(&["run", "worker", "do greet"]).exits(0);
    garden.run(&["run", "boss", "do decide"]).exits(3);
    garden.run(&["chirp", "worker", "do note with word = first", "--key", "k"]).exits(0);
    garden.chirp("idle", "do rest");
    garden
}

fn copy(garden: &Garden) -> Garden {
    let copy = Garden::empty();
    let copied = Command::new("cp").arg("-a").arg(garden.path(".")).arg(&copy.root).status();
    assert!(copied.unwrap().success());
    copy
}

fn only_file(garden: &Garden, folder: &str) -> String {
    format!("{folder}/{}", garden.list(folder)[0])
}

fn edit(garden: &Garden, path: &str, old: &str, new: &str) {
    assert!(garden.read(path).contains(old), "{path} has no {old}");
    garden.write(path, garden.read(path).replace(old, new));
}

/// What a command says, without the IDs and times that it has just made.
fn said(garden: &Garden, args: &[&str], flags: &[&str]) -> String {
    let ran = garden.run(&[args, flags].concat());
    let said = format!("{}\n{}{}", ran.status, ran.stdout, ran.stderr);
    let made = regex::Regex::new(r"\b[0-9a-f]{8,16}\b|\d\d:\d\d:\d\d|[\d.]+m?s\b").unwrap();
    made.replace_all(&said.replace(garden.root.to_str().unwrap(), ""), "").into()
}

/// Each command is the first to see the change, in a copy of its own.
fn alike_after(change: impl Fn(&Garden)) {
    let garden = garden();
    let shown = text(&garden.log()[0]["id"]);
    change(&garden);
    let commands: [&[&str]; 7] = [
        &["inbox"],
        &["status"],
        &["log"],
        &["show", &shown],
        &["brief", "Worker", "do greet"],
        &["chirp", "worker", "do note with word = again", "--key", "k"],
        &["chirp", "worker", "do note with word = suggested"],
    ];
    for args in commands {
        let [short, long] = [&[][..], &THE_LONG_WAY].map(|flags| {
            let copy = copy(&garden);
            let mut story = vec![said(&copy, args, flags)];
            if args[0] == "chirp" {
                story.push(copy.run(&["run"]).status.to_string());
                story.extend(["team/worker/notes", "worker/notes"].map(|notes| copy.read(notes)));
                story.push(said(&copy, &["inbox"], &[]));
            }
            story
        });
        assert_eq!(short, long, "{args:?}");
    }
}

#[test]
fn a_part_is_all_that_is_read() {
    let garden = garden();
    let shown = text(&garden.log()[0]["id"]);
    edit(&garden, &only_file(&garden, "idle/hopper"), "\"format\": 1", "\"format\": 99");
    garden.run(&["inbox"]).exits(0).says("Is it good?");
    garden.run(&["log"]).exits(0).says("greet");
    garden.run(&["show", &shown]).exits(0).says("hello");
    garden.run(&["brief", "worker", "do greet"]).exits(0).says("hello");
    garden.run(&["chirp", "worker", "do greet"]).exits(0);
    garden.run(&["chirp", "worker", "do greet"]).exits(0);
    garden.run(&["status"]).exits(2).says("format 99");
    garden.run(&[&["inbox"][..], &THE_LONG_WAY].concat()).exits(2).says("format 99");
}

#[test]
fn alike_when_nothing_has_changed() {
    alike_after(|_| {});
}

#[test]
fn alike_after_edits_to_programs() {
    alike_after(|garden| edit(garden, "team/config.md", "hello", "howdy"));
    alike_after(|garden| garden.write("team/worker/methods/bad.md", "# To x\n\nHave idle rest\n"));
    alike_after(|garden| garden.write("other/worker/entity.md", WORKER));
}

#[test]
fn alike_after_edits_to_items() {
    alike_after(|garden| edit(garden, &only_file(garden, "boss/inbox"), "it good", "it bad"));
    alike_after(|garden| garden.write(&only_file(garden, "boss/inbox"), "torn"));
    alike_after(|garden| fs::remove_dir_all(garden.path("team/worker/waiting")).unwrap());
}

#[test]
fn alike_after_folders_have_moved() {
    alike_after(|garden| fs::rename(garden.path("boss"), garden.path("chief")).unwrap());
    alike_after(|garden| fs::remove_file(garden.path("boss/entity.md")).unwrap());
    alike_after(|garden| fs::remove_dir_all(garden.path(".garden")).unwrap());
}

#[test]
fn alike_when_a_notice_suggests_the_message() {
    alike_after(|garden| _ = garden.run(&["run", "boss", "do suggest"]).says("garden answer"));
}

#[test]
fn alike_after_a_kill() {
    alike_after(|garden| {
        let running = garden.start(&["run", "worker", "do risk"]);
        // Once it is in its file, the journal's tail no longer shows it.
        wait_until("the attempt to be in its file", || {
            let files = garden.list("team/worker/hopper").into_iter();
            files
                .map(|it| garden.read(&format!("team/worker/hopper/{it}")))
                .any(|it| it.contains("started"))
        });
        running.kill();
    });
}

#[test]
fn a_message_goes_behind_all_that_wait() {
    let garden = garden();
    let last = only_file(&garden, "team/worker/hopper");
    let (_, id) = last.rsplit_once('-').unwrap();
    let order = regex::Regex::new(r#""order": \d+"#).unwrap();
    let moved = order.replace(&garden.read(&last), r#""order": 500"#).into_owned();
    garden.write(&format!("team/worker/hopper/000000500-{id}"), moved);
    fs::remove_file(garden.path(&last)).unwrap();
    garden.chirp("worker", "do note with word = second");
    garden.chirp("boss", "do decide");
    garden.chirp("worker", "do wait");
    garden.run(&["step", "-n", "4"]).exits(0).says("next: team/worker do wait");
    garden.run(&["step"]).exits(3);
    wait_until("the timer to end", || {
        let status = copy(&garden).run(&["status"]).stdout;
        !status.contains("timer")
    });
    garden.chirp("worker", "do note with word = last");
    garden.run(&["run"]).exits(3);
    assert_eq!(garden.lines("team/worker/notes"), ["hello", "first", "second", "late", "last"]);
}

#[test]
fn a_fork_has_an_edit_that_a_chirp_did_not_read() {
    let garden = garden();
    edit(&garden, &only_file(&garden, "team/worker/hopper"), "first", "edited");
    garden.chirp("idle", "do rest");
    garden.run(&["status"]).exits(0);
    garden.run(&["step"]).exits(0);
    let log = garden.log();
    assert_eq!(column(&log, "method"), ["greet", "note"]);
    let fork = fork(&garden, &log[1]);
    fork.run(&["step"]).exits(0).says("edited");
}
