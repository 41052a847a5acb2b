//! `garden status`

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use serde_json::{Value as Json, json};
use unicode_width::UnicodeWidthStr;

use super::print::{self, BAD, DIM, GOOD, NAME, NOTABLE, count, styled};
use super::{Context, Exit};
use crate::client::Purpose;
use crate::protocol::request::{Entities, OnHold, Status};
use crate::protocol::{
    AwayCall, EntityState, EntityView, LinkState, LinkView, StatusView, Whereabouts,
};

pub async fn status(context: &Context) -> Result<Exit> {
    let (status, entities, on_hold) = context
        .errand(Purpose::Look, async |client| {
            Ok((client.ask(Status).await?, client.ask(Entities).await?, client.ask(OnHold).await?))
        })
        .await?;
    status.warnings.iter().for_each(|warning| print::warning(warning));
    if context.json {
        let mut held = HashMap::new();
        on_hold.iter().for_each(|message| *held.entry(&message.entity).or_insert(0) += 1);
        print::json_lines(entities.iter().map(|EntityView { entity, state, hopper, animators, problems, .. }| {
            let problems: Vec<_> = problems.iter().map(ToString::to_string).collect();
            let held = held.get(entity).unwrap_or(&0);
            json!({ "entity": entity, "state": state, "hopper": hopper, "held": held, "animators": animators, "problems": problems })
        }))?;
    } else if entities.is_empty() {
        print::out("This garden has no entities yet. `garden new NAME` starts one.")?;
    } else {
        let width =
            entities.iter().map(|view| view.entity.as_str().width()).max().unwrap_or(0).max(6);
        let header = styled(DIM, format_args!("{:width$}  {:9}  hopper", "entity", "state"));
        let rows = entities.iter().map(|view| row(view, width));
        print::lines(
            [header]
                .into_iter()
                .chain(rows)
                .chain([String::new(), summary(&status, on_hold.len())])
                .chain(
                    status.next_timer.iter().map(|it| format!("Next timer: {}", print::timer(it))),
                ),
        )?;
    }
    match (&status.link, context.json) {
        (Some(link), true) => print::out(json!({ "link": link_json(link, &status.root) }))?,
        (Some(link), false) => print::lines(link_lines(link))?,
        (None, _) => {}
    }
    Ok(Exit::Done)
}

fn link_json(link: &LinkView, root: &Path) -> Json {
    let LinkView { name, state, worker, outbox, away, calls, .. } = link;
    let calls = calls.iter().map(|AwayCall { run, entity, call, since, place }| {
        let (place, worker) = match place {
            Whereabouts::Outbox => ("outbox", None),
            Whereabouts::Server => ("server", None),
            Whereabouts::Taken(worker) => ("taken", Some(worker)),
            Whereabouts::Unfunded(worker) => ("unfunded", Some(worker)),
        };
        let (method, args) = (&call.method, print::args_json(&call.args, root));
        json!({ "run": run, "entity": entity, "method": method, "args": args, "since": since, "place": place, "worker": worker })
    });
    json!({
        "name": name, "state": state.word(), "trouble": link.trouble(), "worker": worker,
        "outbox": outbox, "away": away, "calls": calls.collect::<Vec<_>>(),
    })
}

fn link_lines(link: &LinkView) -> Vec<String> {
    const CALLS_SHOWN: usize = 10;
    let state = match &link.state {
        LinkState::Up(servers) => format!("{} at {servers}", styled(GOOD, "up")),
        state @ LinkState::Down(_) => styled(BAD, state.word()),
        state => state.word().into(),
    };
    let parts = [
        Some(format!("Link as {}: {state}", styled(NAME, &link.name))),
        link.worker.as_ref().map(ToString::to_string),
        (link.away > 0).then(|| count(link.away, "call away", "calls away")),
        (link.outbox > 0).then(|| format!("{} in the outbox", link.outbox)),
    ];
    let mut lines =
        vec![String::new(), parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")];
    lines.extend(link.trouble().map(|why| format!("  {}", styled(BAD, print::plain(why)))));
    lines
        .extend(link.calls.iter().take(CALLS_SHOWN).map(|call| format!("  {}", print::away(call))));
    lines.extend(
        (link.away > CALLS_SHOWN).then(|| format!("  and {} more", link.away - CALLS_SHOWN)),
    );
    lines
}

fn row(view: &EntityView, width: usize) -> String {
    let style = match view.state {
        EntityState::Broken | EntityState::Failed => BAD,
        EntityState::Running => GOOD,
        EntityState::NeedsYou => NOTABLE,
        EntityState::Awaiting | EntityState::Passive => DIM,
    };
    let padding = " ".repeat(width - view.entity.as_str().width());
    let problem =
        view.problems.first().map(|problem| format!("  {}", print::plain(&problem.to_string())));
    let state = styled(style, format_args!("{:9}", view.state));
    format!(
        "{}{padding}  {state}  {:>6}{}",
        styled(NAME, &view.entity),
        view.hopper,
        problem.unwrap_or_default()
    )
}

fn summary(status: &StatusView, held: usize) -> String {
    let runtime = match (status.works, status.paused) {
        (false, _) => "No runtime is up",
        (true, true) => "Paused",
        (true, false) => "Running",
    };
    let counts = [
        (status.active.len(), "active", "active"),
        (status.queued, "queued", "queued"),
        (held, "held", "held"),
        (status.timers, "timer", "timers"),
        (status.decisions, "decision", "decisions"),
        (status.notices, "notice", "notices"),
    ];
    let counts = counts
        .into_iter()
        .filter(|(number, ..)| *number > 0)
        .map(|(n, one, many)| count(n, one, many));
    [runtime.to_owned()].into_iter().chain(counts).collect::<Vec<_>>().join(" · ")
}
