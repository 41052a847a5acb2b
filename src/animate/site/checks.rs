//! The checks of a gate that look at files or at the output.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use regex::RegexBuilder;
use serde::{Deserialize, Serialize};

use super::some_of;
use crate::language::{Gate, Test, unfenced};
use crate::model::limit;
use crate::workspace::{Difference, Entry, Glob, Keep, Pattern, Snapshot, read_text};

/// Why a check did not pass.
pub enum Objection {
    No(String),
    CannotRun(String),
}

pub type Verdict = Result<(), Objection>;

fn cannot_run(error: impl ToString) -> Objection {
    Objection::CannotRun(error.to_string())
}

fn unless(is_met: bool, why: impl FnOnce() -> String) -> Verdict {
    if is_met { Ok(()) } else { Err(Objection::No(why())) }
}

/// What each glob of `wrote` and `unchanged` matched before the first attempt.
#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    globs: BTreeMap<String, Snapshot>,
    /// Files that are known to have changed, which can spare `wrote` a search of its own.
    #[serde(skip)]
    pub leads: Vec<PathBuf>,
}

impl Baseline {
    /// Adds the globs that it lacks, and says whether there were any.
    pub fn extend(&mut self, workdir: &Path, gate: &Gate) -> io::Result<bool> {
        let known = self.globs.len();
        for check in &gate.checks {
            if let Test::Wrote(glob) | Test::Unchanged(glob) = &check.test
                && !self.globs.contains_key(glob)
            {
                let pattern = Pattern::new(workdir, glob)?;
                let files = Snapshot::take(&pattern.glob.base, pattern.files(), Keep::Digests);
                self.globs.insert(glob.clone(), files);
            }
        }
        Ok(self.globs.len() > known)
    }

    fn changes(
        &self,
        workdir: &Path,
        glob: &str,
        files: impl Fn(&Pattern) -> Vec<Entry>,
    ) -> Result<Vec<(String, Difference)>, Objection> {
        let pattern = Pattern::new(workdir, glob).map_err(cannot_run)?;
        let before = self.globs.get(glob).ok_or_else(|| cannot_run("its baseline is missing"))?;
        let base = &pattern.glob.base;
        let changes = before.changes(base, files(&pattern)).into_iter();
        Ok(changes
            .map(|change| (name(workdir, &base.join(change.name)), change.difference))
            .collect())
    }

    pub fn wrote(&self, workdir: &Path, glob: &str) -> Verdict {
        let is_written =
            |(_, how): &(_, Difference)| matches!(how, Difference::Added | Difference::Changed);
        let is_lead_written = !self.leads.is_empty()
            && self
                .changes(workdir, glob, |pattern| pattern.files_among(&self.leads))?
                .iter()
                .any(is_written);
        unless(
            is_lead_written || self.changes(workdir, glob, Pattern::files)?.iter().any(is_written),
            || "no such file was created or changed".into(),
        )
    }

    pub fn unchanged(&self, workdir: &Path, glob: &str) -> Verdict {
        let changes = self.changes(workdir, glob, Pattern::files)?;
        unless(changes.is_empty(), || {
            some_of(changes.iter().map(|(name, how)| format!("{name} ({})", how.verb())))
        })
    }
}

fn name(workdir: &Path, path: &Path) -> String {
    path.strip_prefix(workdir).unwrap_or(path).display().to_string()
}

fn matches_of(workdir: &Path, written: &str) -> Result<Vec<String>, Objection> {
    // A glob passes over some names that a path spelled out in full does mean.
    if workdir.join(written).exists() {
        return Ok(vec![written.into()]);
    }
    let glob = Glob::new(workdir, written).map_err(cannot_run)?;
    let found = glob.files().filter(|path| *path != glob.base && path.exists());
    Ok(found.map(|path| name(workdir, &path)).collect())
}

pub fn exists(workdir: &Path, glob: &str) -> Verdict {
    unless(!matches_of(workdir, glob)?.is_empty(), || "there is no such file".into())
}

pub fn absent(workdir: &Path, glob: &str) -> Verdict {
    let found = matches_of(workdir, glob)?;
    unless(found.is_empty(), || format!("found {}", some_of(found.iter())))
}

/// `None` is an output too long to hold.
fn held(output: Option<&str>) -> Result<&str, Objection> {
    let limit = limit::MESSAGE_BYTES >> 20;
    output.map(str::trim).ok_or_else(|| cannot_run(format!("the output is over {limit} MiB")))
}

pub fn matches(output: Option<&str>, expression: &str) -> Verdict {
    let expression = RegexBuilder::new(expression).crlf(true).build().map_err(cannot_run)?;
    unless(expression.is_match(held(output)?), || "the output does not match".into())
}

pub fn schema(workdir: &Path, output: Option<&str>, file: &str) -> Verdict {
    let unfit = |why: String| cannot_run(format!("{file} is no JSON Schema: {why}"));
    let text = read_text(&workdir.join(file), limit::PROGRAM_BYTES).map_err(cannot_run)?;
    let schema = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    let validator = jsonschema::validator_for(&schema.map_err(|error| unfit(error.to_string()))?);
    let validator = validator.map_err(|error| unfit(error.to_string()))?;
    let value: serde_json::Value = serde_json::from_str(unfenced(held(output)?))
        .map_err(|error| Objection::No(format!("the output is not JSON: {error}")))?;
    let faults = validator.iter_errors(&value).map(|fault| match fault.instance_path().as_str() {
        "" => format!("{:.200}", fault.to_string()),
        place => format!("at {place}, {:.200}", fault.to_string()),
    });
    let faults = some_of(faults);
    unless(faults.is_empty(), || faults)
}
