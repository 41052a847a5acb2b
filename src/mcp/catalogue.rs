//! The tool that each method is.

use std::convert::Infallible;
use std::str::FromStr;

use indexmap::IndexMap;
use rmcp::model::{JsonObject, Tool};
use serde_json::{Value as Json, json};

use super::names;
use super::own_tools::{Own, schema};
use crate::model::{Args, Call, Chirp, EntityName, fold};
use crate::protocol::{Callee, MenuView, MethodView, Parameter};

/// `ENTITY` or `ENTITY:METHOD`.
#[derive(Clone)]
pub struct Choice {
    typed: String,
    entity: String,
    method: Option<String>,
}

impl FromStr for Choice {
    type Err = Infallible;

    fn from_str(typed: &str) -> Result<Self, Infallible> {
        let (entity, method) =
            typed.rsplit_once(':').map_or((typed, None), |(entity, it)| (entity, Some(fold(it))));
        Ok(Self { typed: typed.into(), entity: fold(entity.trim_end_matches('/')), method })
    }
}

impl Choice {
    fn takes(&self, entity: &EntityName, method: &str) -> bool {
        let entity = fold(entity.as_str());
        match (entity.strip_prefix(&self.entity), &self.method) {
            (Some(""), Some(chosen)) => *chosen == fold(method),
            (Some(below), None) => below.is_empty() || below.starts_with('/'),
            _ => false,
        }
    }
}

#[derive(Default)]
pub struct Catalogue {
    pub edition: Option<u64>,
    pub methods: IndexMap<String, MethodTool>,
    /// The first error of each broken entity.
    pub problems: Vec<String>,
    /// The choices that name no method.
    pub unmet: Vec<String>,
}

#[derive(PartialEq)]
pub struct MethodTool {
    entity: EntityName,
    method: String,
    description: String,
    /// By the names that the client knows.
    parameters: Vec<(String, Parameter)>,
}

impl Catalogue {
    pub fn new(MenuView { edition, entities }: MenuView, only: &[Choice]) -> Self {
        let all: Vec<_> = entities
            .iter()
            .flat_map(|it| it.methods.iter().map(move |method| (it, method)))
            .collect();
        let takes = |choice: &Choice, (callee, method): &(&Callee, &MethodView)| {
            choice.takes(&callee.entity, &method.name)
        };
        let unmet = only.iter().filter(|choice| !all.iter().any(|it| takes(choice, it)));
        let unmet = unmet.map(|choice| choice.typed.clone()).collect();
        let chosen = all.iter().filter(|it| only.is_empty() || only.iter().any(|by| takes(by, it)));
        let tools: Vec<_> =
            chosen.map(|(callee, method)| MethodTool::new(callee, method)).collect();
        let paths: Vec<_> = tools.iter().map(|it| format!("{}/{}", it.entity, it.method)).collect();
        let names = names::distinct(&paths, &Own::ALL.map(Own::name));
        Self {
            edition: Some(edition),
            methods: names.into_iter().zip(tools).collect(),
            problems: entities.into_iter().filter_map(|callee| callee.problem).collect(),
            unmet,
        }
    }

    pub fn tools(&self) -> Vec<Tool> {
        let methods = self.methods.iter().map(|(name, method)| method.tool(name));
        Own::ALL.into_iter().map(Own::tool).chain(methods).collect()
    }

    pub fn lacks(&self, name: &str) -> String {
        let broken = self.problems.first().map(|problem| {
            format!(". If its entity is broken, `garden check` says more: {problem}")
        });
        format!("there is no tool {name}{}", broken.unwrap_or_default())
    }
}

impl MethodTool {
    fn new(callee: &Callee, method: &MethodView) -> Self {
        let entity = &callee.entity;
        let outputs: String =
            method.outputs.iter().map(|(name, prose)| format!("\n- {name}: {prose}")).collect();
        let parts = [
            ("", &format!("Has `{entity}` do `{}`.", method.name)),
            (
                "It cannot be called until this is mended: ",
                &callee.problem.clone().unwrap_or_default(),
            ),
            ("", &method.prose),
            ("The reply is a JSON object:", &outputs),
            ("About the entity: ", &callee.prose),
        ];
        let parts = parts.iter().filter(|(_, text)| !text.is_empty());
        let parts: Vec<_> = parts.map(|(lead, text)| format!("{lead}{text}")).collect();
        let written: Vec<_> = method.parameters.iter().map(|it| it.name.clone()).collect();
        let parameters = names::distinct(&written, &[]).into_iter().zip(method.parameters.clone());
        Self {
            entity: entity.clone(),
            method: method.name.clone(),
            description: parts.join("\n\n"),
            parameters: parameters.collect(),
        }
    }

    fn tool(&self, name: &str) -> Tool {
        let property = |(key, Parameter { name, prose, default }): &(String, Parameter)| {
            let mut property = json!({ "type": "string" });
            let described = if key == name { prose.clone() } else { format!("`{name}` {prose}") };
            if !described.is_empty() {
                property["description"] = described.trim_end().into();
            }
            if let Some(default) = default.as_deref().filter(|default| !default.is_empty()) {
                property["default"] = default.into();
            }
            (key.clone(), property)
        };
        let required = self.parameters.iter().filter(|(_, it)| it.default.is_none());
        let required = required.map(|(key, _)| key.as_str()).collect();
        let schema = schema(self.parameters.iter().map(property).collect(), required);
        Tool::new(name.to_owned(), self.description.clone(), schema)
    }

    /// Whether these are the method's arguments is for the runtime to say.
    pub fn chirp(&self, arguments: JsonObject) -> Result<Chirp, String> {
        let mut args = Args::new();
        for (key, value) in arguments {
            let text = match value {
                Json::Null => continue,
                Json::String(text) => text,
                other if is_exact(&other) => other.to_string(),
                _ => {
                    return Err(format!(
                        "{key} has a number too long to keep; pass it as a string"
                    ));
                }
            };
            let known = self.parameters.iter().find(|(known, _)| *known == key);
            let name = known.map_or(key, |(_, parameter)| parameter.name.clone());
            if args.insert(name.clone(), text.into()).is_some() {
                return Err(format!("the argument {name} is given twice"));
            }
        }
        Ok(Chirp { entity: self.entity.clone(), call: Call { method: self.method.clone(), args } })
    }
}

/// An integer that does not fit 64 bits has been rounded by now.
fn is_exact(value: &Json) -> bool {
    match value {
        Json::Number(number) => {
            !number.is_f64() || number.as_f64().is_some_and(|it| it.abs() < i64::MAX as f64)
        }
        Json::Array(items) => items.iter().all(is_exact),
        Json::Object(fields) => fields.values().all(is_exact),
        _ => true,
    }
}
