//! Follows which names are bound at each point of a method, and checks each moustache by that.

use std::collections::{BTreeSet, HashSet};

use super::amount::Number;
use super::condition::{Comparison, Condition, Relation};
use super::cursor::Cursor;
use super::moustache::braces;
use super::operand::Operand;
use super::scope::RUN;
use super::signature::Signature;
use super::statement::repeats;
use super::{Fault, Moustache, Names, Origin, Part, Statement, Suffix};
use crate::model::{Bindings, Place};

const RESERVED: [&str; 3] = [Bindings::REPLY, Bindings::STATUS, Bindings::OUTPUT];
const SUFFIXES: [&str; 5] = ["text", "note", "status", "statuses", "json"];

pub struct Binder<'a> {
    pub names: &'a mut Names,
    pub faults: Vec<Fault>,
    /// The casts that were named.
    pub casts: BTreeSet<String>,
    pub uses_output: bool,
    signature: &'a Signature,
    /// The results that are bound so far.
    results: HashSet<String>,
    item: Option<String>,
}

impl<'a> Binder<'a> {
    /// Results are known by name before they are bound, so that using one too early is an error
    /// and not literal text.
    pub fn new<'s>(
        names: &'a mut Names,
        signature: &'a Signature,
        statements: impl Iterator<Item = &'s Statement>,
    ) -> Self {
        let later = statements.flat_map(results_of).filter(|name| !names.casts.contains(*name));
        let parameters = signature.parameters.keys().map(String::as_str);
        names.method = parameters.map(str::to_owned).chain(later.map(str::to_owned)).collect();
        let (faults, casts, results) = Default::default();
        Self { names, faults, casts, uses_output: false, signature, results, item: None }
    }

    pub fn is_parameter(&self, name: &str) -> bool {
        self.signature.parameters.contains_key(name)
    }

    pub fn bind(&mut self, result: &str) {
        self.names.method.insert(result.to_owned());
        self.results.insert(result.to_owned());
    }

    /// Binds what a Have gives once it has returned.
    pub fn bind_results(&mut self, have: &Statement) {
        if let Some(name) = &have.result
            && (self.is_parameter(name) || self.results.contains(name) || is_reserved(name))
        {
            self.faults.push(taken(name, have.result_place));
        }
        results_of(have).for_each(|name| self.bind(name));
    }

    pub fn check(&mut self, moustache: &Moustache) {
        let name = moustache.name.as_str();
        let is_given = self.is_parameter(name) || self.item.as_deref() == Some(name);
        let fault = match moustache.origin {
            Origin::Unbound => Some(self.unbound(name, moustache.place)),
            Origin::Cast => {
                self.casts.extend((name != RUN).then(|| name.to_owned()));
                wrong_suffix(moustache, false)
            }
            Origin::Method if is_given => wrong_suffix(moustache, false),
            Origin::Method if self.results.contains(name) => {
                self.uses_output |= name == Bindings::OUTPUT;
                wrong_suffix(moustache, name != Bindings::STATUS)
            }
            Origin::Method => Some(
                Fault::new(moustache.place, format!("`{name}` has no value yet at this point"))
                    .suggest("use a result below the Have that gives it, and an item in its call"),
            ),
        };
        self.faults.extend(fault);
    }

    fn unbound(&self, name: &str, place: Place) -> Fault {
        let fault = Fault::new(place, format!("`{name}` is not an argument, a result or a cast"));
        let remedy = "add it to the signature or to config.md, or write `\\{{` for braces";
        self.names.explain(fault, name).or_suggest(remedy)
    }

    /// Reads a statement again, now that its names are known.
    pub fn statement(&mut self, unbound: Statement, source: Cursor) -> Statement {
        let item = unbound.each.as_ref().map(|(item, _)| item.text.clone());
        let added = item.clone().filter(|item| self.names.method.insert(item.clone()));
        let statement = Statement::parse(source, self.names).unwrap_or(unbound);
        statement.outer_operands().for_each(|operand| self.check_operand(operand));
        self.item = item;
        statement.inner_operands().for_each(|operand| self.check_operand(operand));
        self.item = None;
        if let Some(item) = added {
            self.names.method.remove(&item);
        }
        self.check_clauses(&statement);
        statement
    }

    fn check_operand(&mut self, operand: &Operand) {
        operand.template.moustaches().for_each(|moustache| self.check(moustache));
        if operand.offset.is_some() {
            self.require_binding(operand);
        }
    }

    /// A dotted name with an unbound start is text in most places, but here text makes no sense.
    fn require_binding(&mut self, operand: &Operand) {
        if let Some((path, _)) = operand.template.literal().and_then(braces) {
            let name = path.split('.').next().unwrap_or(path);
            self.faults.push(self.unbound(name, operand.place));
        }
    }

    fn check_clauses(&mut self, statement: &Statement) {
        self.faults.extend(repeats(&statement.args));
        for comparison in statement.guard.iter().flat_map(Condition::comparisons) {
            self.check_comparison(comparison);
        }
        if let Some((item, list)) = &statement.each {
            self.require_binding(list);
            let path = self.path_for_text(list);
            self.faults.extend(path.map(Fault::softened));
            self.faults.extend(is_reserved(&item.text).then(|| taken(&item.text, item.place)));
        }
        statement.after.iter().for_each(|delay| self.require_binding(delay));
        if statement.entity.is_none() && (statement.each.is_some() || statement.result.is_some()) {
            let message = "a Do does not return, so it cannot have `for each` or `as`";
            let fault = Fault::new(statement.place, message);
            self.faults.push(fault.suggest("call with `Have \"{{me}}\" do …` instead"));
        }
    }

    fn check_comparison(&mut self, Comparison { left, relation, right }: &Comparison) {
        self.require_binding(left);
        let Some(literal) = right.template.literal() else { return };
        if let (Relation::Order(_), Err(why)) = (relation, Number::parse(literal)) {
            self.faults.push(Fault::new(right.place, why).suggest("compare text with `is`"));
        } else if matches!(relation, Relation::Is | Relation::Order(_)) && !literal.contains('/') {
            self.faults.extend(self.path_for_text(left));
        }
    }

    /// The fault, if an operand that should be a result's text is only its path.
    fn path_for_text(&self, operand: &Operand) -> Option<Fault> {
        let [Part::Moustache(Moustache { name, suffix: Suffix::None, origin, .. })] =
            operand.template.0.as_slice()
        else {
            return None;
        };
        let is_result = *origin == Origin::Method
            && name != Bindings::STATUS
            && self.results.contains(name)
            && !self.is_parameter(name);
        is_result.then(|| {
            Fault::new(operand.place, format!("{{{{{name}}}}} is the path of a file"))
                .suggest(format!("did you mean `{{{{{name}.text}}}}`?"))
        })
    }
}

fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name)
}

fn results_of(statement: &Statement) -> impl Iterator<Item = &str> {
    let names = [Bindings::REPLY, Bindings::STATUS].into_iter().chain(statement.result.as_deref());
    names.filter(|_| statement.entity.is_some())
}

fn taken(name: &str, place: Place) -> Fault {
    Fault::new(place, format!("the name `{name}` is already in use")).suggest("choose another")
}

fn wrong_suffix(moustache: &Moustache, is_result: bool) -> Option<Fault> {
    let fault = |why| Fault::new(moustache.place, format!("{moustache} has {why}"));
    match &moustache.suffix {
        Suffix::None | Suffix::Json(_) => None,
        Suffix::Unknown(suffix) => Some(
            fault("an unknown suffix")
                .respell(suffix, if is_result { &SUFFIXES[..] } else { &["json"] }.iter().copied())
                .or_suggest(format!(
                    "for a JSON field, write `{{{{{}.json.{suffix}}}}}`",
                    moustache.name
                )),
        ),
        _ if is_result => None,
        _ => Some(
            fault("a suffix that only a result has")
                .suggest(format!("write `{{{{{}}}}}`", moustache.name)),
        ),
    }
}
