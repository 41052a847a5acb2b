//! Reads and saves the files that a decision names.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

const LARGEST: u64 = 1 << 20;

#[derive(Debug)]
pub struct Save {
    pub path: PathBuf,
    pub text: String,
    /// What the file must still hold, so that nobody else's change is lost.
    pub was: String,
}

pub fn read(path: &Path) -> Result<String, String> {
    let read = || {
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > LARGEST {
            return Err(io::Error::other("it is larger than 1 MiB"));
        }
        String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))
    };
    read().map_err(|error| format!("Cannot show this file: {error}"))
}

pub fn save(Save { path, text, was }: Save) -> Result<PathBuf, String> {
    let write = || {
        let target = path.canonicalize()?;
        if fs::read(&target)? != was.as_bytes() {
            return Err(io::Error::other(
                "it changed while you edited it. Go back to read it; your edit is kept",
            ));
        }
        let mut file = NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        file.write_all(text.as_bytes())?;
        file.as_file().set_permissions(fs::metadata(&target)?.permissions())?;
        file.as_file().sync_all()?;
        Ok(file.persist(target).map(drop)?)
    };
    write().map_err(|error| format!("Not saved: {error}"))?;
    Ok(path)
}
