//! A pattern with its slots filled and its config given.

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::catalog::{Catalog, Target};
use super::course::{Draft, Use};
use crate::contract::read::{Declaration, Declared, Instance, Template};
use crate::contract::script;
use crate::contract::{Callee, Course, Kind, Port};
use crate::language::Fault;
use crate::language::cursor::Word;
use crate::language::spelling::{listed, quoted};

/// The output of a pattern that declares none.
const RESULT: &str = "result";

fn pattern_of(catalog: &Catalog, unit: usize, Word { text, place }: &Word) -> Result<usize, Fault> {
    // An instance may have its pattern's name.
    let found = [catalog.find(unit, text), catalog.find_outside(unit, text)];
    let pattern = found.iter().find_map(|target| match *target {
        Some(Target::Unit(found)) if catalog.kind(found) == Kind::Pattern => Some(found),
        _ => None,
    });
    pattern.ok_or_else(|| match found.iter().flatten().find(|&&it| it != Target::Unit(unit)) {
        Some(_) => Fault::new(*place, format!("{} is not a pattern", quoted(text)))
            .suggest("list it by name, or give it `kind: pattern`"),
        None => catalog.missing(unit, text, *place),
    })
}

/// Gives each instance its pattern's ports, so that others can be wired to it.
pub fn take_ports(catalog: &mut Catalog) {
    for unit in 0..catalog.units.len() {
        let Some(instance) = &catalog.units[unit].declaration.instance else { continue };
        let Ok(pattern) = pattern_of(catalog, unit, &instance.pattern) else { continue };
        let (pattern, place) = (&catalog.units[pattern].declaration, instance.name.place);
        let mut outputs: Vec<_> = pattern.outputs.iter().map(|it| it.port.clone()).collect();
        outputs.extend(outputs.is_empty().then(|| Port::named(RESULT)));
        let (inputs, equipment) = (inputs(pattern), pattern.equipment.clone());
        let it = &mut catalog.units[unit].declaration;
        it.inputs = inputs.into_iter().map(|port| Declared { port, place }).collect();
        it.outputs = outputs.into_iter().map(|port| Declared { port, place }).collect();
        it.equipment = equipment;
    }
}

/// A pattern's Requires is usually informal. Its inputs are then what its script reads and never binds.
fn inputs(pattern: &Declaration) -> Vec<Port> {
    let Template { slots, config } = &pattern.template;
    let mut ports: Vec<Port> = pattern.inputs.iter().map(|it| it.port.clone()).collect();
    let is_input =
        |port: &Port| !slots.contains_key(&port.name) && !config.contains_key(&port.name);
    ports.retain(is_input);
    if let Some(fence) = pattern.script.as_ref().filter(|_| ports.is_empty()) {
        let free = script::free_names(&fence.text).into_iter().filter(|name| name != "config");
        ports.extend(free.map(|name| Port::named(&name)).filter(is_input));
    }
    ports
}

pub fn course(draft: &mut Draft) -> Option<Course> {
    let instance = draft.declaration().instance.as_ref()?;
    let pattern = pattern_of(draft.catalog, draft.unit, &instance.pattern);
    let pattern = pattern.map_err(|fault| draft.faults.push(fault)).ok()?;
    draft.uses.push(Use { name: instance.pattern.clone(), target: Target::Unit(pattern) });
    let template = &draft.catalog.units[pattern].declaration.template;
    let (slots, config) = (slots(draft, instance, template), config(draft, instance, template));
    let mut script = draft.script(pattern, slots)?;
    script.config = Some(config);
    if draft.is_sound() {
        draft.check(pattern, &script);
    }
    Some(Course::Script(script))
}

fn unknown<'a>(fault: Fault, name: &str, known: impl Iterator<Item = &'a String> + Clone) -> Fault {
    let known = known.map(String::as_str);
    let all = Some(listed(known.clone())).filter(|all| !all.is_empty());
    fault
        .respell(name, known)
        .or_suggest(all.map_or("remove it".into(), |all| format!("it has {all}")))
}

fn slots(
    draft: &mut Draft,
    instance: &Instance,
    template: &Template,
) -> IndexMap<String, Vec<Callee>> {
    let pattern = quoted(&instance.pattern.text);
    let mut slots = IndexMap::new();
    for (slot, (place, fillers)) in &instance.with {
        if template.slots.contains_key(slot) {
            let callees = fillers.iter().filter_map(|name| draft.callee(draft.unit, name));
            slots.insert(slot.clone(), callees.map(|(_, callee)| callee).collect());
        } else if template.config.contains_key(slot) {
            let fault = Fault::new(*place, format!("`{slot}` is config, not a slot"));
            draft.faults.push(fault.suggest("move it from `with` to `config`"));
        } else {
            let fault = Fault::new(*place, format!("{pattern} has no slot {}", quoted(slot)));
            draft.faults.push(unknown(fault, slot, template.slots.keys()));
        }
    }
    for (name, slot) in &template.slots {
        let is_filled = instance.with.get(name).is_some_and(|(_, fillers)| !fillers.is_empty());
        if !is_filled && !slot.is_optional {
            let message = format!("nothing fills the slot `{name}` of {pattern}");
            let fault = Fault::new(instance.name.place, message);
            draft.faults.push(fault.suggest(format!("add `{name}: a-service` under `with`")));
        }
        slots.entry(name.clone()).or_default();
    }
    slots
}

fn config(draft: &mut Draft, instance: &Instance, template: &Template) -> IndexMap<String, Json> {
    let pattern = quoted(&instance.pattern.text);
    for (key, (place, _)) in
        instance.config.iter().filter(|(key, _)| !template.config.contains_key(*key))
    {
        let fault = Fault::new(*place, format!("{pattern} has no config {}", quoted(key)));
        draft.faults.push(unknown(fault, key, template.config.keys()));
    }
    let mut config = IndexMap::new();
    for (key, setting) in &template.config {
        let given = instance.config.get(key).map(|(_, value)| value.clone());
        if given.is_none() && !setting.is_optional && !instance.with.contains_key(key) {
            let fault =
                Fault::new(instance.name.place, format!("{pattern} has no default for `{key}`"));
            draft.faults.push(fault.suggest(format!("add `{key}: …` under `config`")));
        }
        config.insert(key.clone(), given.unwrap_or_else(|| Template::default_of(setting)));
    }
    config
}
