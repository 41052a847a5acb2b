//! Values: the names in them, and the blocks and agents that they use.

use super::scope::Role;
use super::{Checker, Within};
use crate::contract::script::syntax::{
    Body, Deed, Expression, Name, Path, Piece, Session, Stage, Step,
};
use crate::language::{Fault, quoted};
use crate::model::{Place, count};

impl Checker<'_> {
    pub fn expression(&mut self, expression: &mut Expression) {
        match expression {
            Expression::Null
            | Expression::Flag(_)
            | Expression::Number(_)
            | Expression::Word(_) => {}
            Expression::Text(pieces) => {
                for piece in pieces {
                    if let Piece::Path(path) = piece {
                        self.path(path);
                    }
                }
            }
            Expression::Path(path) => self.path(path),
            Expression::List(items) => items.iter_mut().for_each(|item| self.expression(item)),
            Expression::Object(entries) => {
                entries.iter_mut().for_each(|(_, value)| self.expression(value))
            }
            Expression::Call(call) => {
                let named = call.named.iter_mut().map(|(_, value)| value);
                let retry = call.retry.iter_mut().map(|retry| &mut retry.times);
                call.positional
                    .iter_mut()
                    .chain(named)
                    .chain(retry)
                    .for_each(|value| self.expression(value));
                self.call(call);
            }
            Expression::Session(session) => self.session(session),
            Expression::Invoke { block, arguments } => {
                arguments.iter_mut().for_each(|argument| self.expression(argument));
                self.invocation(block, arguments.len());
            }
            Expression::Pipeline { source, stages } => {
                self.expression(source);
                let within = Within {
                    is_inner: true,
                    is_catching: self.within.is_catching,
                    ..Within::default()
                };
                self.within(within, |checker| {
                    stages.iter_mut().for_each(|stage| checker.stage(stage))
                });
            }
            Expression::Compound { compound, is_value } => self.compound(compound, *is_value),
        }
    }

    fn path(&mut self, Path { root, steps }: &mut Path) {
        self.read(root);
        let is_config = root.text == "config"
            && !self.scopes[1..].iter().any(|scope| scope.variables.contains_key("config"));
        if let (Some(config), Some(Step::Field(key))) = (&self.script.config, steps.first())
            && is_config
            && !config.contains_key(key)
        {
            let fault =
                Fault::new(root.place, format!("the pattern's Config has no {}", quoted(key)));
            self.faults.push(fault.respell(key, config.keys().map(String::as_str)));
        }
        for step in steps {
            if let Step::Index(index) = step {
                self.expression(index);
            }
        }
    }

    fn session(&mut self, session: &mut Session) {
        let retry = session.retry.iter_mut().map(|retry| &mut retry.times);
        let values = session.properties.iter_mut().map(|(_, value)| value);
        values.chain(retry).for_each(|value| self.expression(value));
        let Some(Name { text, place }) = &session.agent else { return };
        match self.agents.get(text) {
            None => self.faults.push(undefined("agent", text, *place, self.agents.keys())),
            Some(false) if session.resumes => {
                let fault =
                    Fault::new(*place, format!("{} keeps no memory to resume", quoted(text)));
                self.faults.push(fault.suggest("give it `persist: true`"));
            }
            Some(_) => {}
        }
    }

    fn invocation(&mut self, Name { text, place }: &Name, given: usize) {
        match self.blocks.get(text) {
            None => self.faults.push(undefined("block", text, *place, self.blocks.keys())),
            Some(&wanted) if wanted != given => {
                let wanted = count(wanted, "value", "values");
                self.error(*place, format!("{} takes {wanted}, not {given}", quoted(text)));
            }
            Some(_) => {}
        }
    }

    fn stage(&mut self, stage: &mut Stage) {
        let body: &mut Body = match stage {
            Stage::Reduce { sum, item, body } => {
                self.body_with([&*sum, &*item], Role::Parameter, body);
                body
            }
            Stage::Map { body, .. } | Stage::Filter(body) => {
                self.scoped(false, |checker| {
                    if let Some(scope) = checker.scopes.last_mut() {
                        scope.variables.insert("item".into(), Role::Round);
                    }
                    body.iter_mut().for_each(|statement| checker.statement(statement));
                });
                body
            }
        };
        if let Some(last) = body.last().filter(|last| matches!(last.deed, Deed::Append { .. })) {
            self.warn(last.place, "this stage ends with no value".into());
        }
    }
}

fn undefined<'a>(
    kind: &str,
    name: &str,
    place: Place,
    known: impl Iterator<Item = &'a String>,
) -> Fault {
    Fault::new(place, format!("there is no {kind} {}", quoted(name)))
        .respell(name, known.map(String::as_str))
}
