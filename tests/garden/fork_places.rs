//! Nothing in a fork leads into its original, or into the folders where that works.

use std::fs;
use std::os::unix::fs::symlink;

use crate::fork::{fork, fork_with};
use crate::scripted::{commit_all, git};
use crate::support::{Garden, text};

#[test]
fn absolute_paths_follow_the_fork() {
    let garden = Garden::of(
        "# To go\nHave e do say\n\n```python\neffects.write('where', args['reply'])\n\
         effects.send('e', 'read', file=args['reply'])\nprint(args['reply'])\n```\n\n\
         # To say\n```sh\necho hello\n```\n\n\
         # To read with file\n```python\neffects.write('read', open(args['file']).read())\n```\n",
    );
    symlink(garden.path("e/where"), garden.path("link")).unwrap();
    garden.write("garden.md", format!("- home: {}\n", garden.root.display()));
    garden.reply("do go");
    let fork = fork(&garden, garden.log().last().unwrap());
    let original = garden.root.display().to_string();
    drop(garden);
    for (name, text) in fork.all_files() {
        assert!(!text.contains(&original), "{name}");
    }
    assert_eq!(fs::read_to_string(fork.read("link")).unwrap(), "hello\n");
    fork.run(&["run"]).exits(0);
    assert_eq!(fork.read("e/read"), "hello\n");
}

fn working_in(workdir: &str, more: &str) -> String {
    format!("```sh\necho x >> made\n```\n```settings\nworkdir: {workdir}\n{more}\n```\n")
}

#[test]
fn a_workdir_outside_is_refused_until_it_is_remapped() {
    for written in ["../../outside/sub", "HOME/outside/sub", "{{place}}", "link/sub"] {
        let garden = Garden::with(&[]);
        let home = garden.root.parent().unwrap().display().to_string();
        let step = working_in(&written.replace("HOME", &home), "");
        garden.write("e/entity.md", format!("# To go with place\n{step}"));
        fs::create_dir(format!("{home}/outside")).unwrap();
        symlink("../../outside", garden.path("e/link")).unwrap();
        garden.run(&["run", "e", "do go", &format!("place={home}/outside/sub")]).exits(0);
        let id = &garden.log()[0]["id"];
        let refused = garden.run(&["fork", &text(id), "../fork"]).exits(2);
        refused.says(&format!("--workdir {home}/outside/sub=COPY"));
        assert_eq!(garden.list(".."), ["garden", "outside"], "{written}");
        garden.run(&["fork", &text(id), "../fork", "--workdir", "../outside=e"]).exits(2);

        let (first, _) = fork_with(&garden, id, &["--workdir", "../outside=../one"]);
        first.run(&["run"]).exits(0);
        let (id, remap) = (&first.log()[0]["id"], format!("{home}/one={home}/two"));
        first.run(&["fork", &text(id), "../fork"]).exits(2).says("/one/sub=COPY");
        fork_with(&first, id, &["--workdir", &remap]).0.run(&["run"]).exits(0);
        let made = ["outside", "one", "two"].map(|it| garden.read(&format!("../{it}/sub/made")));
        assert_eq!(made, ["x\n"; 3], "{written}");
    }
}

#[test]
fn a_workdir_that_is_known_only_later_fails_its_step() {
    let step = working_in("{{reply.text}}", "");
    let garden =
        Garden::of(&format!("# To go\nHave e do say\n\n{step}\n# To say\n```sh\ncat place\n```\n"));
    garden.write("e/place", garden.root.with_file_name("outside").to_str().unwrap());
    garden.reply("do go");
    fork(&garden, &garden.log()[0]).run(&["run"]).exits(1).says("it is outside the garden");
    assert_eq!(garden.read("../outside/made"), "x\n");
}

const COMMIT: &str = "# To go with repo\n```sh\necho x >> made; git add made; git commit -qm x\n```\n\
    ```settings\nworkdir: {{repo}}\nworktree: work from main\n```\n";

#[test]
fn a_repository_in_the_garden_gets_its_own_worktrees() {
    let garden = Garden::with(&[("e/entity.md", COMMIT), ("e/repo/a", "a")]);
    let repo = garden.path("e/repo");
    commit_all(&repo);
    git(&repo, "worktree add -q ../../../elsewhere");
    garden.reply("do go with repo = repo");
    let before = garden.files();
    let fork = fork(&garden, &garden.log()[0]);
    let listed = git(&fork.path("e/repo"), "worktree list");
    assert!(
        listed.lines().count() == 2
            && listed.lines().all(|it| it.starts_with(fork.root.to_str().unwrap())),
        "{listed}"
    );
    fork.run(&["run"]).exits(0);
    assert_eq!(git(&fork.path("e/repo"), "show work:made"), "x\nx");
    assert_eq!(garden.files(), before);
}

#[test]
fn the_originals_repository_is_never_used_for_a_worktree() {
    let garden = Garden::with(&[("e/entity.md", COMMIT), ("../repo/a", "a")]);
    let repo = garden.root.with_file_name("repo");
    commit_all(&repo);
    git(&repo, "worktree add -q ../linked");
    git(&repo, "clone -q -c user.name=T -c user.email=t@example.org . ../clone");
    garden.reply("do go with repo = \"../../repo\"");
    let id = &garden.log()[0]["id"];
    for shared in ["../repo=../repo", "../repo=../linked"] {
        let (fork, _) = fork_with(&garden, id, &["--workdir", shared]);
        fork.run(&["run"]).exits(1).says("a repository of its own");
    }
    fork_with(&garden, id, &["--workdir", "../repo=../clone"]).0.run(&["run"]).exits(0);
    let clone = repo.with_file_name("clone");
    assert_eq!([&repo, &clone].map(|it| git(it, "show work:made")), ["x", "x"]);
}
