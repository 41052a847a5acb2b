//! Every component of every file, and what a name means in each.

use std::collections::HashMap;

use super::nearby::Nearby;
use crate::contract::read::{CALLER, Declaration, check_name, declarations, is_name, leaf};
use crate::contract::{Kind, Port};
use crate::language::cursor::Word;
use crate::language::source::File;
use crate::language::spelling::{LISTED, quoted};
use crate::language::{Fault, SourceFile};
use crate::model::folder::CONTRACT_SUFFIX as SUFFIX;
use crate::model::{EntityName, GardenPath, Place, fold, folder};

const PACKAGES: &str = "github.com/openprose/prose/packages";

pub struct Unit {
    pub entity: EntityName,
    pub file: usize,
    /// Its file's own component, which may be itself.
    pub top: usize,
    pub declaration: Declaration,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Unit(usize),
    Method(usize),
}

pub struct Catalog<'a> {
    pub files: Vec<File>,
    pub units: Vec<Unit>,
    pub methods: &'a [(EntityName, Vec<Port>)],
    /// By folded path, without the suffix.
    paths: HashMap<String, usize>,
    inline: HashMap<(usize, String), usize>,
    /// By the names that they give themselves.
    titles: Nearby<()>,
    entities: HashMap<String, usize>,
}

fn stem(path: &str) -> &str {
    if folder::is_contract(path) { &path[..path.len() - SUFFIX.len()] } else { path }
}

/// `None` if it leaves the root.
fn joined(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| fold(&parts.join("/")))
}

impl<'a> Catalog<'a> {
    pub fn read(sources: &[SourceFile], methods: &'a [(EntityName, Vec<Port>)]) -> Self {
        let entities = methods.iter().zip(0..).map(|((name, _), at)| (fold(name.as_str()), at));
        let mut catalog = Self {
            files: Vec::new(),
            units: Vec::new(),
            methods,
            paths: HashMap::new(),
            inline: HashMap::new(),
            titles: Nearby::default(),
            entities: entities.collect(),
        };
        sources.iter().for_each(|source| catalog.add(source));
        let mut titles = Nearby::default();
        for unit in (0..catalog.units.len()).filter(|&unit| catalog.kind(unit) != Kind::Test) {
            titles.add(&catalog, &catalog.units[unit].declaration.name.text, unit, ());
        }
        catalog.titles = titles;
        catalog.check_entities();
        catalog
    }

    fn add(&mut self, source: &SourceFile) {
        let (file, top, own) = (
            self.files.len(),
            self.units.len(),
            EntityName::new(folder::of_contract(source.path.as_str())),
        );
        self.files.push(File::open(source, &mut Vec::new()));
        self.paths.insert(fold(stem(source.path.as_str())), top);
        for mut declaration in declarations(&self.files[file].text, own.leaf()) {
            let (at, Word { text: name, place }) = (self.units.len(), declaration.name.clone());
            let entity = if at == top {
                if let Err(reason) = &source.text {
                    declaration.faults = vec![Fault::new(Place::START, reason)];
                }
                own.clone()
            } else if let Err(fault) = check_name(&name, place, "a component") {
                self.units[top].declaration.faults.push(fault);
                continue;
            } else {
                self.inline.entry((top, name.clone())).or_insert(at);
                EntityName::new(&format!("{own}/{name}"))
            };
            self.units.push(Unit { entity, file, top, declaration });
        }
    }

    /// Each entity has a folder of its own, so two cannot share a name.
    fn check_entities(&mut self) {
        let mut first = HashMap::new();
        let mut faults = Vec::new();
        for (at, unit) in self.units.iter().enumerate() {
            let earlier = *first.entry(fold(unit.entity.as_str())).or_insert(at);
            if earlier != at {
                for (one, other) in [(at, earlier), (earlier, at)] {
                    let message = format!(
                        "{} also names the component at {}",
                        quoted(unit.entity.as_str()),
                        self.location(other)
                    );
                    faults.push((one, message));
                }
            }
        }
        for (at, Unit { entity, .. }) in self.units.iter().enumerate() {
            let (name, parent) = (entity.leaf(), entity.parent());
            if folder::ALL.contains(&&*fold(name)) && first.contains_key(&fold(parent)) {
                faults.push((at, format!("`{name}` is a folder that `{parent}` keeps for itself")));
            }
        }
        for (at, message) in faults {
            let declaration = &mut self.units[at].declaration;
            declaration
                .faults
                .push(Fault::new(declaration.name.place, message).suggest("rename it"));
        }
    }

    pub fn path(&self, unit: usize) -> &GardenPath {
        &self.files[self.units[unit].file].path
    }

    pub fn folder(&self, unit: usize) -> &str {
        self.path(unit).as_str().rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn location(&self, unit: usize) -> String {
        format!("{}:{}", self.path(unit), self.units[unit].declaration.name.place.line)
    }

    /// For its folders when no system lists it: its own name, unless that is only a title.
    pub fn node_name(&self, unit: usize) -> &str {
        let Unit { entity, declaration, .. } = &self.units[unit];
        let name = &declaration.name.text;
        if is_name(name) && name != CALLER { name } else { entity.leaf() }
    }

    pub fn kind(&self, unit: usize) -> Kind {
        self.units[unit].declaration.kind
    }

    /// What `name` means in the file of the unit `from`.
    pub fn find(&self, from: usize, name: &str) -> Option<Target> {
        let inline = self.inline.get(&(self.units[from].top, name.to_owned()));
        inline.map(|&unit| Target::Unit(unit)).or_else(|| self.find_outside(from, name))
    }

    pub fn find_outside(&self, from: usize, name: &str) -> Option<Target> {
        let (name, folder) = (stem(name), self.folder(from));
        let is_abbreviated = name.starts_with("std/") || name.starts_with("co/");
        let deps = if is_abbreviated { &format!("deps/{PACKAGES}") } else { "deps" };
        let file = |folder| {
            let path = joined(folder, name)?;
            self.paths.get(&path).or_else(|| self.paths.get(&format!("{path}/index")))
        };
        let method = |folder| self.entities.get(&joined(folder, name)?);
        let unit = file(folder).or_else(|| file(deps).filter(|_| !name.contains("..")));
        unit.map(|&unit| Target::Unit(unit))
            .or_else(|| method(folder).or_else(|| method("")).map(|&method| Target::Method(method)))
    }

    /// Like `find`, for a name that will also be a node's folder.
    pub fn resolve(&self, from: usize, Word { text, place }: &Word) -> Result<Target, Fault> {
        if joined(self.folder(from), text).is_none() {
            return Err(Fault::new(*place, format!("{} is outside the root", quoted(text)))
                .suggest("move it inside, or under `deps/`"));
        }
        check_name(leaf(text), *place, "a service")?;
        if leaf(text) == CALLER {
            let message = format!("`{CALLER}` stands for whoever calls the system");
            return Err(Fault::new(*place, message).suggest("rename the service"));
        }
        self.find(from, text).ok_or_else(|| self.missing(from, text, *place))
    }

    pub fn missing(&self, from: usize, name: &str, place: Place) -> Fault {
        let fault = Fault::new(place, format!("there is no component {}", quoted(name)));
        let first = name.split_once('/').map_or("", |(first, _)| first);
        if matches!(first, "std" | "co") || first.trim_matches('.').contains('.') {
            let package = if first.contains('.') { String::new() } else { format!("{PACKAGES}/") };
            return fault
                .suggest(format!("nothing is downloaded: put it at deps/{package}{name}{SUFFIX}"));
        }
        let near = self.units[from.saturating_sub(64)..].iter().map(|unit| unit.entity.leaf());
        let fault = match self.titled(from, name)[..] {
            [unit] => fault.suggest(format!(
                "{} has that name inside, but a file goes by its path",
                self.path(unit)
            )),
            _ => fault.respell(name, near),
        };
        fault.or_suggest(format!(
            "write {name}{SUFFIX} beside this file, or `## {name}` and its sections in it"
        ))
    }

    /// The nearest few that call themselves `name`, and are not tests.
    pub fn titled(&self, from: usize, name: &str) -> Vec<usize> {
        let nearest = self.titles.find(self, from, name, LISTED + 1);
        nearest.into_iter().map(|(unit, ())| unit).collect()
    }
}
