//! Lets the embedding program stand in for `garden` where the engine starts that.

use std::path::Path;
use std::process::ExitCode;

/// Shows that this program can be started as the engine's helper.
///
/// The engine starts the running program again to watch over each Python worker and shell, and
/// steps find it on their PATH as `garden`. So nothing else needs to be installed, and
/// the program needs another name than that.
#[derive(Clone, Copy, Debug)]
pub struct Program(());

impl Program {
    /// Call it first in `main`. An error means that the engine or a step started this process, and
    /// that its work is done: return that status.
    pub fn begin() -> Result<Self, ExitCode> {
        let mut args = std::env::args_os();
        let is_garden = args.next().is_some_and(|name| Path::new(&name).ends_with("garden"));
        let is_keeper = args.next().is_some_and(|command| command == crate::process::KEEP);
        if is_garden || is_keeper && std::env::var_os("GARDEN_ROOT").is_some() {
            Err(crate::main())
        } else {
            Ok(Self(()))
        }
    }
}
