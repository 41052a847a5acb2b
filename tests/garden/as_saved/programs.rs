//! Whole gardens, saved in each way, give the log, outputs and files of the clean one.

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::variations::{self, Change, VARIATIONS, Variation, backups, each_and_all};
use crate::support::{Garden, text};

type Files = BTreeMap<String, String>;

/// A garden, and all that has been seen of it.
struct Trial {
    garden: Garden,
    seen: Vec<String>,
}

impl Trial {
    fn of(clean: &Files, variations: &[Variation]) -> Self {
        let mut garden = Garden::empty();
        let changes = || variations.iter().map(|(_, change)| change);
        for change in changes() {
            if let Change::Root(name) = change {
                garden.root.set_file_name(name);
            }
        }
        for (path, clean) in clean {
            let is_program = ["entity.md", "garden.md", "config.md", "methods/", "orders/W"];
            let saved = match path {
                _ if is_program.iter().any(|it| path.contains(it)) => {
                    variations::markdown(clean, variations)
                }
                _ if path.ends_with(".json") => variations::any_text(clean, variations),
                _ => clean.clone(),
            };
            let path = changes().fold(path.clone(), |path, change| match change {
                Change::Name(change) => change(&path),
                _ => path,
            });
            garden.write(&path, &saved);
            if changes().any(|change| matches!(change, Change::Backups))
                && path.to_lowercase().ends_with(".md")
            {
                let file = garden.path(&path);
                for name in backups(file.file_name().unwrap().to_str().unwrap()) {
                    fs::write(file.with_file_name(name), &saved).unwrap();
                }
                fs::write(file.with_file_name("4913"), "").unwrap();
            }
        }
        Self { garden, seen: Vec::new() }
    }

    fn run(&mut self, args: &[&str]) {
        let ran = self.garden.run(args);
        // Progress is in no fixed order, so it is only shown when something is wrong.
        let trouble = if [0, 3].contains(&ran.status) { "" } else { &ran.stderr };
        self.seen.push(format!("{} exits {}: {}{trouble}", args[0], ran.status, ran.stdout));
    }

    /// Answers the newest decision or notice, and runs on.
    fn answer(&mut self, answer: &[&str]) {
        let Some(ask) = self.garden.inbox().pop() else { return };
        let words: Vec<_> = text(&ask["text"]).split_whitespace().map(String::from).collect();
        self.seen.push(format!("asked {} {}", words.join(" "), ask["choices"]));
        let status = self.garden.run(&[&["answer", &text(&ask["id"])], answer].concat()).status;
        self.seen.push(format!("answer exits {status}"));
        self.run(&["run"]);
    }

    /// What `work` shows and leaves, without IDs, the garden's place, and the form of accents
    /// and apostrophes, which a value keeps.
    fn outcome(mut self, work: fn(&mut Self)) -> Vec<String> {
        static ID: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\b[0-9a-f]{8,16}\b|"at": [\d.]+"#).unwrap());
        let before = self.garden.files();
        let problems = self.garden.run(&["--json", "check"]).json();
        let problems =
            problems.iter().filter(|it| it["severity"] == "error" || it["severity"] == "warning");
        self.seen.extend(problems.map(|problem| format!("problem {problem}")));
        work(&mut self);
        let fields = ["entity", "method", "args", "animator", "outcome", "status"];
        let log = self.garden.log().into_iter();
        let log = log.map(|row| format!("log {}", fields.map(|field| text(&row[field])).join(" ")));
        let files =
            self.garden.files().into_iter().filter(|(path, it)| before.get(path) != Some(it));
        let files = files.map(|(path, text)| format!("file {path}: {text}"));
        let root = self.garden.root.to_str().unwrap();
        let general = |line: String| {
            ID.replace_all(&line.replace(root, "ROOT").replace(['‘', '’'], "'"), "ID")
                .nfc()
                .collect()
        };
        let mut left: Vec<String> = log.chain(files).map(general).collect();
        left.sort();
        self.seen.drain(..).map(general).chain(left).collect()
    }
}

/// All the variations at once, and then each alone if `PROMPTRAN_EVERY_VARIATION` is set. That takes
/// a minute, so otherwise they are dealt into a few hands, which parts those that mask each other.
fn table(hands: usize) -> Vec<Vec<Variation>> {
    let is_long = std::env::var_os("PROMPTRAN_EVERY_VARIATION").is_some();
    let hands = if is_long { VARIATIONS.len() } else { hands };
    let hand = |first| VARIATIONS.iter().skip(first).step_by(hands).copied().collect();
    (0..hands).map(hand).chain([VARIATIONS.to_vec()]).collect()
}

/// Gives the clean outcome, once every other has been found the same.
fn compare(clean: &Files, work: fn(&mut Trial), hands: usize) -> String {
    let expected = Trial::of(clean, &[]).outcome(work);
    assert!(!expected[0].starts_with("problem"), "{expected:#?}");
    let mut differences = String::new();
    for variations in table(hands) {
        let names: Vec<_> = variations.iter().map(|(name, _)| name).collect();
        let found = Trial::of(clean, &variations).outcome(work);
        if found != expected {
            let first = found.iter().zip(&expected).find(|(found, expected)| found != expected);
            differences += &format!("{names:?}: {first:#?}, in {} lines\n", found.len());
        }
    }
    let expected = expected.join("\n");
    assert!(differences.is_empty(), "{differences}\nThe clean run:\n{expected}");
    expected
}

fn every_form() -> Files {
    let mut folder = Garden::empty();
    folder.root = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/garden/as_saved/every_form").into();
    // An accent in the repository's own names would not survive every checkout.
    folder.files().into_iter().map(|(path, text)| (path.replace("cafe", "café"), text)).collect()
}

#[test]
fn a_program_of_every_form_runs_alike_however_it_was_saved() {
    let work = |trial: &mut Trial| {
        trial.run(&["run", "front desk", "do go", "qualité=très bon"]);
        trial.answer(&["Approuvé."]);
        trial.answer(&[]);
    };
    let clean = compare(&every_form(), work, 8);
    for left in [
        "file front desk/said: good day\ntrès bon\nnone, really\nsoup\n",
        "file front desk/out/served: \"cake x1\" \"{{raw}} x2\"\n",
        "file front desk/counted: 1\n2\n3\n",
        "asked COUNTED TO 3",
        "file front desk/finished: 3 in all",
    ] {
        assert!(clean.contains(left), "no {left:?} in:\n{clean}");
    }
}

fn sprint_and_desk(trial: &mut Trial) {
    trial.run(&["run", "sprint-orders", "do open with order = W-1"]);
    trial.answer(&[]);
    let ticket =
        format!("ticket={}", trial.garden.path("support/desk/examples/accents.md").display());
    trial.run(&["run", "desk", "do handle", &ticket]);
    trial.answer(&["send"]);
}

#[test]
fn the_sample_runs_alike_however_it_was_saved() {
    let clean = compare(&Garden::sample().files(), sprint_and_desk, 0);
    assert!(
        clean.contains("closed W-1: accepted") && clean.contains("outbox/accents.eml"),
        "{clean}"
    );
}

/// A row that changed nothing would prove nothing.
#[test]
fn every_variation_changes_the_program() {
    let clean = Trial::of(&every_form(), &[]).garden;
    for (name, variations) in each_and_all() {
        let varied = Trial::of(&every_form(), variations).garden;
        let is_moved = varied.root.file_name() != clean.root.file_name();
        assert!(is_moved || varied.files() != clean.files(), "{name}");
    }
}
