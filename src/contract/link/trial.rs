//! Ties a test to its subject.

use indexmap::IndexMap;

use super::catalog::Target;
use super::course::Draft;
use crate::contract::Course;
use crate::contract::read::Trial;
use crate::language::Fault;
use crate::language::cursor::Word;
use crate::language::spelling::{listed, quoted};

pub fn course(draft: &mut Draft) -> Option<Course> {
    let Trial { subject: name, fixtures: given, expects, expects_not } = &draft.declaration().trial;
    let Some(name) = name else {
        let fault = Fault::new(draft.declaration().name.place, "this test has no subject");
        draft.faults.push(fault.suggest("add `subject: NAME` to its front matter"));
        return None;
    };
    let (name, target) = find(draft, name).map_err(|fault| draft.faults.push(fault)).ok()?;
    let subject = draft.call(&name, target)?;
    let inputs: IndexMap<_, _> = subject.inputs.iter().map(|port| (&*port.name, port)).collect();
    let mut fixtures = IndexMap::new();
    for (Word { text, place }, value) in given {
        if !inputs.contains_key(&**text) {
            let fault =
                Fault::new(*place, format!("`{}` has no input {}", subject.name, quoted(text)));
            draft
                .faults
                .push(fault.respell(text, inputs.keys().copied()).or_suggest("remove the fixture"));
        } else if fixtures.insert(text.clone(), value.clone()).is_some() {
            let fault = Fault::new(*place, format!("there are two fixtures for `{text}`"));
            draft.faults.push(fault.suggest("remove one of them"));
        }
    }
    let missing =
        inputs.values().filter(|port| !port.is_optional && !fixtures.contains_key(&port.name));
    let missing = listed(missing.map(|port| &*port.name));
    if !missing.is_empty() {
        let fault =
            Fault::new(name.place, format!("`{}` needs a fixture for {missing}", subject.name));
        draft.faults.push(fault.suggest("give each under `### Fixtures`"));
    }
    Some(Course::Test {
        subject,
        fixtures,
        expects: expects.clone(),
        expects_not: expects_not.clone(),
    })
}

/// As any name is found, or else by the name that it gives itself. Gives a name for its folder too.
pub fn find(draft: &Draft, name: &Word) -> Result<(Word, Target), Fault> {
    let (catalog, from) = (draft.catalog, draft.unit);
    let by_path = catalog.resolve(from, name);
    let titled = catalog.titled(from, &name.text);
    match (by_path, &titled[..]) {
        (Ok(target), _) if target != Target::Unit(from) || titled.is_empty() => {
            Ok((name.clone(), target))
        }
        (Err(fault), []) => Err(fault),
        (_, &[unit]) => Ok((
            Word { text: catalog.node_name(unit).into(), place: name.place },
            Target::Unit(unit),
        )),
        _ => {
            let files = listed(titled.iter().map(|&unit| catalog.path(unit).as_str()));
            Err(Fault::new(
                name.place,
                format!("{} is the name of each of {files}", quoted(&name.text)),
            )
            .suggest("give the path of one, from this file"))
        }
    }
}
