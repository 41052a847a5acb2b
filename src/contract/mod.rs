//! OpenProse's Contract Markdown, compiled to methods. Does no I/O and reads no clock.
//!
//! Files are read into a [`Library`] of components. Each component that can run has a [`Plan`],
//! which goes into the text of its `run` method, so that a call finishes in the plan that it began
//! with. The engine sends the calls that a plan's machine asks for, and gives it their returns.

mod component;
mod link;
pub mod lower;
mod machine;
pub mod manifest;
mod plan;
pub mod reactor;
mod read;
mod refusal;
mod report;
mod script;
pub mod standing;
mod turn;

pub use component::{Component, Kind, Library, Persistence, Service, Tool};
pub use machine::{Machine, TEST_FAILED};
pub use plan::{Callee, Course, Node, Plan, Port, Script, Source, Way};
use refusal::Refusal;
pub use report::Selection;
pub use standing::Standing;
pub use turn::{CallKey, Errand, Fault, Request, Returned, Turn, Writing};
