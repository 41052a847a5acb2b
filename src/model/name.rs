//! Names of entities, and paths that stay true when a garden is moved.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// The form in which the names of methods and entities are compared.
pub fn fold(name: &str) -> String {
    if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase().nfc().collect() }
}

/// An entity's path from the garden's root, spelled as on disk: `team/planner`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntityName(Arc<str>);

impl EntityName {
    pub fn new(path: &str) -> Self {
        Self(path.into())
    }

    /// No entity, but the folder that keeps the files of those in other gardens.
    pub fn remote() -> Self {
        Self::new(super::folder::REMOTE)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The last component.
    pub fn leaf(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The folder that holds it, which is empty at the root.
    pub fn parent(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(parent, _)| parent)
    }

    pub fn folder(&self, root: &Path) -> PathBuf {
        root.join(&*self.0)
    }

    pub fn reply_file(&self, id: u64) -> GardenPath {
        self.file(&format!("{}/{id:016x}.md", super::folder::REPLIES))
    }

    pub fn file(&self, relative: &str) -> GardenPath {
        GardenPath::new(&format!("{}/{relative}", self.0))
    }
}

impl fmt::Display for EntityName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A path relative to the garden's root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GardenPath(Arc<str>);

impl GardenPath {
    pub fn new(path: &str) -> Self {
        Self(path.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        root.join(&*self.0)
    }
}

impl fmt::Display for GardenPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
