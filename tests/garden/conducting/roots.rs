//! Contracts with no garden.md.

use std::fs;

use super::{in_run, service};
use crate::support::{Background, Garden, column, text};

/// With a `claude` that notes its arguments, and writes its output unless told to fail.
fn bare() -> Garden {
    let garden = Garden::empty();
    let stream = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/streams/claude-text.jsonl");
    let script =
        "cat > /dev/null; echo \"$*\" > arguments; [ -e \"$HOME/fail\" ] || echo done > body.md";
    garden.install("claude", &format!("#!/bin/sh\n{script}; cat '{stream}'\n"));
    garden
}

#[test]
fn a_repository_is_the_root_for_every_command() {
    let garden = bare();
    garden.write(".git/HEAD", "");
    garden.run(&["status"]).exits(2).says("no garden.md");
    garden.write(
        "src/note.prose.md",
        service("note", "", "body") + "\n### Runtime\n\n- `model`: haiku\n",
    );
    let in_src = |args: &[&str]| {
        let mut command = garden.command(args);
        command.current_dir(garden.path("src"));
        Background::start(command).wait()
    };
    garden.write("../fail", "");
    in_src(&["run", "note.prose.md"]).exits(1).says("body.md was not written");
    fs::remove_file(garden.path("../fail")).unwrap();
    fs::remove_dir_all(garden.path(".garden")).unwrap();
    assert_eq!(column(&garden.json(&["status"]), "state"), ["failed"]);
    in_src(&["retry", &text(&garden.inbox()[0]["run"])]).exits(0);
    in_src(&["run"]).exits(0);
    assert_eq!(column(&garden.log(), "animator"), ["claude"]);
    assert!(garden.read(&in_run(&garden, "workspace/note/arguments")).contains("haiku"));
    assert_eq!(garden.list(""), [".garden", ".git", "runs", "src"]);
    // Only the day's spending is left.
    assert_eq!(garden.list("src/note"), ["waiting"]);
}

#[test]
fn so_is_its_prose_folder_or_a_plain_one() {
    for root in [".agents/prose/", ""] {
        let garden = bare();
        let file = format!("{root}src/note.prose.md");
        garden.write(&file, service("note", "", "body"));
        let ran = garden.json(&["run", &file]).remove(0);
        assert!(
            text(&ran["folder"]).starts_with(&format!("{}/{root}runs/", garden.root.display()))
        );
        assert_eq!(garden.methods(), ["run", "work"]);
        garden.run(&["run", &file, "topic=x"]).exits(2).says("no parameter `topic`");
        garden.run(&["run", "absent.prose.md"]).exits(2).says("cannot open absent.prose.md");
    }
}
