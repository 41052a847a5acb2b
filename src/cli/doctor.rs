//! `garden doctor`

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::{join, join_all};
use serde::Serialize;
use serde_json::json;
use tokio::process::Command;
use tokio::time::timeout;

use super::print::{self, DIM, GOOD, NAME, NOTABLE, styled};
use super::{Context, Exit};
use crate::client::{AGENT_PROGRAMS, AgentProgram, Layer, confinement};

/// For each probe. A program on Node can take seconds to say its version.
const PATIENCE: Duration = Duration::from_secs(15);

struct Tool {
    name: &'static str,
    /// The first of these that works is the one that steps use.
    programs: &'static [&'static str],
    /// The arguments that make it print its version, and fail if it will not do.
    probe: &'static [&'static str],
    if_absent: &'static str,
}

const VERSION: &[&str] = &["--version"];
const PYTHON_VERSION: &str =
    "import sys; print(sys.version.split()[0]); sys.exit(sys.version_info < (3, 9))";

const TOOLS: [Tool; 5] = [
    Tool {
        name: "python",
        programs: &["python3", "python"],
        probe: &["-Sc", PYTHON_VERSION],
        if_absent: "Python insets cannot run: install Python 3.9 or newer",
    },
    Tool {
        name: "sh",
        programs: &["sh"],
        probe: &["-c", ":"],
        if_absent: "shell insets, `run` gates and your own animators cannot run",
    },
    Tool { name: "bash", programs: &["bash"], probe: VERSION, if_absent: "bash insets cannot run" },
    Tool {
        name: "git",
        programs: &["git"],
        probe: VERSION,
        if_absent: "`worktree` cannot be used",
    },
    Tool {
        name: "gh",
        programs: &["gh"],
        probe: VERSION,
        if_absent: "the sample's factory cannot open pull requests",
    },
];

#[derive(Default, Serialize)]
struct Finding {
    name: &'static str,
    /// It is there, and it works.
    available: bool,
    path: Option<String>,
    version: Option<String>,
    /// The variable or file that seems to hold an agent's.
    credentials: Option<String>,
    /// What to do, or what follows from its absence.
    advice: Option<String>,
}

pub async fn doctor(context: &Context) -> Result<Exit> {
    let programs = join(join_all(TOOLS.iter().map(tool)), join_all(AGENT_PROGRAMS.map(agent)));
    let layers = timeout(PATIENCE, tokio::task::spawn_blocking(confinement));
    let ((tools, agents), layers) = join(programs, layers).await;
    let layers =
        layers.map_err(|_| anyhow::anyhow!("the probe of confinement does not answer"))??;
    let layers = layers.layers().into_iter().map(layer).collect();
    let groups = [("Programs", tools), ("Agents", agents), ("Confinement", layers)];
    if context.json {
        print::lines(groups.iter().flat_map(|(_, findings)| findings).map(|found| json!(found)))?;
    } else {
        let groups = groups.map(|(title, findings)| {
            format!("{title}\n{}", findings.iter().map(describe).collect::<Vec<_>>().join("\n"))
        });
        print::out(groups.join("\n\n"))?;
    }
    Ok(Exit::Done)
}

async fn tool(tool: &Tool) -> Finding {
    let found = probe(tool.name, tool.programs, tool.probe).await;
    Finding { advice: (!found.available).then(|| tool.if_absent.into()), ..found }
}

async fn agent(program: &AgentProgram) -> Finding {
    let found = probe(program.name, &[program.name], VERSION).await;
    let credentials = program.credentials();
    let advice = match (found.available, &credentials) {
        (false, _) => Some(format!("to install it, run `{}`", program.install())),
        (true, None) => {
            Some(format!("no credentials were seen; if it has none, {}", program.login))
        }
        (true, Some(_)) => None,
    };
    Finding { credentials, advice, ..found }
}

async fn probe(name: &'static str, programs: &[&str], arguments: &[&str]) -> Finding {
    let paths: Vec<PathBuf> = programs.iter().flat_map(which::which).collect();
    let shown = |path: &PathBuf| path.display().to_string();
    for path in &paths {
        if let Some(printed) = output(path, arguments).await {
            let version = version_in(&printed).map(String::from);
            let path = Some(shown(path));
            return Finding { name, available: true, path, version, ..Finding::default() };
        }
    }
    Finding { name, path: paths.first().map(shown), ..Finding::default() }
}

/// `None` if it fails or hangs.
async fn output(program: &Path, arguments: &[&str]) -> Option<String> {
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::null()).kill_on_drop(true);
    let output = timeout(PATIENCE, command.output()).await.ok()?.ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into())
}

fn version_in(printed: &str) -> Option<&str> {
    let mut words =
        printed.split(|character: char| !character.is_ascii_digit() && character != '.');
    words.find(|word| word.trim_matches('.').contains('.'))
}

fn layer(Layer { name, available, version, path, if_absent }: Layer) -> Finding {
    let path = path.map(|path| path.display().to_string());
    let advice = (!available).then(|| if_absent.into());
    Finding { name, available, path, version, credentials: None, advice }
}

fn describe(Finding { name, available, path, version, credentials, advice }: &Finding) -> String {
    let (mark, state) = match (available, path) {
        (true, _) => (styled(GOOD, "✓"), version.as_deref().unwrap_or_default()),
        (false, Some(_)) => (styled(NOTABLE, "✗"), "unusable"),
        (false, None) => (styled(NOTABLE, "✗"), "missing"),
    };
    let name = styled(NAME, format_args!("{name:10}"));
    let path = path.iter().map(|path| styled(DIM, path));
    let credentials =
        credentials.as_ref().map(|place| format!("credentials appear to be in {place}"));
    let notes = credentials.iter().filter(|_| *available).chain(advice);
    let notes = notes.map(|note| format!("\n{}", print::indented(note, "      ")));
    let row: String = [format!("  {mark} {name}  {state:8}  ")].into_iter().chain(path).collect();
    [row.trim_end().to_owned()].into_iter().chain(notes).collect()
}
