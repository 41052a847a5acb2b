//! The first line of every message: JSON that says whom to answer.
//!
//! No later format may change the meaning of these fields, so that any version can refuse any other's letter.

use serde::{Deserialize, Serialize};

use crate::model::{GardenName, Letter, LetterId, Ticket, Way, Worker, clip};

/// The version of the letters that gardens exchange.
const FORMAT: u64 = 1;
const LONGEST: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub struct Envelope {
    format: u64,
    pub id: LetterId,
    pub garden: GardenName,
    pub worker: Worker,
    pub way: Way,
    pub ticket: Ticket,
    pub attempt: u32,
    /// The sizes of the files that follow the letter's own line.
    #[serde(default)]
    pub files: Vec<u64>,
    /// Set if the letter and its files are in the receiver's object store, and not behind this
    /// line. Other senders may write there too, so it is the object's digest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stored: Option<String>,
}

impl Envelope {
    pub fn of(letter: &Letter, garden: GardenName, worker: Worker, files: Vec<u64>) -> Self {
        let (id, way, ticket, attempt) =
            (letter.id, letter.content.way(), letter.ticket.clone(), letter.attempt);
        Self { format: FORMAT, id, garden, worker, way, ticket, attempt, files, stored: None }
    }

    /// With the rest of the message.
    pub fn read(message: &[u8]) -> Result<(Self, &[u8]), String> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u64,
        }
        let end = message.iter().position(|&byte| byte == b'\n');
        let (line, rest) =
            end.map_or((message, &[][..]), |end| (&message[..end], &message[end + 1..]));
        if line.len() > LONGEST {
            return Err(format!("its first line is over the limit of {} KiB", LONGEST >> 10));
        }
        serde_json::from_slice(line).map(|envelope| (envelope, rest)).map_err(|error| {
            let newer =
                serde_json::from_slice(line).ok().and_then(|Versioned { format }| newer(format));
            newer.unwrap_or_else(|| malformed(&error))
        })
    }

    pub fn line(&self) -> serde_json::Result<Vec<u8>> {
        serde_json::to_vec(self).map(|line| [line, b"\n".into()].concat())
    }

    /// Why what is behind it cannot be read.
    pub fn newer_format(&self) -> Option<String> {
        newer(self.format)
    }

    /// The sender's name is part of it, so that no garden can point at another's.
    pub fn object(&self) -> String {
        format!("{}-{}", self.garden, self.id)
    }
}

fn newer(format: u64) -> Option<String> {
    (format > FORMAT).then(|| {
        format!("it has format {format}, and this version reads up to {FORMAT}; use a newer garden")
    })
}

pub fn malformed(error: &serde_json::Error) -> String {
    format!("it is malformed: {}", clip(&error.to_string(), 200))
}
