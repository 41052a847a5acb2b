use std::fmt;
use std::io::{self, BufRead, BufReader, Read};
use std::num::ParseIntError;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use sha2::{Digest as _, Sha256};

super::id::id!(
    /// Names some content: the first 64 bits of its SHA-256.
    Digest
);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::from(Sha256::new_with_prefix(bytes))
    }

    pub fn of_reader(reader: impl Read) -> io::Result<Self> {
        let (mut reader, mut hasher) = (BufReader::with_capacity(64 << 10, reader), Sha256::new());
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(Self::from(hasher))
    }

    fn from(hasher: Sha256) -> Self {
        Self(hasher.finalize()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }
}
