//! `garden run`

use std::fs::File;
use std::path::Path;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use serde_json::json;

use super::chirp::Message;
use super::context::interruption;
use super::print::{self, BAD, styled};
use super::progress::Progress;
use super::{Context, Exit, inbox};
use crate::client::{self, Broken, Role, Session, Start, read_text};
use crate::model::{self, EntityName, RunId, folder, limit};
use crate::protocol::request::{Begin, Pause, Settle, Status, Typed};
use crate::protocol::{Refusal, Rest, RestState, Waiting};

const NO_ENTITY: &str = "is no entity: a pattern cannot be run, an entity.md may have its name, and hidden \
    or git-ignored folders, dist/, state/, run folders and unused deps/ are not read; see `garden check`";

#[derive(Args)]
pub struct Run {
    /// The entity to send a message to first, or a FILE.prose.md to run with NAME=VALUE…
    entity: Option<String>,
    /// The message, as for `chirp`
    #[arg(value_name = "DO")]
    statement: Option<String>,
    /// Further arguments, as for `chirp`
    #[arg(value_name = "NAME=VALUE")]
    args: Vec<String>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

/// Where the command's own message has got to.
pub enum Errand {
    Unsent(Typed),
    Sent(RunId),
    None,
}

impl Run {
    pub async fn run(self, context: &Context) -> Result<Exit> {
        let Self { entity, statement, args, quiet } = self;
        let (root, message) = match (entity, statement) {
            (Some(file), first) if folder::is_contract(&file) => {
                let (root, path) = context.place_of(Path::new(&file))?;
                let contracts = client::contracts(&root)?;
                let (entity, _) = (contracts.iter().find(|(_, it)| it.file.as_str() == path))
                    .with_context(|| format!("{file} {NO_ENTITY}"))?;
                let message = call_of(entity, first.into_iter().chain(args).collect())?;
                (root, Some(message))
            }
            (Some(entity), Some(statement)) => {
                (context.root()?, Some(Message { entity, statement, args }.typed()?))
            }
            (Some(entity), None) => {
                bail!("give {entity} a message, as in 'do METHOD', or name a FILE.prose.md")
            }
            (None, _) => (context.root()?, None),
        };
        let mut errand = message.map_or(Errand::None, Errand::Unsent);
        let worked = work(context, &root, &mut errand, quiet).await?;
        worked.map_or_else(Ok, |rest| report(&rest, errand.run(), &root, context.json))
    }
}

/// The message that runs a contract.
pub fn call_of(entity: &EntityName, args: Vec<String>) -> Result<Typed> {
    Message { entity: entity.to_string(), statement: "do run".into(), args }.typed()
}

/// Works until there is rest. If it is cut short, says why, and gives the status to exit with.
pub async fn work(
    context: &Context,
    root: &Path,
    errand: &mut Errand,
    quiet: bool,
) -> Result<Result<Box<Rest>, Exit>> {
    // Paused at first, so that a message which is refused sets nothing else going.
    let options = context.options(root, Role::Worker, Start::Paused)?;
    let work = async |session: &mut Session| match settle(session, errand).await {
        Err(refusal) if errand.is_sent() => Err(refusal.of_repeatable()),
        settled => settled,
    };
    match client::outlast(&options, !quiet, interruption()?, work).await {
        Ok(Some(rest)) => Ok(Ok(rest)),
        Ok(None) => {
            print::note("Stopped. Nothing is lost: `garden run` goes on from here.");
            Ok(Err(Exit::Interrupted))
        }
        Err(Broken::Stopping(error)) if errand.is_sent() => {
            Ok(Err(print::failure(&error, Exit::Failed)))
        }
        Err(broken) => Err(broken.into()),
    }
}

impl Errand {
    fn is_sent(&self) -> bool {
        !matches!(self, Self::Unsent(_))
    }

    pub fn run(&self) -> Option<RunId> {
        match self {
            Self::Sent(run) => Some(*run),
            Self::Unsent(_) | Self::None => None,
        }
    }
}

async fn settle(session: &mut Session, errand: &mut Errand) -> Result<Box<Rest>, Refusal> {
    let client = session.client.clone();
    let mut progress = Progress::new(&client, session.events()).await?;
    progress.awaits_timers = true;
    if let Errand::Unsent(message) = errand {
        *errand = Errand::Sent(client.ask(Begin(message.clone())).await?.run);
    }
    progress.own = errand.run();
    match session.attached_to() {
        None => client.ask(Pause(false)).await?,
        Some(pid) => {
            progress.only = errand.run();
            let status = client.ask(Status).await?;
            if status.awaits_first_run {
                client.ask(Pause(false)).await?;
            } else if status.paused {
                print::note(format_args!(
                    "The garden is paused in process {pid}. Waiting for it to go on."
                ));
            }
        }
    }
    let whole_garden = session.attached_to().is_none();
    progress.during(client.ask(Settle { run: errand.run(), whole_garden })).await
}

pub fn exit(rest: &Rest) -> Exit {
    match rest.state() {
        RestState::Cancelled | RestState::Failed | RestState::Held => Exit::Failed,
        RestState::Undecided => Exit::Undecided,
        RestState::Done => Exit::Done,
    }
}

fn report(rest: &Rest, run: Option<RunId>, root: &Path, json: bool) -> Result<Exit> {
    let (exit, folder) = (exit(rest), run.and_then(|run| client::run_folder(root, run)));
    explain(rest, run.is_some());
    folder.iter().for_each(|it| print::note(format_args!("The run's folder is {}", it.display())));
    let file =
        rest.reply.as_ref().and_then(|reply| reply.file.as_ref()).map(|file| file.under(root));
    let printed = if json {
        let text = file.as_deref().and_then(|file| read_text(file, limit::MESSAGE_BYTES).ok());
        let failures =
            rest.failures.iter().map(|(run, failure)| json!({ "run": run, "failure": failure }));
        let decisions = rest.decisions.iter().map(|decision| decision.id);
        print::out(json!({
            "run": run, "state": rest.state(), "reply": text, "reply_file": file, "folder": folder,
            "failures": failures.collect::<Vec<_>>(), "decisions": decisions.collect::<Vec<_>>(),
        }))
    } else {
        file.map_or(Ok(()), |file| {
            print::exactly(
                File::open(&file)
                    .with_context(|| format!("cannot read the reply {}", file.display()))?,
            )
        })
    };
    // How the run went matters more than whether anybody read to the end.
    if exit == Exit::Done { printed.map(|()| exit) } else { Ok(exit) }
}

/// Says on standard error what a person has to do next.
pub fn explain(rest: &Rest, is_own_run: bool) {
    let notices = rest
        .notices
        .iter()
        .filter(|notice| !notice.failure && (is_own_run || notice.suggests.is_some()));
    let open: Vec<_> = rest.decisions.iter().chain(notices).collect();
    const SHOWN: usize = 10;
    open.iter().take(SHOWN).for_each(|ask| print::note(format_args!("\n{}", inbox::describe(ask))));
    if open.len() > SHOWN {
        print::note(format_args!("\n`garden inbox` lists {} more.", open.len() - SHOWN));
    }
    if !rest.held.is_empty() {
        rest.held.iter().for_each(|problem| print::note(print::diagnostic(problem)));
        print::note("Messages are held until this is mended. Then `garden run` goes on.");
    }
    if let Some(Waiting { entity, call, run, .. }) = rest.on_hold.first() {
        print::note(format_args!(
            "A person has held {}{}. Release it from the hopper of {entity} in the console \
             (`garden`), or end its run with `garden cancel {}`.",
            print::chirp(&model::Chirp { entity: entity.clone(), call: call.clone() }),
            match rest.on_hold.len() - 1 {
                0 => String::new(),
                more => format!(", and {more} more"),
            },
            run.short(),
        ));
    }
    for (run, failure) in &rest.failures {
        let can_be_retried = failure.method != model::Message::UNREADABLE;
        let (run, failure) = (run.short(), print::plain(&failure.to_string()));
        print::note(format_args!("\n{} {failure}", styled(BAD, format_args!("run {run}:"))));
        if can_be_retried {
            print::note(format_args!("`garden retry {run}` takes it up again from there."));
        }
    }
    if rest.outbox > 0 {
        let letters = print::count(
            rest.outbox,
            "letter to another garden waits",
            "letters to other gardens wait",
        );
        print::note(format_args!("{letters} in the outbox; `garden status` says more."));
    }
    if rest.cancelled {
        print::note(styled(BAD, "The run was cancelled."));
    }
}
