use std::fmt;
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
        let hash = Sha256::digest(bytes);
        Self(hash[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }
}
