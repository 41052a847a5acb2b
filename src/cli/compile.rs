//! `garden compile`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, check, print};
use crate::client::{self, Compiled};
use crate::model::folder;

#[derive(Args)]
pub struct Compile {
    /// A contract, whose manifest is printed, or a folder of them, for dist/manifest.next.json
    #[arg(value_name = "FILE|DIR")]
    path: Option<PathBuf>,
}

impl Compile {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let working = context.folder.clone().unwrap_or_else(|| ".".into());
        let working = std::path::absolute(working)?;
        let is_file = |path: &&PathBuf| {
            working.join(path).is_file() || folder::is_contract(&path.to_string_lossy())
        };
        let Compiled { diagnostics, product } = match self.path.as_ref().filter(is_file) {
            Some(file) => client::compile_file(file, &working, context.json)?,
            None => {
                let Compiled { diagnostics, product } =
                    client::compile_folder(self.path.as_deref(), &working)?;
                let said = product.map(|(file, components)| {
                    let (file, count) = (
                        file.to_string_lossy(),
                        print::count(components, "component", "components"),
                    );
                    if context.json {
                        json!({"manifest": file, "components": components}).to_string()
                    } else {
                        print::plain(&format!("wrote {file}, for {count}"))
                    }
                });
                Compiled { diagnostics, product: said }
            }
        };
        for diagnostic in &diagnostics {
            if context.json {
                print::note(check::as_json(diagnostic));
            } else {
                print::note(print::diagnostic(diagnostic));
            }
        }
        product.map_or(Ok(Exit::Failed), |text| print::out(text).map(|()| Exit::Done))
    }
}
