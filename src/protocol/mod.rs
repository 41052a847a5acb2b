//! The one interface to a runtime: requests in, events out. Everything here crosses the socket as
//! JSON, so a client is the same whether the runtime is in its process or in another.

mod debug;
mod event;
mod link;
mod menu;
pub mod request;
mod rest;
mod rows;
mod view;
pub mod wire;

pub use debug::*;
pub use event::{Event, Events};
pub use link::{AwayCall, LinkState, LinkView, Whereabouts};
pub use menu::*;
pub use request::{Envelope, Question, Refusal, Request, Respond, Response};
pub use rest::{Rest, RestState};
pub use rows::{Row, Rows, Table};
pub use view::*;
