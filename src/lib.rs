//! A durable engine and terminal console for PROMPTRAN programs.
//!
//! `docs/architecture.md` describes how the modules fit together.

pub mod animate;
pub mod cli;
pub mod client;
pub mod console;
pub mod contract;
pub mod engine;
pub mod language;
pub mod model;
pub mod process;
pub mod protocol;
pub mod runtime;
pub mod store;
pub mod workspace;
