//! PROMPTRAN: parsing, checking, filling in and briefs. Does no I/O and reads no clock.

pub mod code;
mod fault;
mod moustache;
mod program;
mod scope;
mod settings;

pub use fault::Fault;
pub use moustache::{Found, Moustache, Names, Origin, Part, Suffix, Template};
pub use program::*;
pub use scope::Scope;
pub use settings::{OnFailure, Settings};
