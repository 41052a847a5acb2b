//! A pattern of files, relative to some folder.

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use ignore::WalkBuilder;

use super::saved::{is_backup, is_kept};
use crate::model::folder;

pub struct Glob {
    /// The deepest folder that holds every match.
    pub base: PathBuf,
    /// For paths relative to `base`.
    matcher: GlobMatcher,
    /// `None` with `**`.
    depth: Option<usize>,
    wants_hidden: bool,
    /// The pattern spells out a backup's ending, as `*~` and `*.bak` do.
    wants_backups: bool,
}

impl Glob {
    /// A pattern with none of these names one path.
    pub const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

    pub fn new(from: &Path, pattern: &str) -> Result<Self, globset::Error> {
        let wild = pattern.find(Self::WILDCARDS).unwrap_or(pattern.len());
        let (fixed, rest) =
            pattern.split_at(pattern[..wild].rfind('/').map_or(0, |slash| slash + 1));
        let mut base = from.to_owned();
        for component in Path::new(fixed).components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = base.pop(),
                other => base.push(other),
            }
        }
        // `*.md` means `NOTES.MD` too, as it would on the systems that such names come from.
        let glob = GlobBuilder::new(rest).literal_separator(true).case_insensitive(true).build()?;
        Ok(Self {
            base,
            matcher: glob.compile_matcher(),
            depth: (!rest.contains("**")).then(|| rest.split('/').count()),
            wants_hidden: rest.starts_with('.') || rest.contains("/."),
            wants_backups: is_backup(Path::new(&rest.replace('*', "name.ext"))),
        })
    }

    /// The path is relative to `base`.
    pub fn matches(&self, path: &Path) -> bool {
        self.matcher.is_match(path)
    }

    /// How many names a match has below `base`, unless it can have any number.
    pub fn depth(&self) -> Option<usize> {
        self.depth
    }

    /// Whether matches can lie in folders below `base`.
    pub fn is_deep(&self) -> bool {
        self.depth != Some(1)
    }

    /// Whether something that happens at `path` could change the matches.
    pub fn is_affected_by(&self, path: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(&self.base) else {
            return self.base.starts_with(path);
        };
        let is_skipped = path
            .ancestors()
            .take(relative.iter().count())
            .any(|part| skips(part, self.wants_hidden));
        !is_skipped
            && (self.matcher.is_match(relative)
                || !path.is_file() && (self.is_deep() || path == self.base))
    }

    /// Whether a match is only an editor's backup, which the pattern did not ask for.
    pub fn is_stray(&self, path: &Path) -> bool {
        !self.wants_backups && is_backup(path)
    }

    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let wants_hidden = self.wants_hidden;
        let mut walker = WalkBuilder::new(&self.base);
        walker.standard_filters(false).max_depth(self.depth);
        let found = walker.filter_entry(move |entry| !skips(entry.path(), wants_hidden)).build();
        let matches = |path: &PathBuf| {
            path.strip_prefix(&self.base).is_ok_and(|rest| self.matcher.is_match(rest))
        };
        found.flatten().map(ignore::DirEntry::into_path).filter(matches)
    }
}

/// Hidden names, and what the runtime keeps.
fn skips(path: &Path, wants_hidden: bool) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') && (!wants_hidden || name == folder::PRIVATE) || is_kept(path)
}
