//! Finds what is wrong in a garden's files, with no runtime.

use std::path::Path;

use anyhow::{Result, anyhow};

use crate::contract::lower;
use crate::language::AgentSegment;
use crate::model::{Diagnostic, EntityName};
use crate::workspace;

pub struct Checked {
    pub entities: Vec<EntityName>,
    pub diagnostics: Vec<Diagnostic>,
    pub agent_segments: Vec<AgentSegment>,
}

/// Reads every program. Runs nothing and writes nothing.
pub fn check(root: &Path, swaps: &[(String, String)]) -> Result<Checked> {
    let source = workspace::load(root);
    let mut garden = lower::compile(&source, swaps).map_err(|why| anyhow!(why))?;
    let checked = Checked {
        entities: garden.entities.keys().cloned().collect(),
        diagnostics: std::mem::take(&mut garden.diagnostics),
        agent_segments: std::mem::take(&mut garden.agent_segments),
    };
    workspace::drop_aside((source, garden));
    Ok(checked)
}
