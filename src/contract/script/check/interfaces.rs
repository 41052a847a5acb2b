//! Calls against their callees' ports, and `return` against the script's own.

use std::collections::HashSet;

use super::Checker;
use super::scope::Role;
use crate::contract::script::syntax::{Call, Expression, Name};
use crate::contract::{Callee, Port};
use crate::language::{Fault, listed, quoted};
use crate::model::Place;

fn names(ports: &[Port]) -> impl Iterator<Item = &str> + Clone {
    ports.iter().map(|port| port.name.as_str())
}

impl<'a> Checker<'a> {
    /// `None` also if the call may go through a variable.
    fn callee(&self, target: &str) -> Option<&'a Callee> {
        let is_variable =
            self.is_pattern() && matches!(self.role(target), Some(Role::Round | Role::Parameter));
        match &self.script.callees.get(target)?[..] {
            [only] if !is_variable => Some(only),
            _ => None,
        }
    }

    pub fn call(&mut self, call: &Call) {
        let Name { text: target, place } = &call.target;
        let is_variable = self.role(target).is_some_and(|role| role != Role::Slot);
        if let Some(callee) = self.callee(target) {
            self.arguments(call, callee);
        } else if is_variable && self.is_pattern() {
            // What it holds is known only when it runs.
        } else if let Some(several) = self.script.callees.get(target) {
            let message = format!("{} is filled with {} components", quoted(target), several.len());
            self.faults.push(Fault::new(*place, message).suggest("call each in a `for` loop"));
        } else {
            let kind = if self.is_pattern() { "slot" } else { "service" };
            let fault =
                Fault::new(*place, format!("there is no {kind} {} to call", quoted(target)));
            self.faults.push(fault.respell(target, self.script.callees.keys().map(String::as_str)));
        }
    }

    fn arguments(&mut self, call: &Call, callee: &Callee) {
        let (place, target) = (call.target.place, quoted(&call.target.text));
        let known: HashSet<&str> = names(&callee.inputs).collect();
        if call.positional.len() > callee.inputs.len() {
            let (given, most) = (call.positional.len(), callee.inputs.len());
            self.error(place, format!("{target} is given {given} values, but takes {most}"));
        }
        let mut given = HashSet::new();
        for (value, input) in call.positional.iter().zip(names(&callee.inputs)) {
            given.insert(input);
            if let Expression::Path(path) = value
                && path.steps.is_empty()
                && path.root.text != input
                && known.contains(path.root.text.as_str())
            {
                self.warn(path.root.place, format!("by its place, this goes to {}", quoted(input)));
            }
        }
        for (key, _) in &call.named {
            if !known.contains(key.text.as_str()) {
                let fault =
                    Fault::new(key.place, format!("{target} takes no {}", quoted(&key.text)));
                self.faults.push(fault.respell(&key.text, names(&callee.inputs)));
            } else if !given.insert(&key.text) {
                self.error(key.place, format!("{} is given twice", quoted(&key.text)));
            }
        }
        let is_missing = |port: &&Port| {
            !port.is_optional && port.default.is_none() && !given.contains(port.name.as_str())
        };
        let missing =
            listed(callee.inputs.iter().filter(is_missing).map(|port| port.name.as_str()));
        if !missing.is_empty() {
            self.error(place, format!("{target} needs {missing}"));
        }
        if call.retry.is_some() && known.contains("retry") {
            self.error(
                place,
                format!("`retry` is no argument, but {target} has an input of that name"),
            );
        }
    }

    /// A value's fields, if they are known and there are no others.
    fn fields<'v>(&self, value: &'v Expression) -> Option<Vec<&'v str>>
    where
        'a: 'v,
    {
        match value {
            Expression::Object(entries) => {
                Some(entries.iter().map(|(key, _)| &*key.text).collect())
            }
            Expression::Call(call) => {
                let outputs = &self.callee(&call.target.text)?.outputs;
                // A lone output may be JSON, with fields of its own.
                (outputs.len() > 1).then(|| names(outputs).collect())
            }
            Expression::Null
            | Expression::Flag(_)
            | Expression::Number(_)
            | Expression::List(_) => Some(Vec::new()),
            _ => None,
        }
    }

    pub fn field_of(&mut self, value: &Expression, field: &Name) {
        if let Some(fields) = self.fields(value).filter(|fields| !fields.contains(&&*field.text)) {
            let fault =
                Fault::new(field.place, format!("this value has no {}", quoted(&field.text)));
            self.faults.push(fault.respell(&field.text, fields));
        }
    }

    pub fn returned(&mut self, value: Option<&Expression>, place: Place) {
        let Some(fields) = value.map_or(Some(Vec::new()), |value| self.fields(value)) else {
            return;
        };
        let fields: HashSet<&str> = fields.into_iter().collect();
        let is_missing = |port: &&Port| !port.is_optional && !fields.contains(port.name.as_str());
        let missing = listed(self.outputs.iter().filter(is_missing).map(|port| port.name.as_str()));
        let gives_some = names(self.outputs).any(|output| fields.contains(output));
        match (self.outputs, value) {
            _ if missing.is_empty() || gives_some && self.is_pattern() => {}
            ([_], Some(Expression::Object(_))) => {
                self.warn(
                    place,
                    format!("this has no field {missing}, so all of it is that output"),
                );
            }
            ([_], Some(_)) => {}
            _ => self.error(place, format!("this does not return {missing}")),
        }
        if let (Some(Expression::Object(entries)), true) = (value, gives_some) {
            let declared: HashSet<&str> = names(self.outputs).collect();
            for (key, _) in entries.iter().filter(|(key, _)| !declared.contains(key.text.as_str()))
            {
                self.warn(
                    key.place,
                    format!("{} is not a declared output, and is dropped", quoted(&key.text)),
                );
            }
        }
    }
}
