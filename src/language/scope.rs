//! Gives moustaches their values.

use std::path::Path;

use crate::model::{Args, Bindings, RunId};

/// All that a moustache can name during one activation.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub root: &'a Path,
    pub run: RunId,
    pub bindings: &'a Bindings,
    /// With `me`.
    pub casts: &'a Args,
}
