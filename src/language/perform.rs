//! Fills in a statement, giving the calls that it makes.

use std::collections::BTreeMap;
use std::time::Duration;

use super::amount::duration;
use super::operand::Operand;
use super::scope::of_plain;
use super::suggestion::Suggestion;
use super::{Moustache, Origin, Scope, Statement, json};
use crate::model::{Args, Call, Place, Value, limit};

#[derive(Clone, Debug, PartialEq)]
pub struct Performed {
    /// `None` for a Do. The caller resolves it. When the entity depends on the `for each` item,
    /// this is the operand as written and each call names its own.
    pub entity: Option<String>,
    pub method: String,
    /// One, or one for each item.
    pub calls: Vec<Filled>,
    pub each: bool,
    pub after: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Filled {
    pub args: Args,
    /// Set when the entity depends on the `for each` item.
    pub entity: Option<String>,
    /// The entity and the call that a `receive` suggests.
    pub suggests: Option<(String, Call)>,
}

impl Statement {
    /// `None` when its guard is false.
    pub fn perform(&self, scope: &Scope) -> Result<Option<Performed>, String> {
        let holds = self.guard.as_ref().map_or(Ok(true), |guard| guard.holds(scope));
        holds
            .and_then(|holds| holds.then(|| self.fill(scope)).transpose())
            .map_err(|why| format!("line {}: {why}", self.place.line))
    }

    fn fill(&self, scope: &Scope) -> Result<Performed, String> {
        let mut filler = Filler { scope, item: None, known: BTreeMap::new() };
        let after = self.after.as_ref().map(|delay| {
            duration(&filler.text(delay)?, delay.place).map_err(|fault| fault.reason())
        });
        let after = after.transpose()?;
        let varying = self.entity.as_ref().filter(|entity| {
            let item = self.each.as_ref().map(|(item, _)| &item.text);
            entity.template.moustaches().any(|moustache| Some(&moustache.name) == item)
        });
        let entity = match varying {
            Some(entity) => Some(entity.template.fill_or_keep(|_| None).relative().into_owned()),
            None => self.entity.as_ref().map(|entity| filler.text(entity)).transpose()?,
        };
        let mut calls = Vec::new();
        if let Some((name, list)) = &self.each {
            let items = json::items(&filler.text(list)?, limit::FOR_EACH_ITEMS + 1)?;
            if items.len() > limit::FOR_EACH_ITEMS {
                return Err(format!(
                    "the list is over the limit of {} items",
                    limit::FOR_EACH_ITEMS
                ));
            }
            for item in items {
                filler.item = Some((&name.text, item.into()));
                calls.push(filler.call(self, varying)?);
            }
        } else {
            calls.push(filler.call(self, None)?);
        }
        let method = self.method.text.clone();
        Ok(Performed { entity, method, calls, each: self.each.is_some(), after })
    }
}

struct Filler<'a> {
    scope: &'a Scope<'a>,
    item: Option<(&'a str, Value)>,
    /// What is the same for every item is worked out once.
    known: BTreeMap<Place, Value>,
}

impl Filler<'_> {
    fn value(&mut self, moustache: &Moustache) -> Result<Value, String> {
        if let Some((name, item)) = &self.item
            && moustache.origin == Origin::Method
            && moustache.name == *name
        {
            return self.scope.counted(of_plain(item, moustache, self.scope.root)?);
        }
        if let Some(value) = self.known.get(&moustache.place) {
            return self.scope.counted(value.clone());
        }
        let value = self.scope.value(moustache)?;
        self.known.insert(moustache.place, value.clone());
        Ok(value)
    }

    fn operand(&mut self, operand: &Operand) -> Result<Value, String> {
        self.scope.count(operand.template.text_bytes())?;
        operand.fill(self.scope.root, |moustache| self.value(moustache))
    }

    fn text(&mut self, operand: &Operand) -> Result<String, String> {
        Ok(self.operand(operand)?.resolve(self.scope.root).into_owned())
    }

    fn call(&mut self, statement: &Statement, entity: Option<&Operand>) -> Result<Filled, String> {
        self.scope.count(limit::ENVELOPE_BYTES)?;
        let args = statement.args.iter();
        let args = args.map(|(name, value)| Ok((name.text.clone(), self.operand(value)?)));
        Ok(Filled {
            args: args.collect::<Result<_, String>>()?,
            entity: entity.map(|entity| self.text(entity)).transpose()?,
            suggests: statement.suggestion.as_ref().map(|chirp| self.chirp(chirp)).transpose()?,
        })
    }

    fn chirp(&mut self, chirp: &Suggestion) -> Result<(String, Call), String> {
        let entity = chirp.entity.fill(|moustache| self.value(moustache))?;
        let mut call = Call { method: chirp.method.clone(), args: Args::new() };
        for (name, template) in &chirp.args {
            call.args.insert(name.clone(), template.fill(|moustache| self.value(moustache))?);
        }
        Ok((entity.resolve(self.scope.root).into_owned(), call))
    }
}
