//! A file behaves as its clean form does however it was saved, or else the message names the cause.

mod beside;
mod messages;
mod named;
mod programs;
mod variations;

/// As Notepad's "Unicode" saves it.
fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|character| u8::try_from(character).unwrap()).collect()
}
