//! Puts a step's effects in place while its gate is checked, and takes them out again.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::{Edit, FileEffect, GardenPath, folder};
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
pub struct Staged(Vec<(GardenPath, Was)>);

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
            Ok((effect.path.clone(), was))
        };
        effects.iter().filter(can_stage).map(was).collect::<io::Result<_>>().map(Self)
    }

    pub fn put_in(root: &Path, effects: &[FileEffect]) -> io::Result<()> {
        for effect in effects.iter().filter(can_stage) {
            let (file, appends) =
                (effect.path.under(root), matches!(effect.edit, Edit::Append { .. }));
            file.parent().map(fs::create_dir_all).transpose()?;
            let mut options = File::options();
            options.create(true).write(true).append(appends).truncate(!appends);
            options.open(file)?.write_all(effect.text.as_bytes())?;
        }
        Ok(())
    }

    /// The files are on disk as they were when this returns.
    pub fn take_out(&self, root: &Path) -> io::Result<()> {
        for (path, was) in self.0.iter().rev() {
            match restore(root, &path.under(root), was) {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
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

fn restore(root: &Path, path: &Path, was: &Was) -> io::Result<()> {
    match was {
        Was::Absent(_) => {
            fs::remove_file(path)?;
            File::open(path.parent().unwrap_or(root))?.sync_all()
        }
        Was::Shorter(length) => {
            let file = File::options().write(true).open(path)?;
            file.set_len(file.metadata()?.len().min(*length))?;
            file.sync_all()
        }
        Was::Holding(contents) => {
            fs::write(path, &contents.0)?;
            File::open(path)?.sync_all()
        }
    }
}
