//! What is wrong at one place in a file.

use std::fmt;

use crate::model::{Diagnostic, GardenPath, Place, Severity};

/// An error or a warning whose file the caller knows.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub severity: Severity,
    pub place: Place,
    pub message: String,
    pub suggestion: Option<String>,
}

impl Fault {
    pub fn new(place: Place, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, place, message: message.into(), suggestion: None }
    }

    /// For what the language allows, but was probably not meant. It breaks no entity.
    pub fn warning(place: Place, message: impl Into<String>) -> Self {
        Self::new(place, message).softened()
    }

    pub fn softened(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    pub fn suggest(self, suggestion: impl Into<String>) -> Self {
        Self { suggestion: Some(suggestion.into()), ..self }
    }

    /// Adds a suggestion, unless it has one.
    pub fn or_suggest(self, suggestion: impl Into<String>) -> Self {
        if self.suggestion.is_some() { self } else { self.suggest(suggestion) }
    }

    /// Without an excerpt, which [`File::diagnose`](super::source::File::diagnose) adds.
    pub fn in_file(self, file: &GardenPath) -> Diagnostic {
        let Self { severity, place, message, suggestion } = self;
        Diagnostic {
            severity,
            file: file.clone(),
            place,
            message,
            suggestion,
            excerpt: String::new(),
        }
    }

    /// The message and its suggestion, for a fault that has no place in a file.
    pub fn reason(&self) -> String {
        match &self.suggestion {
            Some(suggestion) => format!("{} ({suggestion})", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}: {}", self.place.line, self.reason())
    }
}
