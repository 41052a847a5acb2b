//! Finds a garden's entities and reads their programs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::contracts::dependencies;
use super::layout::Listing;
use super::{Depth, Layout, Places, in_parallel, read_text};
use crate::language::{EntitySource, GardenSource, SourceFile};
use crate::model::{EntityName, GardenPath, folder, limit};

pub fn load(root: &Path) -> GardenSource {
    Layout::of(root, Depth::Whole).source(|_| true)
}

impl Layout {
    /// Reads the programs of the entities that are `wanted`, and only names the others.
    pub fn source(&self, wanted: impl Fn(&str) -> bool) -> GardenSource {
        let (root, top) = (&self.root, &self.top);
        let (read, unread): (Vec<_>, Vec<_>) = (self.below.iter())
            .filter(|it| it.find(folder::ENTITY_FILE).is_some() || holds_work(root, it))
            .partition(|it| wanted(&it.folder));
        let entities = in_parallel(&read, |listing| entity(root, listing));
        let unread = unread.iter().map(|it| EntityName::new(&it.folder)).collect();
        let is_own = |it: &&Listing| it.folder.split('/').next() != Some(folder::DEPS);
        let mut paths: Vec<_> =
            self.below.iter().filter(is_own).chain([top]).flat_map(loose).collect();
        for path in self.dependencies() {
            let name = path.strip_prefix(root).ok().and_then(Path::to_str);
            paths.extend(name.into_iter().flat_map(|name| loose(&Listing::of(root, name))));
        }
        let (contracts, configs) = contracts(root, paths);
        // Contracts need no garden.md.
        let absent =
            if contracts.is_empty() { Err("it is missing".into()) } else { Ok(String::new()) };
        let garden = source(root, top, folder::GARDEN_FILE);
        let garden = garden
            .unwrap_or(SourceFile { path: GardenPath::new(folder::GARDEN_FILE), text: absent });
        GardenSource { garden, entities, unread, contracts, configs }
    }

    /// Where a change would make another `source`, or be a message.
    pub fn places(&self, source: &GardenSource) -> Places {
        let root = &self.root;
        let files = source.files().map(|file| file.path.under(root));
        let homes = source.contracts.iter().map(|file| folder::of_contract(file.path.as_str()));
        let homes = source.entities.iter().map(|entity| entity.name.as_str()).chain(homes);
        let hoppers: Vec<_> = homes.map(|home| root.join(home).join(folder::HOPPER)).collect();
        let methods = self.below.iter().filter_map(|it| Some(it.path(it.find(folder::METHODS)?)));
        let folders = self.below.iter().map(|it| root.join(&it.folder));
        let folders = folders.chain(methods.map(|path| root.join(path))).chain(self.dependencies());
        Places {
            folders: folders.chain([root.clone()]).chain(hoppers.clone()).collect(),
            contents: files.chain(hoppers).chain([root.join(".gitignore")]).collect(),
        }
    }

    fn dependencies(&self) -> impl Iterator<Item = PathBuf> {
        self.top.find(folder::DEPS).into_iter().flat_map(|_| dependencies(&self.root))
    }
}

/// Reads the contracts among `paths`, and the configs that are above one or in its folder.
fn contracts(root: &Path, mut paths: Vec<String>) -> (Vec<SourceFile>, Vec<SourceFile>) {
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
    let all = |paths: &[&String]| in_parallel(paths, |path| read(root, path));
    (all(&contracts), all(&configs))
}

fn holds_work(root: &Path, listing: &Listing) -> bool {
    let has_items = |kept| listing.names_in(root, kept).iter().any(|it| folder::is_item_file(it));
    listing.folder != folder::REMOTE && folder::OF_ITEMS.into_iter().any(has_items)
}

fn entity(root: &Path, listing: &Listing) -> EntitySource {
    let name = EntityName::new(&listing.folder);
    // Its messages are held, not forgotten, while its program is away.
    let remains = || SourceFile {
        path: name.file(folder::ENTITY_FILE),
        text: Err(EntitySource::REMAINS.into()),
    };
    let mut programs = vec![source(root, listing, folder::ENTITY_FILE).unwrap_or_else(remains)];
    if let Some(methods) = listing.find(folder::METHODS) {
        let methods = Listing::of(root, &listing.path(methods));
        let is_program = |name: &&String| {
            !name.starts_with('.')
                && !folder::is_scratch_name(name)
                && !folder::is_contract(name)
                && name.to_ascii_lowercase().ends_with(".md")
        };
        let files = methods.names.iter().filter(is_program);
        programs.extend(files.map(|name| read(root, &methods.path(name))));
    }
    EntitySource { name, programs, config: source(root, listing, folder::CONFIG_FILE) }
}

/// The paths of a folder's contracts, and of a config that belongs to no `entity.md`.
fn loose(listing: &Listing) -> Vec<String> {
    let contracts =
        listing.names.iter().filter(|it| folder::is_contract(it) && !it.starts_with('.'));
    let is_free = !listing.folder.is_empty() && listing.find(folder::ENTITY_FILE).is_none();
    let names = contracts.chain(listing.find(folder::CONFIG_FILE).filter(|_| is_free));
    names.map(|name| listing.path(name)).collect()
}

fn source(root: &Path, listing: &Listing, name: &str) -> Option<SourceFile> {
    listing.find(name).map(|name| read(root, &listing.path(name)))
}

fn read(root: &Path, path: &str) -> SourceFile {
    let (path, file) = (GardenPath::new(path), root.join(path));
    let text = read_text(&file, limit::PROGRAM_BYTES);
    let text = text.map_err(|why| if file.is_file() { why } else { "it is not a file".into() });
    SourceFile { path, text }
}
