//! The rows below history: what is happening now.

use std::mem::discriminant;
use std::ops::Add;

use indexmap::IndexMap;
use jiff::Timestamp;

use super::{Key, Kind, Row};
use crate::model::RunId;
use crate::protocol::{AskView, AskViewKind, StatusView};

/// Open decisions, calls that are away, running steps and, while paused, the next one. Those that are alike fold.
pub fn live_rows(
    status: &StatusView,
    asks: &[AskView],
    only: Option<RunId>,
    now: Timestamp,
) -> Vec<Row> {
    let mark = |at, run, entity, kind| Row::mark(Key::Live(0), at, run, Some(entity), kind);
    let decisions = asks.iter().filter(|ask| ask.kind == AskViewKind::Decision).map(|ask| {
        let row = mark(ask.at, ask.run, &ask.entity, Kind::Deciding(ask.subject.clone()));
        (Some((&ask.entity, &ask.subject, None)), row)
    });
    let away = status.link.iter().flat_map(|link| {
        link.calls.iter().map(|away| {
            let row = mark(away.since, away.run, &away.entity, Kind::Away(away.clone()));
            let likeness = (&away.entity, &away.call.method, Some(discriminant(&away.place)));
            (Some(likeness), Row { partial: link.away > link.calls.len(), ..row })
        })
    });
    let running = status.active.iter().map(|active| {
        let row = mark(active.started, active.run, &active.entity, Kind::Running(active.clone()));
        (
            Some((&active.entity, &active.call.method, None)),
            Row { activation: Some(active.id), ..row },
        )
    });
    let next = status.next.iter().filter(|_| status.paused);
    let next =
        next.map(|next| (None, mark(now, next.run, &next.entity, Kind::Next(next.call.clone()))));

    let mut rows = IndexMap::<_, Row>::new();
    for (likeness, row) in decisions.chain(away).chain(running).chain(next) {
        if only.is_none_or(|run| run == row.run) {
            let key = Key::Live(rows.len());
            let fold = |like: &mut Row| {
                like.times += 1;
                like.folded = like.folded.into_iter().chain(row.spent()).reduce(Add::add);
            };
            rows.entry(likeness).and_modify(fold).or_insert(Row { key, ..row });
        }
    }
    rows.into_values().collect()
}
