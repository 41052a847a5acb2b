//! Scopes. What a branch does to a variable outside it stays in the branch until the join, which
//! does it again in the branches' written order. So the order of returns leaves no trace.

use std::cell::RefCell;
use std::collections::HashMap;
use std::iter::successors;
use std::rc::Rc;

use indexmap::IndexMap;

use super::value::{Fields, Value};
use super::{Flow, Here};
use crate::language::quoted;

#[derive(Default)]
pub struct Scope<'a> {
    parent: Option<&'a Scope<'a>>,
    variables: RefCell<IndexMap<String, Rc<Variable>>>,
}

pub struct Variable {
    value: RefCell<Value>,
    /// The level of the overlay in which it was declared.
    level: usize,
}

#[derive(Default)]
pub struct Overlay<'a> {
    parent: Option<&'a Overlay<'a>>,
    level: usize,
    /// By the original's address, which holding the original keeps from being used again.
    copies: RefCell<HashMap<*const Variable, (Rc<Variable>, Value)>>,
    changes: RefCell<Changes>,
}

pub type Changes = Vec<(Rc<Variable>, Change)>;

#[derive(Clone)]
pub enum Change {
    /// Of the field at the end of this path, or of the whole.
    Set(Vec<String>, Value),
    Append(Value),
}

impl<'a> Scope<'a> {
    pub(super) fn child(&'a self) -> Self {
        Self { parent: Some(self), variables: RefCell::default() }
    }

    fn chain(&self) -> impl Iterator<Item = &Self> {
        successors(Some(self), |scope| scope.parent)
    }

    fn find(&self, name: &str) -> Option<Rc<Variable>> {
        self.chain().find_map(|scope| scope.variables.borrow().get(name).cloned())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.variables.borrow().contains_key(name)
    }

    /// The nearest first.
    pub(super) fn names(&self) -> Vec<String> {
        self.chain()
            .flat_map(|scope| scope.variables.borrow().keys().cloned().collect::<Vec<_>>())
            .collect()
    }
}

impl<'a> Overlay<'a> {
    pub(super) fn child(&'a self) -> Self {
        Self { parent: Some(self), level: self.level + 1, ..Self::default() }
    }

    pub(super) fn into_changes(self) -> Changes {
        self.changes.into_inner()
    }

    fn read(&self, variable: &Rc<Variable>) -> Value {
        let mut overlays = successors(Some(self), |overlay| overlay.parent);
        let copy = overlays.find_map(|overlay| {
            Some(overlay.copies.borrow().get(&Rc::as_ptr(variable))?.1.clone())
        });
        copy.unwrap_or_else(|| variable.value.borrow().clone())
    }
}

impl Here<'_> {
    pub(super) fn declare(self, name: &str, value: Value) {
        let variable = Variable { value: value.into(), level: self.overlay.level };
        self.scope.variables.borrow_mut().insert(name.into(), variable.into());
    }

    pub(super) fn find(self, name: &str) -> Option<Value> {
        self.scope.find(name).map(|variable| self.overlay.read(&variable))
    }

    pub(super) fn read(self, name: &str) -> Flow {
        Ok(self.overlay.read(&self.variable(name)?))
    }

    fn variable(self, name: &str) -> Flow<Rc<Variable>> {
        self.scope
            .find(name)
            .ok_or_else(|| self.misfit(format!("{} has no value yet", quoted(name))))
    }

    pub(super) fn change(self, name: &str, change: Change) -> Flow<()> {
        self.apply(self.variable(name)?, change)
    }

    pub(super) fn apply(self, variable: Rc<Variable>, change: Change) -> Flow<()> {
        if variable.level == self.overlay.level {
            return self.alter(&mut variable.value.borrow_mut(), change);
        }
        let seen = self.overlay.read(&variable);
        let mut copies = self.overlay.copies.borrow_mut();
        let (_, copy) = copies.entry(Rc::as_ptr(&variable)).or_insert((variable.clone(), seen));
        self.alter(copy, change.clone())?;
        self.overlay.changes.borrow_mut().push((variable, change));
        Ok(())
    }

    fn alter(self, value: &mut Value, change: Change) -> Flow<()> {
        match change {
            Change::Set(fields, new) => *value = self.with_field(value, &fields, new)?,
            Change::Append(item) => {
                let mut items =
                    self.opened(value)?.items().map_err(|reason| self.misfit(reason))?;
                // With no other holder, the list grows in place.
                *value = Value::Null;
                if Rc::strong_count(&items) > 1 {
                    self.spend_on_bytes(items.inner.len() * size_of::<Value>())?;
                }
                Rc::make_mut(&mut items).push(item);
                *value = self.bounded(Value::List(items))?;
            }
        }
        Ok(())
    }

    fn with_field(self, whole: &Value, path: &[String], new: Value) -> Flow {
        let Some((name, rest)) = path.split_first() else { return Ok(new) };
        let mut fields = match self.opened(whole)?.structure() {
            Value::Object(object) => object.inner.clone(),
            Value::Null => Fields::new(),
            _ => return Err(self.misfit(format!("{} has no fields to set", whole.glimpse()))),
        };
        self.spend(fields.len())?;
        let field = fields.entry(name.clone()).or_insert(Value::Null);
        *field = self.deeper()?.with_field(field, rest, new)?;
        self.object(fields)
    }
}
