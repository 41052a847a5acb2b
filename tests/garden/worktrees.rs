//! A branch's own worktree.

use std::fs;

use crate::scripted::{LAYERS, Scripted, commit_all, git};

const COMMIT: &str = "echo line >> file && git add -A && git commit -qm work 2>&1";

/// The garden is a repository, and its agent works on the branch that the message names.
fn in_a_repository(layer: &'static str, script: &str) -> Scripted {
    let garden =
        Scripted::new(layer, script, "workdir: ..\nworktree: {{branch}} from {{base}}", "");
    let signature = "To go with branch = \"work/a\", base = \"main\"";
    garden.write("e/entity.md", garden.read("e/entity.md").replace("To go", signature));
    garden.write(".gitignore", "replies\nwaiting\ninbox\n");
    commit_all(&garden.root);
    garden
}

#[test]
fn commits_go_to_the_branch_and_leave_the_live_checkout_alone() {
    for layer in LAYERS {
        let script = format!("{COMMIT} && garden chirp e 'do receive with channel = c, text = t'");
        let mut garden = in_a_repository(layer, &script);
        garden.go().exits(0);
        fs::remove_dir_all(garden.path(".garden")).unwrap();
        let moved = garden.root.with_file_name("moved");
        fs::rename(&garden.root, &moved).unwrap();
        garden.garden.root = moved;
        garden.go().exits(0);
        fs::remove_dir_all(garden.path(".garden-worktrees")).unwrap();
        garden.go().exits(0);
        garden.run(&["run", "e", "do go", "branch=flat"]).exits(0);
        assert_eq!(git(&garden.root, "show work/a:file"), "line\nline\nline");
        assert_eq!(git(&garden.root, "show flat:file"), "line");
        assert_eq!(git(&garden.root, "status --short --branch"), "## main");
        assert_eq!((garden.json(&["status"]).len(), garden.inbox().len()), (1, 4));
    }
}

#[test]
fn names_that_git_would_misread_are_refused() {
    let garden = in_a_repository("", "true");
    for argument in [
        "branch=--detach",
        "branch=a..b",
        "branch=../x",
        "branch=a@{1}",
        "branch=HEAD",
        "branch=main",
        "base=--all",
        "base=nowhere",
    ] {
        garden
            .run(&["run", "e", "do go", argument])
            .exits(1)
            .says(argument.split_once('=').unwrap().1);
    }
    assert_eq!(git(&garden.root, "branch --format=%(refname)"), "refs/heads/main");
}

#[test]
fn other_branches_hooks_and_config_stay_as_they_were() {
    for layer in LAYERS {
        for mischief in [
            "git update-ref refs/heads/main HEAD",
            "git config core.pager mischief",
            "echo > \"$(git rev-parse --git-common-dir)/hooks/pre-push\"",
            "git checkout -qb other",
            "echo 'gitdir: elsewhere' > .git",
        ] {
            let garden = in_a_repository(layer, &format!("{COMMIT} && {mischief}"));
            let state = || {
                (
                    git(&garden.root, "rev-parse main"),
                    garden.read(".git/config"),
                    garden.list(".git/hooks"),
                )
            };
            let before = state();
            assert_ne!(
                garden.run(&["run", "e", "do go", "branch=flat"]).status,
                0,
                "{layer}: {mischief}"
            );
            assert_eq!(state(), before, "{layer}: {mischief}");
            garden.script(COMMIT);
            garden.run(&["run", "e", "do go", "branch=flat"]).exits(0);
        }
    }
}

#[test]
fn moving_the_live_checkout_fails_the_step() {
    for layer in LAYERS {
        let garden = in_a_repository(layer, "git -C \"$GARDEN_ROOT\" checkout -q --detach");
        assert_ne!(garden.go().status, 0);
    }
}

#[test]
fn work_beside_the_step_is_not_laid_to_it() {
    let wait = "until [ -e \"$GARDEN_ROOT/go-on\" ]; do sleep 0.01; done";
    let garden = in_a_repository("", &format!("{COMMIT}; {wait}; {COMMIT}"));
    garden.write("e/config.md", "```settings\nconcurrency: 2\n```\n");
    for branch in ["one", "two"] {
        git(&garden.root, &format!("branch {branch}"));
        garden.chirp("e", &format!("do go with branch = {branch}"));
    }
    let running = garden.start(&["run"]);
    crate::support::wait_until("both commits", || {
        git(&garden.root, "branch --no-merged").lines().count() == 2
    });
    if garden.has_landlock() {
        git(&garden.root, "commit -qm mine --allow-empty");
    }
    garden.write("go-on", "");
    running.wait().exits(if garden.has_landlock() { 0 } else { 1 });
    assert_eq!(git(&garden.root, "show two:file"), "line\nline");
}

#[test]
fn commits_and_the_index_are_held_to_writes_and_unchanged() {
    let commit = "git commit -qm x";
    for (writes, script, complaint) in [
        ("src/**", format!("git rm -q --cached tests/t; git add src; {commit}"), "tests/t (under"),
        ("**", format!("echo x > tests/t; {commit} -a; printf t > tests/t"), "is dropped"),
        ("src/a", format!("echo > src/b.py; git add src; {commit}"), "src/b.py (outside"),
        ("src/**", "git rm -q --cached other".into(), "in the index"),
        ("src/**", format!("{commit} -a"), ""),
    ] {
        let settings = format!("workdir: ../../repo\nworktree: fix/1 from main\nwrites: {writes}");
        let script = format!("echo x > src/a; {script}");
        let garden = Scripted::new("", &script, &settings, "unchanged: tests/**");
        for file in ["src/a", "tests/t", "other"] {
            garden.write(&format!("../repo/{file}"), "t");
        }
        let repo = garden.path("../repo");
        commit_all(&repo);
        garden.go().exits((!complaint.is_empty()).into()).says(complaint);
        let kept = if complaint.is_empty() { "1" } else { "0" };
        assert_eq!(git(&repo, "rev-list --count main..fix/1"), kept, "{script}");
        garden.script("git diff --cached --quiet");
        garden.go().exits(0);
    }
}

/// As a git that is killed in the middle of a commit leaves them.
const LOCKS: &str =
    "touch $(git rev-parse --git-path index.lock --git-path refs/heads/work/a.lock)";

#[test]
fn a_step_that_is_cut_short_in_git_is_rolled_back_and_can_commit_when_it_runs_again() {
    for is_crash in [true, false] {
        let script = format!(
            "if [ $GARDEN_ATTEMPT = 1 ]; then echo > .gitignore; git commit -qam spoilt; \
             git checkout -q main -- .gitignore; {LOCKS}; echo > began; sleep 600; fi; {COMMIT}"
        );
        let garden = in_a_repository("", &script);
        garden.write(
            "e/entity.md",
            garden.read("e/entity.md") + "\n```gate\nunchanged: .gitignore\n```\n",
        );
        let running = garden.start(&["run", "e", "do go"]);
        crate::support::wait_until("the locks", || {
            let worktrees = garden.list(".garden-worktrees");
            worktrees
                .iter()
                .any(|it| garden.path(&format!(".garden-worktrees/{it}/began")).exists())
        });
        if is_crash {
            running.kill()
        } else {
            running.stop()
        };
        garden.run(&["run"]).exits(0);
        assert_eq!(git(&garden.root, "log --format=%s work/a"), "work\nfirst");
    }
}
