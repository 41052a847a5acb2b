#![doc = include_str!("../docs/library.md")]
#![doc = concat!("\n## The example\n\n```no_run\n", include_str!("../docs/examples/embed.rs"), "```")]
#![cfg_attr(not(feature = "internals"), warn(missing_docs))]

mod animate;
mod cli;
mod client;
mod console;
mod contract;
mod embed;
mod engine;
mod language;
mod link;
mod mcp;
mod model;
mod process;
mod protocol;
mod runtime;
mod store;
mod telemetry;
mod workspace;

use std::process::ExitCode;

pub use embed::{
    Animators, Decision, Error, Garden, Message, Outcome, Output, Program, RunId, Step, StepError,
};

/// The `garden` command, with this process's arguments.
pub fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    // A keeper starts with every worker, so it skips the command line and the async runtime.
    if args.next().is_some_and(|command| command == process::KEEP) {
        return process::keep(args);
    }
    cli::main()
}

/// For the crate's own tests and fuzzers.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! expose {
        ($($module:ident),*) => { $(pub mod $module { pub use crate::$module::*; })* };
    }
    expose!(animate, client, console, language, model, process, protocol, store);
}
