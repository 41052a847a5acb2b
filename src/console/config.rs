//! The user's own TOML files: themes and keys.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use directories::ProjectDirs;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::client::{named_in, read_text};
use crate::model::{limit, plain_text};

pub fn folder() -> Option<PathBuf> {
    ProjectDirs::from("", "", "promptran").map(|folders| folders.config_dir().to_owned())
}

/// `None` if there is no such file, in any letter case.
pub fn read(path: &Path) -> Result<Option<String>> {
    let found = || named_in(path.parent()?, path.file_name()?.to_str()?);
    let text = found().map(|file| read_text(&file, limit::PROGRAM_BYTES));
    text.transpose().map_err(anyhow::Error::msg)
}

/// Gives each `name = value` to `take` in written order, and puts the line before its complaint.
pub fn each_setting<T: DeserializeOwned>(
    text: &str,
    mut take: impl FnMut(&str, T) -> Result<(), String>,
) -> Result<()> {
    let text =
        plain_text(text).replace(['“', '”'], "\"").replace(['‘', '’'], "'").replace('\u{a0}', " ");
    let settings: IndexMap<String, Spanned<T>> = toml::from_str(&text)?;
    let mut settings: Vec<_> = settings.into_iter().collect();
    settings.sort_by_key(|(_, value)| value.span().start);
    for (name, value) in settings {
        let line = text[..value.span().start].matches('\n').count() + 1;
        take(&name, value.into_inner()).map_err(|why| anyhow!("line {line}: {why}"))?;
    }
    Ok(())
}

/// The one of `names` that was meant, whatever its case.
pub fn known(
    written: &str,
    kind: &str,
    names: impl Iterator<Item = &'static str>,
) -> Result<&'static str, String> {
    let plain = written.to_lowercase().replace('_', "-");
    match names.min_by_key(|name| strsim::damerau_levenshtein(name, &plain)).unwrap_or_default() {
        name if name == plain => Ok(name),
        nearest => Err(format!("there is no {kind} `{written}`; did you mean `{nearest}`?")),
    }
}
