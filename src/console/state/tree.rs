//! The entities, as a tree.

use unicode_width::UnicodeWidthStr;

use crate::console::actions::Motion;
use crate::model::{Animator, EntityName};
use crate::protocol::{EntityView, Roll};

#[derive(Default)]
pub struct Tree {
    /// Each is followed at once by those inside it.
    pub entities: Vec<EntityView>,
    pub nodes: Vec<Node>,
    pub edition: u64,
    /// The columns that the longest name takes, with its indent.
    pub widest: usize,
    /// Each list of animators that some entity has.
    pub mixes: Vec<Vec<Animator>>,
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
    pub fn take(&mut self, Roll { edition, is_whole, entities }: Roll) -> bool {
        self.edition = edition;
        if is_whole {
            return self.replace(entities);
        }
        let is_different = !entities.is_empty();
        for view in entities {
            if let Some(index) = self.position(&view.entity) {
                self.entities[index] = view;
            }
        }
        is_different
    }

    fn replace(&mut self, mut entities: Vec<EntityView>) -> bool {
        entities.sort_by(|a, b| parts(&a.entity).cmp(parts(&b.entity)));
        if entities == self.entities {
            return false;
        }
        self.nodes.clear();
        self.mixes.clear();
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
            if !self.mixes.contains(&view.animators) {
                self.mixes.push(view.animators.clone());
            }
        }
        self.widest = self.nodes.iter().map(|it| 2 * it.depth + it.name.width()).max().unwrap_or(0);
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
