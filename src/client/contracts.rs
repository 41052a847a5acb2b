//! Finds the entities that contracts' files are, and the folders of their runs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use crate::contract::lower;
use crate::language::Contract;
use crate::model::{EntityName, RunId, folder};
use crate::workspace;

/// By name, so that a file's own component comes before its inline ones.
pub fn contracts(root: &Path) -> Result<Vec<(EntityName, Contract)>> {
    let garden = lower::compile(&workspace::load(root), &[]).map_err(|why| anyhow!(why))?;
    let entities = garden.entities.values();
    Ok(entities.filter_map(|it| Some((it.name.clone(), it.contract.clone()?))).collect())
}

/// That of the contract whose reply is the run's.
pub fn run_folder(root: &Path, run: RunId) -> Option<PathBuf> {
    let end = format!("-{}", &run.short()[..folder::RUN_ID_DIGITS]);
    let folders = fs::read_dir(root.join(folder::RUNS)).ok()?.flatten();
    folders.filter(|it| it.file_name().to_string_lossy().ends_with(&end)).map(|it| it.path()).max()
}
