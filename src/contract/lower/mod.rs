//! Turns components into entities, which the ordinary compiler then reads.

mod methods;
mod network;
mod refresh;
mod standing;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use methods::name;

use self::network::Network;
use self::refresh::Upstream;
use super::{Callee, Component, Course, Kind, Library, Plan, Port, Source, Tool};
use crate::language::{Contract, Face, Garden, GardenSource, Generated, Need};
use crate::model::{EntityName, GraphNode};

/// A garden's programs and its contracts. `swaps` are those of `--animate`.
pub fn compile(source: &GardenSource, swaps: &[(String, String)]) -> Result<Garden, String> {
    if source.contracts.is_empty() {
        return Garden::compile(source, swaps);
    }
    let library = library(source)?;
    let components = library.select(|it| !it.is_dependency()).components.into_iter();
    let (patterns, entities): (Vec<_>, Vec<_>) =
        components.partition(|(_, component)| component.kind == Kind::Pattern);
    let network = Network::of(&entities);
    let upstream = Arc::new(Upstream::of(&network));
    let generated = entities
        .into_iter()
        .map(|(entity, component)| lower(entity, component, &network, &upstream));
    let further = patterns.into_iter().flat_map(|(_, pattern)| pattern.diagnostics.clone());
    Garden::compile_with(source, generated.collect(), further.collect(), swaps)
}

/// A garden's contracts, which may list those of its entities that have `run`.
pub fn library(source: &GardenSource) -> Result<Library, String> {
    let garden = Garden::compile(source, &[])?;
    let runnable =
        garden.entities.values().filter_map(|entity| {
            let ports = entity.methods.get(name::RUN)?.parameters().map(|(name, is_optional)| {
                Port { name: name.into(), is_optional, ..Port::default() }
            });
            Some((entity.name.clone(), ports.collect()))
        });
    Ok(Library::read(&source.contracts, &runnable.collect::<Vec<_>>()))
}

fn producers(component: &Component) -> impl Iterator<Item = &EntityName> {
    component.standing.iter().flat_map(|it| &it.subscriptions).map(|it| &it.producer)
}

fn callees(component: &Component) -> Vec<&Callee> {
    match component.plan.as_ref().map(|plan| &plan.course) {
        None | Some(Course::Refresh(_) | Course::Standing(_)) => Vec::new(),
        Some(Course::Service(callee) | Course::Test { subject: callee, .. }) => vec![callee],
        Some(Course::Graph { nodes, .. }) => nodes.iter().map(|node| &node.callee).collect(),
        Some(Course::Script(script)) => script.callees.values().flatten().collect(),
    }
}

/// A script's order is known only as it runs, so its nodes have no edges.
fn graph(component: &Component) -> Vec<GraphNode> {
    let node = |callee: &Callee, after| GraphNode { entity: callee.entity.clone(), after };
    match component.plan.as_ref().map(|plan| &plan.course) {
        Some(Course::Graph { nodes, .. }) => nodes
            .iter()
            .map(|it| {
                let sources = it.inputs.values().filter_map(Source::producer);
                node(&it.callee, sources.collect::<BTreeSet<_>>().into_iter().collect())
            })
            .collect(),
        Some(Course::Script(_)) => {
            callees(component).into_iter().map(|it| node(it, Vec::new())).collect()
        }
        _ => Vec::new(),
    }
}

pub fn needs(component: &Component) -> Vec<Need> {
    let tools = component.tools.iter().cloned().map(|tool| match tool {
        Tool::Cli(name) => Need::Program(name),
        Tool::Mcp(name) => Need::McpServer(name),
    });
    let skills = component.skills.iter().cloned().map(Need::Skill);
    let variables = component.environment.iter().cloned().map(Need::Variable);
    tools.chain(skills).chain(variables).collect()
}

fn face(component: &Component) -> Option<Face> {
    if component.is_inline || component.is_dependency() || component.kind == Kind::Test {
        return None;
    }
    let described = |ports: fn(&Plan) -> &Vec<Port>| {
        let ports = component.plan.iter().flat_map(ports);
        ports.map(|port| (port.name.clone(), port.description.clone())).collect()
    };
    Some(Face {
        description: component.description.clone(),
        inputs: described(|plan| &plan.inputs),
        outputs: described(|plan| &plan.outputs),
    })
}

fn lower(
    entity: &EntityName,
    component: &Component,
    network: &Network,
    upstream: &Arc<Upstream>,
) -> Generated {
    let inputs = component.plan.iter().flat_map(|plan| &plan.inputs);
    let service = component.service.as_ref().or(component.standing.as_ref().map(|it| &it.service));
    let mut contract = Contract {
        file: component.file.clone(),
        line: component.line,
        is_test: component.kind == Kind::Test,
        callees: callees(component)
            .into_iter()
            .map(|callee| &callee.entity)
            .chain(&component.uses)
            .chain(producers(component))
            .cloned()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect(),
        graph: if component.standing.is_some() { upstream.graph(entity) } else { graph(component) },
        needs: needs(component),
        run_inputs: inputs.filter(|port| port.takes_runs).map(|port| port.name.clone()).collect(),
        persistence: service.and_then(|service| service.persistence),
        judge: None,
        deferred: None,
        face: face(component),
    };
    let mut diagnostics = component.diagnostics.clone();
    let text = if component.standing.is_some() {
        let mut faults = Vec::new();
        let methods = standing::methods(network, upstream, entity, &mut faults);
        let (text, deferred) = methods.map_err(|it| faults.push(it)).ok().unzip();
        contract.deferred = deferred;
        diagnostics.extend(faults.into_iter().map(|fault| fault.in_file(&component.file)));
        text.unwrap_or_default()
    } else {
        methods::of(component).unwrap_or_else(|fault| {
            diagnostics.push(contract.diagnose(fault));
            String::new()
        })
    };
    Generated { name: entity.clone(), text, diagnostics, contract }
}
