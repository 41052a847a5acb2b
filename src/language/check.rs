//! The checks that need settings, or another method.

use std::collections::HashMap;

use super::condition::{Comparison, Condition, Relation};
use super::forecast::Forecast;
use super::near_miss::AS_PROSE;
use super::operand::Operand;
use super::slip::Slip;
use super::spelling::{CANDIDATES, listed, quoted};
use super::{
    Entity, Fault, Garden, Limits, Method, Origin, Part, Reading, Segment, Statement, Suffix,
    Target, idle,
};
use crate::model::{Bindings, Digest};

/// How many gotos and tail calls are followed to find the choices behind a reply.
const HOPS: usize = 8;

/// The faults that lie in the entity itself.
pub fn within(
    entity: &Entity,
    method: &Method,
    limits: &Limits,
    has_near_miss: bool,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    let (mut does_nothing, mut unasked) = (!has_near_miss, Vec::new());
    for segment in &method.segments {
        let forecast = Forecast::of(segment, entity);
        let reading = forecast.reading();
        faults.extend(
            forecast
                .faults
                .iter()
                .cloned()
                .chain(forecast.unpriced(limits).or_else(|| forecast.unmetered(limits))),
        );
        does_nothing &=
            reading == Some(Ok(Reading::Nobody)) && segment.statements().next().is_none();
        let read = reading.as_ref().and_then(|reading| reading.as_ref().ok());
        faults.extend(idle::insets(segment, read, entity));
        unasked.extend((read == Some(&Reading::Nobody)).then(|| idle::question(segment)).flatten());
        faults.extend(reading.and_then(Result::err).into_iter().flatten());
        for goto in &segment.gotos {
            faults.extend(call(goto, entity));
        }
        if method.uses_output {
            let is_output = |name: &str| (name == Bindings::OUTPUT).then_some(forecast.choices());
            faults.extend(unlisted_choices(segment, entity, is_output));
        }
    }
    let has_text = method.segments.iter().any(|segment| !segment.passages.is_empty());
    if does_nothing && has_text {
        faults.push(idle::unread(method));
    } else if faults.is_empty() {
        faults = unasked;
    }
    faults.extend(idle::on_failure(method).chain(idle::cron(method)));
    faults
}

fn call(statement: &Statement, callee: &Entity) -> Vec<Fault> {
    let method = &statement.method;
    match callee.find(&method.text, method.place) {
        Ok((_, signature)) => {
            let given = statement.args.iter().map(|(name, _)| (name.text.as_str(), name.place));
            signature.mismatches(&given.collect(), method.place)
        }
        Err(fault) if statement.args.is_empty() => {
            let suggestion =
                format!("{AS_PROSE}; if not, {}", fault.suggestion.as_deref().unwrap_or_default());
            vec![fault.suggest(suggestion)]
        }
        Err(fault) => vec![fault],
    }
}

/// The faults in a method's calls to other entities.
pub fn across(garden: &Garden, entity: &Entity, method: &Method, endings: &Endings) -> Vec<Fault> {
    let slips = method.slips.iter().filter(|slip| is_likely(slip, garden, entity));
    let mut faults: Vec<Fault> = slips.map(|slip| slip.fault.clone()).collect();
    let mut choices: HashMap<&str, &[String]> = HashMap::new();
    for segment in &method.segments {
        faults.extend(unlisted_choices(segment, entity, |name| choices.get(name).copied()));
        for have in &segment.haves {
            let mut replies: &[String] = &[];
            match callee(garden, entity, have.entity.as_ref()) {
                Some(Ok(callee)) if callee.problems.is_empty() => {
                    faults.extend(call(have, callee));
                    replies = endings.choices(garden, callee, have).unwrap_or_default();
                }
                Some(Err(fault)) => faults.push(fault),
                _ => {}
            }
            let is_lone = segment.haves.len() == 1 && have.guard.is_none();
            choices.insert(Bindings::REPLY, if is_lone { replies } else { &[] });
            choices.extend(have.result.as_deref().map(|name| (name, replies)));
        }
    }
    faults
}

fn is_likely(slip: &Slip, garden: &Garden, caller: &Entity) -> bool {
    let Some((entity, method)) = &slip.call else { return true };
    let has_it = |entity: &Entity| entity.target(method).is_some();
    match callee(garden, caller, entity.as_ref()) {
        Some(callee) => callee.is_ok_and(has_it),
        None => garden.entities.values().take(CANDIDATES).any(|entity| has_it(entity)),
    }
}

/// `None` if the entity is in another garden, or known only when the statement is performed.
fn callee<'a>(
    garden: &'a Garden,
    caller: &'a Entity,
    named: Option<&Operand>,
) -> Option<Result<&'a Entity, Fault>> {
    let Some(operand) = named else { return Some(Ok(caller)) };
    let name = operand.template.constant(&caller.casts)?;
    if let Some(address) = garden.remote(Some(&caller.name), &name) {
        return address.err().map(|why| Err(Fault::new(operand.place, why)));
    }
    Some(garden.find(Some(&caller.name), &name, operand.place).map(|callee| &**callee))
}

/// Where the reply comes from, for each method that has only one way to end.
pub struct Endings<'a>(HashMap<Digest, Ending<'a>>);

enum Ending<'a> {
    Choices(Vec<String>),
    Call(&'a Statement),
}

impl<'a> Endings<'a> {
    pub fn of(garden: &'a Garden) -> Self {
        let endings = garden.entities.values().flat_map(|entity| {
            let methods = entity.methods.values();
            methods.filter_map(|method| Some((method.text.digest, Ending::of(method, entity)?)))
        });
        Self(endings.collect())
    }

    fn choices(&self, garden: &Garden, entity: &Entity, have: &Statement) -> Option<&[String]> {
        let (mut entity, mut statement) = (entity, have);
        for _ in 0..HOPS {
            let target = entity.target(&statement.method.text).filter(|_| statement.each.is_none());
            let (Target::Method(method), _) = target? else { return None };
            match self.0.get(&method.text.digest)? {
                Ending::Choices(choices) => return Some(choices),
                Ending::Call(next) => {
                    (entity, statement) =
                        (callee(garden, entity, next.entity.as_ref())?.ok()?, next)
                }
            }
        }
        None
    }
}

impl<'a> Ending<'a> {
    fn of(method: &'a Method, entity: &Entity) -> Option<Self> {
        let (last, earlier) = method.segments.split_last()?;
        if earlier.iter().any(|segment| !segment.gotos.is_empty()) {
            return None;
        }
        match last.statements().collect::<Vec<_>>()[..] {
            [] => Some(Self::Choices(Forecast::of(last, entity).choices().to_vec())),
            [only] if only.guard.is_none() => Some(Self::Call(only)),
            _ => None,
        }
    }
}

/// The guards that compare a choice with something that it can never be.
fn unlisted_choices<'a>(
    segment: &Segment,
    entity: &Entity,
    choices_of: impl Fn(&str) -> Option<&'a [String]>,
) -> Vec<Fault> {
    let unlisted = |Comparison { left, relation, right }: &Comparison| {
        let [Part::Moustache(result)] = left.template.0.as_slice() else { return None };
        let relation = match relation {
            _ if result.origin != Origin::Method || result.suffix != Suffix::Text => return None,
            Relation::Is | Relation::IsNot if left.offset.or(right.offset).is_none() => {
                Relation::Is
            }
            Relation::Contains => Relation::Contains,
            _ => return None,
        };
        let choices = choices_of(&result.name).filter(|choices| !choices.is_empty())?;
        let choices = || choices.iter().map(String::as_str);
        let value = right.template.constant(&entity.casts)?;
        choices().all(|choice| relation.holds(choice, &value) == Ok(false)).then(|| {
            let message =
                format!("{} is not among the choices {}", quoted(&value), listed(choices()));
            Fault::new(right.place, message)
                .respell(&value, choices())
                .or_suggest("compare with one of them")
        })
    };
    let guards = segment.statements().filter_map(|statement| statement.guard.as_ref());
    guards.flat_map(Condition::comparisons).filter_map(unlisted).collect()
}
