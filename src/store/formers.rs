//! Notes what a file holds just before each effect on it.
//!
//! A file that is as an earlier effect wrote it is noted by that record's place, so the journal
//! holds each version once. Only what somebody else wrote is copied.

use std::collections::HashMap;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};

use super::journal::{Journal, signed, unsigned};
use crate::model::{Digest, Edit, FileEffect, Former, GardenPath, Record, Seq, limit};

/// What the earlier effects of the same commit will make of a file.
struct Pending {
    is_rewritten: bool,
    parts: Vec<Arc<str>>,
    length: u64,
}

impl Journal {
    /// The records must be the next to be appended.
    pub(super) fn stamp(&mut self, root: &Path, records: &mut [Record]) -> Result<()> {
        let mut pending: HashMap<GardenPath, Pending> = HashMap::new();
        for (seq, record) in (self.head() + 1..).zip(records) {
            record.dropped = record.taken.as_ref().and_then(|claim| modified(&claim.under(root)));
            for FileEffect { path, text, edit } in &mut record.effects {
                let (file, before) = (path.under(root), pending.remove(path));
                let (former, mut after) = match edit {
                    Edit::Write { was } => {
                        let (digest, former) =
                            self.overwritten(path, &file, before.as_ref(), seq)?;
                        *was = digest.filter(|_| before.is_none());
                        self.recent_writes.insert(path.clone(), (seq, text.clone()));
                        (former, Pending { is_rewritten: true, parts: Vec::new(), length: 0 })
                    }
                    Edit::Append { at } => {
                        let unwritten =
                            |length| Pending { is_rewritten: false, parts: Vec::new(), length };
                        let found = before.or_else(|| Some(unwritten(file.metadata().ok()?.len())));
                        let former = if found.is_some() { Former::Present } else { Former::Absent };
                        let found = found.unwrap_or(unwritten(0));
                        *at = found.length;
                        (former, found)
                    }
                };
                after.length += text.len() as u64;
                after.parts.push(text.clone());
                pending.insert(path.clone(), after);
                record.formers.push(former);
            }
        }
        Ok(())
    }

    /// The digest of what record `seq` is about to write over, and where history can find it.
    fn overwritten(
        &self,
        path: &GardenPath,
        file: &Path,
        pending: Option<&Pending>,
        seq: Seq,
    ) -> Result<(Option<Digest>, Former)> {
        let found = match contents(file, pending) {
            Ok(found) => found,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok((None, Former::Absent)),
            Err(_) => {
                return Ok((
                    fs::File::open(file).and_then(Digest::of_reader).ok(),
                    Former::Present,
                ));
            }
        };
        let digest = Some(Digest::of(&found));
        Ok((
            digest,
            match self.writer_of(path, &found, digest)? {
                Some(writer) if writer < seq => Former::Written(writer),
                _ => copy(file, found),
            },
        ))
    }

    /// The record that last wrote this file, if these are the contents that it wrote.
    fn writer_of(
        &self,
        path: &GardenPath,
        found: &[u8],
        digest: Option<Digest>,
    ) -> Result<Option<Seq>> {
        if let Some((seq, text)) = self.recent_writes.get(path) {
            return Ok((text.as_bytes() == found).then_some(*seq));
        }
        let mut select =
            self.db.prepare_cached("SELECT seq, digest FROM last_writes WHERE path = ?")?;
        let last = select.query_row([path.as_str()], |row| row.try_into()).optional();
        let last: Option<(i64, i64)> = last.map_err(|error| self.unreadable(error.into()))?;
        let last = last.filter(|&(_, written)| Some(Digest(unsigned(written))) == digest);
        Ok(last.map(|(seq, _)| seq.cast_unsigned()))
    }

    pub(super) fn save_recent_writes(&self) -> Result<()> {
        let mut put = self.db.prepare_cached("REPLACE INTO last_writes VALUES (?, ?, ?)")?;
        for (path, (seq, text)) in &self.recent_writes {
            put.execute(params![path.as_str(), seq.cast_signed(), signed(Digest::of(&**text).0)])?;
        }
        Ok(())
    }

    /// What the file of a write held before it, if that was kept.
    pub(super) fn contents_before(&self, path: &GardenPath, former: &Former) -> Option<Vec<u8>> {
        let Former::Written(seq) = *former else { return Some(former.copy()?.0) };
        let mut effects = self.record_at(seq).ok()?.0.effects.into_iter();
        let written = effects.rfind(|it| it.path == *path && matches!(it.edit, Edit::Write { .. }));
        Some(written?.text.as_bytes().into())
    }

    /// The record at this place, without its moment, and how many bytes it takes.
    pub(super) fn record_at(&self, seq: Seq) -> Result<(Record, usize)> {
        let mut select = self.db.prepare_cached("SELECT rest FROM records WHERE seq = ?")?;
        let rest: String = select.query_row([seq.cast_signed()], |row| row.get(0))?;
        Ok((serde_json::from_str(&rest)?, rest.len()))
    }
}

fn contents(file: &Path, pending: Option<&Pending>) -> std::io::Result<Vec<u8>> {
    let Some(Pending { is_rewritten, parts, .. }) = pending else { return read(file) };
    let mut contents = if *is_rewritten {
        Vec::new()
    } else {
        match read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read?,
        }
    };
    parts.iter().for_each(|part| contents.extend(part.as_bytes()));
    Ok(contents)
}

/// A file that is larger than any effect is not held in memory.
fn read(file: &Path) -> std::io::Result<Vec<u8>> {
    let (mut opened, mut contents) = (fs::File::open(file)?, Vec::new());
    match usize::try_from(opened.metadata()?.len()) {
        Ok(..=limit::STEP_BYTES) => opened.read_to_end(&mut contents).map(|_| contents),
        _ => Err(ErrorKind::FileTooLarge.into()),
    }
}

fn copy(file: &Path, found: Vec<u8>) -> Former {
    if found.len() > limit::MESSAGE_BYTES {
        return Former::Present;
    }
    let modified = modified(file).unwrap_or_else(Timestamp::now);
    match String::from_utf8(found) {
        Ok(text) => Former::Text { text, modified },
        Err(error) => Former::Binary { hex: hex::encode(error.as_bytes()), modified },
    }
}

fn modified(file: &Path) -> Option<Timestamp> {
    fs::metadata(file).ok()?.modified().ok()?.try_into().ok()
}
