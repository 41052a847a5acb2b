//! A step's file effects: checked before the commit, written after it.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use rustix::fs::Access;

use super::bounds;
use crate::model::{Digest, Edit, EntityName, FileEffect, GardenPath, folder};

/// Checks that each write stays in the entity's folder and can be made, since after the commit it
/// is too late to fail the step. A write is its path, its text and whether it appends.
pub fn admit(
    root: &Path,
    entity: &EntityName,
    is_entity: impl Fn(&EntityName) -> bool,
    writes: impl Iterator<Item = (String, Arc<str>, bool)>,
) -> Result<Vec<FileEffect>, String> {
    let home = entity.folder(root);
    let mut places: HashMap<String, GardenPath> = HashMap::new();
    let mut files = BTreeSet::<PathBuf>::new();
    let mut effects = Vec::new();
    for (written, text, append) in writes {
        let path = match places.get(&written) {
            Some(path) => path.clone(),
            None => {
                let cannot = |why| format!("effects cannot write {written:?}: {why}");
                let inside = locate(&home, Path::new(&written)).map_err(cannot)?;
                bounds::own(entity, &inside, &is_entity).map_err(cannot)?;
                let below = files.range(inside.clone()..).find(|file| **file != inside);
                if below.is_some_and(|file| file.starts_with(&inside))
                    || inside.ancestors().skip(1).any(|folder| files.contains(folder))
                {
                    return Err(cannot(
                        "this step uses the same path as a file and as a folder".into(),
                    ));
                }
                let path = entity.file(&inside.to_string_lossy());
                files.insert(inside);
                places.insert(written, path.clone());
                path
            }
        };
        let edit = if append { Edit::Append { at: 0 } } else { Edit::Write { was: None } };
        effects.push(FileEffect { path, text, edit });
    }
    Ok(effects)
}

/// The real place of `path` within `home`, with links followed.
fn locate(home: &Path, path: &Path) -> Result<PathBuf, String> {
    const LEAVES: &str = "it leaves the entity's folder";
    let (mut inside, mut is_file) = (PathBuf::new(), false);
    for component in path.components() {
        is_file = false;
        match component {
            Component::CurDir => continue,
            Component::ParentDir if inside.pop() => continue,
            Component::Normal(name) if name.len() > 255 => {
                return Err("the name is too long".into());
            }
            Component::Normal(name) => inside.push(name),
            _ => return Err(LEAVES.into()),
        }
        match fs::symlink_metadata(home.join(&inside)) {
            Ok(found) if found.is_symlink() => {
                let target =
                    fs::canonicalize(home.join(&inside)).map_err(|error| error.to_string())?;
                inside = target.strip_prefix(home).map_err(|_| LEAVES)?.to_owned();
            }
            Ok(found) => is_file = found.is_file(),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error.to_string()),
        }
    }
    let target = home.join(&inside);
    let nearest = if is_file { Some(&*target) } else { target.ancestors().find(|it| it.exists()) };
    match nearest {
        Some(path) if !path.starts_with(home) => Err("the entity's folder is gone".into()),
        Some(path) if path == target && !is_file && !path.is_file() => {
            Err("it is not a file".into())
        }
        Some(path) => rustix::fs::access(path, Access::WRITE_OK).map_err(|error| error.to_string()),
        None => Ok(()),
    }?;
    Ok(inside)
}

pub(super) fn write(file: &Path, effect: &FileEffect) -> io::Result<()> {
    match effect.edit {
        Edit::Write { .. } => overwrite(file, &*effect.text),
        // Not at the offset: another program may have appended since it was taken.
        Edit::Append { .. } => open(file, true)?.write_all(effect.text.as_bytes()),
    }
}

/// In place: truncating first, or renaming over the file, makes ext4 flush it and costs as much
/// as the commit.
pub fn overwrite(file: &Path, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let (file, contents) = (open(file, false)?, contents.as_ref());
    file.write_all_at(contents, 0)?;
    if file.metadata()?.len() > contents.len() as u64 {
        file.set_len(contents.len() as u64)?;
    }
    Ok(())
}

/// Makes the file and its folders if they are missing.
fn open(file: &Path, append: bool) -> io::Result<File> {
    let open =
        || File::options().create(true).write(true).append(append).truncate(false).open(file);
    match (open(), file.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            open()
        }
        (opened, _) => opened,
    }
}

/// Deals with a committed write that failed. A bad disk stops the runtime, and the write is made
/// at the next start. A path that has since become unwritable would stop every start, so its text
/// is set aside instead, with a warning.
pub(super) fn rescue(
    root: &Path,
    path: &GardenPath,
    text: &str,
    written: io::Result<()>,
) -> Result<Option<String>> {
    use ErrorKind::{AlreadyExists, IsADirectory, NotADirectory, PermissionDenied};
    match written {
        Ok(()) => Ok(None),
        Err(error)
            if matches!(
                error.kind(),
                AlreadyExists | IsADirectory | NotADirectory | PermissionDenied
            ) =>
        {
            let aside = format!("{}/{}/{}", folder::PRIVATE, folder::UNWRITTEN, Digest::of(text));
            overwrite(&root.join(&aside), text)
                .with_context(|| format!("cannot write {path} or {aside}"))?;
            root.join(&aside).ancestors().take(3).try_for_each(super::mirror::sync)?;
            Ok(Some(format!("cannot write {path}: {error}; its text is in {aside}")))
        }
        Err(error) => Err(error).with_context(|| format!("cannot write {path}")),
    }
}
