//! Finds the nearest bearers of a name, however many others have it.

use std::collections::HashMap;

use super::catalog::Catalog;

#[derive(PartialEq, Eq, Hash)]
enum Area {
    File(usize),
    Folder(String),
    Under(String),
}

/// Units by name, each with a value.
pub struct Nearby<T> {
    names: HashMap<String, HashMap<Area, Vec<(usize, T)>>>,
}

impl<T> Default for Nearby<T> {
    fn default() -> Self {
        Self { names: HashMap::new() }
    }
}

/// Those that a unit is in, from the smallest.
fn areas(catalog: &Catalog, unit: usize) -> Vec<Area> {
    let folder = catalog.folder(unit);
    let above = folder.rmatch_indices('/').map(|(end, _)| &folder[..end]);
    let trees = [folder].into_iter().filter(|it| !it.is_empty()).chain(above).chain([""]);
    let own = [Area::File(catalog.units[unit].file), Area::Folder(folder.into())];
    own.into_iter().chain(trees.map(|tree| Area::Under(tree.into()))).collect()
}

impl<T: Copy> Nearby<T> {
    pub fn add(&mut self, catalog: &Catalog, name: &str, unit: usize, value: T) {
        let bearers = self.names.entry(name.into()).or_default();
        for area in areas(catalog, unit) {
            bearers.entry(area).or_default().push((unit, value));
        }
    }

    /// The others in the smallest area around `from` that has any.
    pub fn find(&self, catalog: &Catalog, from: usize, name: &str, most: usize) -> Vec<(usize, T)> {
        let Some(bearers) = self.names.get(name) else { return Vec::new() };
        let others = |area: &Area| {
            let others = bearers.get(area)?.iter().filter(|(unit, _)| *unit != from);
            Some(others.take(most).copied().collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        areas(catalog, from).iter().find_map(others).unwrap_or_default()
    }
}
