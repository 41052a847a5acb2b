//! The files of a garden, as they were read.

use std::collections::BTreeSet;

use super::Fault;
use crate::model::{Diagnostic, EntityName, GardenPath, Place, Severity, plain_text};

/// Every diagnostic holds a copy of its line, so a long line is cut.
const EXCERPT_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct SourceFile {
    pub path: GardenPath,
    /// The text as saved, or why it could not be read.
    pub text: Result<String, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct EntitySource {
    pub name: EntityName,
    /// `entity.md`, then `methods/*.md`.
    pub programs: Vec<SourceFile>,
    pub config: Option<SourceFile>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct GardenSource {
    pub garden: SourceFile,
    pub entities: Vec<EntitySource>,
    /// The other entities, of which only the names are known.
    pub unread: Vec<EntityName>,
    /// Every `*.prose.md`, by path, with those in `deps/`.
    pub contracts: Vec<SourceFile>,
    /// Each `config.md` that has no `entity.md` beside it, and that may apply to a contract.
    pub configs: Vec<SourceFile>,
}

impl EntitySource {
    /// Why the program of a folder that only holds work cannot be read.
    pub const REMAINS: &str = "it is missing, and work waits in this folder";

    pub fn is_remains(&self) -> bool {
        self.programs.iter().any(|file| file.text.as_ref().is_err_and(|why| why == Self::REMAINS))
    }
}

impl GardenSource {
    pub fn new(garden: SourceFile, entities: Vec<EntitySource>) -> Self {
        Self { garden, entities, unread: Vec::new(), contracts: Vec::new(), configs: Vec::new() }
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        let entities = self.entities.iter();
        let own = entities.flat_map(|entity| entity.programs.iter().chain(&entity.config));
        own.chain([&self.garden]).chain(&self.contracts).chain(&self.configs)
    }
}

/// A file's plain text, without trailing spaces or NULs, and indented with ordinary spaces.
pub struct File {
    pub path: GardenPath,
    pub text: String,
    starts: Vec<usize>,
}

impl File {
    /// A file that could not be read is empty, and adds a problem.
    pub fn open(source: &SourceFile, problems: &mut Vec<Diagnostic>) -> Self {
        let mut file = Self { path: source.path.clone(), text: String::new(), starts: Vec::new() };
        match &source.text {
            Ok(text) => {
                for line in plain_text(text).replace('\0', "\u{fffd}").lines() {
                    file.starts.push(file.text.len());
                    let line = line.trim_end();
                    let (margin, text) = line.split_at(line.len() - line.trim_start().len());
                    file.text.extend(margin.chars().map(|c| if c == '\t' { c } else { ' ' }));
                    file.text.push_str(text);
                    file.text.push('\n');
                }
            }
            Err(reason) => problems.push(file.diagnose(Fault::new(Place::START, reason))),
        }
        file
    }

    pub fn diagnose(&self, fault: Fault) -> Diagnostic {
        let start = self.starts.get(fault.place.line.saturating_sub(1));
        let onward = start.map_or("", |&start| &self.text[start..]);
        let excerpt = onward[..onward.floor_char_boundary(EXCERPT_BYTES)].lines().next();
        Diagnostic { excerpt: excerpt.unwrap_or_default().into(), ..fault.in_file(&self.path) }
    }
}

/// Puts diagnostics in reading order, without repeats, or warnings on a line that has an error.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    let line = |it: &Diagnostic| (it.file.clone(), it.place.line);
    let errors = diagnostics.iter().filter(|it| it.severity == Severity::Error);
    let wrong: BTreeSet<_> = errors.map(line).collect();
    diagnostics.retain(|it| it.severity == Severity::Error || !wrong.contains(&line(it)));
    diagnostics.sort_by(|a, b| (&a.file, a.place, &a.message).cmp(&(&b.file, b.place, &b.message)));
    diagnostics.dedup_by(|a, b| (&a.file, a.place, &a.message) == (&b.file, b.place, &b.message));
}
