//! `garden log`

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::Value as Json;

use super::print::{self, DIM, styled};
use super::{Context, Exit};
use crate::client::Purpose;
use crate::model::{
    Activation, ActivationId, Animator, EntityName, Moment, Outcome, RunId, Tokens,
};
use crate::protocol::Entry;
use crate::protocol::request::{History, Status, Window};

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
        let (mut after, mut printing) = (0, None);
        loop {
            // Or each look would search all history again, until something is found.
            let searched = match self.follow && since.is_some() && after == 0 {
                true => {
                    context.errand(Purpose::History, async |it| it.ask(Status).await).await?.head
                }
                false => after,
            };
            let paged = page(context, after, &wanted).await;
            if let Some(printing) = printing.take() {
                printing.await??;
            }
            let (entries, is_all) = paged?;
            after = entries.last().map_or(searched, |entry| entry.seq);
            let (root, json) = (root.clone(), context.json);
            if !is_all {
                // While the next page is read.
                printing = Some(tokio::task::spawn_blocking(move || write(&entries, &root, json)));
                continue;
            }
            write(&entries, &root, json)?;
            if !self.follow {
                return Ok(Exit::Done);
            }
            tokio::time::sleep(FOLLOWING).await;
        }
    }
}

fn write(entries: &[Entry], root: &Path, json: bool) -> Result<()> {
    entries.chunks(PART).try_for_each(|entries| {
        let moments = entries.iter().map(|entry| &entry.moment);
        match json {
            true => print::json_lines(moments.filter_map(|moment| Fields::of(moment, root))),
            false => print::lines(moments.filter_map(line)),
        }
    })
}

/// Some entries, and whether they reach the end.
pub async fn page(
    context: &Context,
    after: u64,
    wanted: impl Fn(Window, usize) -> History,
) -> Result<(Vec<Entry>, bool)> {
    context
        .errand(Purpose::History, async |client| {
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

/// An activation, as `--json` gives it.
#[derive(Serialize)]
pub struct Fields<'a> {
    id: ActivationId,
    run: RunId,
    entity: &'a EntityName,
    method: &'a str,
    args: Json,
    animator: &'a Animator,
    attempt: u32,
    status: i32,
    outcome: &'a Outcome,
    started: String,
    ended: String,
    reason: Option<&'a str>,
    cost_usd: Option<f64>,
    tokens: Option<Tokens>,
}

impl<'a> Fields<'a> {
    pub fn of(moment: &'a Moment, root: &Path) -> Option<Self> {
        Some(Self::new(moment.activation.as_ref()?, moment.run, moment.at, root))
    }

    pub fn new(activation: &'a Activation, run: RunId, ended: Timestamp, root: &Path) -> Self {
        // With a fixed number of digits, times sort as text.
        let time = |at: Timestamp| format!("{at:.6}");
        Self {
            id: activation.id,
            run,
            entity: &activation.entity,
            method: &activation.call.method,
            args: print::args_json(&activation.call.args, root),
            animator: &activation.animator,
            attempt: activation.attempt,
            status: activation.status,
            outcome: &activation.outcome,
            started: time(activation.started),
            ended: time(ended),
            reason: activation.reason.as_deref(),
            cost_usd: activation.cost.and_then(|cost| cost.usd),
            tokens: activation.cost.and_then(|cost| cost.tokens),
        }
    }
}
