//! Keepers. Every process of a step descends from one, and it outlives them all.

mod cage;
pub mod frame;
mod handle;
mod keeper;
#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod os;
mod parcel;
mod shell_host;

#[cfg(not(target_os = "linux"))]
compile_error!("promptran runs only on Linux; docs/architecture.md says what a port needs");

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use cage::{Cage, Layer};
pub use handle::{Control, Exit, Keeper, Role};
pub use keeper::keep;
pub use os::{
    SCRIPT_PATH, alias, ancestors, bind_to_parent, boot_id, bytes_written, confinement, file_time,
    is_asleep, signal_descendant, sync_file_system,
};

use crate::model::folder;

/// The first argument of a keeper.
pub const KEEP: &str = "keep";

/// The statuses that a shell gives when it cannot run, or cannot find, a command.
pub const CANNOT_RUN: i32 = 126;
pub const NOT_FOUND: i32 = 127;

/// Blocks until no keeper in this garden lives, and so no process of any step.
pub fn wait_for_keepers(root: &Path) -> io::Result<()> {
    match File::open(lock_path(root)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        file => file?.lock(),
    }
}

/// Makes the file that every keeper holds a shared lock on. They only read it, so that a bad disk
/// stops the runtime, and fails no step.
pub fn make_lock(root: &Path) -> io::Result<()> {
    File::options().create(true).append(true).open(lock_path(root)).map(drop)
}

fn lock_path(root: &Path) -> PathBuf {
    root.join(folder::PRIVATE).join("keepers.lock")
}

/// An exit status as a shell reports it.
fn status_number(code: Option<i32>, signal: Option<i32>) -> i32 {
    code.or(signal.map(|signal| 128 + signal)).unwrap_or(1)
}
