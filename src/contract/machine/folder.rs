//! A run's folder: its sources, workspaces and bindings.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

use super::Texts;
use super::exchange::Exchange;
use crate::contract::{Plan, Writing};
use crate::model::GardenPath;

pub struct Folder {
    pub exchange: Rc<Exchange>,
    pub root: GardenPath,
    /// The number of the log's latest step.
    pub step: Cell<usize>,
    /// The nodes whose plain names have been given to a workspace.
    claimed: RefCell<HashSet<String>>,
}

impl Folder {
    pub fn new(root: GardenPath, exchange: Rc<Exchange>) -> Self {
        Self { exchange, root, step: 0.into(), claimed: RefCell::default() }
    }

    pub fn begin(&self, plan: &Plan) {
        for (path, text) in &plan.files {
            self.exchange.write(Writing::Write(self.path(path.split('/')), text.clone()));
        }
        self.log_heading(plan);
    }

    /// Whether it is the first to ask.
    pub fn claim(&self, node: &str) -> bool {
        self.claimed.borrow_mut().insert(node.into())
    }

    pub fn workspace(&self, node: &str) -> GardenPath {
        self.path(["workspace", node])
    }

    pub fn publish(&self, node: &str, texts: &Texts) {
        for (name, text) in texts {
            let path = self.path(["bindings", node, &format!("{name}.md")]);
            self.exchange.write(Writing::Write(path, text.clone()));
        }
    }

    /// No name leads out of the folder, whatever it holds.
    pub fn path<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> GardenPath {
        let mut path = self.root.to_string();
        for name in names {
            path.push('/');
            let is_dots = matches!(name, "." | "..");
            for character in name.chars() {
                if is_dots || matches!(character, '/' | '%') || character.is_ascii_control() {
                    path += &format!("%{:02X}", u32::from(character));
                } else {
                    path.push(character);
                }
            }
        }
        GardenPath::new(&path)
    }
}
