//! Reads the past out of the journal. Each look-up uses a table as far as that goes, and
//! scans the few records after it.

use std::ops::RangeInclusive;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, named_params};

use super::journal::{Journal, signed, unsigned};
use crate::model::{
    ActivationId, Change, Content, Detail, Digest, Item, MethodText, Moment, Record, Returned,
    RunId, Seq,
};

pub struct Selection {
    pub run: Option<RunId>,
    pub since: Option<Timestamp>,
    /// Both ends are left out.
    pub between: (Seq, Seq),
    /// Take the newest that match, rather than the oldest.
    pub newest: bool,
    pub limit: usize,
}

fn json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str()?)?)
}

fn clamped(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

impl Journal {
    /// Oldest first. `shape` sees each moment before the next is read, and can cut it down.
    pub fn moments<T>(
        &self,
        selection: &Selection,
        shape: impl Fn(Seq, Moment) -> T,
    ) -> Result<Vec<T>> {
        let Selection { run, since, between: (after, before), newest, limit } = *selection;
        let scan = "records WHERE (:run IS NULL OR run = :run)";
        let mut sources = match run {
            None => vec![(scan, after, before)],
            Some(_) => vec![
                ("by_run JOIN records USING (seq) WHERE by_run.run = :run", after, before),
                (scan, after.max(self.indexed), before),
            ],
        };
        if newest {
            sources.reverse();
        }
        let mut found = Vec::new();
        for (source, after, before) in sources {
            let sql = format!(
                "SELECT seq, moment FROM {source} AND seq > :after AND seq < :before AND at >= :since
                 ORDER BY seq {} LIMIT :limit",
                if newest { "DESC" } else { "ASC" }
            );
            let mut select = self.db.prepare_cached(&sql)?;
            let mut rows = select.query(named_params! {
                ":run": run.map(|run| signed(run.0)),
                ":after": clamped(after),
                ":before": clamped(before),
                ":since": since.map_or(i64::MIN, |since| since.as_microsecond()),
                ":limit": clamped(limit - found.len()),
            })?;
            while let Some(row) = rows.next()? {
                found.push(shape(row.get::<_, i64>(0)?.cast_unsigned(), json(row, 1)?));
            }
        }
        if newest {
            found.reverse();
        }
        Ok(found)
    }

    /// The last return that a run sent to the garden that called it.
    pub fn last_return(&self, run: RunId) -> Result<Option<Box<Returned>>> {
        let mut before = Seq::MAX;
        loop {
            let last = Selection {
                run: Some(run),
                since: None,
                between: (0, before),
                newest: true,
                limit: 1,
            };
            let last = self.moments(&last, |seq, moment| (seq, moment.end.is_some()))?.pop();
            let Some((seq, is_end)) = last else { return Ok(None) };
            let changes = if is_end { self.record_at(seq)?.0.changes } else { Vec::new() };
            for change in changes {
                if let Change::Put(Item::Letter(letter)) = change
                    && let Content::Return(returned) = &letter.content
                {
                    return Ok(Some(returned.clone()));
                }
            }
            before = seq;
        }
    }

    /// Up to two of the runs in this range of IDs.
    pub fn runs_in(&self, ids: &RangeInclusive<u64>) -> Result<Vec<RunId>> {
        Ok(self.ids_in("run", ids)?.into_iter().map(RunId).collect())
    }

    pub fn activations_in(&self, ids: &RangeInclusive<u64>) -> Result<Vec<ActivationId>> {
        Ok(self.ids_in("activation", ids)?.into_iter().map(ActivationId).collect())
    }

    /// The lowest and the highest: a prefix is unique when they are the same.
    fn ids_in(&self, column: &str, ids: &RangeInclusive<u64>) -> Result<Vec<u64>> {
        let within = format!("{column} BETWEEN ?1 AND ?2");
        let sql = format!(
            "SELECT min({column}) FROM by_{column} WHERE {within}
             UNION SELECT max({column}) FROM by_{column} WHERE {within}
             UNION SELECT {column} FROM records WHERE seq > ?3 AND {within}"
        );
        let mut select = self.db.prepare_cached(&sql)?;
        let bounds = [signed(*ids.start()), signed(*ids.end()), self.indexed.cast_signed()];
        let found = select.query_map(bounds, |row| row.get::<_, Option<i64>>(0))?;
        Ok(found
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .map(unsigned)
            .take(2)
            .collect())
    }

    pub fn record_of(&self, id: ActivationId) -> Result<Option<Record>> {
        self.row_of(id, |row| Ok(Record { moment: json(row, 0)?, ..json(row, 1)? }))
    }

    /// Much quicker than the whole record, for a step that sent many messages.
    pub fn detail_of(&self, id: ActivationId) -> Result<Option<Detail>> {
        #[derive(serde::Deserialize)]
        struct Rest {
            detail: Option<Detail>,
        }
        self.row_of(id, |row| Ok(json::<Rest>(row, 1)?.detail.unwrap_or_default()))
    }

    fn row_of<T>(&self, id: ActivationId, read: fn(&Row) -> Result<T>) -> Result<Option<T>> {
        let mut select = self.db.prepare_cached(
            "SELECT moment, rest FROM by_activation JOIN records USING (seq)
             WHERE by_activation.activation = ?1
             UNION ALL SELECT moment, rest FROM records WHERE seq > ?2 AND activation = ?1",
        )?;
        let mut rows = select.query([signed(id.0), self.indexed.cast_signed()])?;
        rows.next()?.map(read).transpose()
    }

    pub fn text(&self, digest: Digest) -> Result<Option<MethodText>> {
        let mut select = self.db.prepare_cached("SELECT text FROM texts WHERE digest = ?")?;
        select.query_row([signed(digest.0)], |row| Ok(json(row, 0))).optional()?.transpose()
    }
}
