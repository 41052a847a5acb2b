//! Globs and regular expressions, in which a value matches only itself.

use super::spelling::quoted;
use super::{Fault, Moustache, Template};
use crate::model::Place;

/// Stands for a value that is not known yet, so that the text around it can be checked.
pub const STAND_IN: &str = "x";

/// What a template's text is read as once it is filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    Text,
    Glob,
    Regex,
}

impl Syntax {
    pub fn fill<E>(
        self,
        template: &Template,
        mut value: impl FnMut(&Moustache) -> Result<String, E>,
    ) -> Result<String, E> {
        let filled = template.fill(|moustache| Ok(self.escape(value(moustache)?).into()))?;
        Ok(filled.relative().into_owned())
    }

    fn escape(self, value: String) -> String {
        match self {
            Self::Text => value,
            Self::Glob => globset::escape(&value).replace('\\', r"\\").replace(',', "[,]"),
            Self::Regex => format!("(?-x:{})", regex::escape(&value)),
        }
    }

    pub fn check(self, text: &str, place: Place) -> Result<(), Fault> {
        let (what, why) = match self {
            Self::Text => return Ok(()),
            Self::Glob if text.is_empty() => ("glob", Some("it is empty".to_owned())),
            Self::Glob => ("glob", globset::Glob::new(text).err().map(|e| e.kind().to_string())),
            Self::Regex => {
                let drawn = regex::Regex::new(text).err().map(|error| error.to_string());
                let last = drawn.as_deref().and_then(|drawn| drawn.lines().last());
                ("regular expression", last.map(|why| why.trim_start_matches("error: ").into()))
            }
        };
        let fault = |why| Fault::new(place, format!("{} is not a {what}: {why}", quoted(text)));
        why.map(fault).map_or(Ok(()), Err)
    }
}

/// Refuses a glob that could match outside the folder that it is relative to.
pub fn stays_inside(glob: &str, place: Place) -> Result<(), Fault> {
    let climbs = glob.split(['/', '{', ',', '}']).any(|part| part == "..");
    if climbs || glob.starts_with('/') || glob.starts_with("~/") {
        let fault = Fault::new(place, format!("{} is outside the working folder", quoted(glob)));
        return Err(fault.suggest("set `workdir` to a folder that holds it, and start from there"));
    }
    Ok(())
}
