//! Which names are variables where, and which of them can change.

use indexmap::IndexMap;

use super::Checker;
use crate::contract::script::syntax::{Body, Name};
use crate::contract::{Port, Script};
use crate::language::{Fault, quoted};

#[derive(Default)]
pub struct Scope {
    pub variables: IndexMap<String, Role>,
    pub is_loop: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Mutable,
    Constant,
    Input,
    Slot,
    Parameter,
    Round,
    Caught,
}

impl Scope {
    /// What a script starts with.
    pub fn given(script: &Script, inputs: &[Port]) -> Self {
        let mut variables = IndexMap::new();
        variables.extend(inputs.iter().map(|port| (port.name.clone(), Role::Input)));
        if let Some(config) = &script.config {
            variables.insert("config".into(), Role::Constant);
            variables.extend(config.keys().map(|key| (key.clone(), Role::Constant)));
            for slot in script.callees.keys() {
                variables.entry(slot.clone()).or_insert(Role::Slot);
            }
        }
        Self { variables, is_loop: false }
    }
}

impl Checker<'_> {
    pub fn role(&self, name: &str) -> Option<Role> {
        self.scopes.iter().rev().find_map(|scope| scope.variables.get(name).copied())
    }

    pub fn read(&mut self, name: &Name) -> Option<Role> {
        let role = self.role(&name.text);
        if role.is_none() {
            if !self.declared.contains(&name.text) {
                self.free.insert(name.text.clone());
            }
            let known = self.scopes.iter().rev().flat_map(|scope| scope.variables.keys());
            let fault =
                Fault::new(name.place, format!("{} is not defined here", quoted(&name.text)));
            self.faults.push(fault.respell(&name.text, known.map(String::as_str)));
        }
        role
    }

    pub fn change(&mut self, name: &Name) {
        let what = match self.read(name) {
            None | Some(Role::Mutable) => return,
            Some(Role::Constant) => "a constant",
            Some(Role::Input) => "an input",
            Some(Role::Slot) => "a slot",
            Some(Role::Parameter) => "a parameter",
            Some(Role::Round) => "a loop's variable",
            Some(Role::Caught) => "a caught error",
        };
        self.error(name.place, format!("{} is {what}, and cannot change", quoted(&name.text)));
    }

    pub fn declare(&mut self, name: &Name, role: Role) {
        self.declared.insert(name.text.clone());
        let earlier = self.role(&name.text);
        let Some(scope) = self.scopes.last_mut() else { return };
        if scope.variables.insert(name.text.clone(), role).is_some() {
            self.error(name.place, format!("{} is already declared here", quoted(&name.text)));
        } else if earlier.is_some_and(|earlier| earlier != Role::Slot) {
            self.warn(name.place, format!("this hides the outer {}", quoted(&name.text)));
        }
    }

    /// Whether it can change, and was declared outside a loop that this is in.
    pub fn outlasts_loop(&self, name: &str) -> bool {
        let mut nearer =
            self.scopes.iter().rev().take_while(|scope| !scope.variables.contains_key(name));
        self.role(name) == Some(Role::Mutable) && nearer.any(|scope| scope.is_loop)
    }

    pub fn scoped(&mut self, is_loop: bool, check: impl FnOnce(&mut Self)) {
        self.scopes.push(Scope { is_loop, ..Scope::default() });
        check(self);
        self.scopes.pop();
    }

    pub fn body(&mut self, body: &mut Body) {
        self.body_with([], Role::Constant, body);
    }

    pub fn body_with<'n>(
        &mut self,
        names: impl IntoIterator<Item = &'n Name>,
        role: Role,
        body: &mut Body,
    ) {
        self.scoped(role == Role::Round, |checker| {
            names.into_iter().for_each(|name| checker.declare(name, role));
            body.iter_mut().for_each(|statement| checker.statement(statement));
        });
    }
}
