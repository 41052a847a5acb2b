//! A file for each pane and dialog. They read the state and write to a buffer.

pub mod chirp;
pub mod confirm;
pub mod entities;
pub mod find;
pub mod footer;
pub mod form;
mod frame;
pub mod header;
pub mod hopper;
pub mod inbox;
pub mod inspector;
pub mod next;
pub mod picker;
pub mod quit;
pub mod reader;
mod tabs;
pub mod timeline;
