//! Runs the message in one copy, and reads what came of it.

use std::ffi::OsString;
use std::fs;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use jiff::SignedDuration;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};
use tokio::process::Command;
use tokio::sync::watch;

use super::scratch::Plot;
use crate::animate;
use crate::model::{
    Activation, Animator, Chirp, Failure, Moment, Outcome, Record, RunId, Spent, fold,
};
use crate::process::{self, Cage};
use crate::protocol::Table;
use crate::protocol::request::Typed;
use crate::store::Journal;
use crate::workspace::Fence;

pub struct Trial {
    pub animator: String,
    pub run: RunId,
    pub state: State,
    pub failure: Option<Failure>,
    pub reply: String,
    /// Each step whose gate refused its last attempt, and why.
    pub refusals: Vec<String>,
    /// How many steps passed a gate.
    pub passes: usize,
    /// What its steps sent.
    pub sent: Vec<Chirp>,
    /// The decisions that it rests on.
    pub decisions: Vec<String>,
    pub steps: usize,
    /// The animator found nothing to read in any step.
    pub was_idle: bool,
    pub took: SignedDuration,
    /// `None` unless an agent ran.
    pub spent: Option<Spent>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Done,
    Failed,
    Undecided,
    Held,
    Cancelled,
}

/// What `garden run --json` prints.
#[derive(Deserialize)]
struct Report {
    run: RunId,
    state: State,
    reply: Option<String>,
    failures: Vec<Failed>,
    decisions: Vec<crate::model::AskId>,
}

#[derive(Deserialize)]
struct Failed {
    failure: Failure,
}

impl Trial {
    pub fn status(&self) -> String {
        match (self.state, &self.failure) {
            (State::Failed, Some(failure)) => format!("failed ({})", failure.status),
            (State::Failed, None) => "failed".into(),
            (State::Done, _) => "done".into(),
            (State::Undecided, _) => "undecided".into(),
            (State::Held, _) => "held".into(),
            (State::Cancelled, _) => "cancelled".into(),
        }
    }
}

pub async fn run(
    plot: &Plot,
    message: &Typed,
    is_confined: bool,
    mut stop: watch::Receiver<()>,
) -> Result<Trial> {
    let animator = &plot.side.animator;
    let cannot = || format!("cannot run the message under {animator}");
    let child = command(plot, message, is_confined)?.spawn().with_context(cannot)?;
    let pid = child.id().and_then(|pid| Pid::from_raw(pid.cast_signed()));
    let mut ended = std::pin::pin!(child.wait_with_output());
    let ended = tokio::select! {
        ended = &mut ended => ended,
        _ = stop.changed() => {
            _ = pid.map(|pid| kill_process(pid, Signal::TERM));
            ended.await
        }
    };
    process::wait_for_keepers(plot.root())?;
    let ended = ended.with_context(cannot)?;
    let complaint = String::from_utf8_lossy(&ended.stderr);
    let complaint =
        plot.outward().text(complaint.trim().trim_start_matches("error: ")).into_owned();
    match serde_json::from_slice::<Report>(&ended.stdout) {
        Ok(report) if report.state != State::Held => read(plot, report),
        _ => bail!("{}: {complaint}", cannot()),
    }
}

fn command(plot: &Plot, message: &Typed, is_confined: bool) -> Result<Command> {
    let (binary, inward) = (std::env::current_exe()?, plot.inward());
    let mut words = Vec::new();
    if is_confined {
        let state = animate::state_of_agents(&plot.side.garden, &plot.side.entity);
        let writable = [vec![plot.top.clone()], state].concat();
        words = Cage { writable, ..Cage::default() }.prefix(&binary);
    }
    words.extend([binary.into(), "-C".into(), plot.root().into()]);
    let swaps = plot.side.swaps.iter().map(|(entity, with)| format!("--animate={entity}={with}"));
    words.extend(swaps.map(OsString::from));
    let statement = inward.text(&message.statement);
    words.extend(
        ["--json", "run", "-q", "--", plot.side.entity.as_str(), &statement].map(OsString::from),
    );
    // A value may be longer than an argument can be.
    for (index, (name, value)) in message.args.iter().enumerate() {
        let file = plot.top.join(format!("argument-{index}"));
        fs::write(&file, &*inward.text(value))?;
        words.push(format!("{name}=@{}", file.display()).into());
    }
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(plot.root()).env("TMPDIR", plot.top.join("tmp"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    process::bind_to_parent(command.as_std_mut());
    Ok(command)
}

fn read(plot: &Plot, report: Report) -> Result<Trial> {
    let outward = plot.outward();
    let shown = |text: &str| outward.text(text).into_owned();
    let failure = report.failures.into_iter().next().map(|it| it.failure);
    let mut trial = Trial {
        animator: plot.side.animator.clone(),
        run: report.run,
        state: report.state,
        failure: failure.map(|failure| Failure { reason: shown(&failure.reason), ..failure }),
        reply: shown(&report.reply.unwrap_or_default()),
        refusals: Vec::new(),
        passes: 0,
        sent: Vec::new(),
        decisions: Vec::new(),
        steps: 0,
        was_idle: true,
        took: SignedDuration::ZERO,
        spent: None,
    };
    let (mut began, mut refusals) = (None, IndexMap::new());
    for rows in Journal::of(plot.root())?.pages(Table::Records, 0) {
        for row in rows? {
            let record: Record = serde_json::from_str(&row.text)?;
            let open = record.asks().filter(|ask| report.decisions.contains(&ask.id));
            trial.decisions.extend(open.map(|ask| shown(&ask.text.relative())));
            let Some(moment) = row.moment else { continue };
            let Moment { at, activation, .. } = serde_json::from_str(&moment)?;
            trial.took = at.duration_since(*began.get_or_insert(at));
            let Some(Activation {
                entity, call, animator, outcome, reason, cost, passed_gate, ..
            }) = activation
            else {
                continue;
            };
            let error = record.detail.as_ref().and_then(|detail| detail.error.as_deref());
            if let Some(refusal) = error.and_then(|error| error.strip_prefix(Fence::REFUSAL)) {
                let place = refusal.rsplit_once(". ").map_or(refusal, |(place, _)| place);
                bail!(
                    "{entity} {} cannot run in a scratch copy, since it works in{place}",
                    call.method
                );
            }
            trial.steps += 1;
            trial.passes += usize::from(passed_gate);
            trial.was_idle &= entity != plot.side.entity
                || animator == Animator::None
                || fold(&animator.to_string()) != fold(trial.animator.trim());
            trial.spent = trial.spent.into_iter().chain(cost.map(Spent::from)).reduce(|a, b| a + b);
            trial.sent.extend(record.sent());
            let step = (entity.clone(), call.to_string());
            if outcome == Outcome::Gate {
                let why = shown(&reason.unwrap_or_default());
                refusals.insert(step, format!("{entity} {}: {why}", call.method));
            } else {
                refusals.swap_remove(&step);
            }
        }
    }
    trial.was_idle &= trial.state != State::Undecided;
    Ok(Trial { refusals: refusals.into_values().collect(), ..trial })
}
