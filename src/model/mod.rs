//! Plain data that every layer shares. Imports nothing else from the crate.

mod address;
mod agent;
mod ask;
mod cost;
mod delivery;
mod diagnostic;
mod diff;
mod digest;
mod finished;
pub mod folder;
mod frame;
mod graph;
mod history;
mod id;
mod item;
mod ledger;
mod letter;
mod message;
mod name;
mod named;
mod record;
mod renames;
mod reply;
mod text;
mod trip;
mod value;
pub mod wake;

pub use address::{Address, GardenName, Worker};
pub use agent::{AgentEvent, Persistence};
pub use ask::{Ask, AskKind, Limit};
pub use cost::{Budget, Cost, Price, Spent, Tokens};
pub use delivery::Delivered;
pub use diagnostic::{Diagnostic, Place, Severity};
pub use diff::{Fate, FileDiff};
pub use digest::Digest;
pub use finished::Finished;
pub use frame::{Arrival, Conducted, Frame, Return, ReturnTo, Slot, Wreck};
pub use graph::GraphNode;
pub use history::{
    Activation, Animator, Captured, Ending, Hop, HopKind, Moment, Outcome, RunEnd, Seq, Stream,
    Total,
};
pub use id::{ActivationId, AskId, FrameId, LetterId, MessageId, RunId, WorkerId};
pub use item::{Item, ItemKey, Mark, MethodText, Run};
pub use ledger::{Account, Ledger, Period};
pub use letter::{Bill, Content, Letter, RemoteCall, Returned, Way};
pub use message::{Answer, Attempt, Body, Caller, Held, Message, Resume, Stage};
pub use name::{EntityName, GardenPath, fold};
pub use named::Named;
pub use record::{Change, Detail, Edit, FileEffect, Former, Record};
pub use renames::{Name, Renames};
pub use reply::{Bindings, Failure, Reply};
pub use text::{count, json_fault, last_lines, lookalike, plain_text, unmarked};
pub use trip::{Need, Remote, Terms, Ticket, Trip, Visit};
pub use value::{Args, Call, Chirp, Piece, Value, clip};

/// The title of the part of a brief that says what to do now.
pub const BRIEF_TASK: &str = "This segment";

/// The version of the journal and of the files in `hopper/`, `inbox/` and `waiting/`.
pub const FORMAT: u32 = 1;

/// The environment variable with every webhook's secret. With `_NAME` after it, with one's.
pub const HOOK_SECRET: &str = "GARDEN_HOOK_SECRET";

/// The environment variables that say who a garden is to a NATS server.
pub const NATS_SECRETS: [&str; 7] = [
    "NATS_USER",
    "NATS_PASSWORD",
    "NATS_TOKEN",
    "NATS_CREDS",
    "NATS_NKEY",
    "NATS_CERT",
    "NATS_KEY",
];

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The limits that `docs/` states.
pub mod limit {
    pub const PROGRAM_BYTES: usize = 8 << 20;
    /// A message, or the `.text` of a result.
    pub const MESSAGE_BYTES: usize = 16 << 20;
    /// All the values that a step is given, and again all that it sends and writes. With every
    /// character escaped, its record still fits in a row of the journal.
    pub const STEP_BYTES: usize = 128 << 20;
    /// What a message counts towards that, besides its arguments.
    pub const ENVELOPE_BYTES: usize = 256;
    pub const OUTPUT_BYTES: u64 = 1 << 30;
    pub const CALL_DEPTH: u32 = 10_000;
    /// The files that go with a call to another garden. Together they are held to `OUTPUT_BYTES`.
    pub const LETTER_FILES: usize = 256;
    pub const FOR_EACH_ITEMS: usize = 100_000;
    /// Text up to this size is stored inside records. Longer text is stored once, in a file.
    pub const INLINE_BYTES: usize = 8 << 10;
}
