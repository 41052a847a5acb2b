//! What follows from one component's being inside another: no recursion, and inheritance.

use std::hash::Hash;

use indexmap::IndexSet;

use super::catalog::{Catalog, Target};
use super::course::Draft;
use super::order::ordered;
use crate::contract::read::Equipment;
use crate::contract::refusal::DEEPEST;
use crate::contract::{Kind, Refusal};

pub fn inherit(catalog: &Catalog, drafts: &mut [Draft]) {
    let children =
        |draft: &Draft| IndexSet::<usize>::from_iter(draft.used_units()).into_iter().collect();
    let children: Vec<Vec<usize>> = drafts.iter().map(children).collect();
    let ordered = ordered(&children);
    for cycle in &ordered.cycles {
        let draft = &mut drafts[cycle.closer];
        let closing = draft.uses.iter().find(|used| used.target == Target::Unit(cycle.members[0]));
        let path = cycle.describe(|unit| catalog.units[unit].entity.leaf().into());
        draft.faults.extend(closing.map(|used| Refusal::Recursion.of(&path, used.name.place)));
    }
    let mut heights = vec![0; drafts.len()];
    for &unit in &ordered.order {
        heights[unit] = children[unit].iter().map(|&child| heights[child] + 1).max().unwrap_or(0);
        if heights[unit] == DEEPEST + 1 {
            let name = &catalog.units[unit].declaration.name;
            drafts[unit].faults.push(Refusal::Depth.of(&name.text, name.place));
        }
    }
    // A shared service is one entity, so it inherits only what all its parents have.
    let mut inherited: Vec<Option<Equipment>> = vec![None; drafts.len()];
    for &unit in ordered.order.iter().rev() {
        let own = &mut drafts[unit].equipment;
        let Equipment { tools, skills, environment } = inherited[unit].take().unwrap_or_default();
        join(&mut own.tools, tools);
        join(&mut own.skills, skills);
        join(&mut own.environment, environment);
        if catalog.kind(unit) == Kind::Test || heights[unit] > DEEPEST {
            continue;
        }
        for &child in &children[unit] {
            let common = inherited[child].get_or_insert_with(|| own.clone());
            meet(&mut common.tools, &own.tools);
            meet(&mut common.skills, &own.skills);
            meet(&mut common.environment, &own.environment);
        }
    }
}

fn join<T: Hash + Eq>(own: &mut Vec<T>, more: Vec<T>) {
    *own = IndexSet::<T>::from_iter(own.drain(..).chain(more)).into_iter().collect();
}

fn meet<T: Hash + Eq>(common: &mut Vec<T>, other: &[T]) {
    let other: IndexSet<&T> = other.iter().collect();
    common.retain(|it| other.contains(it));
}
