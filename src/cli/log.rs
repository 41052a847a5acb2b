//! `garden log`

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value as Json, json};

use super::print::{self, DIM, styled};
use super::{Context, Exit};
use crate::model::{Activation, Moment, RunId};
use crate::protocol::Entry;
use crate::protocol::request::{History, Window};

/// The garden is let go between pages, so a pager that waits on a person holds nothing up.
const PAGE: usize = 20_000;
/// A running engine works between these.
const PART: usize = 500;
const FOLLOWING: Duration = Duration::from_millis(200);

#[derive(Args)]
pub struct Log {
    /// Keep printing as more finish
    #[arg(short, long)]
    follow: bool,
    /// Only this run
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Only from this time: 2027-01-31, '2027-01-31 09:00', an RFC 3339 time, or how long ago (10m)
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
}

pub fn time(typed: &str) -> Result<Timestamp, &'static str> {
    let local =
        || typed.parse::<jiff::civil::DateTime>().ok()?.to_zoned_datetime(TimeZone::system()).ok();
    let ago = || Timestamp::now().checked_sub(humantime::parse_duration(typed).ok()?).ok();
    (typed.parse().ok().or_else(|| Some(local()?.timestamp())).or_else(ago))
        .ok_or("write a date, a date and time, or a duration such as 10m")
}

impl Log {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let root = context.root()?;
        let (since, clip) = (self.since, !context.json);
        let wanted = |window, limit| History { run: self.run.clone(), since, window, limit, clip };
        let mut after = 0;
        loop {
            let (entries, is_all) = page(context, after, &wanted).await?;
            after = entries.last().map_or(after, |entry| entry.seq);
            let moments = entries.iter().map(|entry| &entry.moment);
            match context.json {
                true => print::lines(moments.filter_map(|moment| as_json(moment, &root))),
                false => print::lines(moments.filter_map(line)),
            }?;
            match (is_all, self.follow) {
                (true, false) => return Ok(Exit::Done),
                (true, true) => tokio::time::sleep(FOLLOWING).await,
                (false, _) => {}
            }
        }
    }
}

/// Some entries, and whether they reach the end.
pub async fn page(
    context: &Context,
    after: u64,
    wanted: impl Fn(Window, usize) -> History,
) -> Result<(Vec<Entry>, bool)> {
    context
        .errand(async |client| {
            let mut entries: Vec<Entry> = Vec::new();
            while entries.len() < PAGE {
                let window = Window::After(entries.last().map_or(after, |entry| entry.seq));
                let part = client.ask(wanted(window, PART)).await?;
                let is_all = part.len() < PART;
                entries.extend(part);
                if is_all {
                    return Ok((entries, true));
                }
            }
            Ok((entries, false))
        })
        .await
}

fn line(moment: &Moment) -> Option<String> {
    let activation = moment.activation.as_ref()?;
    let head = format!(
        "{}  {}  run {}",
        print::local_time(moment.at),
        activation.id.short(),
        moment.run.short()
    );
    Some(format!("{}  {}", styled(DIM, head), print::activation(activation, moment.at)))
}

pub fn as_json(moment: &Moment, root: &Path) -> Option<Json> {
    Some(activation_json(moment.activation.as_ref()?, moment.run, moment.at, root))
}

pub fn activation_json(activation: &Activation, run: RunId, ended: Timestamp, root: &Path) -> Json {
    let Activation {
        id,
        entity,
        call,
        animator,
        attempt,
        status,
        outcome,
        started,
        reason,
        cost,
        ..
    } = activation;
    // With a fixed number of digits, times sort as text.
    let time = |at: &Timestamp| format!("{at:.6}");
    json!({
        "id": id, "run": run, "entity": entity, "method": call.method,
        "args": print::args_json(&call.args, root), "animator": animator, "attempt": attempt,
        "status": status, "outcome": outcome, "started": time(started), "ended": time(&ended),
        "reason": reason, "cost_usd": cost.and_then(|cost| cost.usd), "tokens": cost.and_then(|cost| cost.tokens),
    })
}
