//! Finds the entity that a name means.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;

use super::Fault;
use super::spelling::{CANDIDATES, listed, quoted};
use crate::model::{EntityName, Place, fold};

/// Both indexes are by folded name.
#[derive(Debug, Default)]
pub struct Directory {
    paths: HashMap<String, Vec<EntityName>>,
    leaves: BTreeMap<String, Vec<EntityName>>,
}

impl Directory {
    pub fn new<'a>(names: impl Iterator<Item = &'a EntityName>) -> Self {
        let mut directory = Self::default();
        for name in names {
            directory.paths.entry(fold(name.as_str())).or_default().push(name.clone());
            directory.leaves.entry(fold(name.leaf())).or_default().push(name.clone());
        }
        directory
    }

    /// The entities of this name at the first level that has any: the sender's children, its
    /// siblings, the root, and then anywhere.
    pub fn matches(&self, from: Option<&EntityName>, name: &str) -> &[EntityName] {
        let name = fold(name.trim().trim_end_matches('/'));
        let folders = from.into_iter().flat_map(|from| [from.as_str(), from.parent()]);
        folders
            .filter(|folder| !folder.is_empty())
            .find_map(|folder| self.paths.get(&format!("{}/{name}", fold(folder))))
            .or_else(|| self.paths.get(&name))
            .or_else(|| self.leaves.get(&name))
            .map_or(&[], Vec::as_slice)
    }

    pub fn find(
        &self,
        from: Option<&EntityName>,
        name: &str,
        place: Place,
    ) -> Result<&EntityName, Fault> {
        match self.matches(from, name) {
            [only] => Ok(only),
            [] => Err(self.unknown(name, place)),
            several => {
                let several = listed(several.iter().map(EntityName::as_str));
                Err(Fault::new(place, format!("{} could be any of {several}", quoted(name)))
                    .suggest("write its path from the garden's root, or rename one"))
            }
        }
    }

    fn unknown(&self, name: &str, place: Place) -> Fault {
        let fault = Fault::new(place, format!("there is no entity {}", quoted(name)));
        let leaf = fold(EntityName::new(name).leaf());
        if let Some(elsewhere) = self.leaves.get(&leaf) {
            return fault.suggest(format!("did you mean `{}`?", elsewhere[0]));
        }
        let (below, above) = (Bound::Excluded(leaf.as_str()), Bound::Unbounded);
        let before = self.leaves.range::<str, _>((above, below)).rev().take(CANDIDATES / 2);
        let near = before.chain(self.leaves.range::<str, _>((below, above)));
        let all = self.leaves.values().flatten().map(EntityName::as_str);
        let fault = fault.respell(&leaf, near.map(|(_, names)| names[0].leaf()));
        match listed(all).as_str() {
            "" => {
                fault.suggest("an entity is a folder with an entity.md, and this garden has none")
            }
            all => fault.or_suggest(format!("the entities are {all}")),
        }
    }
}
