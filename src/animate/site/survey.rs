//! Where a garden's orders are: the files that no agent may change.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::model::{ActivationId, EntityName, folder};
use crate::workspace::{self, Depth, Layout, within};

/// All paths are absolute.
pub struct Survey {
    root: PathBuf,
    pub entities: BTreeSet<EntityName>,
    /// Programs and configs, with the links that lead to them.
    pub programs: Vec<PathBuf>,
    pub linked: Vec<PathBuf>,
    searched: HashSet<PathBuf>,
}

/// The garden's program files that are links or lie behind one, and so can be written from afar.
pub fn linked_programs(root: &Path) -> Vec<PathBuf> {
    let source = workspace::load(root);
    let files = source.files().map(|file| file.path.under(root));
    files.filter(|file| file.is_symlink() || file.parent().is_some_and(Path::is_symlink)).collect()
}

impl Survey {
    /// Of all that can be changed or hidden from within `folders`.
    pub fn of(root: &Path, folders: &[PathBuf], linked: &[PathBuf]) -> Self {
        let ruled_from = |folder: &PathBuf| {
            let has_rule_there =
                |above: &&Path| ignore_files(above).iter().any(|file| file.starts_with(folder));
            folder.ancestors().filter(has_rule_there).last().unwrap_or(folder).to_owned()
        };
        let near = folders.iter().map(ruled_from).filter_map(|folder| within(root, &folder));
        let near: Vec<_> = near.collect();
        let is_near =
            |path: &Path| near.iter().any(|it| path.starts_with(it) || it.starts_with(path));
        let layout = Layout::part(root, Depth::Whole, is_near);
        let source = layout.source(|_| true);
        let files = source.files().map(|file| file.path.under(root));
        let mut programs = Vec::new();
        for file in files.chain(linked.iter().cloned()).collect::<BTreeSet<_>>() {
            let link = file.parent().filter(|parent| parent.is_symlink()).map(Path::to_owned);
            programs.extend(file.canonicalize().ok().filter(|real| *real != file));
            programs.push(link.unwrap_or(file));
        }
        // It says where steps work, so it is an order too.
        programs.extend(Some(root.join(folder::FENCE_FILE)).filter(|file| file.exists()));
        let contracts = source.contracts.iter().map(|file| folder::of_contract(file.path.as_str()));
        let entities = source.entities.iter().map(|entity| entity.name.clone());
        let entities =
            entities.chain(contracts.chain([folder::REMOTE]).map(EntityName::new)).collect();
        Self {
            root: root.into(),
            entities,
            programs,
            linked: linked.into(),
            searched: layout.places(&source).folders,
        }
    }

    /// The files that would become messages, in those hoppers that are `wanted`.
    pub fn dropped(&self, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.files_in(folder::HOPPER, wanted, folder::is_intake)
    }

    /// Without those that running steps are still writing.
    pub fn replies(
        &self,
        wanted: impl Fn(&Path) -> bool,
        running: &HashSet<ActivationId>,
    ) -> Vec<PathBuf> {
        let is_growing =
            |name: &str| name.trim_end_matches(".md").parse().is_ok_and(|id| running.contains(&id));
        self.files_in(folder::REPLIES, wanted, |name| !is_growing(name))
    }

    fn files_in(
        &self,
        kept: &str,
        wanted: impl Fn(&Path) -> bool,
        is_listed: impl Fn(&str) -> bool,
    ) -> Vec<PathBuf> {
        let folders = self.entities.iter().map(|entity| entity.folder(&self.root).join(kept));
        let mut files = Vec::new();
        for folder in folders.filter(|folder| wanted(folder)) {
            if folder.is_symlink() {
                files.push(folder);
            } else {
                files.extend(named(&folder, &is_listed));
            }
        }
        files
    }

    /// Where the rules that decide which folders are searched may be.
    pub fn rules(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.searched.iter().map(PathBuf::as_path).chain(self.root.ancestors());
        folders.flat_map(ignore_files)
    }

    /// What can hide this entity or reveal it, outermost first. A garden inside a garden hides all
    /// that is in it.
    pub fn rules_over(&self, entity: &EntityName) -> Vec<PathBuf> {
        let mut rules = Vec::new();
        for folder in entity.folder(&self.root).ancestors() {
            rules.extend(ignore_files(folder));
            if folder.starts_with(&self.root) && folder != self.root {
                rules.extend(named(folder, |name| name.eq_ignore_ascii_case(folder::GARDEN_FILE)));
            }
        }
        rules.reverse();
        rules
    }
}

/// The name that a dropped file has while the runtime takes it.
pub fn is_claim(name: &str) -> bool {
    name.starts_with(folder::CLAIM)
}

fn ignore_files(folder: &Path) -> [PathBuf; 2] {
    [".gitignore", ".git/info/exclude"].map(|name| folder.join(name))
}

fn named(folder: &Path, is_listed: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files
        .filter(|file| file.file_name().to_str().is_some_and(&is_listed))
        .map(|file| file.path())
        .collect()
}
