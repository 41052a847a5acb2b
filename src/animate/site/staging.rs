//! Puts a step's effects in place while its gate is checked, and takes them out again.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::{Edit, FileEffect, folder};
use crate::store::{keep_conflict, make_safe, overwrite};
use crate::workspace::Bytes;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Was {
    /// With the folders that were missing too, innermost first.
    Absent(Vec<PathBuf>),
    Shorter(u64),
    Holding(Bytes),
}

/// How to take the effects out. Doing it twice does no harm.
#[derive(Serialize, Deserialize)]
pub struct Staged(Vec<(FileEffect, Was)>);

/// A file in a hopper would be taken as a message at once.
fn can_stage(effect: &&FileEffect) -> bool {
    !Path::new(effect.path.as_str()).parent().is_some_and(|parent| parent.ends_with(folder::HOPPER))
}

impl Staged {
    pub fn plan(root: &Path, effects: &[FileEffect]) -> io::Result<Self> {
        let was = |effect: &FileEffect| {
            let file = effect.path.under(root);
            let was = match (fs::metadata(&file), &effect.edit) {
                (Err(_), _) => {
                    let above = Path::new(effect.path.as_str()).ancestors().skip(1);
                    Was::Absent(
                        above
                            .take_while(|folder| !root.join(folder).exists())
                            .map(Path::to_owned)
                            .collect(),
                    )
                }
                (Ok(found), Edit::Append { .. }) => Was::Shorter(found.len()),
                (Ok(_), Edit::Write { .. }) => Was::Holding(Bytes(fs::read(file)?)),
            };
            Ok((effect.clone(), was))
        };
        effects.iter().filter(can_stage).map(was).collect::<io::Result<_>>().map(Self)
    }

    pub fn put_in(root: &Path, effects: &[FileEffect]) -> io::Result<()> {
        for effect in effects.iter().filter(can_stage) {
            let (file, appends) =
                (make_safe(root, &effect.path)?, matches!(effect.edit, Edit::Append { .. }));
            file.parent().map(fs::create_dir_all).transpose()?;
            let mut options = File::options();
            options.create(true).write(true).append(appends).truncate(!appends);
            options.open(file)?.write_all(effect.text.as_bytes())?;
        }
        Ok(())
    }

    /// The files are on disk without the effects when this returns. What somebody else has
    /// appended stays, and any other edit is kept as a conflict copy.
    pub fn take_out(&self, root: &Path) -> io::Result<()> {
        for (effect, was) in self.0.iter().rev() {
            match restore(root, effect, was) {
                // It is gone, or a link has taken its place.
                Err(error)
                    if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => {}
                restored => restored?,
            }
        }
        for (_, was) in &self.0 {
            if let Was::Absent(folders) = was {
                folders.iter().for_each(|folder| _ = fs::remove_dir(root.join(folder)));
            }
        }
        Ok(())
    }
}

fn restore(root: &Path, effect: &FileEffect, was: &Was) -> io::Result<()> {
    let (path, ours) = (make_safe(root, &effect.path)?, effect.text.as_bytes());
    let found = fs::read(&path)?;
    let restored = match (was, effect.edit) {
        (Was::Shorter(length), _) => Some(without(&found, ours, *length as usize)),
        (Was::Absent(_), Edit::Append { .. }) => {
            Some(without(&found, ours, 0)).filter(|rest| !rest.is_empty())
        }
        (was, _) => {
            let original =
                if let Was::Holding(contents) = was { Some(contents.0.clone()) } else { None };
            // A crash may have cut short this write, or the restoring.
            if ![Some(ours), original.as_deref()]
                .iter()
                .flatten()
                .any(|known| known.starts_with(&found))
            {
                keep_conflict(&path, &found)?;
            }
            original
        }
    };
    match restored {
        Some(contents) => {
            // Over what is there, so that a crash now cannot leave the file empty.
            overwrite(&path, contents)?;
            File::open(path)?.sync_all()
        }
        None => {
            fs::remove_file(&path)?;
            File::open(path.parent().unwrap_or(root))?.sync_all()
        }
    }
}

/// `found` without the text that was appended at `offset` or, if others wrote first, after it.
fn without(found: &[u8], ours: &[u8], offset: usize) -> Vec<u8> {
    let (head, tail) = found.split_at(offset.min(found.len()));
    match (0..=tail.len()).find(|&skip| tail[skip..].starts_with(ours)) {
        Some(skip) => [head, &tail[..skip], &tail[skip + ours.len()..]].concat(),
        None if ours.starts_with(tail) => head.into(),
        None => found.into(),
    }
}
