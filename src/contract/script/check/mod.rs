//! What can be known to be wrong before a script runs.

mod expressions;
mod interfaces;
mod scope;
mod statements;

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use self::scope::{Role, Scope};
use super::syntax::Program;
use crate::contract::{Port, Script};
use crate::language::{Fault, listed};
use crate::model::Place;

struct Checker<'a> {
    script: &'a Script,
    outputs: &'a [Port],
    /// How many parameters each has.
    blocks: IndexMap<String, usize>,
    /// Whether each is persistent.
    agents: IndexMap<String, bool>,
    scopes: Vec<Scope>,
    within: Within,
    has_returned: bool,
    /// Every name that has been declared so far, in any scope.
    declared: HashSet<String>,
    free: IndexSet<String>,
    faults: Vec<Fault>,
}

pub struct Findings {
    pub faults: Vec<Fault>,
    /// What is read before anything of its name is declared.
    pub free: IndexSet<String>,
}

/// What is around a statement.
#[derive(Clone, Copy, Default)]
struct Within {
    may_continue: bool,
    may_break: bool,
    is_catching: bool,
    /// Whether `return` gives the value of something other than the script.
    is_inner: bool,
}

pub fn program(
    program: &mut Program,
    script: &Script,
    inputs: &[Port],
    outputs: &[Port],
) -> Findings {
    let Program { body, blocks, agents } = program;
    let mut checker = Checker {
        script,
        outputs,
        blocks: blocks.iter().map(|(name, block)| (name.clone(), block.parameters.len())).collect(),
        agents: agents
            .iter()
            .map(|(name, agent)| (name.clone(), agent.persistence.is_some()))
            .collect(),
        scopes: vec![Scope::given(script, inputs), Scope::default()],
        within: Within::default(),
        has_returned: false,
        declared: HashSet::new(),
        free: IndexSet::new(),
        faults: Vec::new(),
    };
    body.iter_mut().for_each(|statement| checker.statement(statement));
    let required =
        || outputs.iter().filter(|port| !port.is_optional).map(|port| port.name.as_str());
    if !checker.has_returned && required().next().is_some() {
        let place =
            body.last().map_or(Place { line: script.line, ..Place::START }, |last| last.place);
        checker.error(place, format!("the script never returns {}", listed(required())));
    }

    // Blocks and agents see every variable of the top level.
    checker.within.is_inner = true;
    for block in blocks.values_mut() {
        checker.body_with(&block.parameters, Role::Parameter, &mut block.body);
    }
    for (_, value) in agents.values_mut().flat_map(|agent| &mut agent.properties) {
        checker.expression(value);
    }
    Findings { faults: checker.faults, free: checker.free }
}

impl Checker<'_> {
    fn is_pattern(&self) -> bool {
        self.script.config.is_some()
    }

    fn error(&mut self, place: Place, message: String) {
        self.faults.push(Fault::new(place, message));
    }

    fn warn(&mut self, place: Place, message: String) {
        self.faults.push(Fault::warning(place, message));
    }

    fn within(&mut self, within: Within, check: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.within, within);
        check(self);
        self.within = outer;
    }
}
