//! The user's own TOML files: themes and keys.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Result, anyhow};
use directories::ProjectDirs;
use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use toml::Spanned;

pub fn folder() -> Option<PathBuf> {
    ProjectDirs::from("", "", "promptran").map(|folders| folders.config_dir().to_owned())
}

/// `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        text => Ok(Some(text?)),
    }
}

/// Gives each `name = value` to `take` in written order, and puts the line before its complaint.
pub fn each_setting<T: DeserializeOwned>(
    text: &str,
    mut take: impl FnMut(&str, T) -> Result<(), String>,
) -> Result<()> {
    let text = text.replace(['“', '”'], "\"").replace(['‘', '’'], "'");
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
