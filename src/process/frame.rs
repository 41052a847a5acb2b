//! What the runtime and its workers say to each other. A frame is its length in eight bytes, then
//! text fields with 0xFF between them, a byte that UTF-8 never holds.

use std::io;

pub const HEADER_BYTES: usize = 8;
const SEPARATOR: u8 = 0xFF;

pub fn encode<'a>(fields: impl IntoIterator<Item = &'a str>) -> Vec<u8> {
    let mut frame = vec![0; HEADER_BYTES];
    for (index, field) in fields.into_iter().enumerate() {
        frame.extend((index > 0).then_some(SEPARATOR));
        frame.extend(field.as_bytes());
    }
    let length = (frame.len() - HEADER_BYTES) as u64;
    frame[..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    frame
}

/// The length of the body of the frame that `bytes` starts with, once that is known.
pub fn body_length(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().copied().map(u64::from_le_bytes)
}

pub fn decode(body: &[u8]) -> io::Result<Vec<String>> {
    body.split(|&byte| byte == SEPARATOR)
        .map(|field| String::from_utf8(field.to_vec()).map_err(io::Error::other))
        .collect()
}
