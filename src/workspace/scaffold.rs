//! Starts gardens and entities. Nothing that exists is ever overwritten.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use include_dir::{Dir, DirEntry, include_dir};

use super::is_garden;
use super::{Depth, Layout};
use crate::language::is_name_character;
use crate::model::{EntityName, fold, folder};

static SAMPLE: Dir = include_dir!("$CARGO_MANIFEST_DIR/sample-garden");

/// Files that a folder may well have already, with other contents.
const COMPANIONS: [(&str, &str); 2] = [
    (".gitignore", include_str!("templates/gitignore")),
    ("AGENTS.md", include_str!("templates/guide.md")),
];

const GARDEN: &str = "\
# A garden

Each folder under this one that has an `entity.md` is an entity. A list item of the form
`name: value` in this file is a cast, which any of them can use in a moustache.

```settings
animator: python, shell
```
";

const ENTITY: &str = "\
Say here what this entity is for.

# To greet with name = \"world\"

Greet {{name}}.

```python
print(\"Hello, {{name}}!\")
```
";

/// Gives the names of the files that it did not write, since the folder has its own.
pub fn init(root: &Path, sample: bool) -> Result<Vec<&'static str>> {
    ensure!(!is_garden(root), "{} is already a garden", root.display());
    if let Some((outer, entity)) = would_take(root) {
        bail!("a garden here would take {entity} out of the garden {}", outer.display());
    }
    let mut files = Vec::new();
    if sample {
        collect(&SAMPLE, &mut files);
    } else {
        files.push((Path::new(folder::GARDEN_FILE), GARDEN.as_bytes()));
    }
    create(root, &files)?;
    let mut kept = Vec::new();
    for (name, text) in COMPANIONS {
        let file = root.join(name);
        match write_new(&file, text.as_bytes()) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => kept.push(name),
            written => written.with_context(|| format!("cannot write {}", file.display()))?,
        }
    }
    Ok(kept)
}

/// The garden above this folder, and an entity that it has in it.
fn would_take(folder: &Path) -> Option<(PathBuf, EntityName)> {
    let folder = folder.canonicalize().ok()?;
    let outer = folder.ancestors().find(|above| is_garden(above))?;
    let entity = entities(outer).find(|entity| entity.folder(outer).starts_with(&folder))?;
    Some((outer.to_owned(), entity))
}

fn entities(root: &Path) -> impl Iterator<Item = EntityName> {
    Layout::of(root, Depth::Inboxes).source(|_| false).unread.into_iter()
}

/// Gives the new program's path.
pub fn new_entity(root: &Path, name: &str) -> Result<PathBuf> {
    let name = name.trim_end_matches('/');
    let is_name = |part: &str| !part.is_empty() && part.chars().all(is_name_character);
    ensure!(
        name.split('/').all(is_name),
        "{name:?} is not a name: use letters, digits, `-` and `_`, with `/` between nested names"
    );
    let kept =
        name.split('/').skip(1).find(|part| folder::ALL.contains(part) || *part == folder::METHODS);
    ensure!(
        kept.is_none(),
        "inside an entity, the folder {} has another use",
        kept.unwrap_or_default()
    );
    let twin = entities(root).find(|entity| fold(entity.as_str()) == fold(name));
    if let Some(twin) = twin.filter(|twin| twin.as_str() != name) {
        bail!("{twin} exists already, and names match in any letter case");
    }
    let program = format!("# {name}\n\n{ENTITY}");
    create(&root.join(name), &[(Path::new(folder::ENTITY_FILE), program.as_bytes())])?;
    Ok(Path::new(name).join(folder::ENTITY_FILE))
}

/// Without what a run in the sample's own folder would have left there.
fn collect(dir: &'static Dir, files: &mut Vec<(&'static Path, &'static [u8])>) {
    for entry in dir.entries() {
        let name = entry.path().file_name().unwrap_or_default();
        match entry {
            _ if folder::ALL.iter().chain(&[folder::PRIVATE]).any(|kept| name == *kept) => {}
            DirEntry::Dir(dir) => collect(dir, files),
            DirEntry::File(file) => files.push((file.path(), file.contents())),
        }
    }
}

fn create(root: &Path, files: &[(&Path, &[u8])]) -> Result<()> {
    for (path, _) in files {
        ensure!(!root.join(path).exists(), "{} exists already", root.join(path).display());
    }
    for (path, contents) in files {
        let file = root.join(path);
        let is_entity = path.ends_with(folder::ENTITY_FILE);
        let folder = file.with_file_name(if is_entity { folder::HOPPER } else { "" });
        (fs::create_dir_all(folder).and_then(|()| write_new(&file, contents)))
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    Ok(())
}

fn write_new(file: &Path, contents: &[u8]) -> io::Result<()> {
    File::create_new(file)?.write_all(contents)
}
