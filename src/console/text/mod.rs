//! Turning text that anyone may have written into lines that are safe to draw.

pub mod ansi;
pub mod code;
pub mod diff;
mod fit;
pub mod markdown;
pub mod rails;
pub mod transcript;
pub mod words;

pub use fit::{clean, fit, hang, is_unsafe, paragraphs, wrap};
