//! Finishes effects that a crash may have left unwritten, half written or written.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::effects;
use crate::model::{Digest, Edit, FileEffect};

/// A disk writes this much whole, or not at all.
const SECTOR: usize = 512;

/// Brings one file to where `effects`, all of them on that file, leave it. Contents that none of
/// them explains are kept beside it, and the name of that copy is given. `before` gives what the
/// file held before the first of them that replaces it.
pub(super) fn replay(
    file: &Path,
    effects: &[&FileEffect],
    before: impl FnOnce() -> Option<Vec<u8>>,
) -> io::Result<Option<String>> {
    let found = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        other => other?,
    };
    let (wanted, is_explained) = resolve(&found, effects, before);
    let copy = (!is_explained).then(|| keep_conflict(file, &found)).transpose()?;
    // Even if it looks right: after a failed sync, only the cache may have it.
    effects::overwrite(file, wanted)?;
    Ok(copy)
}

/// Keeps contents that are about to be replaced beside their file, and gives the copy's name.
pub fn keep_conflict(file: &Path, contents: &[u8]) -> io::Result<String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = format!("{name}.conflict-{}", Digest::of(contents).short());
    let mut kept = fs::File::create(file.with_file_name(&name))?;
    kept.write_all(contents)?;
    kept.sync_all()?;
    file.parent().map(|folder| fs::File::open(folder)?.sync_all()).transpose()?;
    Ok(name)
}

/// What the file should hold, and whether that loses nothing of `found` that was put there by others.
fn resolve(
    found: &[u8],
    effects: &[&FileEffect],
    before: impl FnOnce() -> Option<Vec<u8>>,
) -> (Vec<u8>, bool) {
    let intact = without_padding(found);
    let Some(last_write) =
        effects.iter().rposition(|effect| matches!(effect.edit, Edit::Write { .. }))
    else {
        let before = effects.first().map_or(0, |effect| offset(effect)).min(found.len());
        return (appended(found[..before.max(intact.len())].to_vec(), effects), true);
    };
    let (text, appends) = (effects[last_write].text.as_bytes(), &effects[last_write + 1..]);
    let wanted = joined(&effects[last_write..]);
    if found == wanted || is_torn(found, effects, before().unwrap_or_default()) {
        return (wanted, true);
    }
    if !appends.is_empty() && !text.is_empty() && intact.starts_with(text) {
        return (appended(intact.to_vec(), appends), true);
    }
    (wanted, is_a_stage(found, intact, effects))
}

/// After a power cut a file can have its new length before its new bytes.
fn without_padding(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}

fn joined(effects: &[&FileEffect]) -> Vec<u8> {
    effects.iter().flat_map(|effect| effect.text.bytes()).collect()
}

/// Each is a write and the appends after it, but for the first, which may be appends alone.
fn stages<'a>(effects: &'a [&FileEffect]) -> impl Iterator<Item = &'a [&'a FileEffect]> {
    effects.chunk_by(|_, next| matches!(next.edit, Edit::Append { .. }))
}

/// Whether each sector is as it was at some moment of the writes, which overwrite in place.
fn is_torn(found: &[u8], effects: &[&FileEffect], mut held: Vec<u8>) -> bool {
    let mut strange: Vec<_> = found.chunks(SECTOR).map(without_padding).enumerate().collect();
    let mut explain = |old: &[u8], new: &[u8]| {
        strange.retain(|(index, sector)| {
            let [old, new] = [old, new].map(|all| all.get(index * SECTOR..).unwrap_or_default());
            let written = sector.iter().zip(new).take_while(|(found, new)| found == new).count();
            written < sector.len() && old.get(written..sector.len()) != Some(&sector[written..])
        });
    };
    for stage in stages(effects).filter(|stage| matches!(stage[0].edit, Edit::Write { .. })) {
        let next = joined(stage);
        explain(&held, &next);
        held = next;
    }
    strange.is_empty()
}

fn offset(effect: &FileEffect) -> usize {
    match effect.edit {
        Edit::Append { at } => at.try_into().unwrap_or(usize::MAX),
        Edit::Write { .. } => 0,
    }
}

/// Adds whatever of each append is not there yet.
fn appended(mut content: Vec<u8>, appends: &[&FileEffect]) -> Vec<u8> {
    let mut lowest_later = vec![usize::MAX; appends.len()];
    for index in (1..appends.len()).rev() {
        lowest_later[index - 1] = lowest_later[index].min(offset(appends[index]));
    }
    let mut from = 0;
    for (index, (effect, later)) in appends.iter().zip(lowest_later).enumerate() {
        let text = effect.text.as_bytes();
        if later < offset(effect).saturating_add(text.len()) {
            let [start, cut] = [offset(effect).min(later), later].map(|at| at.max(from));
            from = put_back(&mut content, text, start, cut);
            continue;
        }
        let start = offset(effect).max(from);
        // A later sector can reach the disk before an earlier one.
        let room = content.get_mut(start..).unwrap_or_default();
        if room.iter().zip(text).all(|(found, ours)| found == ours || *found == 0) {
            room.iter_mut().zip(text).for_each(|(found, ours)| *found = *ours);
        }
        let tail = content.get(start..).unwrap_or_default();
        // Further along than its offset, if another program wrote first.
        let place = (0..=tail.len()).find(|&skip| tail[skip..].starts_with(text));
        let has_moved_up =
            |next: &&FileEffect| !next.text.is_empty() && tail.starts_with(next.text.as_bytes());
        from = match place {
            Some(skip) => start + skip + text.len(),
            // A failed sync lost it after a later append had taken its own offset.
            None if !text.starts_with(tail) && appends[index + 1..].iter().any(has_moved_up) => {
                content.splice(start..start, text.iter().copied());
                start + text.len()
            }
            None => {
                let written = if text.starts_with(tail) { tail.len() } else { 0 };
                content.extend_from_slice(&text[written..]);
                content.len()
            }
        };
    }
    content
}

/// For an append that had gone from the file, wholly or from `cut` on, when a later one was made
/// there, as after a failed sync. Gives where it ends.
fn put_back(content: &mut Vec<u8>, text: &[u8], start: usize, cut: usize) -> usize {
    let [start, cut] = [start, cut].map(|at| at.min(content.len()));
    if let Some(at) = [start, cut].into_iter().find(|&at| content[at..].starts_with(text)) {
        return at + text.len();
    }
    let rest = text.strip_prefix(&content[start..cut]).unwrap_or(text);
    content.splice(cut..cut, rest.iter().copied());
    cut + rest.len()
}

/// Whether the file is as it was before one of the writes, or part of the way through the effects.
fn is_a_stage(found: &[u8], intact: &[u8], effects: &[&FileEffect]) -> bool {
    let digest = Digest::of(found);
    intact.is_empty()
        || stages(effects).any(|stage| {
            let text = joined(stage);
            stage[0].edit == Edit::Write { was: Some(digest) }
                || intact.get(offset(stage[0])..).is_some_and(|tail| text.starts_with(tail))
        })
}

#[cfg(test)]
mod tests {
    use super::{Digest, Edit, FileEffect, resolve};
    use crate::model::GardenPath;

    fn effect(text: &str, edit: Edit) -> FileEffect {
        FileEffect { path: GardenPath::new("e/f"), text: text.into(), edit }
    }

    fn resolved(found: &str, effects: &[FileEffect]) -> (String, bool) {
        let (bytes, explained) = resolve(found.as_bytes(), &Vec::from_iter(effects), || None);
        (String::from_utf8(bytes).unwrap(), explained)
    }

    #[test]
    fn appends_end_up_once_wherever_the_crash_fell() {
        let effects = [2, 4, 6].map(|at| effect("x\n", Edit::Append { at }));
        let whole = "x\nx\nx\nx\n";
        for cut in 2..=whole.len() {
            assert_eq!(resolved(&whole[..cut], &effects), (whole.into(), true));
            let padded = format!("{:\0<8}", &whole[..cut]);
            assert_eq!(resolved(&padded, &effects), (whole.into(), true));
        }
    }

    #[test]
    fn appends_that_a_failed_sync_lost_go_back_before_those_that_took_their_place() {
        let whole = "..one\ntwo\nthree\none\n";
        for kept in 2..=10 {
            let texts = [("one\n", 2), ("two\n", 6), ("three\n", kept), ("one\n", kept + 6)];
            let effects = texts.map(|(text, at)| effect(text, Edit::Append { at }));
            let remains = &whole[..kept as usize];
            for found in [remains, &format!("{remains}three\none\n"), whole] {
                assert_eq!(resolved(found, &effects), (whole.into(), true), "{found:?}");
            }
        }
    }

    #[test]
    fn appends_keep_what_others_wrote() {
        let effects = [effect("ours\n", Edit::Append { at: 2 })];
        assert_eq!(resolved("a\ntheirs\n", &effects).0, "a\ntheirs\nours\n");
        assert_eq!(resolved("a\ntheirs\nours\nmore\n", &effects).0, "a\ntheirs\nours\nmore\n");
    }

    #[test]
    fn a_write_replaces_any_stage_and_reports_anything_else() {
        let effects = [
            effect("first", Edit::Write { was: Some(Digest::of("before")) }),
            effect("second", Edit::Write { was: None }),
            effect("+", Edit::Append { at: 6 }),
        ];
        for stage in ["", "before", "fir", "first", "second", "second+"] {
            assert_eq!(resolved(stage, &effects), ("second+".into(), true), "{stage}");
        }
        assert_eq!(resolved("edited by hand", &effects), ("second+".into(), false));
    }

    #[test]
    fn an_append_that_landed_where_lost_ones_had_been_is_not_repeated() {
        let append = |text: &str, at| FileEffect {
            path: crate::model::GardenPath::new("e/lines"),
            text: text.into(),
            edit: Edit::Append { at },
        };
        let effects = [append("one\n", 4), append("two\n", 8), append("three\n", 12)];
        let mended = super::appended(b"old\nthree\n".into(), &Vec::from_iter(&effects));
        assert_eq!(mended, b"old\none\ntwo\nthree\n");
    }
}
