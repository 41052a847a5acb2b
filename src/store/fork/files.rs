//! Takes the files that effects wrote back to a fork's point.
//!
//! The next effect on a file noted what the file held, and without one the file holds it still.
//! Where somebody else wrote that after the point, the earlier effects are made again instead.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;
use tokio::task::yield_now;

use super::Point;
use crate::model::{Edit, FileEffect, Former, GardenPath, Record, Seq};
use crate::protocol::Table;
use crate::store::{Journal, mirror, overwrite};
use crate::workspace::{Relocation, real};

#[derive(Default)]
pub struct Restored {
    /// Those that effects wrote, before the point or after it.
    pub files: BTreeSet<GardenPath>,
    /// Those of them that something else changed too, so that they may not be as they were.
    pub doubtful: BTreeSet<GardenPath>,
}

/// What the effects before the point made of a file.
struct Past {
    /// The record from which they alone account for it.
    base: Option<Seq>,
    length: u64,
}

/// The appends that are the first effects after the point.
struct Appends {
    at: u64,
    first: Arc<str>,
    bytes: u64,
}

pub struct Files<'a> {
    original: &'a Path,
    copy: &'a Path,
    point: Point,
    past: HashMap<GardenPath, Past>,
    appended: HashMap<GardenPath, Appends>,
    /// The records whose effects give each of these.
    again: HashMap<GardenPath, RangeInclusive<Seq>>,
    restored: Restored,
}

/// A link could lead out of the copy, and even into the original.
pub fn is_within(copy: &Path, file: &Path) -> bool {
    real(file) == file && file.starts_with(copy) && !file.is_symlink()
}

impl<'a> Files<'a> {
    pub fn new(original: &'a Path, copy: &'a Path, point: Point) -> Self {
        let (past, appended, again, restored) = Default::default();
        Self { original, copy, point, past, appended, again, restored }
    }

    pub fn before(&mut self, seq: Seq, FileEffect { path, text, edit }: &FileEffect) {
        let (base, at) = match *edit {
            Edit::Write { .. } | Edit::Append { at: 0 } => (Some(seq), 0),
            Edit::Append { at } => {
                (self.past.get(path).filter(|past| past.length == at).and_then(|it| it.base), at)
            }
        };
        self.past.insert(path.clone(), Past { base, length: at + text.len() as u64 });
    }

    /// `is_own` when the effect is that of the point's activation, which saw the file as it was.
    pub fn after(&mut self, effect: &FileEffect, former: &Former, is_own: bool) -> Result<()> {
        let FileEffect { path, text, edit } = effect;
        if !self.restored.files.insert(path.clone()) {
            return self.after_appends(effect, former);
        }
        match (former, *edit) {
            (Former::Absent, _) if !is_own && self.make_again(path) => self.doubt(path),
            (Former::Absent, _) => self.remove(path)?,
            (_, Edit::Append { at }) => {
                let appends = Appends { at, first: text.clone(), bytes: text.len() as u64 };
                self.appended.insert(path.clone(), appends);
            }
            (Former::Written(seq), _) => _ = self.again.insert(path.clone(), *seq..=*seq),
            _ => match former.copy() {
                Some((bytes, at)) if is_own || !self.point.precedes(at) => {
                    self.put(path, &bytes)?
                }
                _ if self.make_again(path) => {}
                copy => {
                    copy.map(|(bytes, _)| self.put(path, &bytes)).transpose()?;
                    self.doubt(path);
                }
            },
        }
        Ok(())
    }

    /// A write ends the appends, and has a copy of what they left.
    fn after_appends(&mut self, effect: &FileEffect, former: &Former) -> Result<()> {
        let path = &effect.path;
        if matches!(effect.edit, Edit::Append { .. }) && *former != Former::Absent {
            if let Some(appends) = self.appended.get_mut(path) {
                appends.bytes += effect.text.len() as u64;
            }
        } else if let Some(appends) = self.appended.remove(path) {
            former.copy().map(|(bytes, _)| self.put(path, &bytes)).transpose()?;
            self.cut_off(path, &appends)?;
        }
        Ok(())
    }

    fn cut_off(&mut self, path: &GardenPath, Appends { at, first, bytes }: &Appends) -> Result<()> {
        let file = Some(path.under(self.copy)).filter(|file| is_within(self.copy, file));
        let file = file.and_then(|file| File::options().read(true).write(true).open(file).ok());
        let cut = file.and_then(|file| {
            let (length, mut found) = (file.metadata().ok()?.len(), vec![0; first.len()]);
            // An edit further up moves them, and the copy may be from before they were written.
            let start = [*at, length.saturating_sub(*bytes)].into_iter().find(|&start| {
                file.read_exact_at(&mut found, start).is_ok() && found == first.as_bytes()
            });
            Some(file.set_len(start.or((length == *at).then_some(length))?))
        });
        if cut.transpose()?.is_none() && !self.make_again(path) {
            self.doubt(path);
        }
        Ok(())
    }

    fn make_again(&mut self, path: &GardenPath) -> bool {
        let base = self.past.get(path).and_then(|past| past.base);
        base.map(|base| self.again.insert(path.clone(), base..=Seq::MAX)).is_some()
    }

    fn doubt(&mut self, path: &GardenPath) {
        self.restored.doubtful.insert(path.clone());
    }

    /// Its place in the copy, unless something other than a file is there now.
    fn place(&mut self, path: &GardenPath) -> Option<std::path::PathBuf> {
        let file = path.under(self.copy);
        let is_free = !file.is_dir() && !file.ancestors().skip(1).any(Path::is_file);
        let place = (is_free && is_within(self.copy, &file)).then_some(file);
        if place.is_none() {
            self.doubt(path);
        }
        place
    }

    fn put(&mut self, path: &GardenPath, bytes: &[u8]) -> Result<()> {
        Ok(self.place(path).map_or(Ok(()), |file| overwrite(&file, bytes))?)
    }

    /// With the folders that were made for it.
    fn remove(&mut self, path: &GardenPath) -> Result<()> {
        self.place(path).map_or(Ok(()), |file| mirror::remove(&file))?;
        for folder in Path::new(path.as_str()).ancestors().skip(1) {
            let made = fs::metadata(self.original.join(folder)).and_then(|found| found.created());
            if !self.is_later(made) || fs::remove_dir(self.copy.join(folder)).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn is_later(&self, time: std::io::Result<SystemTime>) -> bool {
        time.ok().and_then(|at| at.try_into().ok()).is_none_or(|at| self.point.precedes(at))
    }

    pub async fn finish(
        mut self,
        source: &Journal,
        cut: Seq,
        moved: &Relocation,
    ) -> Result<Restored> {
        for (path, appends) in std::mem::take(&mut self.appended) {
            self.cut_off(&path, &appends)?;
        }
        let last: Vec<_> = self.past.keys().cloned().collect();
        for path in last {
            if !self.restored.files.insert(path.clone()) {
                continue;
            }
            let (file, original) = (path.under(self.copy), path.under(self.original));
            let is_there = file.exists();
            // To remove a file changes its folder.
            let folder = original.ancestors().skip(1).find(|folder| folder.exists());
            let witness = folder.filter(|_| !is_there).unwrap_or(&file);
            if self.is_later(fs::metadata(witness).and_then(|found| found.modified()))
                && !(self.make_again(&path) && is_there)
                && !fs::metadata(&file).is_ok_and(|found| found.len() == self.past[&path].length)
            {
                self.doubt(&path);
            }
        }
        self.replay(source, cut).await?;
        for file in self.restored.files.iter().map(|path| path.under(self.copy)) {
            if is_within(self.copy, &file) {
                moved.file(&file)?;
            }
        }
        Ok(self.restored)
    }

    async fn replay(&mut self, source: &Journal, cut: Seq) -> Result<()> {
        let again = std::mem::take(&mut self.again);
        let Some(first) = again.values().map(|records| *records.start()).min() else {
            return Ok(());
        };
        for rows in source.pages(Table::Records, first - 1) {
            for row in rows? {
                if row.seq > cut {
                    return Ok(());
                }
                for effect in serde_json::from_str::<Record>(&row.text)?.effects {
                    let FileEffect { path, text, edit } = &effect;
                    if !again.get(path).is_some_and(|records| records.contains(&row.seq)) {
                        continue;
                    }
                    match edit {
                        Edit::Write { .. } | Edit::Append { at: 0 } => {
                            self.put(path, text.as_bytes())?
                        }
                        Edit::Append { .. } => {
                            let Some(file) = self.place(path) else { continue };
                            File::options().append(true).open(file)?.write_all(text.as_bytes())?;
                        }
                    }
                }
            }
            yield_now().await;
        }
        Ok(())
    }
}
