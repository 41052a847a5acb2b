//! Until ProseScript is parsed, a script is refused.

use crate::contract::{Port, Script};
use crate::language::Fault;
use crate::model::Place;

pub fn calls(_: &str) -> Vec<(String, Place)> {
    Vec::new()
}

pub fn free_names(_: &str) -> Vec<String> {
    Vec::new()
}

pub fn check(script: &Script, _: &[Port], _: &[Port]) -> Vec<Fault> {
    vec![Fault::new(Place { line: script.line, ..Place::START }, "scripts are not run yet")]
}
