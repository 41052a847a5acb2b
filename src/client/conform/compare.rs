//! Finds how one trial differs from another, leaving aside what must differ between two copies.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::Value as Json;

use super::Trial;
use super::scratch::Plot;
use crate::model::{Chirp, Digest, Fate, FileDiff, folder, limit, unmarked};
use crate::workspace::{Differ, Relocation, Side, is_run_folder, list};

const TIME: Duration = Duration::from_secs(5);

pub struct Difference {
    /// The trial that differs from the first.
    pub trial: usize,
    pub aspect: Aspect,
    /// A file is `Created` if only that trial has it, and `Removed` if only the first has.
    pub diff: FileDiff,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    Status,
    Gates,
    Messages,
    Files,
}

/// A trial, with the means to write its texts as any other trial would.
struct View<'a> {
    plot: &'a Plot,
    trial: &'a Trial,
    outward: Relocation,
}

pub fn all(plots: &[Plot], trials: &[Trial]) -> Vec<Difference> {
    let views = plots.iter().zip(trials);
    let views =
        Vec::from_iter(views.map(|(plot, trial)| View { plot, trial, outward: plot.outward() }));
    let (mut differences, first) = (Vec::new(), &views[0]);
    let first_files = first.files();
    for (trial, other) in views.iter().enumerate().skip(1) {
        let mut differ = Differ::within(TIME);
        for ((aspect, name, old), (.., new)) in first.lists().into_iter().zip(other.lists()) {
            if old != new {
                let hunks = differ.hunks(|_| (Ok(old.into()), Ok(new.into())));
                let diff = FileDiff { name: name.into(), fate: Fate::Changed, hunks };
                differences.push(Difference { trial, aspect, diff });
            }
        }
        let other_files = other.files();
        for name in first_files.keys().chain(other_files.keys()).collect::<BTreeSet<_>>() {
            let (old, new) = (first_files.get(name), other_files.get(name));
            let sides = || (first.contents(old), other.contents(new));
            let fate = match (old, new) {
                (None, _) => Fate::Created,
                (_, None) => Fate::Removed,
                (Some(old), Some(new)) if digest(old).is_some_and(|it| Some(it) == digest(new)) => {
                    continue;
                }
                _ if matches!(sides(), (Ok(old), Ok(new)) if old == new) => continue,
                _ => Fate::Changed,
            };
            let diff = FileDiff { name: name.clone(), fate, hunks: differ.hunks(|_| sides()) };
            differences.push(Difference { trial, aspect: Aspect::Files, diff });
        }
    }
    differences
}

/// `None` for all but a plain file.
fn digest(file: &Path) -> Option<Digest> {
    fs::symlink_metadata(file).ok().filter(fs::Metadata::is_file)?;
    File::open(file).and_then(Digest::of_reader).ok()
}

impl View<'_> {
    fn lists(&self) -> [(Aspect, &'static str, String); 3] {
        let Trial { refusals, sent, .. } = self.trial;
        // Steps that run together send in any order.
        let sorted = |mut lines: Vec<String>| {
            lines.sort();
            lines.into_iter().map(|line| line + "\n").collect()
        };
        [
            (Aspect::Status, "status", self.trial.status() + "\n"),
            (Aspect::Gates, "gates", sorted(refusals.iter().map(|it| self.neutral(it)).collect())),
            (
                Aspect::Messages,
                "messages",
                sorted(sent.iter().map(|it| self.message(it)).collect()),
            ),
        ]
    }

    fn message(&self, Chirp { entity, call }: &Chirp) -> String {
        let mut call = call.clone();
        for value in call.args.values_mut() {
            let text = self.neutral(&value.resolve(self.plot.root()));
            *value = canonical(&text).map_or(text, |value| value.to_string()).into();
        }
        call.args = std::collections::BTreeMap::from_iter(call.args).into_iter().collect();
        format!("{entity} do {call}")
    }

    /// With the original's paths, and without the run's ID or a reply's.
    fn neutral(&self, text: &str) -> String {
        static REPLY: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!(r"\b{}/[0-9a-f]{{16}}\.md", folder::REPLIES)).expect("a constant")
        });
        static FOLDER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(runs/)\d{8}-\d{6}-[0-9a-f]{6}").expect("a constant"));
        let text = self.outward.text(text).replace(&self.trial.run.to_string(), "<run>");
        let text = FOLDER.replace_all(&text, "$1<run>");
        REPLY.replace_all(&text, format!("{}/<reply>.md", folder::REPLIES)).into_owned()
    }

    /// By the names that they would have in the original.
    fn files(&self) -> BTreeMap<String, PathBuf> {
        let mut files = BTreeMap::new();
        for (index, (original, copy)) in self.plot.copies.iter().enumerate() {
            let shown = if index == 0 { Path::new("") } else { original };
            let mut folders = vec![PathBuf::new()];
            while let Some(folder) = folders.pop() {
                // A listing passes over worktrees, which is where the work may be.
                let worktrees = std::sync::Mutex::new(Vec::new());
                let enters = |inner: &Path| {
                    if let (true, Ok(mut found)) =
                        (inner.ends_with(folder::WORKTREES), worktrees.lock())
                    {
                        found.push(folder.join(inner));
                    }
                    // What a contract's node did is in its bindings, and the rest is scratch.
                    let is_scratch =
                        inner.ends_with("workspace") && inner.parent().is_some_and(is_run_folder);
                    !inner.ends_with(".git") && !is_scratch
                };
                let wants = |file: &Path| {
                    ![".git", folder::FENCE_FILE, folder::RUN_LOG]
                        .iter()
                        .any(|it| file.ends_with(it))
                };
                for file in list(&copy.join(&folder), enters, wants) {
                    let name = folder.join(file.name());
                    files.insert(
                        self.neutral(&shown.join(&name).to_string_lossy()),
                        copy.join(name),
                    );
                }
                folders.extend(worktrees.into_inner().unwrap_or_default());
            }
        }
        files
    }

    fn contents(&self, file: Option<&PathBuf>) -> Side {
        const UNREADABLE: &str = "it cannot be read";
        let Some(file) = file else { return Ok(Vec::new()) };
        let found = fs::symlink_metadata(file).map_err(|_| UNREADABLE)?;
        if let Ok(target) = fs::read_link(file) {
            return Ok(format!("a link to {}\n", self.neutral(&target.to_string_lossy())).into());
        } else if !found.is_file() {
            return Ok(b"not a file\n".into());
        } else if found.len() > limit::MESSAGE_BYTES as u64 {
            return Err(Differ::TOO_LARGE);
        }
        Ok(match String::from_utf8(fs::read(file).map_err(|_| UNREADABLE)?) {
            Ok(text) => by_value(&self.neutral(&text), file).into(),
            Err(error) => error.into_bytes(),
        })
    }
}

/// With one spelling for its JSON: all of it, each line of a `.jsonl` file, or each `json` inset.
fn by_value(text: &str, file: &Path) -> String {
    static INSET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?ms)^```json\r?\n(.*?)^```").expect("a constant"));
    if file.extension().is_some_and(|it| it == "jsonl" || it == "ndjson") {
        let line = |line: &str| canonical(line).map_or(line.into(), |it| it.to_string()) + "\n";
        return text.lines().map(line).collect();
    }
    let inset = |found: &Captures| {
        canonical(&found[1]).map_or(found[0].into(), |value| format!("```json\n{value:#}\n```"))
    };
    canonical(text).map_or_else(|| INSET.replace_all(text, inset).into(), |it| format!("{it:#}\n"))
}

/// `None` unless it is an object or an array: `1.0` and `1.10` may well be versions.
fn canonical(text: &str) -> Option<Json> {
    fn settle(value: &mut Json) {
        match value {
            Json::Array(values) => values.iter_mut().for_each(settle),
            Json::Object(fields) => {
                fields.sort_keys();
                fields.values_mut().for_each(settle);
            }
            Json::Number(number) if number.is_f64() => {
                let whole = number.as_f64().filter(|it| it.fract() == 0.0 && it.abs() < 1e15);
                *value = whole.map_or(value.take(), |whole| (whole as i64).into());
            }
            _ => {}
        }
    }
    let mut value: Json = serde_json::from_str(unmarked(text)).ok()?;
    settle(&mut value);
    (value.is_object() || value.is_array()).then_some(value)
}
