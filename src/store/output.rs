//! Reads back what steps printed.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use crate::model::{Captured, GardenPath, limit};

/// `None` past the limit on `.text`, or if the file is gone.
pub fn reply_text(root: &Path, file: &GardenPath) -> Option<Arc<str>> {
    let file = file.under(root);
    fs::metadata(&file)
        .ok()
        .filter(|found| found.is_file() && found.len() <= limit::MESSAGE_BYTES as u64)?;
    Some(String::from_utf8_lossy(&fs::read(file).ok()?).into())
}

/// All of a stream, under the same limit.
pub fn whole(root: &Path, captured: &Captured) -> Option<Arc<str>> {
    match captured {
        Captured::Inline(text) => Some(text.clone()),
        Captured::Spilled { file, .. } => reply_text(root, file),
    }
}

/// The last `bytes` of a stream.
pub fn tail(root: &Path, captured: &Captured, bytes: usize) -> String {
    match captured {
        Captured::Inline(text) => last_bytes(text, bytes).into(),
        Captured::Spilled { file, .. } => read_tail(&file.under(root), bytes as u64)
            .unwrap_or_else(|error| format!("[cannot read {file}: {error}]\n")),
    }
}

pub fn last_bytes(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

fn read_tail(file: &Path, bytes: u64) -> io::Result<String> {
    let mut file = File::open(file)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(bytes)))?;
    let mut tail = Vec::new();
    file.take(bytes).read_to_end(&mut tail)?;
    Ok(String::from_utf8_lossy(&tail).into())
}
