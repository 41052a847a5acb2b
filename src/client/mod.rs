//! The way to a runtime, in this process or in another.

mod link;

pub use link::{Client, Envelope, Events};
