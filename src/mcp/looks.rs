//! The status, the log and the inbox, as text that is short enough for a model.

use std::cmp::Reverse;

use super::line::Line;
use super::own_tools::OfLog;
use crate::model::{Activation, Moment, Outcome, clip};
use crate::protocol::request::{Entities, History, Inbox, Status, Window};
use crate::protocol::{Active, AskView, AskViewKind, EntityState, EntityView, Refusal};

const ROWS: usize = 50;
const ASKS: usize = 15;
const ASK_BYTES: usize = 2000;
const CALL_BYTES: usize = 200;

pub async fn status(line: &Line) -> Result<String, Refusal> {
    let (status, entities) = (line.ask(Status).await?, line.ask(Entities).await?);
    let state = match (status.awaits_first_run, status.paused) {
        (true, _) => "is paused until a person runs it for the first time",
        (_, true) => "is paused",
        _ => "is running",
    };
    let summary = format!(
        "The garden at {} {state}.\nEntities: {}. Messages queued: {}. Timers: {}. Decisions: {}. Notices: {}.",
        status.root.display(),
        entities.len(),
        status.queued,
        status.timers,
        status.decisions,
        status.notices,
    );
    let mut astir: Vec<_> =
        entities.iter().filter(|it| it.state != EntityState::Passive || it.hopper > 0).collect();
    astir.sort_by_key(|it| Reverse(it.state == EntityState::Broken));
    let entity = |EntityView { entity, state, hopper, problems, .. }: &EntityView| {
        let problem = problems.first().map(|it| format!(": {it}")).unwrap_or_default();
        format!("{entity}: {state}, {hopper} in its hopper{problem}")
    };
    let running = |it: &Active| format!("Run {} is at {}", it.run.short(), step(it));
    let parts = [
        summary,
        first_of(status.active.iter().map(running), ROWS),
        first_of(astir.into_iter().map(entity), ROWS),
        first_of(status.warnings.iter().map(|it| format!("Warning: {it}")), ROWS),
    ];
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"))
}

pub async fn log(line: &Line, OfLog { run, limit }: OfLog) -> Result<String, Refusal> {
    let limit = limit.unwrap_or(OfLog::USUAL).clamp(1, OfLog::MOST);
    let (mut rows, mut window) = (Vec::new(), Window::Latest);
    // Not every entry is a step.
    while rows.len() < limit {
        let history = History { run: run.clone(), since: None, window, limit: 500, clip: true };
        let entries = line.ask(history).await?;
        let Some(oldest) = entries.first() else { break };
        window = Window::Before(oldest.seq);
        rows.extend(entries.iter().rev().filter_map(|entry| row(&entry.moment)));
    }
    rows.truncate(limit);
    rows.reverse();
    Ok(if rows.is_empty() { "No step has finished.".into() } else { rows.join("\n") })
}

fn row(moment: &Moment) -> Option<String> {
    let Activation { entity, call, animator, outcome, status, reason, cost, .. } =
        moment.activation.as_ref()?;
    let (at, run, call) = (moment.at, moment.run.short(), clip(&call.to_string(), CALL_BYTES));
    let mut row = format!("{at:.0} run {run} {entity} {call} ({animator}): {outcome}");
    row.extend((*outcome != Outcome::Ok).then(|| format!(", status {status}")));
    row.extend(cost.map(|cost| format!(", {cost}")));
    row.extend(reason.as_ref().map(|reason| format!(": {}", clip(reason, CALL_BYTES))));
    Some(row)
}

pub async fn inbox(line: &Line) -> Result<String, Refusal> {
    let asks = line.ask(Inbox { limit: ASKS + 1, urgent_first: true }).await?;
    let mut rows: Vec<_> = asks.iter().take(ASKS).map(ask).collect();
    rows.extend((asks.len() > ASKS).then(|| "`garden inbox` lists more.".into()));
    Ok(if rows.is_empty() { "Nothing is open.".into() } else { rows.join("\n\n") })
}

pub fn ask(ask: &AskView) -> String {
    let kind = if ask.kind == AskViewKind::Decision { "Decision" } else { "Notice" };
    let AskView { id, run, entity, subject, text, choices, suggests, .. } = ask;
    let (id, run, text) = (id.short(), run.short(), clip(text.trim(), ASK_BYTES));
    let subject = clip(subject, CALL_BYTES);
    let mut told = format!("{kind} {id} of run {run}, at {entity} ({subject}):\n{text}");
    told.extend((!choices.is_empty()).then(|| format!("\nChoices: {}", choices.join(", "))));
    told.extend(suggests.as_ref().map(|chirp| {
        format!("\nThe run goes on if a person sends {} do {}.", chirp.entity, chirp.call.method)
    }));
    told
}

pub fn step(Active { entity, call, animator, .. }: &Active) -> String {
    format!("{entity} {} ({animator})", call.method)
}

/// One a line, and how many are left out.
pub fn first_of(rows: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = (rows.len() > most).then(|| format!("and {} more", rows.len() - most));
    rows.take(most).chain(more).collect::<Vec<_>>().join("\n")
}
