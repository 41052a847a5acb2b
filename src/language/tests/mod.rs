//! Tests of the language through its public interface, on gardens held in memory.

mod agents;
mod briefs;
mod errors;
mod gardens;
mod gates;
mod messages;
mod methods;
mod properties;
mod settings;
mod statements;
mod warnings;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{Entity, EntitySource, Garden, GardenSource, Method, Reading, Scope, SourceFile};
use crate::model::{Args, Bindings, EntityName, GardenPath, Reply, RunId};

/// The entity that `lone` puts beside `main`.
const HELPER: &str = "# To work\n# To take with a, b = 2\n";

fn source(files: &[(&str, &str)]) -> GardenSource {
    let file = |path, text: &str| SourceFile { path: GardenPath::new(path), text: Ok(text.into()) };
    let mut garden = file("garden.md", "");
    let mut entities = BTreeMap::new();
    for &(path, text) in files {
        let Some((folder, name)) = path.rsplit_once('/') else {
            garden = file(path, text);
            continue;
        };
        let folder = folder.trim_end_matches("/methods");
        let entity = entities.entry(folder).or_insert_with(|| EntitySource {
            name: EntityName::new(folder),
            programs: Vec::new(),
            config: None,
        });
        match name {
            "config.md" => entity.config = Some(file(path, text)),
            _ => entity.programs.push(file(path, text)),
        }
    }
    GardenSource::new(garden, entities.into_values().collect())
}

fn compile(files: &[(&str, &str)]) -> Garden {
    Garden::compile(&source(files), &[]).unwrap()
}

fn lone(program: &str) -> Garden {
    let casts = "- aide: helper\n";
    compile(&[("garden.md", casts), ("main/entity.md", program), ("helper/entity.md", HELPER)])
}

fn errors(garden: &Garden) -> Vec<String> {
    garden.diagnostics.iter().map(ToString::to_string).collect()
}

/// The first method of an entity, and bindings to fill it in with.
struct Fixture {
    entity: Arc<Entity>,
    method: Arc<Method>,
    bindings: Bindings,
}

impl Fixture {
    #[track_caller]
    fn new(program: &str) -> Self {
        let garden = lone(program);
        assert_eq!(errors(&garden), [""; 0], "in:\n{program}");
        Self::of(&garden, "main")
    }

    fn of(garden: &Garden, entity: &str) -> Self {
        let entity = garden.resolve(None, entity).unwrap().clone();
        Self { method: entity.methods[0].clone(), entity, bindings: Bindings::default() }
    }

    fn arg(mut self, name: &str, value: &str) -> Self {
        self.bindings.args.insert(name.into(), value.into());
        self
    }

    fn result(mut self, name: &str, reply: Reply) -> Self {
        let file = Some(GardenPath::new(&format!("helper/replies/{name}.md")));
        self.bindings.results.insert(name.into(), Reply { file, ..reply });
        self
    }

    fn scope(&self) -> Scope<'_> {
        let (root, run) = (Path::new("/garden"), RunId(0xab));
        Scope::new(root, run, &self.bindings, &self.entity.casts)
    }

    fn reading(&self, segment: usize) -> Reading {
        let segment = &self.method.segments[segment];
        segment.reading(&segment.settings(&self.entity, &self.scope()).unwrap()).unwrap()
    }
}

/// For each segment, `t` if it has text, `d` for each Do and `h` for each Have.
fn shape(method: &Method) -> String {
    let segments = method.segments.iter().map(|segment| {
        let text = if segment.blank { "" } else { "t" };
        [text, &"d".repeat(segment.gotos.len()), &"h".repeat(segment.haves.len())].concat()
    });
    segments.collect::<Vec<_>>().join("|")
}

fn pairs(args: &Args) -> Vec<String> {
    let root = Path::new("/garden");
    args.iter().map(|(name, value)| format!("{name}={}", value.resolve(root))).collect()
}
