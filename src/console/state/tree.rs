//! The entities, as a tree.

use crate::console::actions::Motion;
use crate::model::EntityName;
use crate::protocol::EntityView;

#[derive(Default)]
pub struct Tree {
    /// Each is followed at once by those inside it.
    pub entities: Vec<EntityView>,
    pub nodes: Vec<Node>,
    /// The user's choice. Without one, the selection follows the timeline.
    pub chosen: Option<EntityName>,
}

pub struct Node {
    pub name: String,
    pub depth: usize,
    /// Its place in `entities`, or `None` for a plain folder.
    pub entity: Option<usize>,
}

fn parts(name: &EntityName) -> impl Iterator<Item = &str> {
    name.as_str().split('/')
}

impl Tree {
    /// Says whether anything is different.
    pub fn take(&mut self, mut entities: Vec<EntityView>) -> bool {
        entities.sort_by(|a, b| parts(&a.entity).cmp(parts(&b.entity)));
        if entities == self.entities {
            return false;
        }
        self.nodes.clear();
        let mut above = Vec::new();
        for (index, view) in entities.iter().enumerate() {
            let path: Vec<_> = parts(&view.entity).collect();
            let shared = path.iter().zip(&above).take_while(|(a, b)| a == b).count();
            self.nodes.extend(path.iter().enumerate().skip(shared).map(|(depth, &name)| Node {
                name: name.into(),
                depth,
                entity: (depth + 1 == path.len()).then_some(index),
            }));
            above = path;
        }
        self.entities = entities;
        self.chosen = self.chosen.take().filter(|name| self.get(name).is_some());
        true
    }

    pub fn position(&self, name: &EntityName) -> Option<usize> {
        self.entities.binary_search_by(|view| parts(&view.entity).cmp(parts(name))).ok()
    }

    pub fn get(&self, name: &EntityName) -> Option<&EntityView> {
        self.position(name).map(|index| &self.entities[index])
    }

    pub fn choose(&mut self, from: &EntityName, motion: Motion, page: usize) {
        let Some(index) = self.position(from) else { return };
        let index = motion.from(index, self.entities.len() - 1, page);
        self.chosen = Some(self.entities[index].entity.clone());
    }
}
