//! What looks like a message or a program, and is not read because of its name.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::layout::Listing;
use super::{Layout, named_in};
use crate::model::folder::{self, HOPPER};

impl Layout {
    /// A warning for each.
    pub fn strays(&self) -> Vec<String> {
        let misnamed = self.below.iter().chain([&self.top]).flat_map(|it| &it.misnamed);
        let misnamed = misnamed.filter(|path| looks_meant(path)).map(|path| {
            let path = path.strip_prefix(&self.root).unwrap_or(path).display();
            format!("{path} is not read, since its name is not UTF-8; rename it")
        });
        misnamed.chain(self.below.iter().filter_map(|it| self.false_hopper(it))).collect()
    }

    fn false_hopper(&self, home: &Listing) -> Option<String> {
        let is_like = |name: &&String| *name != HOPPER && name.eq_ignore_ascii_case(HOPPER);
        let (found, own) = (home.path(home.names.iter().find(is_like)?), home.path(HOPPER));
        home.find(folder::ENTITY_FILE)?;
        // On a file system that ignores case, it is the hopper.
        let inode = |path| self.root.join(path).metadata().ok().map(|it| it.ino());
        let is_own = inode(&found) == inode(&own);
        let folder = self.root.join(&found);
        (!is_own && folder.is_dir() && named_in(&folder, folder::ENTITY_FILE).is_none())
            .then(|| format!("{found}/ is not read; messages go in {own}/, in lower case"))
    }
}

fn looks_meant(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_in = |folder| path.parent().is_some_and(|parent| parent.ends_with(folder));
    (is_in(HOPPER) || is_in(folder::METHODS)) && folder::is_dropped_file(&name)
        || folder::is_contract(&name)
        || named_in(path, folder::ENTITY_FILE).is_some()
}
