//! The files that a decision is about: showing them, and noticing that they are no longer as shown.

use std::fmt::Write;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::ledger::{Ledger, Page};
use crate::language;
use crate::model::MessageId;
use crate::workspace::{Blobs, Change, Entry, Keep, Pattern, Snapshot};

/// A file up to this size is shown whole.
const SMALL_BYTES: usize = 4 << 10;
/// Past this, a question names no more files and shows no more differences.
const SHOWN_BYTES: usize = 32 << 10;
/// After this long, a diff is finished roughly.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// The matches of each glob.
#[derive(Default, Serialize, Deserialize)]
pub struct Shown(Vec<(String, Snapshot)>);

impl Shown {
    pub fn record(workdir: &Path, globs: &[String]) -> io::Result<Self> {
        let record = |glob: &String| {
            let pattern = Pattern::new(workdir, glob)?;
            let files =
                Snapshot::take(&pattern.glob.base, pattern.files(), Keep::CopiesElseDigests);
            Ok((glob.clone(), files))
        };
        globs.iter().map(record).collect::<io::Result<_>>().map(Self)
    }

    /// Notes that a person has been shown these.
    pub fn keep(&self, ledger: &Ledger, key: MessageId) -> io::Result<()> {
        if let Some(earlier) = ledger.get::<Self>(key, Page::Shown)? {
            ledger.put(key, Page::Earlier, &earlier)?;
        }
        ledger.put(key, Page::Shown, self)
    }

    /// What this file held, which is nothing if it was not there.
    pub fn text_at(&self, workdir: &Path, path: &Path) -> Option<String> {
        self.0.iter().find_map(|(glob, files)| {
            let pattern = Pattern::new(workdir, glob).ok().filter(|it| it.holds(path))?;
            let base = &pattern.glob.base;
            let name = path.strip_prefix(base).ok()?;
            text_of(files.entries().iter().find(|file| file.name() == name), &mut Blobs::new(base))
        })
    }

    pub fn listing(&self, workdir: &Path) -> io::Result<String> {
        let mut parts = Parts::default();
        for (glob, files) in &self.0 {
            let base = Pattern::new(workdir, glob)?.glob.base;
            if files.entries().is_empty() {
                parts.add(workdir.join(glob), |path| {
                    format!("Nothing matches `{}`.\n", path.display())
                });
            }
            let mut blobs = Blobs::new(&base);
            for file in files.entries() {
                parts.add(base.join(file.name()), |path| {
                    let is_small = file.size <= SMALL_BYTES as u64;
                    match is_small.then(|| text_of(Some(file), &mut blobs)).flatten() {
                        Some(text) => format!("`{}`\n\n{}", path.display(), fenced("", &text)),
                        None => format!("`{}` ({} bytes)\n", path.display(), file.size),
                    }
                });
            }
        }
        Ok(parts.finish())
    }

    /// Each change, with the folder that its name is relative to.
    pub fn changes(&self, workdir: &Path, globs: &[String]) -> io::Result<Vec<(PathBuf, Change)>> {
        let (mut all, nothing) = (Vec::new(), Snapshot::default());
        for glob in globs {
            let pattern = Pattern::new(workdir, glob)?;
            let shown = self.0.iter().find(|(shown, _)| shown == glob);
            let base = &pattern.glob.base;
            let changes = shown.map_or(&nothing, |(_, files)| files).changes(base, pattern.files());
            all.extend(changes.into_iter().map(|change| (base.clone(), change)));
        }
        Ok(all)
    }
}

pub fn difference(changes: Vec<(PathBuf, Change)>) -> String {
    let mut parts = Parts::default();
    for (base, Change { name, difference, before, now }) in changes {
        parts.add(base.join(name), |path| {
            let (now, mut blobs) = (now.map(|now| now.copied(&base)), Blobs::new(&base));
            let path = path.display().to_string();
            let texts = text_of(before.as_ref(), &mut blobs).zip(text_of(now.as_ref(), &mut blobs));
            let Some(hunks) = texts.and_then(|(old, new)| hunks(&old, &new)) else {
                return format!("`{path}` ({})\n", difference.verb());
            };
            let side = |is_there: bool| if is_there { path.as_str() } else { "/dev/null" };
            let diff =
                format!("--- {}\n+++ {}\n{hunks}", side(before.is_some()), side(now.is_some()));
            let (shown, rest) = diff.split_at(diff.floor_char_boundary(SHOWN_BYTES));
            let cut =
                if rest.is_empty() { "" } else { "\nThe difference goes on; read the file.\n" };
            fenced("diff", shown) + cut
        });
    }
    format!("The files changed after they were shown.\n\n{}", parts.finish())
}

/// `None` if the two are the same, or are not text.
pub fn hunks(old: &str, new: &str) -> Option<String> {
    (old != new && !old.contains('\0') && !new.contains('\0')).then(|| {
        TextDiff::configure().timeout(DIFF_TIME).diff_lines(old, new).unified_diff().to_string()
    })
}

/// A file that is not there holds no text, and one that is not text has none to give.
fn text_of(file: Option<&Entry>, blobs: &mut Blobs) -> Option<String> {
    let Some(file) = file else { return Some(String::new()) };
    String::from_utf8(file.original(blobs)?).ok().filter(|text| !text.contains('\0'))
}

fn fenced(kind: &str, text: &str) -> String {
    let lines = text.strip_suffix('\n').unwrap_or(text);
    format!("{}\n", language::fenced(kind, lines.into()).relative())
}

/// Markdown with one part for each file, until there is no more room.
#[derive(Default)]
struct Parts {
    text: String,
    seen: std::collections::HashSet<PathBuf>,
    left_out: usize,
}

impl Parts {
    fn add(&mut self, path: PathBuf, part: impl FnOnce(&Path) -> String) {
        if self.seen.contains(&path) {
            return;
        }
        if self.text.len() < SHOWN_BYTES {
            self.text.extend([&part(&path), "\n"]);
        } else {
            self.left_out += 1;
        }
        self.seen.insert(path);
    }

    fn finish(mut self) -> String {
        if self.left_out > 0 {
            _ = write!(self.text, "… and {} more.", self.left_out);
        }
        self.text.trim_end().to_owned()
    }
}
