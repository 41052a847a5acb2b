//! What a run's folder starts with: the sources and the manifest.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use super::catalog::Target;
use super::course::Draft;
use crate::contract::manifest::{
    self, Caller, Input, Manifest, Origin, Output, Required, Returned, Step,
};
use crate::contract::read::{CALLER, leaf};
use crate::contract::{Callee, Course, Kind, Source, Tool};
use crate::model::{Diagnostic, EntityName, folder};

/// Only its own text and its direct callees': a subsystem has a run folder of its own, and an inline
/// component's is just its part of the file. So all the plans together grow as the sources do.
pub fn files(draft: &Draft, manifest: Option<&Manifest>) -> Vec<(String, String)> {
    let catalog = draft.catalog;
    let text = |at: usize, is_whole: bool| {
        let unit = &catalog.units[at];
        if is_whole {
            catalog.files[unit.file].text.clone()
        } else {
            format!("{}\n", unit.declaration.service.prose)
        }
    };
    let is_alone = |at: usize| {
        catalog.units[at].top == at && catalog.units.get(at + 1).is_none_or(|next| next.top != at)
    };
    let own = &catalog.units[draft.unit];
    let mut files =
        IndexMap::from([("root.prose.md".to_owned(), text(draft.unit, own.top == draft.unit))]);
    for used in &draft.uses {
        if let Target::Unit(unit) = used.target
            && catalog.units[unit].declaration.instance.is_none()
        {
            let path = format!("sources/{}.prose.md", leaf(&used.name.text));
            files.entry(path).or_insert_with(|| text(unit, is_alone(unit)));
        }
    }
    if let Some(json) = manifest.and_then(|manifest| serde_json::to_string_pretty(manifest).ok()) {
        let is_later = own.declaration.kind == Kind::Function;
        files.insert(
            if is_later { "compiled-intent.json" } else { "forme.manifest.json" }.into(),
            json + "\n",
        );
    }
    files.into_iter().collect()
}

/// A node, with its inputs unless a script decides them.
type Wired<'a> = (&'a Callee, Option<Vec<Input>>);

pub fn manifest(draft: &Draft, course: &Course, warnings: &[Diagnostic]) -> Manifest {
    let (catalog, it) = (draft.catalog, draft.declaration());
    let name = &it.name.text;
    let returned = |name: &str, source: &str| Returned { name: name.into(), source: source.into() };
    let all_from =
        |source: &str| it.outputs.iter().map(|it| returned(&it.port.name, source)).collect();
    let (wired, returns): (Vec<Wired>, _) = match course {
        Course::Test { subject, fixtures, .. } => {
            let inputs = fixtures.keys().map(|name| from_caller(name, name));
            (vec![(subject, Some(inputs.collect()))], Vec::new())
        }
        // These are made later, from the topology.
        Course::Refresh(_) | Course::Standing(_) => (Vec::new(), Vec::new()),
        Course::Service(callee) => {
            let inputs = callee.inputs.iter().map(|port| from_caller(&port.name, &port.name));
            (vec![(callee, Some(inputs.collect()))], all_from(&callee.name))
        }
        Course::Script(script) => {
            let callees: IndexMap<_, _> =
                script.callees.values().flatten().map(|it| (&it.name, it)).collect();
            (callees.into_values().map(|callee| (callee, None)).collect(), all_from(name))
        }
        Course::Graph { nodes, returns, .. } => {
            let input = |(name, source): (&String, &Source)| match source {
                Source::Caller(given) => from_caller(name, given),
                Source::Node(node, output) => from_node(name, &nodes[*node].callee.name, output),
            };
            let returns = returns.iter().map(|(name, source)| match source {
                Source::Caller(_) => returned(name, CALLER),
                Source::Node(node, _) => returned(name, &nodes[*node].callee.name),
            });
            let wired = nodes
                .iter()
                .map(|node| (&node.callee, Some(node.inputs.iter().map(input).collect())));
            (wired.collect(), returns.collect())
        }
    };
    let units = draft.used_units().chain([draft.unit]);
    let units: HashMap<&EntityName, usize> =
        units.map(|unit| (&catalog.units[unit].entity, unit)).collect();
    let mut environment: IndexSet<&String> = draft.equipment.environment.iter().collect();
    let mut tools: IndexMap<&Tool, IndexSet<&String>> = IndexMap::new();
    let (mut graph, mut execution_order) = (Vec::new(), Vec::new());
    for (callee, inputs) in wired {
        let unit = units.get(&callee.entity).copied();
        let own = unit.map(|unit| &catalog.units[unit].declaration.equipment);
        environment.extend(own.iter().flat_map(|own| &own.environment));
        for tool in draft.equipment.tools.iter().chain(own.iter().flat_map(|own| &own.tools)) {
            tools.entry(tool).or_default().insert(&callee.name);
        }
        let depends_on = inputs.as_deref().map(dependencies).unwrap_or_default();
        execution_order.push(Step { node_id: callee.name.clone(), depends_on });
        graph.push(node(draft, callee, unit, inputs.unwrap_or_default()));
    }
    let requires = it.inputs.iter().map(|it| Required {
        name: it.port.name.clone(),
        description: it.port.description.clone(),
    });
    Manifest {
        id: name.clone(),
        system_name: name.clone(),
        source_path: catalog.path(draft.unit).clone(),
        caller: Caller { requires: requires.collect(), returns },
        graph,
        execution_order,
        environment: environment.into_iter().cloned().collect(),
        tools: tools
            .into_iter()
            .map(|(tool, by)| manifest::Tool::of(tool, by.into_iter().cloned().collect()))
            .collect(),
        warnings: warnings.iter().map(|it| it.message.clone()).collect(),
    }
}

fn binding(node: &str, name: &str) -> String {
    format!("bindings/{node}/{name}.md")
}

fn from_caller(name: &str, given: &str) -> Input {
    Input { name: name.into(), from: Origin::Caller, path: binding(CALLER, given) }
}

fn from_node(name: &str, node: &str, output: &str) -> Input {
    let from = Origin::Service { source_node_id: node.into(), source_output: output.into() };
    Input { name: name.into(), from, path: binding(node, output) }
}

fn dependencies(inputs: &[Input]) -> Vec<String> {
    let names = inputs.iter().map(|input| match &input.from {
        Origin::Caller => CALLER,
        Origin::Service { source_node_id, .. } => source_node_id,
    });
    IndexSet::<&str>::from_iter(names).into_iter().map(String::from).collect()
}

fn node(draft: &Draft, callee: &Callee, unit: Option<usize>, inputs: Vec<Input>) -> manifest::Node {
    let (id, it) = (&callee.name, unit.map(|unit| &draft.catalog.units[unit].declaration));
    let outputs = callee.outputs.iter().map(|port| Output {
        name: port.name.clone(),
        workspace_path: format!("workspace/{id}/{}.md", port.name),
        binding_path: binding(id, &port.name),
        public: true,
    });
    manifest::Node {
        id: id.clone(),
        source_path: unit.map_or_else(
            || callee.entity.file(folder::ENTITY_FILE),
            |unit| draft.catalog.path(unit).clone(),
        ),
        workspace_path: format!("workspace/{id}/"),
        errors: it.iter().flat_map(|it| &it.service.errors).map(|it| it.name.clone()).collect(),
        delegates: it.iter().flat_map(|it| &it.delegates).map(|it| it.text.clone()).collect(),
        inputs,
        outputs: outputs.collect(),
    }
}
