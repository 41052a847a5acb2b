//! A letter as it arrives.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Content, GardenName, GardenPath, Ticket, Way, Worker};

pub struct Delivered {
    pub garden: GardenName,
    pub worker: Worker,
    pub way: Way,
    pub ticket: Ticket,
    pub attempt: u32,
    /// With every path a new file of this garden. Or else why it cannot be read.
    pub content: Result<Content, String>,
    /// Those of the files that are short text, and that the record is to write.
    pub texts: Vec<(GardenPath, Arc<str>)>,
    /// When this worker claimed the call, if that was before now.
    pub claimed: Option<Timestamp>,
}
