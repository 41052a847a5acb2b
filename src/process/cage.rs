//! Confinement as the rest of the crate sees it, whichever system provides it.

use std::path::PathBuf;

/// What a confined command is held to.
#[derive(Clone, Default)]
pub struct Cage {
    pub writable: Vec<PathBuf>,
    /// Folders that it cannot rename, each before those inside it.
    pub pinned: Vec<PathBuf>,
    /// Read-only, though they lie in writable folders.
    pub sealed: Vec<PathBuf>,
}

/// One means of confinement, for `garden doctor`.
pub struct Layer {
    pub name: &'static str,
    pub available: bool,
    pub version: Option<String>,
    pub path: Option<PathBuf>,
    /// What follows from its absence, and what it needs.
    pub if_absent: &'static str,
}
