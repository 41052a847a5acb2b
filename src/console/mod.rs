//! The terminal console.
//!
//! There is one `State`. Each `Message` goes through `update`, which may give `Command`s, and
//! `view` draws the state without changing it. Input and output are left to `session`, and to
//! what it calls to carry the commands out.

mod actions;
mod config;
mod editor;
mod errand;
mod files;
mod layout;
mod message;
mod pages;
mod panes;
mod pull;
mod session;
mod sibling;
mod state;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
pub mod theme;
pub mod timeline;
mod update;
mod view;

pub use session::run;

pub struct Options {
    /// The runtime belongs to another process, so quitting leaves it running and asks nothing.
    pub attached: bool,
    pub theme: Option<String>,
    /// A line to show until the first key.
    pub greeting: Option<String>,
}

/// Finds a mistake in the theme or the keys before any work has started.
pub fn check_config(theme: Option<&str>) -> anyhow::Result<()> {
    theme::Theme::chosen(theme)?;
    actions::Keymap::users().map(drop)
}
