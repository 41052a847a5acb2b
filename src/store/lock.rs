use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Context, Result};

/// The right to be a garden's one runtime. It is a lock on the garden's folder itself, which,
/// unlike a lock file, nobody can delete from under its holder.
pub struct Lock {
    _folder: File,
}

impl Lock {
    /// `None` while another process has it.
    pub fn try_take(root: &Path) -> Result<Option<Self>> {
        let cannot = || format!("cannot lock {}", root.display());
        let folder = File::open(root).with_context(cannot)?;
        match folder.try_lock() {
            Ok(()) => Ok(Some(Self { _folder: folder })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(cannot),
        }
    }
}
