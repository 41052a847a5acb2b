//! Follows the file in which Codex records a session, since its stream gives usage only at the end.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::ZonedDateTime;
use serde_json::Value as Json;

use super::lines::{READ_BYTES, Splitter};
use crate::model::Tokens;

/// The most that one look takes in, so that the runtime is not held up.
const LOOK_BYTES: u64 = 64 * READ_BYTES as u64;

pub struct Rollout {
    /// Where it may appear: Codex files a session under the local date on which it began.
    folders: Vec<PathBuf>,
    suffix: String,
    file: Option<File>,
    splitter: Splitter,
}

impl Rollout {
    pub fn new(home: &Path, thread: &str) -> Self {
        let today = ZonedDateTime::now().date();
        let days = [Ok(today), today.yesterday(), today.tomorrow()].into_iter().flatten();
        Self {
            folders: days
                .map(|day| home.join(day.strftime("sessions/%Y/%m/%d").to_string()))
                .collect(),
            suffix: format!("-{thread}.jsonl"),
            file: None,
            splitter: Splitter::default(),
        }
    }

    /// The session's total, if one has been recorded since the last look.
    pub fn latest(&mut self) -> Option<Tokens> {
        if self.file.is_none() {
            let mut files = self.folders.iter().flat_map(fs::read_dir).flatten().flatten();
            let found =
                files.find(|file| file.file_name().to_string_lossy().ends_with(&self.suffix));
            self.file = File::open(found?.path()).ok();
        }
        let mut bytes = Vec::new();
        self.file.as_ref()?.take(LOOK_BYTES).read_to_end(&mut bytes).ok()?;
        let lines = self.splitter.push(&bytes);
        lines.iter().rev().filter(|line| line.contains("_token_usage\"")).find_map(|line| {
            let payload = &serde_json::from_str::<Json>(line).ok()?["payload"];
            // The first comes with the model's reply, and the second only after its tools have run.
            tokens(&payload["thread_token_usage"]).or(tokens(&payload["info"]["total_token_usage"]))
        })
    }
}

/// Its counts of cached input and of reasoning are parts of these two.
pub fn tokens(usage: &Json) -> Option<Tokens> {
    Some(Tokens {
        input: usage["input_tokens"].as_u64()?,
        output: usage["output_tokens"].as_u64()?,
    })
}
