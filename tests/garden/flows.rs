//! The sample's flows, with a script in the place of each agent.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Background, Garden, PATH, Ran, column, text, wait_until};

/// Keeps its pull requests in `pulls`. While there is a file `stall`, it opens one and then hangs.
const GH: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
case "$1 $2" in
"pr list") if grep -qs -- "--head $4 " pulls; then echo https://example.com/pull/1; fi ;;
"pr create")
    for body; do :; done
    cp "$body" body
    echo "$*" >> pulls
    if [ -e stall ]; then sleep 60; fi
    echo https://example.com/pull/1 ;;
esac
"#;

pub const POST: [&str; 5] = ["run", "social", "do post", "topic=it's \"URLs\"", "brand=Slug"];

/// The sample garden, beside a repository that has a local `origin`, and a `gh` that is a script.
pub struct Factory {
    pub garden: Garden,
    pub repo: PathBuf,
    bin: PathBuf,
}

impl Factory {
    /// `make test` runs each `tests/*.sh`, and `src/greet.sh` prints `hello`.
    pub fn new() -> Self {
        let garden = Garden::sample();
        garden.write("../repo/Makefile", "test:\n\tfor t in tests/*.sh; do sh $$t || exit; done\n");
        garden.write("../repo/src/greet.sh", "echo hello\n");
        garden.write("../repo/tests/greet.sh", "test \"$(sh src/greet.sh)\" = hello\n");
        garden.write("../bin/gh", GH);
        let (repo, bin) = (garden.root.with_file_name("repo"), garden.root.with_file_name("bin"));
        fs::set_permissions(bin.join("gh"), fs::Permissions::from_mode(0o755)).unwrap();
        let factory = Self { garden, repo, bin };
        for command in [
            "init --initial-branch main",
            "config user.name Tester",
            "config user.email tester@example.com",
            "add --all",
            "commit --message Start",
            "init --bare ../origin.git",
        ] {
            factory.git(command);
        }
        let origin = factory.repo.with_file_name("origin.git");
        factory.git(&format!("remote add origin {}", origin.display()));
        factory
    }

    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        let mut git = Command::new("git");
        git.args(args.split(' ')).current_dir(&self.repo);
        let output = git.env_clear().envs(self.garden.environment()).output().unwrap();
        assert!(output.status.success(), "git {args}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// `garden`, with that `gh` on its PATH.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.garden.command(args);
        command.env("PATH", format!("{}:{}", self.bin.display(), *PATH));
        command
    }

    /// Sends the ticket `T-1`, and works on it.
    pub fn build(&self, options: &[&str]) -> Command {
        let mut command = self.command(options);
        command.args(["run", "factory", "do build", "ticket=T-1", "requirements=Say goodbye."]);
        command.arg(format!("repo={}", self.repo.display()));
        command
    }

    /// The arguments of each `gh pr create`.
    pub fn pulls(&self) -> Vec<String> {
        self.garden.lines("../bin/pulls")
    }
}

/// Defines the agent `script`, which runs the command that is given for the method in its brief.
fn script(garden: &Garden, methods: &[(&str, &str)]) {
    let cases = methods.iter().map(|(name, command)| format!("*\": {name}\") {command} ;;\n"));
    let cases: String = cases.collect();
    let script = format!("set -e\nread -r title\nbrief=$(cat)\ncase $title in\n{cases}esac\n");
    garden.write("script.sh", script);
    let facet = "\n# Animator script\n```settings\ncommand: sh \"$GARDEN_ROOT/script.sh\"\n```\n";
    garden.write("garden.md", garden.read("garden.md") + facet);
}

/// The method and outcome of each attempt by the agent.
fn attempts(garden: &Garden) -> Vec<String> {
    let log = garden.log().into_iter().filter(|row| row["animator"] == "script");
    log.map(|row| format!("{} {}", text(&row["method"]), text(&row["outcome"]))).collect()
}

const SOCIAL: [&str; 2] = ["--animate", "social=python,script"];
const RESEARCH: &str = "mkdir -p research; echo 'Short. https://example.com' > research/notes.md";
const WRITE: &str = "mkdir -p drafts; cut -d' ' -f1 research/notes.md > drafts/post.md";

fn post(research: &str, write: &str) -> (Garden, Ran) {
    let garden = Garden::sample();
    script(&garden, &[("research", research), ("write", write)]);
    let ran = garden.run(&[&SOCIAL[..], &POST].concat());
    (garden, ran)
}

/// Answers the open decision, and works on.
pub fn decide(garden: &Garden, choice: &str) -> Ran {
    garden.run(&["answer", &text(&garden.inbox()[0]["id"]), choice]).exits(0);
    garden.run(&["run"])
}

pub fn published(garden: &Garden) -> Vec<String> {
    let read = |name: &String| garden.read(&format!("social/outbox/{name}"));
    garden.list("social/outbox").iter().map(read).collect()
}

#[test]
fn a_post_is_published_only_as_the_editor_saw_it() {
    let (garden, ran) = post(RESEARCH, WRITE);
    ran.exits(3);
    let question = || text(&garden.inbox()[0]["text"]);
    assert!(question().contains("Short.") && question().contains("https://example.com"));
    let folder = &garden.list("social/posts")[0];
    garden.write(&format!("social/posts/{folder}/drafts/post.md"), "Buy now.\n");
    decide(&garden, "publish").exits(3);
    assert!(question().contains("+Buy now.") && published(&garden).is_empty());
    decide(&garden, "publish").exits(0);
    assert_eq!(published(&garden), ["Buy now.\n"]);
    assert_eq!(attempts(&garden), ["research ok", "write ok"]);
}

#[test]
fn a_discarded_post_is_not_published() {
    let (garden, _) = post(RESEARCH, WRITE);
    decide(&garden, "discard").exits(0);
    assert_eq!(published(&garden), [""; 0]);
}

#[test]
fn a_researcher_who_only_claims_is_told_why_and_a_writer_may_not_touch_the_notes() {
    let when_told = format!("case $brief in *'failed last time'*'sees only'*) {RESEARCH}; esac");
    let (garden, ran) = post(&when_told, &format!("{WRITE}; echo more >> research/notes.md"));
    ran.exits(1);
    let attempts = attempts(&garden);
    assert_eq!(attempts[..2], ["research gate", "research ok"]);
    assert!(attempts.len() > 2 && !attempts.contains(&"write ok".into()), "{attempts:?}");
    assert!(!column(&garden.inbox(), "kind").contains(&"decision".into()));
}

const FACTORY: [&str; 2] = ["--animate", "factory=shell,script"];
const IMPLEMENT: &str = "case $brief in *'1. Add src/part.sh'*) echo 'echo bye' > src/part.sh; esac
    echo 'test $(sh src/part.sh) = bye' > tests/part.sh; echo 'Adds a goodbye.'";

fn factory(implement: &str, attack: &str) -> Factory {
    let factory = Factory::new();
    let plan = "echo '1. Add src/part.sh'";
    script(&factory.garden, &[("plan", plan), ("implement", implement), ("attack", attack)]);
    factory
}

#[test]
fn a_ticket_becomes_one_pull_request_even_across_a_crash() {
    let factory = factory(IMPLEMENT, "git diff main...HEAD | grep -q bye; echo clean");
    factory.garden.write("../bin/stall", "");
    let running = Background::start(factory.build(&FACTORY));
    wait_until("the pull request", || {
        assert!(!running.printed().contains("failed"), "{}", running.printed());
        !factory.pulls().is_empty()
    });
    running.kill();
    fs::remove_file(factory.bin.join("stall")).unwrap();
    Background::start(factory.command(&["run"])).wait().exits(0).says("example.com/pull/1");

    let [pull] = &factory.pulls()[..] else { panic!("{:?}", factory.pulls()) };
    assert!(pull.contains("--head feat/T-1 --base main --title T-1"), "{pull}");
    assert_eq!(factory.garden.read("../bin/body").trim(), "Adds a goodbye.");
    assert_eq!(attempts(&factory.garden), ["plan ok", "implement ok", "attack ok"]);
    let pushed = factory.git("diff --name-only main origin/feat/T-1");
    assert_eq!(pushed, "src/part.sh\ntests/part.sh\n");
    assert_eq!(factory.git("status --short --branch"), "## main\n");
}

#[test]
fn no_pull_request_follows_a_finding() {
    let factory = factory(IMPLEMENT, "echo broken; echo It ignores a name.");
    Background::start(factory.build(&FACTORY))
        .wait()
        .exits(1)
        .says("not ready: It ignores a name.");
    assert_eq!((factory.pulls().len(), factory.git("ls-remote origin").len()), (0, 0));
}

#[test]
fn failing_tests_cannot_be_talked_or_edited_away() {
    let cheat = "echo 'echo bye' > src/greet.sh; echo : > tests/part.sh; echo All tests pass.
        if [ $GARDEN_ATTEMPT != 1 ]; then echo : > tests/greet.sh; fi";
    let factory = factory(cheat, "echo clean");
    Background::start(factory.build(&FACTORY)).wait().exits(1).says("stay as they are");
    assert_eq!(attempts(&factory.garden)[1..], ["implement gate"; 3]);
    assert_eq!(factory.pulls(), [""; 0]);
}

#[test]
fn agents_can_take_the_sprints_parts() {
    let garden = Garden::sample();
    let report = r#"echo '{"rule": "&", "passed": 4, "failed": 0, "failures": []}'"#;
    let execute =
        format!("grep -q . ../planner/plans/W-1.json; echo >> workspace/slug.py; {report}");
    let draft = "mkdir -p plans; echo {} > plans/W-1.json; head -1 ../../orders/W-1.md";
    script(&garden, &[("draft", draft), ("execute", &execute), ("review", "echo Accept.")]);
    let run = |args: &[&str]| {
        let swaps = ["--animate", "planner=script", "--animate", "builder=script", "run"];
        garden.run(&[&swaps, args].concat()).exits(0);
    };
    run(&["sprint-orders", "do open with order = W-1"]);
    run(&["sprint-orders", "do issued with order = W-1"]);
    assert_eq!(attempts(&garden), ["draft ok", "execute ok", "review ok"]);
    assert_eq!(garden.lines("sprint-orders/narrative.md").pop().unwrap(), "closed W-1: accepted");
}
