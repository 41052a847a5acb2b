//! A garden whose agent is a shell script, run under each amount of confinement.

use std::fs;
use std::path::Path;
use std::process::Command;

use promptran::internals::process::confinement;

use crate::support::{Background, Garden, Ran, column, text};

/// The values of `GARDEN_CONFINE`. A machine that lacks a layer runs the next one down.
pub const LAYERS: [&str; 3] = ["", "landlock", "none"];

const GARDEN: &str = "# Animator scripted\n\n```settings\ncommand: sh \"$HOME/agent.sh\"\n```\n";

pub struct Scripted {
    pub garden: Garden,
    layer: &'static str,
}

impl std::ops::Deref for Scripted {
    type Target = Garden;
    fn deref(&self) -> &Garden {
        &self.garden
    }
}

/// A method `go` with this text, and with these lines in its `settings` and `gate` insets.
pub fn method(body: &str, settings: &str, gate: &str) -> String {
    let inset = |kind: &str, lines: &str| match lines {
        "" => String::new(),
        _ => format!("\n```{kind}\n{lines}\n```\n"),
    };
    format!("# To go\n\n{body}\n{}{}", inset("settings", settings), inset("gate", gate))
}

impl Scripted {
    /// Entity `e`, whose method `go` is this agent's.
    pub fn new(layer: &'static str, script: &str, settings: &str, gate: &str) -> Self {
        let program = method("Work.", &format!("animator: scripted\n{settings}"), gate);
        let scripted = Self::of(layer, &program);
        scripted.script(script);
        scripted
    }

    pub fn of(layer: &'static str, program: &str) -> Self {
        Self { garden: Garden::with(&[("garden.md", GARDEN), ("e/entity.md", program)]), layer }
    }

    pub fn script(&self, script: &str) {
        fs::write(self.scratch.path().join("agent.sh"), script).unwrap();
    }

    pub fn has_landlock(&self) -> bool {
        self.layer != "none" && confinement().holds_writes()
    }

    pub fn has_mounts(&self) -> bool {
        self.layer.is_empty() && confinement().seals_paths()
    }

    pub fn start(&self, args: &[&str]) -> Background {
        let mut command = self.command(args);
        command.env("GARDEN_CONFINE", self.layer);
        Background::start(command)
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.start(args).wait()
    }

    pub fn go(&self) -> Ran {
        self.run(&["run", "e", "do go"])
    }

    pub fn outcomes(&self) -> Vec<String> {
        column(&self.log(), "outcome")
    }

    /// The ID and text of the one open decision.
    #[track_caller]
    pub fn decision(&self) -> (String, String) {
        let open: Vec<_> = self.inbox().into_iter().filter(|it| it["kind"] == "decision").collect();
        assert_eq!(open.len(), 1, "{open:?}");
        (text(&open[0]["id"]), text(&open[0]["text"]))
    }

    /// Answers it, and runs on.
    #[track_caller]
    pub fn answer(&self, answer: &str) -> Ran {
        self.run(&["answer", &self.decision().0, answer]).exits(0);
        self.run(&["run"])
    }
}

#[track_caller]
pub fn git(folder: &Path, args: &str) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", &*crate::support::PATH).current_dir(folder);
    let ran = git.args(args.split(' ')).output().unwrap();
    assert!(ran.status.success(), "git {args}: {}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap().trim().to_owned()
}

/// Makes a repository of what is in the folder, with one commit on `main`.
pub fn commit_all(folder: &Path) {
    let steps = [
        "init -qb main",
        "config user.name T",
        "config user.email t@example.org",
        "add -A",
        "commit -qm first",
    ];
    for args in steps {
        git(folder, args);
    }
}
