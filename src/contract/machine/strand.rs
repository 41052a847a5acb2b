//! A line of work whose calls come one after another. Keys and folders are counted within a
//! strand, which is why they do not depend on how strands interleave.

use std::cell::RefCell;
use std::collections::HashMap;

use serde::Serialize;

use super::folder::Folder;
use crate::contract::CallKey;
use crate::model::Digest;

pub struct Strand<'a> {
    pub folder: &'a Folder,
    id: Digest,
    /// How often it has done each thing.
    counts: RefCell<HashMap<Digest, u64>>,
    /// What it is a branch of, and which branch.
    origin: Option<(&'a Fork<'a>, usize)>,
    /// Its step in the log. The main strand takes a new one for each line.
    step: Option<String>,
}

pub struct Fork<'a> {
    parent: &'a Strand<'a>,
    /// The one branch that may use a node's plain name. For any other node it is the first.
    owners: HashMap<&'a str, usize>,
}

impl<'a> Strand<'a> {
    pub fn main(folder: &'a Folder) -> Self {
        Self { folder, id: Digest(0), counts: RefCell::default(), origin: None, step: None }
    }

    /// `nodes` are those that each branch is known to call.
    pub fn fork(&'a self, nodes: impl IntoIterator<Item = (&'a str, usize)>) -> Fork<'a> {
        let mut owners = HashMap::new();
        for (node, branch) in nodes {
            owners.entry(node).or_insert(branch);
        }
        Fork { parent: self, owners }
    }

    /// Names the next time that this strand does `deed`. Lines play no part, so the name outlasts
    /// a mending of the script around it.
    pub fn occasion(&self, deed: impl Serialize) -> Digest {
        let deed = digest(deed);
        let mut counts = self.counts.borrow_mut();
        let count = counts.entry(deed).or_default();
        *count += 1;
        digest((self.id.0, deed.0, *count))
    }

    /// The name of a call's workspace and bindings.
    pub fn place(&self, node: &str, key: CallKey) -> String {
        if self.owns(node) && self.folder.claim(node) {
            node.into()
        } else {
            format!("{node}--{:016x}", key.0)
        }
    }

    fn owns(&self, node: &str) -> bool {
        self.origin.is_none_or(|(fork, branch)| {
            fork.owners.get(node).copied().unwrap_or(0) == branch && fork.parent.owns(node)
        })
    }

    pub fn step(&self) -> String {
        self.step.clone().unwrap_or_else(|| self.folder.next_step())
    }

    pub fn log(&self, event: &str) {
        self.folder.log(&format!("{}→ {event}", self.step()));
    }
}

impl Fork<'_> {
    /// `about` tells the branch from its siblings as far as it can; their order does the rest.
    pub fn branch(&self, index: usize, about: &str, step: String) -> Strand<'_> {
        Strand {
            folder: self.parent.folder,
            id: self.parent.occasion(("branch", about)),
            counts: RefCell::default(),
            origin: Some((self, index)),
            step: Some(step),
        }
    }
}

pub fn digest(parts: impl Serialize) -> Digest {
    Digest::of(serde_json::to_vec(&parts).expect("texts and numbers are always JSON"))
}
