//! The checks of a gate that look at files or at the output.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use regex::RegexBuilder;
use serde::{Deserialize, Serialize};

use super::restorer::Restorer;
use super::{describe, some_of};
use crate::language::{Gate, Test, unfenced};
use crate::model::{json_fault, limit, plain_text};
use crate::workspace::{
    Change, Difference, Entry, Glob, Keep, Pattern, Snapshot, Trespass, read_text,
};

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
    /// The links among the files that may be restored, and on the way to them.
    #[serde(default)]
    links: BTreeSet<String>,
    /// Set after an agent.
    #[serde(skip)]
    pub restorer: Option<Restorer>,
    /// Files that are known to have changed, which can spare `wrote` a search of its own.
    #[serde(skip)]
    pub leads: Vec<PathBuf>,
}

impl Baseline {
    /// Adds the globs that it lacks, and gives them. It keeps the originals of those in `restorable`.
    pub fn extend(
        &mut self,
        workdir: &Path,
        gate: &Gate,
        restorable: &[String],
    ) -> io::Result<Vec<String>> {
        let mut added = Vec::new();
        for check in &gate.checks {
            if let Test::Wrote(glob) | Test::Unchanged(glob) = &check.test
                && !self.globs.contains_key(glob)
            {
                let pattern = Pattern::new(workdir, glob)?;
                let (base, files, mut keep) = (&pattern.glob.base, pattern.files(), Keep::Digests);
                if restorable.contains(glob) {
                    keep = Keep::CopiesElseDigests;
                    let paths = files.iter().map(|file| base.join(file.name()));
                    let paths = paths.chain(base.ancestors().map(Path::to_owned));
                    let links = paths.filter(|path| path.is_symlink());
                    self.links.extend(links.map(|link| name(workdir, &link)));
                }
                self.globs.insert(glob.clone(), Snapshot::take(base, files, keep));
                added.push(glob.clone());
            }
        }
        Ok(added)
    }

    pub fn matched_nothing(&self, glob: &str) -> bool {
        self.globs.get(glob).is_some_and(|files| files.entries().is_empty())
    }

    /// Each is named from `workdir`.
    fn changes(
        &self,
        workdir: &Path,
        glob: &str,
        files: impl Fn(&Pattern) -> Vec<Entry>,
    ) -> Result<Vec<Change>, Objection> {
        let pattern = Pattern::new(workdir, glob).map_err(cannot_run)?;
        let before = self.globs.get(glob).ok_or_else(|| cannot_run("its baseline is missing"))?;
        let base = &pattern.glob.base;
        let folder = base.strip_prefix(workdir).unwrap_or(base);
        let changes = before.changes(base, files(&pattern)).into_iter();
        Ok(changes.map(|change| Change { name: folder.join(&change.name), ..change }).collect())
    }

    pub fn wrote(&self, workdir: &Path, glob: &str) -> Verdict {
        let is_written =
            |change: &Change| matches!(change.difference, Difference::Added | Difference::Changed);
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
        if let Some(restorer) = &self.restorer {
            let found = self.restore(restorer, workdir, glob)?;
            return unless(found.is_empty(), || describe(&found, &restorer.attempt));
        }
        let changes = self.changes(workdir, glob, Pattern::files)?;
        unless(changes.is_empty(), || some_of(changes.iter()))
    }

    fn restore(
        &self,
        restorer: &Restorer,
        workdir: &Path,
        glob: &str,
    ) -> Result<Vec<Trespass>, Objection> {
        let changes = || self.changes(workdir, glob, Pattern::files);
        let mut found = restorer.restore(workdir, &changes()?, &self.links);
        if found.iter().any(|it| it.is_undone) {
            // To take away a link in the place of a folder shows what else is missing.
            let more = restorer.restore(workdir, &changes()?, &self.links);
            found.extend(more.into_iter().filter(|it| it.is_undone));
        }
        Ok(found)
    }

    /// For an agent that failed, since its gate was not checked or a command ran after it said no.
    /// Says what it found, unless the gate has said all of that.
    pub fn restore_all(
        &self,
        workdir: &Path,
        globs: &[String],
        was_judged: bool,
    ) -> Option<String> {
        let restorer = self.restorer.as_ref()?;
        let found = globs.iter().flat_map(|glob| self.restore(restorer, workdir, glob)).flatten();
        let found: Vec<_> = found.filter(|it| it.is_undone || !was_judged).collect();
        let what = (!found.is_empty()).then(|| describe(&found, &restorer.attempt))?;
        Some(format!("the step changed files under `unchanged`: {what}"))
    }
}

pub fn name(workdir: &Path, path: &Path) -> String {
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
    let text = plain_text(&text);
    let schema = serde_json::from_str(&text)
        .map_err(|error| unfit(format!("line {}: {}", error.line(), json_fault(&text, &error))))?;
    let validator = jsonschema::validator_for(&schema).map_err(|error| unfit(error.to_string()))?;
    let value: serde_json::Value = serde_json::from_str(unfenced(held(output)?))
        .map_err(|error| Objection::No(format!("the output is not JSON: {error}")))?;
    let faults = validator.iter_errors(&value).map(|fault| match fault.instance_path().as_str() {
        "" => format!("{:.200}", fault.to_string()),
        place => format!("at {place}, {:.200}", fault.to_string()),
    });
    let faults = some_of(faults);
    unless(faults.is_empty(), || faults)
}
