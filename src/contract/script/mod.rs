//! ProseScript, parsed and checked. The machine runs it.

mod actions;
mod check;
mod conditions;
mod cursor;
mod loops;
mod parser;
mod statements;
mod strings;
pub(super) mod syntax;
#[cfg(test)]
mod tests;
mod values;

use indexmap::IndexMap;

use self::parser::{Reading, has_error};
use self::syntax::Program;
use super::{Port, Script};
use crate::language::Fault;
use crate::model::{GardenPath, Place};

/// The names that a script calls, in written order. A call through a loop variable is not one.
pub fn calls(text: &str) -> Vec<(String, Place)> {
    Reading::of(text, 1).calls.into_iter().map(|name| (name.text, name.place)).collect()
}

/// The variables that a pattern's script reads without declaring them, in written order.
pub fn free_names(text: &str) -> Vec<String> {
    let (file, config) = (GardenPath::new(""), Some(IndexMap::new()));
    let script = Script { text: text.into(), file, line: 1, callees: IndexMap::new(), config };
    check::program(&mut Reading::of(text, 1).program, &script, &[], &[]).free.into_iter().collect()
}

/// Its errors and warnings, with places in the script's file.
pub fn check(script: &Script, inputs: &[Port], outputs: &[Port]) -> Vec<Fault> {
    compile(script, inputs, outputs).1
}

/// The program can be run if none of the faults is an error.
pub(super) fn compile(script: &Script, inputs: &[Port], outputs: &[Port]) -> (Program, Vec<Fault>) {
    let Reading { mut program, mut faults, .. } = Reading::of(&script.text, script.line);
    // With a statement missing, most of what the checker found would be false.
    if !has_error(&faults) {
        faults.extend(check::program(&mut program, script, inputs, outputs).faults);
    }
    faults.sort_by_key(|fault| fault.place);
    (program, faults)
}
