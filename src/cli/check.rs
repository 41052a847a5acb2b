//! `garden check`

use anyhow::Result;
use serde_json::json;

use super::print::{self, BAD, GOOD, count, styled};
use super::{Context, Exit};
use crate::client::{self, Checked};
use crate::language::AgentSegment;
use crate::model::{Diagnostic, Severity};

pub fn check(context: &Context) -> Result<Exit> {
    let Checked { entities, diagnostics, agent_segments } =
        client::check(&context.root()?, &context.animate)?;
    let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
    if context.json {
        print::lines(diagnostics.iter().map(
            |Diagnostic { severity, file, place, message, suggestion, .. }| {
                json!({
                    "severity": severity, "file": file, "line": place.line, "column": place.column,
                    "message": message, "suggestion": suggestion,
                })
            },
        ))?;
    } else {
        let entities = count(entities.len(), "entity", "entities");
        let summary = match errors {
            0 => format!("{} {entities}, nothing to mend", styled(GOOD, "✓")),
            _ => format!(
                "{} {}; {entities} checked",
                styled(BAD, "✗"),
                count(errors, "error", "errors")
            ),
        };
        let diagnostics = diagnostics.iter().map(print::diagnostic);
        print::lines(agents(&agent_segments).chain(diagnostics).chain([summary]))?;
    }
    Ok(if errors == 0 { Exit::Done } else { Exit::Failed })
}

fn agents(segments: &[AgentSegment]) -> impl Iterator<Item = String> {
    let title = format!("{} would start an agent:", count(segments.len(), "segment", "segments"));
    let rows = segments.iter().map(|(file, line, entity, method, agent)| {
        format!("  {agent:<8}  {entity} {method}  ({file}:{line})")
    });
    (!segments.is_empty()).then_some(title).into_iter().chain(rows)
}
