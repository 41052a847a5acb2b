//! `garden timeline`

mod mermaid;
mod text;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value as Json, json};

use super::{Context, Exit, log, print};
use crate::console::timeline::{Chart, Kind, Row};
use crate::model::HopKind;
use crate::protocol::request::{History, Window};

/// A fold is held back until its join is complete, unless the chart grows past this meanwhile.
const HELD: usize = 20_000;

#[derive(Args)]
pub struct Timeline {
    /// Only this run
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Print a Mermaid sequence diagram
    #[arg(long)]
    mermaid: bool,
}

impl Timeline {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        ensure!(!(self.mermaid && context.json), "choose one of --mermaid and --json");
        let (mut chart, mut after) = (Chart::default(), 0);
        let (mut diagram, mut sheet) = (mermaid::Diagram::default(), text::Sheet::new()?);
        loop {
            let wanted = |window: Window, limit| History {
                run: self.run.clone(),
                since: None,
                window,
                limit,
                clip: true,
            };
            let (entries, is_all) = log::page(context, after, wanted).await?;
            if is_all && after == 0 && entries.is_empty() && !context.json {
                print::note("Nothing has happened yet.");
            }
            for entry in entries {
                chart.push(&entry);
                after = entry.seq;
            }
            if is_all || !chart.is_folding() || chart.size() > HELD {
                match (self.mermaid, context.json) {
                    (true, _) => print::lines(diagram.lines(&chart)),
                    (_, true) => print::json_lines(chart.rows.iter().map(as_json)),
                    _ => sheet.print(&chart),
                }?;
                chart.clear_rows();
            }
            if is_all {
                return Ok(Exit::Done);
            }
        }
    }
}

fn as_json(row: &Row) -> Json {
    let kind = match &row.kind {
        Kind::Step { .. } | Kind::Running(_) | Kind::Away(_) | Kind::Next(_) => "step",
        Kind::Hop(HopKind::Chirp { .. }) => "chirp",
        Kind::Hop(HopKind::Do { .. }) => "do",
        Kind::Hop(HopKind::Have { .. }) => "have",
        Kind::Hop(HopKind::Send { .. }) => "send",
        Kind::Hop(HopKind::Return { .. }) => "return",
        Kind::Hop(HopKind::Retry { .. }) => "retry",
        Kind::Hop(HopKind::Refused { .. }) => "refused",
        Kind::Hop(HopKind::Answered) => "answered",
        Kind::Hop(HopKind::Asked { .. }) | Kind::Deciding(_) => "asked",
        Kind::Hop(HopKind::Notice) | Kind::Notice(_) => "notice",
        Kind::End(..) => "end",
    };
    let spent = row.spent().filter(|spent| spent.unpriced == 0);
    json!({
        "at": format!("{:.6}", row.at), "run": row.run, "kind": kind, "from": row.from,
        "to": row.to, "activation": row.activation, "times": row.times, "text": row.words(),
        "cost_usd": spent.map(|spent| spent.usd),
    })
}
