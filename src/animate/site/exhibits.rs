//! The files that a person may want to open before answering, and what is new in each.

use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::about::{self, Shown};
use super::ledger::{Ledger, Page};
use super::mentions::mentions;
use super::place::Place;
use crate::animate::Site;
use crate::model::{EntityName, MessageId};
use crate::workspace::{Blobs, Pattern, read_text};

const MOST_FILES: usize = 200;
/// A larger file is listed, and not compared.
const COMPARED_BYTES: usize = 1 << 20;

pub struct Exhibit {
    pub path: PathBuf,
    pub name: String,
    pub is_about: bool,
    pub hunks: Option<String>,
}

/// The `about` files as they are now, before anybody has been shown them.
pub struct Showing {
    /// Markdown.
    pub listing: String,
    pub(super) now: Shown,
}

/// All of it blocks.
pub struct Gallery<'a> {
    pub root: &'a Path,
    pub entity: &'a EntityName,
    pub ledger: &'a Ledger,
}

impl Gallery<'_> {
    fn place(&self, site: &Site) -> io::Result<Place> {
        Place::find(self.root, self.entity, &Site { writes: None, ..site.clone() })
    }

    fn page(&self, key: MessageId, page: Page) -> io::Result<Option<Shown>> {
        self.ledger.visit(self.entity);
        self.ledger.get(key, page)
    }

    pub fn is_stale(&self, key: MessageId, site: &Site) -> io::Result<bool> {
        let Some(shown) = self.page(key, Page::Shown)? else { return Ok(false) };
        Ok(!shown.changes(&self.place(site)?.workdir, &site.about)?.is_empty())
    }

    /// `None` if the files are as they were shown.
    pub fn look_again(&self, key: MessageId, site: &Site) -> io::Result<Option<Showing>> {
        if !self.is_stale(key, site)? {
            return Ok(None);
        }
        let workdir = self.place(site)?.workdir;
        let now = Shown::record(&workdir, &site.about)?;
        Ok(Some(Showing { listing: now.listing(&workdir)?, now }))
    }

    /// A relative name in `text` is looked for in the working folder, `folders` and the garden.
    pub fn exhibits(
        &self,
        question: Option<(MessageId, Site)>,
        text: &str,
        mut folders: Vec<PathBuf>,
    ) -> io::Result<Vec<Exhibit>> {
        // Each file that the question is about has the path by which its glob found it.
        let (mut files, mut showings, mut fork) = (IndexMap::new(), Vec::new(), None);
        match question {
            Some((key, site)) if !site.about.is_empty() || site.worktree.is_some() => {
                let Place { workdir, checkout, .. } = self.place(&site)?;
                for glob in &site.about {
                    let pattern = Pattern::new(&workdir, glob)?;
                    let mut paths: Vec<_> = pattern
                        .files()
                        .iter()
                        .map(|it| pattern.glob.base.join(it.name()))
                        .collect();
                    paths.sort();
                    let real = |path: PathBuf| Some((real_file(&path)?, Some(path)));
                    files.extend(paths.into_iter().filter_map(real).take(MOST_FILES));
                }
                for page in [Page::Shown, Page::Earlier] {
                    showings.extend(self.page(key, page)?);
                }
                fork = checkout.zip(site.worktree).and_then(|(checkout, wanted)| {
                    Some((checkout.fork_point(&wanted.base)?, checkout.top))
                });
                folders.insert(0, workdir);
            }
            Some((_, site)) => {
                _ = folders.splice(..0, site.workdir.and_then(|it| it.canonicalize().ok()))
            }
            None => {}
        }
        folders.push(self.root.to_owned());
        for mention in mentions(text, self.root) {
            if files.len() >= MOST_FILES {
                break;
            }
            if let Some(path) = folders.iter().find_map(|folder| real_file(&folder.join(mention))) {
                files.entry(path).or_insert(None);
            }
        }
        files.truncate(MOST_FILES);

        let (files, mut exhibits) = (Vec::from_iter(files), Vec::new());
        for neighbours in files.chunk_by(|(one, _), (next, _)| one.parent() == next.parent()) {
            let folder = neighbours[0].0.parent().unwrap_or(self.root);
            let forked = fork.as_ref().filter(|(_, top)| folder.starts_with(top));
            let commit = forked.map_or("HEAD", |(commit, _)| commit);
            let mut blobs = Blobs::new(folder);
            for (path, matched) in neighbours {
                let hunks = contents(path).and_then(|now| {
                    let mut shown =
                        showings.iter().filter_map(|it| it.text_at(&folders[0], matched.as_ref()?));
                    let before = shown.find(|before| *before != now);
                    about::hunks(&before.or_else(|| committed(&mut blobs, commit, path))?, &now)
                });
                let (name, is_about) = (shortest(path, &folders), matched.is_some());
                exhibits.push(Exhibit { path: path.clone(), name, is_about, hunks });
            }
        }
        Ok(exhibits)
    }
}

/// A regular file by way of its real folder, so that two spellings are listed once.
fn real_file(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|_| path.is_file())?;
    Some(folder.canonicalize().ok()?.join(path.file_name()?))
}

fn contents(path: &Path) -> Option<String> {
    match usize::try_from(path.metadata().ok()?.len()).ok()? {
        // A file of the kernel's says this too, and reading one may never end.
        0 => Some(String::new()),
        1..=COMPARED_BYTES => read_text(path, COMPARED_BYTES).ok(),
        _ => None,
    }
}

fn committed(blobs: &mut Blobs, commit: &str, path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str().filter(|name| !name.contains(['\n', '\r']))?;
    let blob = blobs.read(&format!("{commit}:./{name}"))?;
    String::from_utf8(blob).ok().filter(|text| text.len() <= COMPARED_BYTES)
}

fn shortest(path: &Path, folders: &[PathBuf]) -> String {
    let names = folders.iter().filter_map(|folder| path.strip_prefix(folder).ok());
    names.min_by_key(|name| name.as_os_str().len()).unwrap_or(path).display().to_string()
}
