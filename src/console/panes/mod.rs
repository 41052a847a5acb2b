//! A file for each pane and dialog. They read the state and write to a buffer.

pub mod chirp;
pub mod entities;
pub mod footer;
mod frame;
pub mod header;
pub mod help;
pub mod hopper;
pub mod inbox;
pub mod inspector;
pub mod quit;
pub mod timeline;
