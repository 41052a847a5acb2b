//! Compiles contracts to their manifests. Runs nothing.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use serde_json::json;

use crate::contract::{Library, Selection, lower};
use crate::language::source::tidy;
use crate::language::{Fault, Need};
use crate::model::{Diagnostic, Place, Severity, folder};
use crate::workspace;

const MANIFEST: &str = "manifest.next.json";

pub struct Compiled<T> {
    pub diagnostics: Vec<Diagnostic>,
    /// `None` if there is an error among them.
    pub product: Option<T>,
}

/// Gives a component's manifest, or a responsibility's or a gateway's topology.
pub fn compile_file(file: &Path, working: &Path, is_one_line: bool) -> Result<Compiled<String>> {
    let (root, path) = workspace::root_of(file, working)?;
    let mut library = library(&root)?;
    let diagnostics = diagnose(&root, &library.select(|it| it.file.as_str() == path));
    let own = library.components.values_mut().find(|it| it.file.as_str() == path && !it.is_inline);
    let own = own.with_context(|| {
        let (file, suffix) = (file.display(), folder::CONTRACT_SUFFIX);
        format!("{file} is not a contract: its name must end in {suffix}, in a folder that is neither hidden nor ignored by git")
    })?;
    if has_error(&diagnostics) {
        return Ok(Compiled { diagnostics, product: None });
    }
    let product = if let Some(manifest) = &mut own.manifest {
        manifest.warnings = diagnostics.iter().map(|it| it.message.clone()).collect();
        text(manifest, is_one_line)
    } else if own.kind.stands() {
        text(&library.select(|it| it.file.as_str() == path).topology(), is_one_line)
    } else {
        text(&json!({"name": own.name, "kind": own.kind, "sourcePath": own.file}), is_one_line)
    };
    Ok(Compiled { diagnostics, product: Some(product?) })
}

/// Writes the manifest of the contracts in a folder, or in the whole root, and gives its path
/// and how many components it covers.
pub fn compile_folder(folder: Option<&Path>, working: &Path) -> Result<Compiled<(PathBuf, usize)>> {
    let start = working.join(folder.unwrap_or(Path::new(".")));
    let start = start.canonicalize().with_context(|| format!("cannot open {}", start.display()))?;
    let root = workspace::find(Some(&start)).unwrap_or_else(|_| start.clone());
    let within =
        start.strip_prefix(&root).ok().filter(|_| folder.is_some()).unwrap_or(Path::new(""));
    let library = library(&root)?;
    let selection = library.select(|it| {
        Path::new(it.file.as_str()).starts_with(within)
            && (!it.is_dependency() || within.starts_with(folder::DEPS))
    });
    let diagnostics = diagnose(&root, &selection);
    if has_error(&diagnostics) {
        return Ok(Compiled { diagnostics, product: None });
    }
    let (dist, text) = (root.join(folder::DIST), text(&selection.repository(&diagnostics), false)?);
    let (draft, file) =
        (dist.join(format!(".{MANIFEST}-{}", std::process::id())), dist.join(MANIFEST));
    fs::create_dir_all(&dist)
        .and_then(|()| fs::write(&draft, text + "\n"))
        .and_then(|()| fs::rename(&draft, &file))
        .inspect_err(|_| drop(fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {}", file.display()))?;
    Ok(Compiled { diagnostics, product: Some((file, selection.components.len())) })
}

fn library(root: &Path) -> Result<Library> {
    lower::library(&workspace::load(root)).map_err(|why| anyhow!(why))
}

fn text(value: &impl Serialize, is_one_line: bool) -> serde_json::Result<String> {
    if is_one_line { serde_json::to_string(value) } else { serde_json::to_string_pretty(value) }
}

fn has_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(|it| it.severity == Severity::Error)
}

/// Their own faults, and a warning for each tool or skill that this machine lacks.
fn diagnose(root: &Path, selection: &Selection) -> Vec<Diagnostic> {
    let components = || selection.components.values();
    let mut diagnostics: Vec<_> = components().flat_map(|it| it.diagnostics.clone()).collect();
    let mut seen = HashSet::new();
    for component in components() {
        let needs =
            lower::needs(component).into_iter().filter(|need| !matches!(need, Need::Variable(_)));
        let lacks = needs
            .filter(|need| seen.insert(need.clone()))
            .filter_map(|need| workspace::lack(root, &need));
        let place = Place { line: component.line, ..Place::START };
        let remedy = "install it: a run does not start without it";
        let faults = lacks.map(|why| Fault::warning(place, why).suggest(remedy));
        diagnostics.extend(faults.map(|fault| fault.in_file(&component.file)));
    }
    tidy(&mut diagnostics);
    diagnostics
}
