//! The Forme manifest: a plan as OpenProse's other tools read it.

use serde::Serialize;

use crate::model::GardenPath;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub id: String,
    pub system_name: String,
    pub source_path: GardenPath,
    pub caller: Caller,
    pub graph: Vec<Node>,
    pub execution_order: Vec<Step>,
    pub environment: Vec<String>,
    pub tools: Vec<Tool>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Caller {
    pub requires: Vec<Required>,
    pub returns: Vec<Returned>,
}

#[derive(Debug, Serialize)]
pub struct Required {
    pub name: String,
    pub description: String,
}

#[derive(Debug, Serialize)]
pub struct Returned {
    pub name: String,
    /// A node, or the system itself if its script decides.
    pub source: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: String,
    pub source_path: GardenPath,
    pub workspace_path: String,
    pub errors: Vec<String>,
    pub delegates: Vec<String>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
}

#[derive(Debug, Serialize)]
pub struct Input {
    pub name: String,
    #[serde(flatten)]
    pub from: Origin,
    pub path: String,
}

#[derive(Debug, Serialize)]
#[serde(tag = "from", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Origin {
    Caller,
    Service { source_node_id: String, source_output: String },
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub name: String,
    pub workspace_path: String,
    pub binding_path: String,
    pub public: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    pub node_id: String,
    pub depends_on: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub kind: &'static str,
    pub name: String,
    pub required_by: Vec<String>,
}

impl Tool {
    pub fn of(tool: &super::Tool, required_by: Vec<String>) -> Self {
        let (kind, name) = match tool {
            super::Tool::Cli(name) => ("cli", name),
            super::Tool::Mcp(name) => ("mcp", name),
        };
        Self { kind, name: name.clone(), required_by }
    }
}
