//! Which methods other gardens may call.

use std::collections::BTreeMap;

use super::spelling::{listed, quoted};
use super::{Entity, Fault, Garden};
use crate::model::{Call, Chirp, Diagnostic, GardenPath, Place, fold};

#[derive(Clone, Debug, PartialEq)]
pub struct Exposure {
    /// Folded.
    pub methods: Vec<String>,
    pub file: GardenPath,
    pub place: Place,
}

impl Entity {
    pub fn exposed(&self) -> &[String] {
        self.settings.exposes.as_ref().map_or(&[], |exposure| &exposure.methods)
    }
}

impl Garden {
    /// The message that a call from another garden is, or why it is refused. The reason tells of
    /// nothing that is not exposed, not even whether it exists.
    pub fn admit(&self, entity: &str, call: &Call) -> Result<Chirp, String> {
        let found = self.resolve(None, entity).ok();
        let exposed = found.map_or(&[][..], |found| found.exposed());
        let Some(found) = found.filter(|_| exposed.contains(&fold(&call.method))) else {
            let (entity, method) = (quoted(entity), quoted(&call.method));
            return Err(match exposed {
                [] => format!(
                    "no entity {entity} exposes any method; list {method} under `exposes` in its \
                     config.md there"
                ),
                _ => format!(
                    "{entity} does not expose {method}; its `exposes` setting lists {}",
                    listed(exposed.iter().map(String::as_str))
                ),
            });
        };
        let call = if found.problems.is_empty() { found.accept(call)?.1 } else { call.clone() };
        Ok(Chirp { entity: found.name.clone(), call })
    }

    /// A warning for each name in an `exposes` that no entity under it has as a method.
    pub(super) fn check_exposures(&self) -> Vec<Diagnostic> {
        let mut names = BTreeMap::new();
        for entity in self.entities.values() {
            let Some(Exposure { methods, file, place }) = entity.settings.exposes.as_deref() else {
                continue;
            };
            for method in methods {
                let found = entity.find(method, *place).err();
                let fault = found.filter(|_| entity.problems.is_empty());
                let so_far = names.entry((file, method)).or_insert(fault.clone());
                so_far.take_if(|_| fault.is_none());
            }
        }
        let warn = |((file, _), fault): (_, Option<Fault>)| Some(fault?.softened().in_file(file));
        names.into_iter().filter_map(warn).collect()
    }
}
