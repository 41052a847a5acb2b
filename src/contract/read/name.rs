//! Names, which become folders, files and parameters.

use unicode_normalization::UnicodeNormalization;

use crate::language::cursor::Word;
use crate::language::spelling::quoted;
use crate::language::{Fault, is_name_character};
use crate::model::Place;

/// Where a system's inputs come from, in Wiring and under `bindings/`.
pub const CALLER: &str = "caller";
/// Leaves room for a suffix within a file system's 255.
const LONGEST_BYTES: usize = 200;
pub const QUOTES: [char; 7] = ['`', '"', '\'', '“', '”', '‘', '’'];

pub fn word(text: &str, place: Place) -> Word {
    let text = text.trim().trim_matches(QUOTES).trim();
    Word { text: if text.is_ascii() { text.into() } else { text.nfc().collect() }, place }
}

pub fn is_name(text: &str) -> bool {
    (1..=LONGEST_BYTES).contains(&text.len())
        && !text.starts_with('-')
        && text.chars().all(is_name_character)
}

pub fn check_name(text: &str, place: Place, what: &str) -> Result<(), Fault> {
    if is_name(text) {
        return Ok(());
    }
    Err(Fault::new(place, format!("{} cannot name {what}", quoted(text))).suggest(format!(
        "use up to {LONGEST_BYTES} letters, digits, `_` and, after the first, `-`"
    )))
}

/// The name at the end of a reference such as `std/roles/critic`.
pub fn leaf(reference: &str) -> &str {
    let path = reference.trim_end_matches(".prose.md").trim_end_matches("/index");
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
