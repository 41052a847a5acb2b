//! How a graph ends: with its outputs, with degraded ones, or with its nodes' failures.

use indexmap::IndexMap;

use super::call::{Retry, Session};
use super::graph::Graph;
use super::log::inert;
use super::strand::Strand;
use super::{Texts, evidence};
use crate::contract::read::CALLER;
use crate::contract::{Fault, Plan, Port, Source};
use crate::language::quoted;

const UNCOVERED: &str = "none";
/// A condition that holds one of these words does not thereby name an error.
const VAGUE_NAMES: [&str; 3] = ["error", "failed", "failure"];

pub async fn conclude(
    plan: &Plan,
    graph: &Graph<'_>,
    returns: &IndexMap<String, Source>,
    fallbacks: &[String],
    strand: &Strand<'_>,
) -> Result<Texts, Fault> {
    let mut outputs = graph.texts(returns);
    let faults: Vec<&Fault> =
        graph.ends.iter().flatten().flat_map(|end| end.as_ref().err()).collect();
    let Some(failure) = faults.iter().copied().cloned().reduce(Fault::and) else {
        return Ok(outputs);
    };
    let mut terms = Vec::new();
    for fault in &faults {
        match cover(fault, fallbacks, strand).await {
            Ok(Some(fallback)) if terms.contains(&fallback) => {}
            Ok(Some(fallback)) => terms.push(fallback),
            Ok(None) => return Err(failure),
            Err(further) => return Err(failure.and(further)),
        }
    }
    let is_lost = |port: &&Port| match returns.get(&port.name) {
        Some(Source::Node(node, _)) => graph.outputs(*node).is_none(),
        _ => false,
    };
    for port in plan.outputs.iter().filter(is_lost) {
        let prompt = prompt(plan, port, &terms, &failure, graph);
        let session = Session { name: "fallback".into(), prompt, model: None, memory: None };
        match strand.session(session, Retry::NEVER).await {
            Ok(text) => drop(outputs.insert(port.name.clone(), text)),
            Err(further) => return Err(failure.and(further)),
        }
    }
    outputs.sort_by_cached_key(|name, _| returns.get_index_of(name));
    Ok(outputs)
}

async fn cover<'a>(
    fault: &Fault,
    fallbacks: &'a [String],
    strand: &Strand<'_>,
) -> Result<Option<&'a str>, Fault> {
    let mut found = fallbacks.iter().find(|fallback| names(fallback, &fault.name));
    if found.is_none() && !fallbacks.is_empty() {
        let numbers: Vec<String> = (1..=fallbacks.len()).map(|n| n.to_string()).collect();
        let list: String =
            numbers.iter().zip(fallbacks).map(|(n, text)| format!("\n{n}. {text}")).collect();
        let question = format!(
            "A part of a system failed. Which of its fallbacks has a condition that covers this \
             failure? Give its number, or `{UNCOVERED}`.\n{list}{}",
            evidence::clipped([("failure", evidence::of_fault(fault))]),
        );
        let choices: Vec<&str> = numbers.iter().map(String::as_str).chain([UNCOVERED]).collect();
        found = fallbacks.get(strand.judge(question, &choices).await?);
    }
    if let Some(fallback) = found {
        strand.log(&format!("[fallback] {}: {}", inert(&fault.name), inert(fallback)));
    }
    Ok(found.map(String::as_str))
}

fn names(fallback: &str, error: &str) -> bool {
    let condition = fallback.split(':').next().unwrap_or_default();
    let mut words = condition.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    !error.is_empty() && !VAGUE_NAMES.contains(&error) && words.any(|word| word == error)
}

fn prompt(plan: &Plan, port: &Port, terms: &[&str], failure: &Fault, graph: &Graph) -> String {
    let mut known = vec![("failure".to_owned(), evidence::of_fault(failure))];
    let finished = graph.nodes.iter().zip(0..);
    let finished = finished.filter_map(|(node, at)| Some((&*node.callee.name, graph.outputs(at)?)));
    for (node, texts) in [(CALLER, graph.inputs)].into_iter().chain(finished) {
        known.extend(texts.iter().map(|(name, text)| (format!("{node}.{name}"), text.clone())));
    }
    format!(
        "A part of {} failed, and its contract allows a degraded result:\n\n- {}\n\n\
         Write its output {} ({}) on those terms, from what is known. Your last message is that \
         output, with nothing around it.{}",
        quoted(&plan.name),
        terms.join("\n- "),
        quoted(&port.name),
        port.description,
        evidence::clipped(known),
    )
}
