//! Makes the absolute paths in a text follow a folder to its copy.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use serde_json::Value as Json;

use crate::model::limit;

/// The longest folder first.
pub struct Relocation(Vec<(String, String)>);

impl Relocation {
    pub fn new<'a>(moves: impl IntoIterator<Item = (&'a Path, &'a Path)>) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut moves: Vec<_> =
            moves.into_iter().map(|(old, new)| (text(old), text(new))).collect();
        // A path that has been moved stays where it is, even inside another old folder.
        let holds = |new: &String| moves.iter().any(|(old, _)| new != old && new.starts_with(old));
        let kept: Vec<_> = moves.iter().map(|(_, new)| new.clone()).filter(holds).collect();
        moves.extend(kept.into_iter().map(|new| (new.clone(), new)));
        moves.sort_by_key(|(old, _)| std::cmp::Reverse(old.len()));
        Self(moves)
    }

    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.0.iter().any(|(old, _)| text.contains(old)) {
            return text.into();
        }
        let is_name = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_');
        let (mut moved, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices('/') {
            let before = &text[..at];
            // `\n` is how JSON in a text starts a line.
            if at < done || before.ends_with(|c| is_name(c) || c == '.') && !before.ends_with("\\n")
            {
                continue;
            }
            let is_whole =
                |rest: &str| !rest.strip_prefix('.').unwrap_or(rest).starts_with(is_name);
            let found =
                self.0.iter().find(|(old, _)| text[at..].strip_prefix(old).is_some_and(is_whole));
            if let Some((old, new)) = found {
                moved.extend([&text[done..at], new]);
                done = at + old.len();
            }
        }
        (moved + &text[done..]).into()
    }

    /// In each string of a JSON text.
    pub fn json(&self, text: &mut String) -> serde_json::Result<()> {
        for (old, _) in &self.0 {
            let quoted = serde_json::to_string(old)?;
            if text.contains(&quoted[1..quoted.len() - 1]) {
                let mut value = serde_json::from_str(text)?;
                self.value(&mut value);
                *text = value.to_string();
                break;
            }
        }
        Ok(())
    }

    fn value(&self, value: &mut Json) {
        match value {
            Json::String(text) => *text = self.text(text).into_owned(),
            Json::Array(values) => values.iter_mut().for_each(|value| self.value(value)),
            Json::Object(fields) => fields.values_mut().for_each(|value| self.value(value)),
            _ => {}
        }
    }

    /// In the programs and configs of a garden.
    pub fn programs(&self, root: &Path) -> io::Result<()> {
        let source = super::load(root);
        let files = source.entities.iter().flat_map(|it| it.programs.iter().chain(&it.config));
        let files = files.chain([&source.garden]).map(|file| real(&file.path.under(root)));
        files.filter(|file| file.starts_with(root)).try_for_each(|file| self.file(&file))
    }

    /// In a file, if it is one and holds text.
    pub fn file(&self, file: &Path) -> io::Result<()> {
        if fs::symlink_metadata(file).is_ok_and(|found| found.is_file())
            && let Ok(text) = super::read_text(file, limit::MESSAGE_BYTES)
            && let Cow::Owned(moved) = self.text(&text)
        {
            // It may be read-only.
            let permissions = fs::metadata(file)?.permissions();
            fs::remove_file(file)?;
            fs::write(file, moved)?;
            fs::set_permissions(file, permissions)?;
        }
        Ok(())
    }
}

/// An absolute path with its links followed, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = real.pop(),
            name => {
                real.push(name);
                real = real.canonicalize().unwrap_or(real);
            }
        }
    }
    real
}

#[cfg(test)]
mod tests {
    use super::Relocation;

    #[test]
    fn only_whole_paths_move_and_only_once() {
        let moves = [("/r/g", "/r/g copy"), ("/r", "/s")];
        let moved = Relocation::new(moves.map(|(old, new)| (old.as_ref(), new.as_ref())));
        for (text, wanted) in [
            ("see /r/g/a and '/r/g'.", "see /r/g copy/a and '/r/g copy'."),
            ("/r/g2 /r/g.bak /r/g.", "/s/g2 /s/g.bak /r/g copy."),
            ("/x/r/g ../r/g /rr", "/x/r/g ../r/g /rr"),
            ("/r/g copy/a", "/r/g copy/a"),
        ] {
            assert_eq!(moved.text(text), wanted);
        }
    }
}
