//! Moves rows from one journal to another without reading them.

use anyhow::Result;
use rusqlite::params;

use super::Journal;
use crate::model::Seq;
use crate::protocol::{Row, Rows, Table};

/// The runtime's loop waits for a page, so it ends at this many rows or bytes.
const PAGE: (usize, usize) = (2000, 512 << 10);

impl Journal {
    pub fn rows(&self, Rows { table, after }: Rows) -> Result<Vec<Row>> {
        let mut select = self.db.prepare_cached(match table {
            Table::Records => {
                "SELECT seq, seq, moment, rest, run, activation, at FROM records
                 WHERE seq > ? ORDER BY seq"
            }
            Table::Censuses => {
                "SELECT rowid, seq, NULL, items, NULL, NULL, NULL FROM censuses
                 WHERE rowid > ? ORDER BY rowid"
            }
            Table::Horizons => {
                "SELECT seq, seq, NULL, '', NULL, NULL, at FROM horizons WHERE seq > ?"
            }
        })?;
        let mut found = select.query([after.cast_signed()])?;
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while let Some(row) = found.next()?.filter(|_| rows.len() < PAGE.0 && bytes < PAGE.1) {
            let number = |column| row.get(column).map(i64::cast_unsigned);
            let row = Row {
                place: number(0)?,
                seq: number(1)?,
                moment: row.get(2)?,
                text: row.get(3)?,
                columns: [row.get(4)?, row.get(5)?, row.get(6)?],
            };
            bytes += row.text.len() + row.moment.as_ref().map_or(0, String::len);
            rows.push(row);
        }
        Ok(rows)
    }

    /// Records must come in their order.
    pub fn add_rows(&mut self, table: Table, rows: &[Row]) -> Result<()> {
        self.in_one_commit(|db| {
            for Row { seq, moment, text, columns: [run, activation, at], .. } in rows {
                let seq = seq.cast_signed();
                match table {
                    Table::Records => db
                        .prepare_cached("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?)")?
                        .execute(params![seq, run, activation, at, moment, text])?,
                    Table::Censuses => db
                        .prepare_cached("INSERT INTO censuses VALUES (?, ?)")?
                        .execute(params![seq, text])?,
                    Table::Horizons => db
                        .prepare_cached("INSERT INTO horizons VALUES (?, ?)")?
                        .execute(params![seq, at])?,
                };
            }
            Ok(())
        })?;
        if let Some(last) = rows.last().filter(|_| table != Table::Censuses) {
            self.head = self.head.max(last.seq);
        }
        Ok(())
    }

    /// Every page of a table after a place, in order.
    pub fn pages(&self, table: Table, after: Seq) -> impl Iterator<Item = Result<Vec<Row>>> {
        let mut next = Some(after);
        std::iter::from_fn(move || {
            let page = self.rows(Rows { table, after: next? });
            next = page.as_ref().ok().and_then(|rows| Some(rows.last()?.place));
            Some(page).filter(|page| !page.as_ref().is_ok_and(Vec::is_empty))
        })
    }
}
