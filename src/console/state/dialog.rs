//! What can lie over the panes.

use std::path::PathBuf;

use ratatui_textarea::{TextArea, WrapMode};
use tokio::sync::oneshot;

use super::{Page, Picker, editor_of};
use crate::console::actions::Scope;
use crate::console::message::Errand;
use crate::console::sibling::Report;
use crate::model::{ActivationId, Chirp, MessageId};
use crate::protocol::NamedFile;

pub enum Dialog {
    Chirp,
    Picker(Box<Picker>),
    Form(Box<Form>),
    Confirm(Box<Confirm>),
    Reader(Box<Reader>),
    /// The file of this reader, which comes back afterwards.
    Editor(Box<Reader>),
    Quit,
    /// Paused, and quitting once nothing runs.
    Leaving {
        was_paused: bool,
    },
}

impl Dialog {
    pub fn has_a_file(&self) -> bool {
        matches!(self, Self::Reader(reader) | Self::Editor(reader) if reader.file().is_some())
    }

    pub fn scopes(&self) -> &'static [Scope] {
        use Scope::{File, Forked, Leaving, Moving, Paging, Reader, Text};
        match self {
            Self::Chirp => &[Scope::Chirp],
            Self::Picker(_) => &[Scope::Picker],
            Self::Form(_) => &[Scope::Form],
            Self::Confirm(_) => &[Scope::Confirm],
            Self::Editor(_) => &[Scope::Editor],
            Self::Quit => &[Scope::Quit, Leaving],
            Self::Leaving { .. } => &[Leaving],
            Self::Reader(reader) => match reader.reading {
                Reading::File { .. } => &[File, Text, Reader, Moving, Paging],
                _ if reader.fork().is_some() => &[Forked, Text, Reader, Moving, Paging],
                _ => &[Text, Reader, Moving, Paging],
            },
        }
    }
}

/// Asks for one piece of text.
pub struct Form {
    pub purpose: Purpose,
    pub editor: TextArea<'static>,
    pub refusal: Option<String>,
}

pub enum Purpose {
    Edit(MessageId, Chirp),
    Fork(ActivationId, Chirp),
    /// With the whole statement.
    Conform(Chirp, String),
}

impl Form {
    pub fn new(purpose: Purpose, text: &str) -> Self {
        Self { purpose, editor: editor_of(text, WrapMode::WordOrGlyph), refusal: None }
    }

    pub fn text(&self) -> String {
        self.editor.lines().join(" ").trim().into()
    }

    pub fn set(&mut self, text: &str) {
        (self.editor, self.refusal) = (editor_of(text, WrapMode::WordOrGlyph), None);
    }
}

pub struct Confirm {
    pub title: &'static str,
    pub question: String,
    pub consequence: &'static str,
    pub confirms: Confirmed,
}

pub enum Confirmed {
    Errand(Errand),
    Quitting,
}

/// Text that fills most of the screen, and scrolls.
pub struct Reader {
    pub reading: Reading,
    pub page: Page,
}

pub enum Reading {
    Help,
    /// What another `garden` command prints.
    Command {
        title: &'static str,
        about: String,
        /// `None` while it runs.
        report: Option<Report>,
        /// The garden that it makes.
        fork: Option<PathBuf>,
        /// The command is stopped when this is dropped.
        _stop: oneshot::Sender<()>,
    },
    File {
        file: NamedFile,
        /// `None` until it has been read.
        text: Option<Result<String, String>>,
        shows_changes: bool,
    },
}

impl Reader {
    pub fn of(reading: Reading) -> Dialog {
        Dialog::Reader(Self { reading, page: Page::default() }.into())
    }

    pub fn is_running(&self) -> bool {
        matches!(self.reading, Reading::Command { report: None, .. })
    }

    /// Once it has been made.
    pub fn fork(&self) -> Option<&PathBuf> {
        match &self.reading {
            Reading::Command { fork, report: Some(report), .. } if report.succeeded => {
                fork.as_ref()
            }
            _ => None,
        }
    }

    pub fn file(&self) -> Option<&NamedFile> {
        match &self.reading {
            Reading::File { file, .. } => Some(file),
            _ => None,
        }
    }
}
