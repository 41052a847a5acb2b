//! How the commands write. Colour goes only to a terminal, and what users and programs wrote goes
//! through [`plain`], so that it cannot drive one.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::Mutex;

use anstream::AutoStream;
use anstream::stream::RawStream;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::client::render_diagnostic;
pub use crate::model::count;
use crate::model::{Activation, Args, Chirp, Diagnostic, Outcome};
use crate::protocol::{AwayCall, Waiting};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const NOTABLE: Style = AnsiColor::Yellow.on_default();
pub const NAME: Style = AnsiColor::Cyan.on_default();

/// Standard output took no more.
#[derive(Debug, thiserror::Error)]
#[error("cannot write the output: {0}")]
pub struct Closed(pub io::Error);

pub fn out(text: impl Display) -> Result<()> {
    lines([text])
}

/// One line each.
pub fn lines<T: Display>(lines: impl IntoIterator<Item = T>) -> Result<()> {
    let text: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
    Ok(in_one_write(io::stdout(), &text).map_err(Closed)?)
}

/// To standard error. Work goes on whether or not anybody reads it.
pub fn note(text: impl Display) {
    in_one_write(io::stderr(), &format!("{text}\n")).ok();
}

/// By itself, anstream makes a write of each piece between two styles.
fn in_one_write(mut stream: impl RawStream, text: &str) -> io::Result<()> {
    let mut adapted = AutoStream::new(Vec::new(), AutoStream::choice(&stream));
    adapted.write_all(text.as_bytes())?;
    stream.write_all(&adapted.into_inner())
}

pub fn failure<T>(error: &anyhow::Error, outcome: T) -> T {
    note(format_args!("{BAD}error:{BAD:#} {}", plain(&format!("{error:#}"))));
    outcome
}

/// Says nothing that this process has already warned of.
pub fn warning(text: &str) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    if SAID.lock().is_ok_and(|mut said| said.insert(text.into())) {
        note(format_args!("{NOTABLE}warning:{NOTABLE:#} {}", plain(text)));
    }
}

pub fn diagnostic(diagnostic: &Diagnostic) -> String {
    format!("{}\n", render_diagnostic(diagnostic, true))
}

/// Without escape sequences, and without control characters other than tabs and line ends.
pub fn plain(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    let stripped = anstream::adapter::strip_str(text).flat_map(str::chars);
    stripped
        .filter(|&character| !character.is_control() || matches!(character, '\n' | '\t'))
        .collect()
}

/// Plain, in a style.
pub fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", plain(&text.to_string()))
}

pub fn indented(text: &str, margin: &str) -> String {
    plain(text.trim_end())
        .lines()
        .map(|line| format!("{margin}{line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn local_time(at: Timestamp) -> impl Display {
    at.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S")
}

pub struct Took(pub SignedDuration);

impl Display for Took {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.as_secs_f64().max(0.0) {
            seconds if seconds < 0.01 => write!(f, "{:.1}ms", seconds * 1e3),
            seconds if seconds < 1.0 => write!(f, "{:.0}ms", seconds * 1e3),
            seconds if seconds < 60.0 => write!(f, "{seconds:.1}s"),
            _ => write!(f, "{:#}", SignedDuration::from_secs(self.0.as_secs())),
        }
    }
}

/// `✓ planner draft with order = "W-1"  python 12ms`
pub fn activation(activation: &Activation, ended: Timestamp) -> String {
    let Activation {
        entity, call, animator, attempt, status, outcome, started, reason, cost, ..
    } = activation;
    let (mark, verdict) = match outcome {
        Outcome::Ok => (styled(GOOD, "✓"), String::new()),
        Outcome::Failed | Outcome::Gate | Outcome::Timeout => {
            (styled(BAD, "✗"), styled(BAD, format!(" {outcome}, status {status}")))
        }
        Outcome::Cancelled | Outcome::Interrupted => {
            (styled(NOTABLE, "■"), styled(NOTABLE, format!(" {outcome}")))
        }
    };
    let verdict =
        verdict + &reason.as_ref().map(|reason| format!(": {}", plain(reason))).unwrap_or_default();
    let again = if *attempt > 1 { format!(" attempt {attempt}") } else { String::new() };
    let cost = cost.map(|cost| format!(" {cost}")).unwrap_or_default();
    let how =
        styled(DIM, format!("{animator} {}{cost}{again}", Took(ended.duration_since(*started))));
    format!(
        "{mark} {} {}  {how}{verdict}",
        styled(NAME, entity),
        plain(&call.clipped().to_string())
    )
}

/// `planner do draft with order = "W-1"`
pub fn chirp(chirp: &Chirp) -> String {
    format!("{} do {}", styled(NAME, &chirp.entity), plain(&chirp.call.clipped().to_string()))
}

/// `m quiet, due at … (run 4d7ecbf2)`
pub fn timer(Waiting { entity, call, run, due, .. }: &Waiting) -> String {
    let due = due.map(|due| format!(", due at {}", local_time(due))).unwrap_or_default();
    format!("{} {}{due} (run {})", styled(NAME, entity), plain(&call.to_string()), run.short())
}

/// One object a line. JSON has no styles to take out.
/// A call to another garden, and where it is.
pub fn away(AwayCall { run, entity, call, place, .. }: &AwayCall) -> String {
    let call = chirp(&Chirp { entity: entity.clone(), call: call.clone() });
    format!("{call} (run {}), {place}", run.short())
}

pub fn json_lines(objects: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
    let mut text = Vec::new();
    for object in objects {
        serde_json::to_writer(&mut text, &object)?;
        text.push(b'\n');
    }
    Ok(io::stdout().write_all(&text).map_err(Closed)?)
}

pub fn args_json(args: &Args, root: &Path) -> Json {
    args.iter().map(|(name, value)| (name.clone(), json!(value.resolve(root)))).collect()
}

pub fn chirp_json(chirp: &Chirp, root: &Path) -> Json {
    json!({ "entity": chirp.entity, "method": chirp.call.method, "args": args_json(&chirp.call.args, root) })
}

/// Data for a pipe or a file goes byte for byte. A terminal gets it plain, with its last line ended.
pub fn exactly(data: impl Read) -> Result<()> {
    let mut data = BufReader::new(data);
    if !io::stdout().is_terminal() {
        let copied = io::copy(&mut data, &mut io::stdout().lock());
        return Ok(copied.and_then(|_| io::stdout().flush()).map_err(Closed)?);
    }
    data.split(b'\n').try_for_each(|line| out(plain(&String::from_utf8_lossy(&line?))))
}
