//! Files as people save them: under names in any letter case, and with backups beside them.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::model::folder;

/// What editors and `patch` add to a file's whole name.
const BACKUP_SUFFIXES: [&str; 4] = ["bak", "orig", "save", "swp"];
/// Vim makes an empty file of this name to see whether it may write in a folder.
const VIM_PROBE: &str = "4913";

/// The file of this name in any letter case, as on the file systems that ignore it.
pub fn named_in(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(folder.join(name)).filter(|exact| exact.exists()).or_else(|| {
        let files = fs::read_dir(folder).ok()?.flatten();
        files.filter(|file| file.file_name().eq_ignore_ascii_case(name)).map(|it| it.path()).max()
    })
}

/// Whether it is one of the folders that the runtime keeps in an entity's.
pub fn is_kept(path: &Path) -> bool {
    let is_home = |home| super::is_home(home) || named_in(home, folder::ENTITY_FILE).is_some();
    folder::ALL.iter().any(|kept| path.ends_with(kept)) && path.parent().is_some_and(is_home)
}

/// Whether an editor left it, apart from hidden files. `notes.md.bak` is one, and `shop.bak` is not.
pub fn is_backup(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_suffixed = match name.rsplitn(3, '.').collect::<Vec<_>>()[..] {
        [suffix, extension, _] => {
            BACKUP_SUFFIXES.contains(&suffix) && extension.starts_with(char::is_alphabetic)
        }
        _ => false,
    };
    is_suffixed
        || folder::is_scratch_name(&name)
        || name == VIM_PROBE && path.metadata().is_ok_and(|found| found.len() == 0)
}

/// A file's text, or why it has none. A file past `limit` bytes is not read to its end.
pub fn read_text(path: &Path, limit: usize) -> Result<String, String> {
    // Opening a pipe would wait for a writer.
    match path.metadata() {
        Ok(found) if !found.is_file() => Err("it is not a file".into()),
        found => read(path, limit, found.map_or(0, |found| found.len())),
    }
}

/// The same, from a pipe or a device too.
pub fn read_stream(path: &Path, limit: usize) -> Result<String, String> {
    read(path, limit, 0)
}

fn read(path: &Path, limit: usize, expected: u64) -> Result<String, String> {
    let mut bytes = Vec::with_capacity(limit.min(expected as usize) + 1);
    (File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)))
        .map_err(|error| format!("it cannot be read: {error}"))?;
    if bytes.len() > limit {
        return Err(format!("it is over the limit of {} MiB", limit >> 20));
    }
    // Without its mark, UTF-16 can be valid UTF-8 in which every other character is a NUL.
    if let [0xff, 0xfe, ..]
    | [0xfe, 0xff, ..]
    | [1..=255, 0, 1..=255, 0, ..]
    | [0, 1..=255, 0, 1..=255, ..] = bytes[..]
    {
        return Err("it is UTF-16, not UTF-8; save the file as UTF-8".into());
    }
    String::from_utf8(bytes).map_err(|error| {
        let (valid, rest) = error.as_bytes().split_at(error.utf8_error().valid_up_to());
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        format!(
            "line {line} is not UTF-8 (it has the byte {:#04X}, as Latin-1 may); save the file as UTF-8",
            rest[0]
        )
    })
}
