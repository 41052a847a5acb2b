//! Puts files back as they were, and keeps whatever was in their place.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use super::git::Blobs;
use super::{Bytes, Entry};

pub struct Undo<'a> {
    blobs: Blobs<'a>,
    aside: PathBuf,
}

impl<'a> Undo<'a> {
    /// Names are relative to `base`, and what is displaced goes under `aside` by the same name.
    pub fn new(base: &'a Path, aside: PathBuf) -> Self {
        Self { blobs: Blobs::new(base), aside }
    }

    /// Makes `name` as `entry` has it, or absent. A file whose contents were not kept is left alone.
    pub fn restore(&mut self, name: &Path, entry: Option<&Entry>) -> io::Result<()> {
        let lost = || io::Error::other("there is no copy of it");
        let contents = entry.map(|entry| entry.original(&mut self.blobs).ok_or_else(lost));
        let contents = contents.transpose()?;
        // A link in the place of a folder would lead the rest of this somewhere else.
        let folders: Vec<_> =
            name.ancestors().skip(1).filter(|f| f.file_name().is_some()).collect();
        let is_in_the_way = |folder: &&Path| {
            fs::symlink_metadata(self.blobs.folder.join(folder)).is_ok_and(|found| !found.is_dir())
        };
        match folders.into_iter().rfind(is_in_the_way) {
            Some(_) if entry.is_none() => return Ok(()),
            obstacle => self.displace(obstacle.unwrap_or(name))?,
        }
        let Some((entry, contents)) = entry.zip(contents) else { return Ok(()) };
        let path = self.blobs.folder.join(name);
        path.parent().map(fs::create_dir_all).transpose()?;
        if entry.kind().is_symlink() {
            return symlink(Bytes(contents).as_path(), path);
        }
        let mut file = File::create_new(path)?;
        file.write_all(&contents)?;
        file.set_permissions(Permissions::from_mode(entry.mode))
    }

    fn displace(&self, name: &Path) -> io::Result<()> {
        let path = self.blobs.folder.join(name);
        let Ok(found) = fs::symlink_metadata(&path) else { return Ok(()) };
        let mut kept = self.aside.clone();
        kept.extend(name.components().filter(|part| matches!(part, Component::Normal(_))));
        while fs::symlink_metadata(&kept).is_ok() {
            kept.as_mut_os_string().push("~");
        }
        kept.parent().map(fs::create_dir_all).transpose()?;
        match fs::rename(&path, &kept) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => {
                found.is_file().then(|| fs::copy(&path, kept)).transpose()?;
                fs::remove_file(path)
            }
            moved => moved,
        }
    }
}
