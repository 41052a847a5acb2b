//! `garden init`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::{Context, Exit, print};
use crate::client;

#[derive(Args)]
pub struct Init {
    /// Where; the working folder if left out
    dir: Option<PathBuf>,
    /// Start from the sample garden
    #[arg(long)]
    sample: bool,
}

impl Init {
    pub fn run(self, context: &Context) -> Result<Exit> {
        let root: PathBuf =
            [Some(".".into()), context.folder.clone(), self.dir].into_iter().flatten().collect();
        for name in client::init(&root, self.sample)? {
            print::note(format_args!(
                "Kept your {name}. `garden init` in an empty folder writes one to copy from."
            ));
        }
        let root = root.canonicalize()?;
        let next = match self.sample {
            true => "garden chirp sprint-orders 'do open with order = W-1' && garden",
            false => "garden new greeter && garden run greeter 'do greet'",
        };
        match context.json {
            true => print::out(json!({ "garden": root.to_string_lossy() })),
            false => print::out(format_args!(
                "Started a garden in {}\nIn it, try: {next}",
                root.display()
            )),
        }?;
        Ok(Exit::Done)
    }
}
