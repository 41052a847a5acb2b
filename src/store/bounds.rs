//! Keeps effects to the files that are the entity's own.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::model::{EntityName, GardenPath, folder};

/// Refuses a path within the entity's folder that is a program, the runtime's or another entity's.
pub(super) fn own(
    entity: &EntityName,
    inside: &Path,
    is_entity: impl Fn(&EntityName) -> bool,
) -> Result<(), String> {
    let path = inside.to_string_lossy();
    let names: Vec<_> = path.split('/').collect();
    let is = |name: &str, known: &[&str]| known.iter().any(|it| name.eq_ignore_ascii_case(it));
    match names[..] {
        // Any program can send.
        [folder::HOPPER, name] if folder::is_dropped_file(name) => return Ok(()),
        [top, ..] if is(top, &folder::ALL) => return Err("the runtime keeps that folder".into()),
        [top, ..] if is(top, &[folder::CONFIG_FILE, folder::METHODS]) => {}
        _ if names.iter().any(|name| is(name, &[folder::ENTITY_FILE])) => {}
        _ if folder::is_contract(&path) => {}
        _ => {
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            let mut nested = folders.map(|folder| EntityName::new(&format!("{entity}/{folder}")));
            return nested.find(is_entity).map_or(Ok(()), |it| Err(format!("it belongs to {it}")));
        }
    }
    Err("effects do not change programs or configs".into())
}

/// The file of an effect, to be written now. Its path had no links when it was admitted, so one
/// that has come since is not followed. A file with other hard links is parted from them.
pub fn make_safe(root: &Path, path: &GardenPath) -> io::Result<PathBuf> {
    let mut reached = root.to_owned();
    for name in path.as_str().split('/') {
        reached.push(name);
        match fs::symlink_metadata(&reached) {
            Ok(found) if found.is_dir() => {}
            Ok(found) if !found.is_file() => {
                let why = format!("{name} has become a link or a special file");
                return Err(io::Error::new(ErrorKind::AlreadyExists, why));
            }
            Ok(found) if found.nlink() > 1 => unshare(&reached)?,
            // Writing it makes what is missing, or meets the same error.
            _ => break,
        }
    }
    Ok(path.under(root))
}

fn unshare(file: &Path) -> io::Result<()> {
    let copy = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    fs::copy(file, &copy)?;
    copy.as_file().sync_all()?;
    copy.persist(file)?;
    Ok(())
}
