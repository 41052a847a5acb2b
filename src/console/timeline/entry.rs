//! The rows of one entry of history.

use super::{Key, Kind, Row};
use crate::console::text::words;
use crate::model::{Animator, EntityName, Hop, HopKind, Outcome, RunEnd, Value};
use crate::protocol::Entry;

/// An entry's rows before any folding. `receive` and the notice that it files are one row.
pub fn rows(Entry { seq, moment }: &Entry) -> Vec<Row> {
    let activation = moment.activation.as_ref();
    let receive = activation.filter(|activation| {
        activation.animator == Animator::Builtin
            && activation.outcome == Outcome::Ok
            && moment.hops.iter().any(|hop| hop.kind == HopKind::Notice)
    });
    let step = activation.filter(|_| receive.is_none()).map(|activation| {
        let (lane, took) =
            (Some(&activation.entity), words::between(activation.started, moment.at));
        (lane, lane, Kind::Step { activation: activation.clone(), took })
    });
    let text = receive.and_then(|receive| receive.call.args.get("text"));
    let text = text.map(Value::relative).unwrap_or_default();
    let notice = words::without_command(&text);
    let hops = moment.hops.iter().map(|Hop { from, to, kind }| match kind {
        HopKind::Notice => (Some(to), Some(to), Kind::Notice(notice.clone())),
        HopKind::Asked { .. } | HopKind::Answered | HopKind::Retry { .. } => {
            (Some(to), Some(to), Kind::Hop(kind.clone()))
        }
        _ => (from.as_ref(), Some(to), Kind::Hop(kind.clone())),
    });
    // A run that stops at a suggested chirp only waits for it, so no line is ruled under it.
    let waits = |end: &RunEnd| matches!(end, RunEnd::Done(_)) && notice != text;
    let end = moment
        .end
        .clone()
        .filter(|end| !waits(end))
        .map(|end| (None, None, Kind::End(end, moment.total)));
    let row = |(part, (from, to, kind)): (usize, (Option<&EntityName>, _, _))| Row {
        from: from.cloned(),
        activation: activation.map(|activation| activation.id),
        ..Row::mark(Key::Past(*seq, part), moment.at, moment.run, to, kind)
    };
    step.into_iter().chain(hops).chain(end).enumerate().map(row).collect()
}
