//! A record's effects as differences.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use super::Journal;
use crate::model::{Edit, Fate, FileDiff, FileEffect, Former, Record, Seq};
use crate::workspace::{Differ, Side};

/// The runtime's loop waits for this.
const TIME: Duration = Duration::from_millis(30);

impl Journal {
    /// What its effects did, and then what its agent was seen to do.
    pub fn diffs(&self, root: &Path, record: &mut Record) -> Vec<FileDiff> {
        let (mut differ, mut earlier) = (Differ::within(TIME), HashMap::new());
        let diff = |(index, effect): (usize, &FileEffect)| {
            let former = record.formers.get(index).unwrap_or(&Former::Present);
            let new = || Ok(effect.text.as_bytes().to_vec());
            let (fate, hunks) = match (former, effect.edit) {
                (Former::Absent, _) => (Fate::Created, differ.hunks(|_| (Ok(Vec::new()), new()))),
                (_, Edit::Append { at }) => {
                    (Fate::Appended, appended(&mut differ, root, effect, at))
                }
                (_, Edit::Write { .. }) => {
                    let mut old =
                        |differ: &mut _| self.former(effect, former, &mut earlier, differ);
                    (Fate::Changed, differ.hunks(|differ| (old(differ), new())))
                }
            };
            FileDiff { name: effect.path.to_string(), fate, hunks }
        };
        let mut diffs: Vec<_> = record.effects.iter().enumerate().map(diff).collect();
        diffs.extend(record.detail.iter_mut().flat_map(|detail| detail.changed.drain(..)));
        diffs
    }

    fn former(
        &self,
        effect: &FileEffect,
        former: &Former,
        earlier: &mut HashMap<Seq, HashMap<String, FileEffect>>,
        differ: &mut Differ,
    ) -> Side {
        let Former::Written(seq) = *former else {
            return former.copy().map(|(bytes, _)| bytes).ok_or(Differ::UNKNOWN);
        };
        let writes = earlier.entry(seq).or_insert_with(|| {
            let (record, bytes) = self.record_at(seq).unwrap_or_default();
            // One large record must leave room for the files that it wrote.
            differ.charge(bytes.min(Differ::FILE_BYTES));
            let writes = record.effects.into_iter();
            let writes = writes.filter(|effect| matches!(effect.edit, Edit::Write { .. }));
            writes.map(|effect| (effect.path.to_string(), effect)).collect()
        });
        let written = writes.get(effect.path.as_str()).ok_or(Differ::UNKNOWN)?;
        Ok(written.text.as_bytes().to_vec())
    }
}

/// What came before an append is read from the file, as long as the append is still in its place.
/// Otherwise, and in a long file, the hunk is placed by its offset.
fn appended(
    differ: &mut Differ,
    root: &Path,
    effect: &FileEffect,
    at: u64,
) -> Result<String, String> {
    let (text, mut is_placed) = (effect.text.as_bytes(), true);
    let hunks = differ.hunks(|_| {
        let (end, mut found) = (at + text.len() as u64, Vec::new());
        let file = Some(effect.path.under(root));
        if let Some(file) = file.filter(|file| end <= Differ::FILE_BYTES as u64 && file.is_file()) {
            _ = File::open(file).and_then(|file| file.take(end).read_to_end(&mut found));
        }
        match found.strip_suffix(text).filter(|before| before.len() as u64 == at) {
            Some(before) => (Ok(before.to_vec()), Ok(found)),
            None => {
                is_placed = at == 0;
                (Ok(Vec::new()), Ok(text.to_vec()))
            }
        }
    })?;
    Ok(match hunks.split_once('\n') {
        Some((_, lines)) if !is_placed => format!("@@ after byte {at} @@\n{lines}"),
        _ => hunks,
    })
}
