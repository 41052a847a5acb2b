//! The files that a decision names, and putting it again once they are edited.

use std::fs::File;

use promptran::internals::protocol::Reach;
use promptran::internals::protocol::request::{Files, Pause, Reshow};

use crate::debugger::{Debugger, paused, sh};
use crate::scripted::{commit_all, method};
use crate::support::{Garden, column, wait_until};

/// Each file's name, with a star if the question is about it, then its changed lines.
fn files(debugger: &Debugger) -> Vec<String> {
    let files = debugger.ask(Files(debugger.only_ask().id)).into_iter().map(|file| {
        assert!(file.path.is_absolute() && file.path.is_file());
        let hunks = file.hunks.unwrap_or_default();
        let changed = hunks.lines().filter(|line| line.starts_with(['+', '-']));
        let name = file.name + if file.is_about { "*" } else { "" };
        changed.fold(name, |all, line| all + " " + line)
    });
    files.collect()
}

#[test]
fn an_edited_file_is_shown_again_at_once_and_one_answer_counts() {
    let question =
        "Is it right? See `my notes.txt`, docs/guide.md:3, missing.md and the docs folder.";
    let garden =
        Garden::of(&method(question, "animator: human\nabout: *.plan, ../docs/guide.md", ""));
    for path in ["e/a.plan", "e/my notes.txt", "docs/guide.md"] {
        garden.write(path, "one\n");
    }
    commit_all(&garden.root);
    garden.write("e/a.plan", "two\n");
    garden.write("e/my notes.txt", "een\n");
    garden.write("e/new.plan", "new\n");
    garden.write("docs/guide.md", "uno\n");
    let (serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    debugger.step(Reach::One);
    assert_eq!(
        files(&debugger),
        ["a.plan* -one +two", "new.plan*", "docs/guide.md* -one +uno", "my notes.txt -one +een"]
    );

    let first = debugger.only_ask();
    debugger.ask(Reshow(first.id));
    assert_eq!(debugger.only_ask(), first);
    garden.write("e/a.plan", "three\n");
    debugger.ask(Reshow(first.id));
    let again = debugger.inbox().remove(0);
    assert!(again.text.contains("three") && again.id != first.id && again.message == first.message);
    debugger.is_refused(Files(first.id), "put again");

    serving.stop().exits(0);
    std::fs::remove_dir_all(garden.path(".garden")).unwrap();
    let (_serving, debugger) = paused(&garden);
    assert_eq!(files(&debugger)[..2], ["a.plan* -two +three", "new.plan*"]);
    assert!(!debugger.answer("yes"));
    debugger.step(Reach::One);
    assert_eq!((column(&garden.log(), "outcome"), debugger.inbox()), (vec!["ok".into()], vec![]));
}

#[test]
fn a_file_in_a_worktree_is_compared_with_where_its_branch_began() {
    let site = "workdir: ../repo\nworktree: work from main";
    let program = method(&sh("echo two > a.txt; git commit -qam second"), site, "")
        + &format!(
            "\nDo review\n\n# To review\n\nGood?\n\n```settings\nanimator: human\nabout: a.txt\n{site}\n```\n"
        );
    let garden = Garden::with(&[("e/entity.md", &program), ("repo/a.txt", "one\n")]);
    commit_all(&garden.path("repo"));
    let (_serving, debugger) = paused(&garden);
    garden.chirp("e", "do go");
    debugger.ask(Pause(false));
    assert_eq!(files(&debugger), ["a.txt* -one +two"]);
}

#[test]
fn a_notice_lists_two_hundred_files_at_most_and_reads_no_huge_one() {
    let garden = Garden::of("# To go\n");
    let huge = garden.scratch.path().join("huge");
    File::create(&huge).unwrap().set_len(1 << 40).unwrap();
    let mut text = format!("text=See {}, /dev/zero and", huge.display());
    for n in 0..250 {
        garden.write(&format!("e/{n}.txt"), "");
        text += &format!(" {n}.txt ./{n}.txt");
    }
    let (_serving, debugger) = (garden.serve(), Debugger::open(&garden));
    garden.run(&["chirp", "e", "do receive with channel = c", &text]).exits(0);
    wait_until("the notice", || !debugger.inbox().is_empty());
    let files = files(&debugger);
    assert!(files[0].ends_with("/huge"));
    assert_eq!((files.len(), &files[1..3]), (200, &["0.txt".to_owned(), "1.txt".into()][..]));
}
