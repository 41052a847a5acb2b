//! Prints the differences in a file.

use serde_json::{Value as Json, json};

use super::print::{BAD, DIM, GOOD, NAME, plain, styled};
use crate::model::FileDiff;

pub fn title(diff: &FileDiff) -> String {
    plain(&format!("{} {}", diff.fate.verb(), diff.name))
}

/// The title, with the hunks below it or the reason for none after it.
pub fn under(title: &str, diff: &FileDiff) -> String {
    let line = |line: &str| match line.as_bytes().first() {
        Some(b'+') => styled(GOOD, line),
        Some(b'-') => styled(BAD.effects(anstyle::Effects::new()), line),
        Some(b'@') => styled(NAME, line),
        Some(b'\\') => styled(DIM, line),
        _ => plain(line),
    };
    match &diff.hunks {
        Ok(hunks) => hunks.lines().fold(title.to_owned(), |all, next| all + "\n" + &line(next)),
        Err(why) => format!("{title}: {}", styled(DIM, why)),
    }
}

pub fn as_json(FileDiff { name, fate, hunks }: &FileDiff) -> Json {
    json!({ "name": name, "fate": fate, "hunks": hunks.as_ref().ok(), "reason": hunks.as_ref().err() })
}
