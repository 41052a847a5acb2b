//! Finds a garden's entities and reads their programs.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder, WalkParallel, WalkState};

use super::contracts::{dependencies, is_product};
use super::saved::is_kept;
use super::{Places, named_in, read_text};
use crate::language::{EntitySource, GardenSource, SourceFile};
use crate::model::{EntityName, GardenPath, folder, limit};

pub struct Loaded {
    pub source: GardenSource,
    pub places: Places,
}

/// Most of the time goes in the kernel, which a few threads can share.
const THREADS: usize = 4;

pub fn load(root: &Path) -> Loaded {
    let (sender, found) = mpsc::channel();
    walker(root).run(|| {
        Box::new(|entry| {
            let Ok(path) = entry.map(DirEntry::into_path) else { return WalkState::Continue };
            let name = path.strip_prefix(root).ok().and_then(Path::to_str);
            let listing = name.filter(|name| !name.is_empty()).map(|name| Listing::of(root, name));
            if listing.as_ref().is_some_and(|listing| listing.find(folder::GARDEN_FILE).is_some()) {
                return WalkState::Skip;
            }
            let mut folders = vec![path];
            let entity = listing.as_ref().and_then(|listing| entity(listing, &mut folders));
            let is_dependency = folders[0].starts_with(root.join(folder::DEPS));
            let loose = listing.filter(|_| !is_dependency).map(|listing| listing.loose());
            sender.send((entity, (folders, loose))).ok();
            WalkState::Continue
        })
    });
    let (entities, (mut folders, loose)): (Vec<_>, (Vec<_>, Vec<_>)) = found.try_iter().unzip();
    let mut entities: Vec<_> = entities.into_iter().flatten().collect();
    entities.sort_by(|one, other| one.name.cmp(&other.name));
    let top = Listing::of(root, "");
    let mut loose: Vec<_> = loose.into_iter().flatten().chain([top.loose()]).flatten().collect();
    for path in top.find(folder::DEPS).into_iter().flat_map(|_| dependencies(root)) {
        let name = path.strip_prefix(root).ok().and_then(Path::to_str);
        loose.extend(name.into_iter().flat_map(|name| Listing::of(root, name).loose()));
        folders.push(vec![path]);
    }
    let (contracts, configs) = contracts(&top, loose);
    // Contracts need no garden.md.
    let absent = if contracts.is_empty() { Err("it is missing".into()) } else { Ok(String::new()) };
    let garden = top.source(folder::GARDEN_FILE);
    let garden =
        garden.unwrap_or(SourceFile { path: GardenPath::new(folder::GARDEN_FILE), text: absent });
    let source = GardenSource { garden, entities, contracts, configs };
    let files = source.files().map(|file| file.path.under(root));
    let homes = source.contracts.iter().map(|file| folder::of_contract(file.path.as_str()));
    let homes = source.entities.iter().map(|entity| entity.name.as_str()).chain(homes);
    let hoppers = homes.map(|home| root.join(home).join(folder::HOPPER));
    let places = Places {
        folders: folders.into_iter().flatten().chain(hoppers.clone()).collect(),
        contents: files.chain(hoppers).chain([root.join(".gitignore")]).collect(),
    };
    Loaded { source, places }
}

/// Reads the contracts among `paths`, and the configs that are above one or in its folder.
fn contracts(top: &Listing, mut paths: Vec<String>) -> (Vec<SourceFile>, Vec<SourceFile>) {
    paths.sort();
    let (contracts, mut configs): (Vec<_>, Vec<_>) =
        paths.iter().partition(|path| folder::is_contract(path));
    let homes: HashSet<_> =
        contracts.iter().map(|path| Path::new(folder::of_contract(path))).collect();
    let above: HashSet<_> = homes.iter().flat_map(|home| home.ancestors()).collect();
    configs.retain(|path| {
        let mut folders = Path::new(path).ancestors().skip(1).peekable();
        folders.peek().is_some_and(|own| above.contains(own))
            || folders.any(|it| homes.contains(it))
    });
    let read = |paths: &[&String]| paths.iter().map(|path| top.read(path)).collect();
    (read(&contracts), read(&configs))
}

/// Over the folders that may be entities.
fn walker(root: &Path) -> WalkParallel {
    let walker = |parents| {
        let mut walker = WalkBuilder::new(root);
        walker.ignore(false).git_global(false).require_git(false).parents(parents);
        walker
    };
    // A garden that the repository around it ignores as a whole still has its entities.
    let mut top = walker(true).max_depth(Some(1)).build().flatten();
    let is_tracked = top.any(|file| file.file_name().eq_ignore_ascii_case(folder::GARDEN_FILE));
    let top = root.to_owned();
    walker(is_tracked)
        .threads(std::thread::available_parallelism().map_or(1, usize::from).min(THREADS))
        .filter_entry(move |entry| {
            let path = entry.path();
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && (!is_kept(path) || named_in(path, folder::ENTITY_FILE).is_some())
                && !is_product(&top, path)
        })
        .build_parallel()
}

fn entity(listing: &Listing, folders: &mut Vec<PathBuf>) -> Option<EntitySource> {
    let (root, name) = (listing.root, &listing.folder);
    let entity = EntityName::new(name);
    let holds_work = || {
        let mut kept = folder::OF_ITEMS.iter().filter(|kept| listing.find(kept).is_some());
        kept.any(|kept| {
            Listing::of(root, &format!("{name}/{kept}"))
                .names
                .iter()
                .any(|n| folder::is_item_file(n))
        })
    };
    // Its messages are held, not forgotten, while its program is away.
    let remains = || {
        let (path, why) = (entity.file(folder::ENTITY_FILE), EntitySource::REMAINS);
        holds_work().then(|| SourceFile { path, text: Err(why.into()) })
    };
    let mut programs = vec![listing.source(folder::ENTITY_FILE).or_else(remains)?];
    if let Some(methods) = listing.find(folder::METHODS) {
        let methods = Listing::of(root, &format!("{name}/{methods}"));
        let is_program = |name: &&String| {
            !name.starts_with('.')
                && !folder::is_scratch_name(name)
                && !folder::is_contract(name)
                && name.to_ascii_lowercase().ends_with(".md")
        };
        programs.extend(methods.names.iter().filter(is_program).map(|name| methods.read(name)));
        folders.push(root.join(methods.folder));
    }
    Some(EntitySource { name: entity, programs, config: listing.source(folder::CONFIG_FILE) })
}

/// The names in one folder, sorted.
struct Listing<'a> {
    root: &'a Path,
    folder: String,
    names: Vec<String>,
}

impl<'a> Listing<'a> {
    fn of(root: &'a Path, folder: &str) -> Self {
        let files = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            files.filter_map(|file| file.file_name().into_string().ok()).collect();
        names.sort();
        Self { root, folder: folder.to_owned(), names }
    }

    /// In any letter case, as on the file systems that ignore it. Lower case sorts last, and wins.
    fn find(&self, name: &str) -> Option<&String> {
        self.names.iter().rfind(|found| found.eq_ignore_ascii_case(name))
    }

    /// The paths of its contracts, and of a config that belongs to no `entity.md`.
    fn loose(&self) -> Vec<String> {
        let contracts =
            self.names.iter().filter(|it| folder::is_contract(it) && !it.starts_with('.'));
        let is_free = !self.folder.is_empty() && self.find(folder::ENTITY_FILE).is_none();
        let names = contracts.chain(self.find(folder::CONFIG_FILE).filter(|_| is_free));
        names.map(|name| Path::new(&self.folder).join(name).to_string_lossy().into()).collect()
    }

    fn source(&self, name: &str) -> Option<SourceFile> {
        self.find(name).map(|name| self.read(name))
    }

    fn read(&self, name: &str) -> SourceFile {
        let path = GardenPath::new(&Path::new(&self.folder).join(name).to_string_lossy());
        let file = path.under(self.root);
        let text = if file.is_file() {
            read_text(&file, limit::PROGRAM_BYTES)
        } else {
            Err("it is not a file".into())
        };
        SourceFile { path, text }
    }
}
