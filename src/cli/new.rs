//! `garden new`

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, print};
use crate::client;

#[derive(Args)]
pub struct New {
    /// Its path from the garden's root, such as team/planner
    entity: String,
}

impl New {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let file = client::new_entity(&context.root()?, &self.entity)?;
        let entity = self.entity.trim_end_matches('/');
        match context.json {
            true => print::out(json!({ "entity": entity, "file": file })),
            false => print::out(format_args!(
                "Wrote {}\nTry: garden run {entity} 'do greet'",
                file.display()
            )),
        }?;
        Ok(Exit::Done)
    }
}
