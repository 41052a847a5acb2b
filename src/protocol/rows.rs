//! The journal as it is stored, a page at a time, for a client that makes a fork.

use serde::{Deserialize, Serialize};

use crate::model::Seq;

/// The next rows of a table. There are none at its end.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rows {
    pub table: Table,
    /// A [`Row::place`], or 0.
    pub after: Seq,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Table {
    Records,
    Censuses,
    Horizons,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub place: Seq,
    /// The record that it is, or that it follows.
    pub seq: Seq,
    pub moment: Option<String>,
    pub text: String,
    /// A record's run, activation and time.
    pub columns: [Option<i64>; 3],
}
