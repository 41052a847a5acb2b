//! The one text that tells an animator who it is and what it was asked.

use std::ops::Range;

use super::passage::{fenced, joined};
use super::{Entity, Method, Scope, Template};
use crate::model::{Args, Call, Value};

const STATEMENTS: &str = "The system performs the Do and Have statements once this segment is \
    finished. Do not perform them yourself.";
const SENDING: &str = "To send a message, run `garden chirp ENTITY 'do METHOD with name = \
    \"value\"'`. It is delivered if this segment succeeds.";

pub struct BriefParts<'a> {
    pub entity: &'a Entity,
    pub method: &'a Method,
    pub segment: usize,
    pub scope: Scope<'a>,
    /// The text of `state.md` and the names of the entity's own files.
    pub folder: Option<(&'a str, &'a [String])>,
}

/// Whatever holds a value is fenced, so that no value can pass for a section of the brief.
pub fn brief(parts: &BriefParts) -> String {
    let BriefParts { entity, method, segment: index, scope, folder } = *parts;
    let label = if index == 0 { method.name.clone() } else { format!("{}+{index}", method.name) };
    let text = |value: Value| value.resolve(scope.root).into_owned();
    let fill = |template: &Template| template.fill_or_keep(|name| scope.value(name).ok());
    let resolved = |args: &Args| -> Args {
        args.iter().map(|(name, value)| (name.clone(), text(value.clone()).into())).collect()
    };
    let mut brief = format!("# Brief for {}: {label}\n", entity.name);
    let mut section = |title: &str, language: &str, body: &str| {
        if !body.trim().is_empty() {
            let body = fenced(language, body.trim_matches('\n').into());
            brief.push_str(&format!("\n## {title}\n\n{}\n", body.relative()));
        }
    };

    section("The entity", "markdown", &text(fill(&entity.description)));
    let casts = scope.casts.iter().map(|(name, value)| (name, text(value.clone())));
    section("Casts", "json", &format!("{:#}", casts.collect::<serde_json::Value>()));
    if let Some((state, files)) = folder {
        section("state.md", "markdown", state);
        section("Files", "text", &files.join("\n"));
    }
    if let Some(segment) = method.segments.get(index) {
        let earlier = method.text.line..if index == 0 { 0 } else { segment.lines.start };
        section("Earlier in this method, and already done", "markdown", &source(method, earlier));
        let filled = segment.passages.iter().map(|passage| (passage, fill(&passage.template)));
        section("This segment", "markdown", &text(joined(filled)));
        let first = segment.statements().next().map_or(segment.lines.end, |s| s.place.line);
        section("Statements that follow", "text", &source(method, first..segment.lines.end));
    }
    let call = Call { method: label, args: resolved(&scope.bindings.args) };
    section("The message", "text", &format!("Do {call}"));
    let results = scope.bindings.results.iter().map(|(name, reply)| {
        let file =
            reply.file.iter().map(|file| format!(", in {}", file.under(scope.root).display()));
        format!("{name}: status {}{}\n", reply.status, file.collect::<String>())
    });
    section("Results so far", "text", &results.collect::<String>());
    brief + &format!("\n## What to do\n\nCarry out \"This segment\". {STATEMENTS}\n\n{SENDING}\n")
}

/// Some lines of the method's file, as they were written.
fn source(method: &Method, lines: Range<usize>) -> String {
    let all = method.text.text.split_inclusive('\n');
    all.skip(lines.start.saturating_sub(method.text.line)).take(lines.len()).collect()
}
