//! The `garden` command: a file for each subcommand, all of them clients of the runtime.

mod answer;
mod brief;
mod cancel;
mod check;
mod chirp;
mod compile;
mod completions;
mod conform;
mod context;
mod demo;
mod diffs;
mod doctor;
mod fork;
mod inbox;
mod init;
mod log;
mod man;
mod mcp;
mod new;
mod open;
mod print;
mod progress;
mod prune;
mod reassign;
mod retry;
mod run;
mod serve;
mod show;
mod status;
mod step;
mod test;
mod timeline;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use context::Context;

/// Orchestrates agents, scripts and people, and loses no work.
///
/// With no command, opens the console on the garden at or above the working folder.
#[derive(Parser)]
#[command(name = "garden", version, max_term_width = 100)]
#[command(after_help = format!("Exit status: {EXIT_STATUSES}"))]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    console: open::Open,
    #[command(flatten)]
    context: Context,
}

const EXIT_STATUSES: &str = "0 done; 1 a run failed, check or compile found errors, or conform a \
    difference; 2 refused, and nothing was sent; 3 at rest with a decision open; 130 interrupted.";

#[derive(Subcommand)]
enum Command {
    /// Open the console on a scratch copy of the sample garden, with a sprint started
    Demo(open::Open),
    /// Start a garden
    Init(init::Init),
    /// Start an entity
    New(new::New),
    /// Report every error in every entity, and run nothing
    Check,
    /// Wire contracts, and print or write their manifest
    Compile(compile::Compile),
    /// Show which interpreters, agents and means of confinement this machine has
    Doctor,
    /// Put a message in an entity's hopper
    Chirp(chirp::Chirp),
    /// Work until the garden is at rest; with a message or a contract, print its reply
    Run(run::Run),
    /// Run the contracts that are tests
    Test(test::Test),
    /// Work without a console, and stay up
    Serve(serve::Serve),
    /// Offer the methods as tools, by the Model Context Protocol on standard input and output
    Mcp(mcp::Mcp),
    /// Perform the oldest waiting activation
    Step(step::Step),
    /// Show each entity's state and hopper
    Status,
    /// List the activations that have finished
    Log(log::Log),
    /// Print the timeline of calls and returns, as text or as a Mermaid diagram
    Timeline(timeline::Timeline),
    /// Show one activation's brief, output and effects
    Show(show::Show),
    /// Print the brief that an animator would get for a message
    Brief(chirp::Message),
    /// List the open decisions and notices
    Inbox,
    /// Answer a decision, or act on a notice
    Answer(answer::Answer),
    /// End a run and its processes
    Cancel(cancel::Cancel),
    /// Take a failed run up again where it failed
    Retry(retry::Retry),
    /// Give up on a worker of another garden, and send the calls that it had again
    Reassign(reassign::Reassign),
    /// Make a new garden, as this one stood just before an activation
    Fork(fork::Fork),
    /// Run a message under several animators, in scratch copies, and compare what they do
    Conform(conform::Conform),
    /// Drop the history and replies of finished runs
    Prune(prune::Prune),
    /// Print a script that completes commands and flags in your shell
    Completions(completions::Completions),
    /// Print the manual page; read it with `garden man | man -l -`
    Man,
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Done = 0,
    Failed = 1,
    Refused = 2,
    Undecided = 3,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let exit = runtime.map_err(Into::into).and_then(|runtime| {
        let exit = runtime.block_on(dispatch(arguments));
        // A read of standard input cannot be called off, and may never end.
        runtime.shutdown_background();
        exit
    });
    let exit = exit.unwrap_or_else(|error| match error.downcast_ref::<print::Closed>() {
        // As in `garden log | head`.
        Some(print::Closed(cause)) if cause.kind() == ErrorKind::BrokenPipe => Exit::Done,
        Some(_) => print::failure(&error, Exit::Failed),
        // It may have been carried out, and a refusal promises that nothing was sent.
        None if matches!(error.downcast_ref(), Some(crate::protocol::Refusal::Lost)) => {
            print::failure(&error, Exit::Failed)
        }
        None => print::failure(&error, Exit::Refused),
    });
    // Last, so that neither the reply nor the garden's lock waits for a collector.
    if let Some(telemetry) = crate::client::Telemetry::from_env() {
        telemetry.flush();
        telemetry.warning().inspect(|warning| print::warning(warning));
    }
    ExitCode::from(exit as u8)
}

async fn dispatch(Arguments { command, console, context }: Arguments) -> Result<Exit> {
    let context = &context;
    let Some(command) = command else { return console.open(context).await };
    match command {
        Command::Demo(own) => demo::demo(own.or(console), context).await,
        _ if console != open::Open::default() => {
            anyhow::bail!("--paused and --theme are for the console: `garden`, or `garden demo`")
        }
        Command::Init(init) => init.run(context),
        Command::New(new) => new.run(context),
        Command::Check => check::check(context),
        Command::Compile(compile) => compile.run(context),
        Command::Doctor => doctor::doctor(context).await,
        Command::Chirp(chirp) => chirp.run(context).await,
        Command::Run(run) => run.run(context).await,
        Command::Test(test) => test.run(context).await,
        Command::Serve(serve) => serve.run(context).await,
        Command::Mcp(mcp) => mcp.run(context).await,
        Command::Step(step) => step.run(context).await,
        Command::Status => status::status(context).await,
        Command::Log(log) => log.run(context).await,
        Command::Timeline(timeline) => timeline.run(context).await,
        Command::Show(show) => show.run(context).await,
        Command::Brief(message) => brief::brief(message, context).await,
        Command::Inbox => inbox::inbox(context).await,
        Command::Answer(answer) => answer.run(context).await,
        Command::Cancel(cancel) => cancel.run(context).await,
        Command::Retry(retry) => retry.run(context).await,
        Command::Conform(conform) => conform.run(context).await,
        Command::Prune(prune) => prune.run(context).await,
        Command::Reassign(reassign) => reassign.run(context).await,
        Command::Fork(fork) => fork.run(context).await,
        Command::Completions(completions) => completions.run(),
        Command::Man => man::man(),
    }
}
