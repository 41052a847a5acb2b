//! A map from names that keeps their written order.
//!
//! Every message and frame has some, nearly always with a name or two. A hash table for each would
//! be most of a parked call's memory, so only a long list gets one.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The most names that are searched one by one.
const FEW: usize = 16;

#[derive(Clone)]
pub struct Named<V> {
    entries: Vec<(String, V)>,
    places: Option<Box<Places>>,
}

#[derive(Clone, Default)]
struct Places(HashMap<String, usize>);

pub type Iter<'a, V> =
    std::iter::Map<std::slice::Iter<'a, (String, V)>, fn(&(String, V)) -> (&String, &V)>;

impl<V> Named<V> {
    pub fn new() -> Self {
        Self { entries: Vec::new(), places: None }
    }

    fn place(&self, name: &str) -> Option<usize> {
        match &self.places {
            Some(places) => places.0.get(name).copied(),
            None => self.entries.iter().position(|(known, _)| known == name),
        }
    }

    pub fn get(&self, name: &str) -> Option<&V> {
        self.place(name).map(|place| &self.entries[place].1)
    }

    pub fn contains_key(&self, name: &str) -> bool {
        self.place(name).is_some()
    }

    /// A name that is there already keeps its place, and gives up its value.
    pub fn insert(&mut self, name: String, value: V) -> Option<V> {
        if let Some(place) = self.place(&name) {
            return Some(std::mem::replace(&mut self.entries[place].1, value));
        }
        if self.len() < FEW {
            self.entries.reserve_exact(1);
        }
        self.entries.push((name, value));
        if self.len() > FEW {
            let Places(places) = &mut **self.places.get_or_insert_default();
            let new = self.entries.iter().zip(0..).skip(places.len());
            places.extend(new.map(|((name, _), place)| (name.clone(), place)));
        }
        None
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn iter(&self) -> Iter<'_, V> {
        self.entries.iter().map(|(name, value)| (name, value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> + Clone {
        self.iter().map(|(name, _)| name)
    }

    pub fn values(&self) -> impl Iterator<Item = &V> {
        self.iter().map(|(_, value)| value)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&String, &mut V)> {
        self.entries.iter_mut().map(|(name, value)| (&*name, value))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.iter_mut().map(|(_, value)| value)
    }
}

impl<V> Default for Named<V> {
    fn default() -> Self {
        Self::new()
    }
}

/// In any order.
impl<V: PartialEq> PartialEq for Named<V> {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().all(|(name, value)| other.get(name) == Some(value))
    }
}

impl<V: fmt::Debug> fmt::Debug for Named<V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self).finish()
    }
}

impl<V> Extend<(String, V)> for Named<V> {
    fn extend<I: IntoIterator<Item = (String, V)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(name, value)| _ = self.insert(name, value));
    }
}

impl<V> FromIterator<(String, V)> for Named<V> {
    fn from_iter<I: IntoIterator<Item = (String, V)>>(entries: I) -> Self {
        let mut named = Self::new();
        named.extend(entries);
        named
    }
}

impl<V, const N: usize> From<[(String, V); N]> for Named<V> {
    fn from(entries: [(String, V); N]) -> Self {
        Self::from_iter(entries)
    }
}

impl<V> IntoIterator for Named<V> {
    type Item = (String, V);
    type IntoIter = std::vec::IntoIter<(String, V)>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl<'a, V> IntoIterator for &'a Named<V> {
    type Item = (&'a String, &'a V);
    type IntoIter = Iter<'a, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<V: Serialize> Serialize for Named<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self)
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Named<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IndexMap::<String, V>::deserialize(deserializer).map(Self::from_iter)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{IndexMap, Named};

    proptest! {
        #[test]
        fn it_agrees_with_an_index_map_at_any_length(names in prop::collection::vec(0..40, 0..80)) {
            let (mut ours, mut theirs) = (Named::new(), IndexMap::new());
            for (name, value) in names.iter().map(i32::to_string).zip(0..) {
                prop_assert_eq!(ours.insert(name.clone(), value), theirs.insert(name, value));
            }
            for name in (0..40).map(|name| name.to_string()) {
                prop_assert_eq!(ours.get(&name), theirs.get(&name));
            }
            let text = serde_json::to_string(&ours)?;
            prop_assert_eq!(&text, &serde_json::to_string(&theirs)?);
            prop_assert_eq!(&serde_json::from_str::<Named<i32>>(&text)?, &ours);
            prop_assert_eq!(Named::from_iter(theirs.into_iter().rev()), ours);
        }
    }
}
