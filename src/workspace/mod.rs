//! The garden as people edit it: finding it, reading it, watching it and starting one.

mod branch;
mod bytes;
mod contracts;
mod copy;
mod diff;
mod fence;
mod git;
mod glob;
mod layout;
mod load;
mod needs;
mod pattern;
mod relocation;
mod repository;
mod saved;
mod scaffold;
mod settling;
mod snapshot;
mod strays;
mod threads;
mod tree;
mod undo;
mod watch;
mod worktree;

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use branch::Branch;
pub use bytes::Bytes;
pub use contracts::{is_home, is_run_folder, root_of};
pub use copy::{Copied, Copy};
pub use diff::{Differ, Side};
pub use fence::Fence;
pub use git::Blobs;
pub use glob::Glob;
pub use layout::{Depth, Layout, within};
pub use load::load;
pub use needs::lack;
pub use pattern::Pattern;
pub use relocation::{Relocation, real};
pub use repository::{Repository, Trespass};
pub use saved::{is_backup, named_in, read_stream, read_text};
pub use scaffold::{init, new_entity};
pub use settling::Settling;
pub use snapshot::{Change, Difference, Entry, Keep, Snapshot};
pub use threads::{drop_aside, in_parallel, together};
pub use tree::list;
pub use undo::Undo;
pub use watch::{Disturbance, Places, Watch};
pub use worktree::Checkout;

use crate::model::folder;

/// The garden that `named` is, or else the nearest one at or above the working folder.
pub fn find(named: Option<&Path>) -> Result<PathBuf> {
    let start = named.unwrap_or(Path::new("."));
    let start = start.canonicalize().with_context(|| format!("cannot open {}", start.display()))?;
    // A step that has changed its working folder still means its own garden.
    let of_step = std::env::var_os("GARDEN_ROOT").filter(|_| named.is_none()).map(PathBuf::from);
    // Its worktree may hold a copy of that garden.
    let is_copy = of_step.is_some() && start.iter().any(|name| name == folder::WORKTREES);
    let Some(root) = start
        .ancestors()
        .filter(|_| !is_copy)
        .chain(of_step.as_deref())
        .find(|folder| is_garden(folder))
        .map(Path::to_owned)
        .or_else(|| of_step.clone().filter(|root| root.join(folder::PRIVATE).exists()))
        .or_else(|| contracts::root_around(&start))
    else {
        bail!(
            "there is no {} in {} or above it; `garden init` starts a garden, and `garden demo` shows one",
            folder::GARDEN_FILE,
            start.display()
        );
    };
    ensure!(root.to_str().is_some(), "the path {} is not UTF-8", root.display());
    Ok(root)
}

/// For work on a file that may have been removed already.
pub fn unless_gone(done: io::Result<()>) -> io::Result<()> {
    done.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn is_garden(folder: &Path) -> bool {
    named_in(folder, folder::GARDEN_FILE).is_some()
}
