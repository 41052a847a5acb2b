//! `garden check`

use anyhow::Result;
use serde_json::{Value as Json, json};

use super::print::{self, BAD, GOOD, NOTABLE, count, styled};
use super::{Context, Exit};
use crate::client::{self, AgentSegment, Checked};
use crate::model::{Diagnostic, Severity};

pub fn check(context: &Context) -> Result<Exit> {
    let Checked { entities, diagnostics, agent_segments } =
        client::check(&context.root()?, &context.animate)?;
    let errors = diagnostics.iter().filter(|found| found.severity == Severity::Error).count();
    if context.json {
        print::lines(diagnostics.iter().map(as_json))?;
    } else {
        let entities = count(entities.len(), "entity", "entities");
        let summary = summary(&entities, errors, diagnostics.len() - errors);
        let diagnostics = diagnostics.iter().map(print::diagnostic);
        print::lines(agents(&agent_segments).chain(diagnostics).chain([summary]))?;
    }
    Ok(if errors == 0 { Exit::Done } else { Exit::Failed })
}

pub fn as_json(Diagnostic { severity, file, place, message, suggestion, .. }: &Diagnostic) -> Json {
    json!({
        "severity": severity, "file": file, "line": place.line, "column": place.column,
        "message": message, "suggestion": suggestion,
    })
}

fn summary(entities: &str, errors: usize, warnings: usize) -> String {
    let (wrong, doubtful) =
        (count(errors, "error", "errors"), count(warnings, "warning", "warnings"));
    match (errors, warnings) {
        (0, 0) => format!("{} {entities}, nothing to mend", styled(GOOD, "✓")),
        (0, _) => format!("{} {doubtful}; {entities} checked", styled(NOTABLE, "!")),
        (_, 0) => format!("{} {wrong}; {entities} checked", styled(BAD, "✗")),
        _ => format!("{} {wrong}, {doubtful}; {entities} checked", styled(BAD, "✗")),
    }
}

fn agents(segments: &[AgentSegment]) -> impl Iterator<Item = String> {
    let title = format!("{} would start an agent:", count(segments.len(), "segment", "segments"));
    let rows = segments.iter().map(|(file, line, entity, method, agent)| {
        format!("  {agent:<8}  {entity} {method}  ({file}:{line})")
    });
    (!segments.is_empty()).then_some(title).into_iter().chain(rows)
}
