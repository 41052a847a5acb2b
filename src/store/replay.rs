//! Finishes effects that a crash may have left unwritten, half written or written.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::effects;
use crate::model::{Digest, Edit, FileEffect};

/// Brings one file to where `effects`, all of them on that file, leave it. Contents that none of
/// them explains are kept beside it, and the name of that copy is given.
pub(super) fn replay(file: &Path, effects: &[&FileEffect]) -> io::Result<Option<String>> {
    let found = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        other => Some(other?),
    };
    let (wanted, is_explained) = resolve(found.as_deref().unwrap_or_default(), effects);
    let copy = found
        .as_ref()
        .filter(|_| !is_explained)
        .map(|found| keep_conflict(file, found))
        .transpose()?;
    if found.as_ref() != Some(&wanted) {
        effects::overwrite(file, wanted)?;
    }
    Ok(copy)
}

/// Keeps contents that are about to be replaced beside their file, and gives the copy's name.
pub fn keep_conflict(file: &Path, contents: &[u8]) -> io::Result<String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let name = format!("{name}.conflict-{}", Digest::of(contents).short());
    let mut kept = fs::File::create(file.with_file_name(&name))?;
    kept.write_all(contents)?;
    kept.sync_all().map(|()| name)
}

/// What the file should hold, and whether that loses nothing of `found` that was put there by others.
fn resolve(found: &[u8], effects: &[&FileEffect]) -> (Vec<u8>, bool) {
    // After a power cut a file can have its new length before its new bytes.
    let intact = &found[..found.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let Some(last_write) =
        effects.iter().rposition(|effect| matches!(effect.edit, Edit::Write { .. }))
    else {
        let before = effects.first().map_or(0, |effect| offset(effect)).min(found.len());
        return (appended(found[..before.max(intact.len())].to_vec(), effects), true);
    };
    let text = effects[last_write].text.as_bytes();
    let appends = &effects[last_write + 1..];
    if !appends.is_empty() && !text.is_empty() && intact.starts_with(text) {
        return (appended(intact.to_vec(), appends), true);
    }
    let mut wanted = text.to_vec();
    wanted.extend(appends.iter().flat_map(|effect| effect.text.bytes()));
    (wanted, is_a_stage(found, intact, effects))
}

fn offset(effect: &FileEffect) -> usize {
    match effect.edit {
        Edit::Append { at } => at.try_into().unwrap_or(usize::MAX),
        Edit::Write { .. } => 0,
    }
}

/// Adds whatever of each append is not there yet.
fn appended(mut content: Vec<u8>, appends: &[&FileEffect]) -> Vec<u8> {
    let mut from = 0;
    for effect in appends {
        let text = effect.text.as_bytes();
        let start = offset(effect).max(from);
        let tail = content.get(start..).unwrap_or_default();
        // Further along than its offset, if another program wrote first.
        let place = (0..=tail.len()).find(|&skip| tail[skip..].starts_with(text));
        from = match place {
            Some(skip) => start + skip + text.len(),
            None => {
                let written = if text.starts_with(tail) { tail.len() } else { 0 };
                content.extend_from_slice(&text[written..]);
                content.len()
            }
        };
    }
    content
}

/// Whether the file is as it was before one of the writes, or part of the way through the effects.
fn is_a_stage(found: &[u8], intact: &[u8], effects: &[&FileEffect]) -> bool {
    let digest = Digest::of(found);
    let mut stages = effects.chunk_by(|_, next| matches!(next.edit, Edit::Append { .. }));
    intact.is_empty()
        || stages.any(|stage| {
            let text: Vec<u8> = stage.iter().flat_map(|effect| effect.text.bytes()).collect();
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
        let (bytes, explained) = resolve(found.as_bytes(), &effects.iter().collect::<Vec<_>>());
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
}
