//! `garden conform`

use anyhow::Result;
use clap::Args;
use serde_json::{Value as Json, json};
use unicode_width::UnicodeWidthStr;

use super::chirp::Message;
use super::context::interruption;
use super::print::{self, BAD, BOLD, DIM, GOOD, NOTABLE, Took, count, plain, styled};
use super::{Context, Exit, diffs};
use crate::client::{self, Conformance, Difference, State, Trial};
use crate::model::{Fate, clip};

/// How many differences the terminal is shown.
const SHOWN: usize = 50;

#[derive(Args)]
pub struct Conform {
    #[command(flatten)]
    message: Message,
    /// Two or more animators for the entity. Each is compared with the first
    #[arg(long, value_name = "A,B", value_delimiter = ',', required = true)]
    animators: Vec<String>,
}

impl Conform {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let (root, message) = (context.root()?, self.message.typed()?);
        if !client::confinement().holds_writes() {
            print::warning(
                "nothing confines the steps to their scratch copies; see `garden doctor`",
            );
        }
        let found =
            client::conform(&root, &message, &self.animators, &context.animate, interruption()?);
        let Some(found) = found.await? else {
            print::note("Stopped. The scratch copies are removed.");
            return Ok(Exit::Interrupted);
        };
        let (exit, verdict) = match &found {
            _ if found.trials.iter().any(|it| it.state == State::Undecided) => {
                (Exit::Undecided, "undecided")
            }
            // Doing nothing is not the same as doing something that leaves no trace.
            _ if found.trials.iter().any(|it| it.was_idle != found.trials[0].was_idle) => {
                (Exit::Failed, "different")
            }
            _ if found.differences.is_empty() => (Exit::Done, "same"),
            _ => (Exit::Failed, "different"),
        };
        let printed = match context.json {
            true => print::out(as_json(&found, verdict)),
            false => print::lines(report(&found, exit)),
        };
        // The verdict matters more than whether anybody read to the end.
        if exit == Exit::Done { printed.map(|()| exit) } else { Ok(exit) }
    }
}

fn as_json(Conformance { trials, differences, is_confined }: &Conformance, verdict: &str) -> Json {
    let trial = |trial: &Trial| {
        let spent = trial.spent.filter(|spent| spent.unpriced == 0);
        json!({
            "animator": trial.animator, "state": trial.state,
            "status": trial.failure.as_ref().map_or(0, |failure| failure.status),
            "failure": trial.failure, "reply": trial.reply, "gates_passed": trial.passes,
            "gates_refused": trial.refusals,
            "messages": trial.sent.len(), "decisions": trial.decisions, "steps": trial.steps,
            "idle": trial.was_idle, "seconds": trial.took.as_secs_f64(),
            "cost_usd": spent.map(|spent| spent.usd), "tokens": trial.spent.map(|it| it.tokens),
        })
    };
    let difference = |Difference { trial, aspect, diff }: &Difference| {
        let mut fields = diffs::as_json(diff);
        (fields["animator"], fields["aspect"]) = (json!(trials[*trial].animator), json!(aspect));
        fields
    };
    json!({
        "verdict": verdict, "confined": is_confined,
        "trials": trials.iter().map(trial).collect::<Json>(),
        "differences": differences.iter().map(difference).collect::<Json>(),
    })
}

fn report(Conformance { trials, differences, .. }: &Conformance, exit: Exit) -> Vec<String> {
    let mut lines = table(trials);
    let notes: Vec<_> = trials.iter().flat_map(notes).collect();
    lines.extend((!notes.is_empty()).then(|| format!("\n{}", notes.join("\n"))));
    let first = &trials[0].animator;
    for Difference { trial, diff, .. } in differences.iter().take(SHOWN) {
        let other = &trials[*trial].animator;
        let sides = match diff.fate {
            Fate::Created => format!("only under {other}, not {first}"),
            Fate::Removed => format!("only under {first}, not {other}"),
            Fate::Changed | Fate::Appended => format!("-{first} +{other}"),
        };
        let title = format!("\n{}  {}", styled(BOLD, &diff.name), styled(DIM, sides));
        lines.push(diffs::under(&title, diff));
    }
    if differences.len() > SHOWN {
        lines.push(format!("\nand {} more, which --json lists", differences.len() - SHOWN));
    }
    let found = count(differences.len(), "difference", "differences");
    let verdict = match exit {
        Exit::Undecided => {
            styled(NOTABLE, format_args!("Stopped at a decision, with {found} up to there."))
        }
        Exit::Done => styled(GOOD, "The same status, gates, messages and files."),
        _ if differences.is_empty() => styled(BAD, "Not every animator could run it."),
        _ => styled(BAD, format_args!("{found}.")),
    };
    lines.push(format!("\n{verdict}"));
    lines
}

fn table(trials: &[Trial]) -> Vec<String> {
    let row = |trial: &Trial| {
        let gates = match trial.refusals.len() {
            0 if trial.passes == 0 => "-".into(),
            0 => format!("{} passed", trial.passes),
            refused => format!("{refused} refused"),
        };
        [
            plain(&trial.animator),
            trial.status(),
            gates,
            trial.steps.to_string(),
            trial.sent.len().to_string(),
            Took(trial.took).to_string(),
            trial.spent.map_or("-".into(), |spent| spent.to_string()),
        ]
    };
    let head = ["animator", "status", "gates", "steps", "sent", "time", "cost"].map(String::from);
    let rows: Vec<_> = [head].into_iter().chain(trials.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let line = |(index, row): (usize, &[String; 7])| {
        let cell = |(column, cell): (_, &String)| {
            cell.clone() + &" ".repeat(width(column) + 2 - cell.width())
        };
        let line: String = row.iter().enumerate().map(cell).collect();
        if index == 0 { styled(DIM, line.trim_end()) } else { line.trim_end().to_owned() }
    };
    rows.iter().enumerate().map(line).collect()
}

fn notes(trial: &Trial) -> Vec<String> {
    let name = &trial.animator;
    let note = |title: String, text: &str| {
        format!("{}\n{}", plain(&title), print::indented(&clip(text.trim(), 400), "  "))
    };
    let idle =
        trial.was_idle.then(|| plain(&format!("{name} found nothing to run in this method.")));
    let failure = trial
        .failure
        .iter()
        .map(|it| note(format!("Under {name}, {} {} failed:", it.entity, it.method), &it.reason));
    let asked = trial
        .decisions
        .iter()
        .take(3)
        .map(|text| note(format!("Under {name}, a person is asked:"), text));
    idle.into_iter().chain(failure).chain(asked).collect()
}
