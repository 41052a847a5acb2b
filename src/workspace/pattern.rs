//! The files that a glob covers, for finding what changed. Unlike a trigger's, they may be hidden.

use std::io;
use std::path::{Path, PathBuf};

use super::snapshot::Entry;
use super::{Glob, tree};

pub struct Pattern {
    pub glob: Glob,
    /// It has no wildcard, so it may name a folder, and then covers all that is in it.
    is_literal: bool,
    /// It covers all that is in the glob's base.
    pub is_whole: bool,
}

impl Pattern {
    pub fn new(from: &Path, written: &str) -> io::Result<Self> {
        let last = written.rsplit('/').next().unwrap_or_default();
        let text = match last {
            "" => format!("{written}**"),
            "." | ".." => format!("{written}/**"),
            _ => written.to_owned(),
        };
        let is_plain = |text: &str| !text.contains(Glob::WILDCARDS);
        let above = text.strip_suffix("**/*").or(text.strip_suffix("**"));
        Ok(Self {
            glob: Glob::new(from, &text).map_err(io::Error::other)?,
            is_literal: is_plain(&text),
            is_whole: above
                .is_some_and(|above| is_plain(above) && (above.is_empty() || above.ends_with('/'))),
        })
    }

    /// The path is relative to the glob's base.
    pub fn covers(&self, path: &Path) -> bool {
        match path.iter().next() {
            _ if self.is_whole => true,
            Some(first) if self.is_literal => self.glob.matches(first.as_ref()),
            _ => self.glob.matches(path),
        }
    }

    /// Whether it covers this absolute path.
    pub fn holds(&self, path: &Path) -> bool {
        path.strip_prefix(&self.glob.base).is_ok_and(|rest| self.covers(rest))
    }

    /// Those of these absolute paths that [`Pattern::files`] would list.
    pub fn files_among(&self, paths: &[PathBuf]) -> Vec<Entry> {
        let base = &self.glob.base;
        let names = paths.iter().filter_map(|path| path.strip_prefix(base).ok());
        let names =
            names.filter(|name| self.covers(name) && name.iter().all(|part| part != ".git"));
        names.filter_map(|name| Some(Entry::at(base, name)?.followed(base))).collect()
    }

    /// A link to a file counts as that file.
    pub fn files(&self) -> Vec<Entry> {
        let base = &self.glob.base;
        let enters = |folder: &Path| match self.glob.depth() {
            _ if folder.ends_with(".git") => false,
            _ if self.is_literal => self.covers(folder),
            depth => depth.is_none_or(|depth| folder.iter().count() < depth),
        };
        let files = tree::list(base, enters, |path| self.covers(path));
        files.into_iter().map(|entry| entry.followed(base)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::{Path, Pattern};

    #[test]
    fn a_pattern_covers_hidden_files_and_the_inside_of_a_named_folder() {
        for (written, path, is_covered, is_whole) in [
            ("src/**", "src/.a/b", true, true),
            ("src/", "src/a/b", true, true),
            (".", "a/b", true, true),
            ("src", "src/a/b", true, false),
            ("src", "src2/a", false, false),
            ("src/*", "src/a/b", false, false),
            ("*/**", "a", false, false),
            ("a**", "b", false, false),
            ("**/*.md", "a/.b.md", true, false),
        ] {
            let pattern = Pattern::new(Path::new("/w"), written).unwrap();
            let path = Path::new("/w").join(path);
            let covers = pattern.covers(path.strip_prefix(&pattern.glob.base).unwrap());
            assert_eq!((covers, pattern.is_whole), (is_covered, is_whole), "{written}");
        }
    }
}
