//! `garden test`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use serde_json::json;

use super::print::{self, BAD, GOOD, NOTABLE, count, styled};
use super::run::{self, Errand};
use super::{Context, Exit};
use crate::client::{self, Role, Session, Start, TEST_FAILED};
use crate::model::{EntityName, RunId};
use crate::protocol::Refusal;
use crate::protocol::request::Cancel;

#[derive(Args)]
pub struct Test {
    /// Tests, or folders of them. With none, all that are outside deps/
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

impl Test {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let (root, tests) = self.chosen(context)?;
        let mut exits = Vec::new();
        for test in &tests {
            exits.push(one(context, &root, test, self.quiet).await?);
            if exits.last() == Some(&Exit::Interrupted) {
                return Ok(Exit::Interrupted);
            }
        }
        if !context.json {
            let passed = exits.iter().filter(|exit| **exit == Exit::Done).count();
            print::out(format_args!("{passed} of {} passed", count(tests.len(), "test", "tests")))?;
        }
        let worst = [Exit::Failed, Exit::Undecided].into_iter().find(|exit| exits.contains(exit));
        Ok(worst.unwrap_or(Exit::Done))
    }

    fn chosen(&self, context: &Context) -> Result<(PathBuf, Vec<EntityName>)> {
        let places = self.files.iter().map(|file| context.place_of(file));
        let places = places.collect::<Result<Vec<_>>>()?;
        let root = places.first().map_or_else(|| context.root(), |(root, _)| Ok(root.clone()))?;
        let mut tests = client::contracts(&root)?;
        tests.retain(|(_, contract)| contract.is_test);
        let is_in = |path: &str, file: &str| Path::new(file).starts_with(path);
        for ((own_root, path), file) in places.iter().zip(&self.files) {
            ensure!(*own_root == root, "{} is not in {}", file.display(), root.display());
            let has_one = tests.iter().any(|(_, test)| is_in(path, test.file.as_str()));
            ensure!(has_one, "{} has no contract with `kind: test`", file.display());
        }
        tests.retain(|(_, test)| {
            places.is_empty() || places.iter().any(|(_, path)| is_in(path, test.file.as_str()))
        });
        ensure!(!tests.is_empty(), "{} has no contract with `kind: test`", root.display());
        Ok((root, tests.into_iter().map(|(name, _)| name).collect()))
    }
}

async fn one(context: &Context, root: &Path, test: &EntityName, quiet: bool) -> Result<Exit> {
    let mut errand = Errand::Unsent(run::call_of(test, Vec::new())?);
    let (exit, why) = match run::work(context, root, &mut errand, quiet).await {
        Ok(Err(exit)) => return Ok(exit),
        Ok(Ok(rest)) => match (rest.failures.first(), run::exit(&rest)) {
            (Some((run, failure)), _) if failure.reason.starts_with(TEST_FAILED) => {
                close(context, root, *run).await?;
                (Exit::Failed, Some(failure.reason.clone()))
            }
            (failure, exit) => {
                run::explain(&rest, true);
                (exit, failure.map(|(_, failure)| failure.reason.clone()))
            }
        },
        Err(error) if error.is::<Refusal>() => (Exit::Failed, Some(error.to_string())),
        Err(error) => bail!(error),
    };
    let (style, state) = match exit {
        Exit::Done => (GOOD, "pass"),
        Exit::Undecided => (NOTABLE, "undecided"),
        _ => (BAD, "fail"),
    };
    let (run, folder) = (errand.run(), errand.run().and_then(|run| client::run_folder(root, run)));
    if context.json {
        print::out(
            json!({ "test": test, "state": state, "run": run, "folder": folder, "reason": why }),
        )?;
    } else {
        let folder = folder.map(|it| format!("  ({})", it.display())).unwrap_or_default();
        let heading = format!("{} {test}{folder}", styled(style, state.to_uppercase()));
        let why = print::plain(&why.unwrap_or_default());
        print::lines([heading].into_iter().chain(why.lines().map(|line| format!("  {line}"))))?;
    }
    Ok(exit)
}

/// A verdict is an answer, and leaves nothing to retry.
async fn close(context: &Context, root: &Path, run: RunId) -> Result<()> {
    let session =
        Session::open(&context.options(root, Role::Errand, Start::Paused)?, false).await?;
    let cancelled = session.client.ask(Cancel { run: run.to_string() }).await;
    session.close().await?;
    Ok(cancelled.map(drop)?)
}
