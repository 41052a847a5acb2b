//! Finds the working folders that a garden's copy would use, and fences the copy in.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::language::{Entity, Garden, Method, Scope, Target};
use crate::model::{Bindings, Body, Call, Item, Resume, RunId, fold};
use crate::workspace::{Fence, real};

/// A folder outside the garden, and the one that a copy of the garden uses in its place.
pub type Remap = (PathBuf, PathBuf);

pub struct Workdirs<'a> {
    root: &'a Path,
    /// That of the garden, if it is a fork itself.
    fence: Fence,
    /// As settings give them.
    of_programs: BTreeSet<PathBuf>,
    of_calls: BTreeSet<PathBuf>,
}

impl<'a> Workdirs<'a> {
    /// Stands for a run that has not begun.
    pub const ANY_RUN: RunId = RunId(0);

    /// Those that need no message to be known.
    pub fn of(root: &'a Path, garden: &Garden) -> anyhow::Result<Self> {
        let fence = Fence::read(root)?.unwrap_or_default();
        let (mut of_programs, bindings) = (BTreeSet::new(), Bindings::default());
        for entity in garden.entities.values() {
            let scope = Scope::new(root, Self::ANY_RUN, &bindings, &entity.casts);
            let workdirs = entity.methods.values().flat_map(|it| it.workdirs(entity, &scope));
            of_programs.extend(workdirs.map(before_run));
        }
        Ok(Self { root, fence, of_programs, of_calls: BTreeSet::new() })
    }

    pub fn add_call(&mut self, entity: &Entity, method: &Method, bindings: &Bindings, run: RunId) {
        let scope = Scope::new(self.root, run, bindings, &entity.casts);
        self.of_calls.extend(method.workdirs(entity, &scope).into_iter().map(before_run));
    }

    /// Those of the calls that wait.
    pub fn add_items(&mut self, garden: &Garden, items: &[Item]) {
        let mut pinned = HashMap::new();
        for item in items {
            if let (Item::Text(text), Some(entity)) = (item, garden.entities.get(item.entity())) {
                pinned.extend(entity.pinned(text.clone()).map(|method| (text.digest, method)));
            }
        }
        for item in items {
            let (call, resume, run): (&Call, Option<&Resume>, _) = match item {
                Item::Frame(frame) => (&frame.call, Some(&frame.resume), frame.run),
                Item::Message(message) => match &message.body {
                    Body::Resume(resume) => (&message.call, Some(resume), message.run),
                    _ => (&message.call, None, message.run),
                },
                _ => continue,
            };
            let Some(entity) = garden.entities.get(item.entity()) else { continue };
            if let Some(resume) = resume {
                let current = || entity.methods.get(&fold(&call.method)).map(|method| &**method);
                if let Some(method) = pinned.get(&resume.text).or_else(current) {
                    self.add_call(entity, method, &resume.bindings(&call.args), run);
                }
            } else if let Ok((Target::Method(method), Call { args, .. })) = entity.accept(call) {
                self.add_call(entity, &method, &Bindings { args, ..Bindings::default() }, run);
            }
        }
    }

    fn place(&self, workdir: &Path) -> PathBuf {
        real(&self.fence.moved(self.root, workdir))
    }

    /// The outermost folders outside the garden that no remap covers.
    pub fn outside(&self, of_calls_only: bool, remaps: &[Remap]) -> Vec<PathBuf> {
        let workdirs = self.of_programs.iter().filter(|_| !of_calls_only).chain(&self.of_calls);
        let places: BTreeSet<_> = workdirs.map(|workdir| self.place(workdir)).collect();
        let mut places = Vec::from_iter(places);
        places.retain(|place| self.counterpart(place, remaps).is_none());
        places.dedup_by(|inner, outer| inner.starts_with(outer));
        places
    }

    /// Relative, if it is in the garden.
    fn counterpart(&self, place: &Path, remaps: &[Remap]) -> Option<PathBuf> {
        let inside = place.strip_prefix(self.root).ok().map(|inside| Path::new(".").join(inside));
        inside.or_else(|| {
            let covering = remaps.iter().filter(|(old, _)| place.starts_with(old));
            let (old, new) = covering.max_by_key(|(old, _)| old.iter().count())?;
            Some(new.iter().chain(place.strip_prefix(old).ok()?).collect())
        })
    }

    pub fn fence(&self, remaps: &[Remap]) -> Fence {
        let mut fence = Fence { workdirs: remaps.iter().cloned().collect() };
        // The paths in a call are relocated with the call.
        let of_calls = self.of_calls.iter().filter(|workdir| workdir.is_relative());
        for workdir in self.of_programs.iter().chain(of_calls).chain(self.fence.workdirs.keys()) {
            let place = self.place(workdir);
            let is_plain = workdir.is_relative()
                && !workdir.starts_with("..")
                && place.starts_with(self.root)
                && place == real(&self.root.join(workdir));
            if let Some(new) = self.counterpart(&place, remaps).filter(|_| !is_plain) {
                fence.workdirs.entry(workdir.clone()).or_insert(new);
            }
        }
        fence
    }
}

fn before_run(workdir: PathBuf) -> PathBuf {
    let run = Workdirs::ANY_RUN.to_string();
    workdir.iter().take_while(|name| !name.to_string_lossy().contains(&run)).collect()
}
