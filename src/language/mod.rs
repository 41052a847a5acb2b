//! PROMPTRAN: parsing, checking, filling in and briefs. Does no I/O and reads no clock.
//!
//! A file is read in stages. `markdown` says what each line is, `outline` finds the methods,
//! `layout` cuts each at its statements, `binder` ties moustaches to names, and `check` compares
//! calls with signatures. Values are filled in only after all that, by `scope` and `perform`.

mod agent;
mod amount;
mod animators;
mod apply;
mod binder;
mod brief;
mod check;
pub mod code;
mod condition;
mod config;
pub(crate) mod cursor;
mod deferred;
mod directory;
mod entity;
mod fault;
mod field;
mod forecast;
mod garden;
mod gate;
mod gate_lines;
mod generated;
mod haves;
mod idle;
mod json;
mod layout;
pub(crate) mod line;
pub(crate) mod markdown;
mod message;
mod method;
mod misspelt;
mod moustache;
mod near_miss;
mod operand;
mod outline;
mod passage;
mod pattern;
mod perform;
mod reading;
mod render;
mod scope;
mod segment;
mod setting;
mod settings;
mod signature;
mod slip;
pub(crate) mod source;
pub(crate) mod spelling;
mod statement;
mod suggestion;
mod template;
#[cfg(test)]
mod tests;
mod unfilled;
mod workdir;
mod wrapped;

pub use agent::{Agent, OwnAnimator, OwnAnimators, Protocol};
pub use amount::Number;
pub use animators::every_animator;
pub use brief::{BriefParts, brief};
pub use deferred::Deferred;
pub use entity::{Entity, Target};
pub use fault::Fault;
pub use garden::{AgentSegment, Garden};
pub use gate::{Check, Gate, Output, Test};
pub use generated::{Contract, Generated, Judge, Need};
pub use json::{last_json_inset, text_of, unfenced};
pub use message::parse_message;
pub use method::{Method, Trigger};
pub use moustache::{Found, Moustache, Names, Origin, Part, Suffix, Template, is_name_character};
pub use operand::unquoted;
pub use passage::fenced;
pub use perform::Performed;
pub use reading::Reading;
pub use render::render;
pub use scope::Scope;
pub use segment::Segment;
pub use settings::{CallBudget, Limits, OnFailure, Settings, Worktree};
pub use source::{EntitySource, GardenSource, SourceFile};
pub use spelling::{listed, quoted};
pub use statement::Statement;
pub use suggestion::suggestion_in;
