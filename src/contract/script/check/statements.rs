//! Statements, conditions and loops.

use std::collections::HashSet;

use super::scope::Role;
use super::{Checker, Within};
use crate::contract::script::syntax::{
    Body, Branch, Compound, Condition, Deed, Each, Expression, Guard, Range, Statement, words,
};
use crate::language::quoted;

impl Checker<'_> {
    pub fn statement(&mut self, statement: &mut Statement) {
        let place = statement.place;
        match &mut statement.deed {
            Deed::Bind { targets, is_constant, takes_apart, value } => {
                self.expression(value);
                for target in targets {
                    if *takes_apart {
                        self.field_of(value, &target.name);
                    }
                    target.updates =
                        self.is_pattern() && !*is_constant && self.outlasts_loop(&target.name.text);
                    if !target.updates {
                        self.declare(
                            &target.name,
                            if *is_constant { Role::Constant } else { Role::Mutable },
                        );
                    }
                }
            }
            Deed::Assign { variable: name, value, .. } | Deed::Append { list: name, value } => {
                self.expression(value);
                self.change(name);
            }
            Deed::Evaluate(value) | Deed::Throw(Some(value)) => self.expression(value),
            Deed::Return(value) => {
                value.iter_mut().for_each(|value| self.expression(value));
                if !self.within.is_inner {
                    self.has_returned = true;
                    self.returned(value.as_ref(), place);
                }
            }
            Deed::Throw(None) if !self.within.is_catching => {
                self.error(place, "outside a `catch`, `throw` needs a value".into());
            }
            Deed::Continue if !self.within.may_continue => {
                self.error(place, "`continue` is not in a loop".into());
            }
            Deed::Break if !self.within.may_break => {
                self.error(
                    place,
                    "`break` is not in a loop whose rounds follow one another".into(),
                );
            }
            Deed::Throw(None) | Deed::Continue | Deed::Break => {}
            Deed::If { branches, otherwise } => {
                for (condition, body) in branches {
                    self.condition(condition);
                    self.body(body);
                }
                self.body(otherwise);
            }
            Deed::Choice { options, .. } => {
                options.iter_mut().for_each(|(_, body)| self.body(body))
            }
            Deed::Try { body, catch, finally } => {
                self.body(body);
                if let Some((name, body)) = catch {
                    let within = Within { is_catching: true, ..self.within };
                    self.within(within, |checker| checker.body_with(&*name, Role::Caught, body));
                }
                self.body(finally);
            }
        }
    }

    fn condition(&mut self, condition: &mut Condition) {
        let (before, free) = (self.faults.len(), self.free.len());
        let mut compares = false;
        for test in condition.tests.iter_mut().flatten().flatten() {
            self.expression(&mut test.left);
            if let Some((_, right)) = &mut test.comparison {
                compares = true;
                self.expression(right);
            }
        }
        let first = self.faults.drain(before..).next();
        if let Some(fault) = first {
            condition.tests = None;
            self.free.truncate(free);
            if compares || fault.suggestion.is_some() {
                let message = format!("{}, so the judge decides this condition", fault.reason());
                self.warn(fault.place, message);
            }
        }
    }

    pub fn compound(&mut self, compound: &mut Compound, is_value: bool) {
        let is_inner = self.within.is_inner || is_value;
        let apart = Within { may_continue: false, may_break: false, is_inner, ..self.within };
        let looping = Within { may_continue: true, may_break: true, ..apart };
        match compound {
            Compound::Do(body) => {
                self.within(if is_value { apart } else { self.within }, |checker| {
                    checker.body(body)
                });
            }
            Compound::Parallel { branches, .. } => {
                self.within(apart, |checker| checker.branches(branches))
            }
            Compound::Each(Each { range, item, index, counter, most, join, body, .. }) => {
                let (Range::Times(over) | Range::Items(over)) = range;
                [over].into_iter().chain(most).for_each(|value| self.expression(value));
                let names = item.iter().chain(&*index).chain(&*counter);
                let within = Within { may_break: join.is_none(), ..looping };
                self.within(within, |checker| checker.body_with(names, Role::Round, body));
            }
            Compound::Loop { guard, most, counter, body } => {
                most.iter_mut().for_each(|most: &mut Expression| self.expression(most));
                self.within(looping, |checker| checker.body_with(&*counter, Role::Round, body));
                if let Some(guard) = guard {
                    let counter = counter.iter().map(|name| name.text.as_str());
                    self.guard(guard, body, counter);
                }
            }
        }
    }

    /// A loop's condition sees what its last round declared.
    fn guard<'n>(
        &mut self,
        guard: &mut Guard,
        body: &'n Body,
        counter: impl Iterator<Item = &'n str>,
    ) {
        let declared = body.iter().flat_map(Statement::declared);
        let own: HashSet<&str> = declared.chain(counter).collect();
        let is_known = |word| self.role(word).is_some_and(|role| role != Role::Slot);
        let named = || words(&guard.condition.text);
        guard.follows_body = named().any(|word| own.contains(word) && !is_known(word))
            || guard.is_until && !named().any(is_known);
        self.scoped(false, |checker| {
            if let Some(scope) = checker.scopes.last_mut() {
                scope.variables.extend(own.iter().map(|&name| (name.into(), Role::Round)));
            }
            checker.condition(&mut guard.condition);
        });
    }

    /// No branch sees what another binds, until they have all joined.
    fn branches(&mut self, branches: &mut [Branch]) {
        let mut bound = Vec::new();
        for Branch { statement, .. } in branches.iter_mut() {
            self.scopes.push(Default::default());
            self.statement(statement);
            let variables = self.scopes.pop().unwrap_or_default().variables;
            bound.extend(variables.into_iter().map(|(name, role)| (name, role, statement.place)));
        }
        for (name, role, place) in bound {
            let scope = self.scopes.last_mut();
            if scope.is_some_and(|scope| scope.variables.insert(name.clone(), role).is_some()) {
                let message =
                    format!("{} is already declared here, or in another branch", quoted(&name));
                self.error(place, message);
            }
        }
    }
}
