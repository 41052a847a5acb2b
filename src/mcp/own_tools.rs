//! The tools that every garden has.

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

#[derive(Clone, Copy, PartialEq)]
pub enum Own {
    Status,
    Log,
    Inbox,
    Result,
    Cancel,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OfRun {
    pub run: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OfLog {
    pub run: Option<String>,
    pub limit: Option<usize>,
}

impl OfLog {
    pub const USUAL: usize = 20;
    pub const MOST: usize = 100;
}

impl Own {
    pub const ALL: [Self; 5] = [Self::Status, Self::Log, Self::Inbox, Self::Result, Self::Cancel];

    pub fn name(self) -> &'static str {
        match self {
            Self::Status => "garden_status",
            Self::Log => "garden_log",
            Self::Inbox => "garden_inbox",
            Self::Result => "garden_result",
            Self::Cancel => "garden_cancel",
        }
    }

    pub fn tool(self) -> Tool {
        let run = ("run".to_owned(), json!({ "type": "string", "description": "A run's ID" }));
        let limit = json!({
            "type": "integer", "minimum": 1, "maximum": OfLog::MOST, "default": OfLog::USUAL,
        });
        let (description, properties, required) = match self {
            Self::Status => {
                ("Shows what is running, and which entities are busy or broken.", vec![], vec![])
            }
            Self::Log => (
                "Lists the latest steps that have finished, in the garden or in one run.",
                vec![run, ("limit".into(), limit)],
                vec![],
            ),
            Self::Inbox => (
                "Lists the open decisions and notices. Only a person can answer them.",
                vec![],
                vec![],
            ),
            Self::Result => (
                "Gives the reply of a run, or what it waits for. If the run is still working, \
                 waits for it as the first call did.",
                vec![run],
                vec!["run"],
            ),
            Self::Cancel => (
                "Ends a run that a call to this server started, and its processes.",
                vec![run],
                vec!["run"],
            ),
        };
        Tool::new(self.name(), description, schema(properties.into_iter().collect(), required))
            .with_annotations(ToolAnnotations::new().read_only(self != Self::Cancel))
    }
}

pub fn schema(properties: JsonObject, required: Vec<&str>) -> JsonObject {
    let mut schema = JsonObject::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema.insert("additionalProperties".into(), false.into());
    schema
}

pub fn read<T: DeserializeOwned>(arguments: JsonObject) -> Result<T, String> {
    serde_json::from_value(Json::Object(arguments)).map_err(|why| format!("bad arguments: {why}"))
}
