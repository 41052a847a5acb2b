//! The point before which history is no longer whole.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::OptionalExtension;

use crate::model::Seq;
use crate::store::Journal;

/// No later record has been pruned, and there is a census at it.
#[derive(Clone, Copy, Default)]
pub struct Horizon {
    pub seq: Seq,
    pub at: Timestamp,
}

impl Journal {
    pub fn horizon(&self) -> Result<Option<Horizon>> {
        let sql = "SELECT seq, at FROM horizons ORDER BY seq DESC LIMIT 1";
        let row: Option<(i64, i64)> =
            self.db.query_row(sql, [], |row| row.try_into()).optional()?;
        let horizon = |(seq, at): (i64, i64)| {
            Ok(Horizon { seq: seq.cast_unsigned(), at: Timestamp::from_microsecond(at)? })
        };
        row.map(horizon).transpose()
    }

    /// Its size once the WAL is emptied into it.
    pub(super) fn bytes(&self) -> u64 {
        let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        self.db.query_row(sql, [], |row| row.get(0)).map_or(0, i64::cast_unsigned)
    }
}
