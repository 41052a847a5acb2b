//! `garden fork`

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde_json::{Value as Json, json};

use super::context::interruption;
use super::print::{self, BOLD, NAME, count, plain, styled};
use super::{Context, Exit};
use crate::client::{self, Forked, Options, Purpose, Role, Start};

/// How many files of a kind the terminal is told of.
const LISTED: usize = 6;

#[derive(Args)]
pub struct Fork {
    /// The activation that the fork will stand just before, as `garden log` lists it
    id: String,
    /// A new or empty folder outside the garden
    dir: PathBuf,
    /// Work in NEW wherever the original works in OLD, a folder outside the garden
    #[arg(long, value_name = "OLD=NEW", value_parser = remap)]
    workdir: Vec<(PathBuf, PathBuf)>,
}

fn remap(text: &str) -> Result<(PathBuf, PathBuf), &'static str> {
    let halves = text.split_once('=').filter(|(old, new)| !old.is_empty() && !new.is_empty());
    halves.map(|(old, new)| (old.into(), new.into())).ok_or("write it as OLD=NEW")
}

impl Fork {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let options = Options::new(context.root()?, Role::Errand, Start::Paused)?;
        let options = Options { purpose: Purpose::History, ..options };
        let interrupted = interruption()?;
        let forked = tokio::select! {
            forked = client::fork(&options, &self.id, &self.dir, &self.workdir) => forked?,
            () = interrupted => {
                print::note("Stopped. No fork was made.");
                return Ok(Exit::Interrupted);
            }
        };
        if context.json { print::out(as_json(&forked)) } else { print::lines(report(&forked)) }?;
        Ok(Exit::Done)
    }
}

fn as_json(forked: &Forked) -> Json {
    let copied = |only_changed: bool| -> Json {
        let files = forked.copied.iter().filter(|(_, has_changed)| *has_changed || !only_changed);
        files.map(|(name, _)| name.to_string_lossy()).collect()
    };
    let left_out = forked.left_out.iter();
    let left_out =
        left_out.map(|(name, why)| json!({ "name": name.to_string_lossy(), "reason": why }));
    json!({
        "root": forked.root, "id": forked.point.id, "entity": forked.entity,
        "method": forked.call.method, "messages": forked.messages, "decisions": forked.decisions,
        "restored": forked.restored, "doubtful": forked.doubtful, "copied": copied(false),
        "changed_since": copied(true), "left_out": left_out.collect::<Json>(),
    })
}

fn report(forked: &Forked) -> Vec<String> {
    let Forked { root, point, entity, call, .. } = forked;
    let mut lines = vec![
        format!(
            "Forked just before {} {} ({}).",
            styled(NAME, entity),
            plain(&call.method),
            point.id.short()
        ),
        format!(
            "Waiting there: {} and {}.",
            count(forked.messages, "message", "messages"),
            count(forked.decisions, "decision", "decisions")
        ),
    ];
    let (changed, same): (Vec<_>, Vec<_>) = forked.copied.iter().partition(|(_, is_new)| *is_new);
    let names = |mut files: Vec<&(PathBuf, bool)>| {
        files.sort_by_key(|(name, _)| is_hidden(name));
        files.into_iter().map(|(name, _)| name.display().to_string()).collect::<Vec<_>>()
    };
    let left_out = forked.left_out.iter().map(|(name, why)| format!("{}: {why}", name.display()));
    lines.extend(list("Written through effects, and put back as they were", &forked.restored));
    lines.extend(list("Also changed in other ways, so perhaps not as they were", &forked.doubtful));
    lines.extend(list("Changed since then, and copied as they are now", &names(changed)));
    lines.extend(list("Not changed since then, and copied", &names(same)));
    lines.extend(list("Left out", &left_out.collect::<Vec<_>>()));
    let root = root.to_string_lossy();
    let root = shlex::try_quote(&root).unwrap_or_default();
    lines.push(format!(
        "\nTo open it, paused:\n  {}",
        styled(BOLD, format_args!("garden -C {root}"))
    ));
    lines
}

fn is_hidden(name: &Path) -> bool {
    name.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn list(title: &str, files: &[impl Display]) -> Option<String> {
    files.first()?;
    let names = files.iter().take(LISTED).map(|name| format!("\n  {}", plain(&name.to_string())));
    let more = files.len().checked_sub(LISTED).filter(|more| *more > 0);
    let more = more.map(|more| format!("\n  and {more} more, which --json lists"));
    Some(format!("\n{}{}", styled(BOLD, title), names.chain(more).collect::<String>()))
}
