//! What `garden compile` says of some components: their topology, or a repository's manifest.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::manifest::{self, Manifest};
use super::standing::{Schedule, WakeSource};
use super::{Component, Kind, Library, Standing};
use crate::model::{Diagnostic, EntityName};

/// Some components, with all that they lead to.
pub struct Selection<'a> {
    pub components: BTreeMap<&'a EntityName, &'a Component>,
}

/// `dist/manifest.next.json`
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Repository<'a> {
    kind: &'static str,
    version: u8,
    sources: Vec<Json>,
    responsibilities: Vec<Json>,
    triggers: Vec<Json>,
    activations: Vec<Json>,
    forme_manifests: Vec<&'a Manifest>,
    topology: Json,
    diagnostics: Vec<Json>,
}

impl Library {
    /// A node of the reactor leads to its producers and to its subscribers.
    pub fn select(&self, is_wanted: impl Fn(&Component) -> bool) -> Selection<'_> {
        let mut neighbours: HashMap<&EntityName, Vec<&EntityName>> = HashMap::new();
        for (entity, component) in &self.components {
            for subscription in component.standing.iter().flat_map(|it| &it.subscriptions) {
                neighbours.entry(entity).or_default().push(&subscription.producer);
                neighbours.entry(&subscription.producer).or_default().push(entity);
            }
        }
        let wanted = self.components.iter().filter(|(_, component)| is_wanted(component));
        let mut pending: Vec<_> = wanted.map(|(entity, _)| entity).collect();
        let mut components = BTreeMap::new();
        while let Some(entity) = pending.pop() {
            if let Some(component) = self.components.get(entity)
                && components.insert(entity, component).is_none()
            {
                pending.extend(&component.uses);
                pending.extend(neighbours.remove(entity).unwrap_or_default());
            }
        }
        Selection { components }
    }
}

struct Node<'a> {
    /// Its name, or its entity's if another node has that name.
    label: &'a str,
    component: &'a Component,
    standing: &'a Standing,
}

impl<'a> Selection<'a> {
    fn nodes(&self) -> BTreeMap<&'a EntityName, Node<'a>> {
        let nodes = || {
            self.components
                .iter()
                .filter_map(|(&entity, &it)| Some((entity, it, it.standing.as_deref()?)))
        };
        let mut counts: HashMap<&str, usize> = HashMap::new();
        nodes().for_each(|(_, it, _)| *counts.entry(&it.name).or_default() += 1);
        let node = |(entity, component, standing): (&'a EntityName, &'a Component, _)| {
            let label =
                if counts[&*component.name] == 1 { &component.name } else { entity.as_str() };
            (entity, Node { label, component, standing })
        };
        nodes().map(node).collect()
    }

    /// Only for a selection without errors, since a cycle is one.
    pub fn topology(&self) -> Json {
        let all = self.nodes();
        let (mut nodes, mut edges, mut entry_points) = (Vec::new(), Vec::new(), Vec::<&str>::new());
        for Node { label, standing, .. } in all.values() {
            nodes.push(json!({
                "node": label, "contract_fingerprint": standing.fingerprint, "wake_source": standing.wake,
            }));
            edges.extend(standing.subscriptions.iter().filter_map(|it| {
                Some(json!({"subscriber": label, "producer": all.get(&it.producer)?.label, "facet": it.facet}))
            }));
            entry_points.extend((standing.wake == WakeSource::External).then_some(*label));
        }
        json!({"nodes": nodes, "edges": edges, "entry_points": entry_points, "acyclic": true})
    }

    pub fn repository(&self, warnings: &[Diagnostic]) -> Repository<'a> {
        let components = || self.components.values().copied();
        let source = |it: &Component| json!({"path": it.file, "kind": it.kind, "name": it.name});
        let warning = |it: &Diagnostic| json!({"severity": it.severity, "message": it.message, "sourcePath": it.file});
        let systems = components().filter(|it| it.kind == Kind::System && it.service.is_none());
        let nodes = self.nodes();
        let mut repository = Repository {
            kind: "openprose.repository-ir",
            version: 0,
            sources: components().filter(|it| !it.is_inline).map(source).collect(),
            responsibilities: Vec::new(),
            triggers: Vec::new(),
            activations: Vec::new(),
            forme_manifests: systems.filter_map(|it| it.manifest.as_ref()).collect(),
            topology: self.topology(),
            diagnostics: warnings.iter().map(warning).collect(),
        };
        let mut triggers: HashMap<&str, Vec<Json>> = HashMap::new();
        for node in nodes.values() {
            let emits = node.standing.emits.iter();
            let woken = emits
                .filter_map(|it| Some((nodes.get(it.target.as_ref()?)?, it.name.split_once('.'))));
            let mut woken: Vec<_> = woken.collect();
            if woken.is_empty() || node.component.kind == Kind::Responsibility {
                woken.push((node, None));
            }
            for (target, named) in woken {
                let name = named.map_or(node.label, |(_, trigger)| trigger);
                let known = triggers.entry(target.label).or_default();
                for mut trigger in node.triggers() {
                    let nth = if known.is_empty() {
                        String::new()
                    } else {
                        format!("-{}", known.len() + 1)
                    };
                    trigger["id"] = format!("{}.{name}{nth}", target.label).into();
                    trigger["responsibilityId"] = target.id().into();
                    known.push(trigger["id"].clone());
                    repository.triggers.push(trigger);
                }
            }
        }
        for node in nodes.values().filter(|node| node.component.kind == Kind::Responsibility) {
            let fulfiller =
                node.standing.fulfillment.as_ref().and_then(|it| self.components.get(&it.entity));
            repository.responsibilities.push(node.responsibility(fulfiller.copied()));
            let triggers = triggers.remove(node.label).unwrap_or_default();
            repository.activations.extend(node.activations(&triggers, fulfiller.copied()));
        }
        repository
    }
}

impl Node<'_> {
    fn id(&self) -> &str {
        self.standing.id.as_deref().unwrap_or(self.label)
    }

    /// A schedule in English is not among them, since only a model could turn it into a cron line.
    fn triggers(&self) -> impl Iterator<Item = Json> {
        let routes = self.standing.routes.iter();
        let routes = routes.map(|it| json!({"kind": "http", "method": it.method, "path": it.path}));
        routes.chain(self.standing.schedules.iter().filter_map(|schedule| {
            let Schedule::Cron(line) = schedule else { return None };
            Some(match &self.standing.timezone {
                None => json!({"kind": "cron", "cron": line}),
                Some(zone) => json!({"kind": "cron", "cron": line, "timezone": zone}),
            })
        }))
    }

    fn responsibility(&self, fulfiller: Option<&Component>) -> Json {
        let Standing { goal, continuity, criteria, constraints, .. } = self.standing;
        let tools = self
            .component
            .tools
            .iter()
            .map(|tool| manifest::Tool::of(tool, vec![self.label.into()]));
        let mut json = json!({
            "id": self.id(), "sourcePath": self.component.file, "goal": goal, "continuity": continuity,
            "criteria": criteria, "constraints": constraints, "tools": tools.collect::<Vec<_>>(),
        });
        if let Some(it) = fulfiller {
            json["fulfillment"] =
                json!({"mode": "declared", "targetName": it.name, "sourcePath": it.file});
        }
        json
    }

    fn activations(
        &self,
        triggers: &[Json],
        fulfiller: Option<&Component>,
    ) -> impl Iterator<Item = Json> {
        let activation = |kind: &str| {
            let id = format!("{}.{kind}", self.label);
            json!({"id": id, "responsibilityId": self.id(), "kind": kind, "triggerIds": triggers})
        };
        let judge = (!self.standing.criteria.is_empty()).then(|| activation("judge"));
        judge.into_iter().chain(fulfiller.map(|it| {
            let mut json = activation("fulfillment");
            (json["targetName"], json["sourcePath"]) = (json!(it.name), json!(it.file));
            json
        }))
    }
}
