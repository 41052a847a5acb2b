//! The text of a segment, as a person or an agent reads it.

use std::ops::Range;

use super::code::Inset;
use super::cursor::Cursor;
use super::layout::is_formal;
use super::markdown::{Kind, Page};
use super::setting::{GATE, SETTINGS};
use super::statement::{sees_clause, sees_opener};
use super::{Names, Template};
use crate::model::{Place, Value};

/// A stretch of prose, or one inset.
#[derive(Debug)]
pub struct Passage {
    /// `None` for prose.
    pub language: Option<String>,
    pub template: Template,
    /// Its first line.
    pub place: Place,
}

impl Passage {
    /// The passages of some rows, without their comments, settings and gates.
    pub fn read(page: &Page, rows: Range<usize>, names: &Names) -> Vec<Self> {
        let mut passages: Vec<Self> = Vec::new();
        for row in &page.rows[rows] {
            let prose = passages.last_mut().filter(|last| last.language.is_none());
            let template = match (row.kind, prose) {
                (Kind::Fence(fence), _) => {
                    passages.push(Self::of_inset(&page.fences[fence], row.line.place(), names));
                    continue;
                }
                (Kind::Fenced | Kind::Comment, _) | (Kind::Blank | Kind::Rule, None) => continue,
                (_, Some(prose)) => &mut prose.template,
                (_, None) => {
                    let prose = Self {
                        language: None,
                        template: Template::default(),
                        place: row.line.place(),
                    };
                    &mut passages.push_mut(prose).template
                }
            };
            let mut unescaped = row.shown_from(0);
            let is_escaped =
                unescaped.sign("\\") && (sees_opener(unescaped) || sees_clause(unescaped));
            template.push_prose(if is_escaped { unescaped } else { row.shown_from(0) }, names);
            template.push_text("\n");
        }
        passages.retain(|passage| !matches!(passage.language.as_deref(), Some(SETTINGS | GATE)));
        passages.iter_mut().for_each(|passage| passage.template.trim_end());
        passages
    }

    fn of_inset(inset: &Inset, place: Place, names: &Names) -> Self {
        let mut template = Template::default();
        for (index, line) in inset.text.split_inclusive('\n').enumerate() {
            template.push_prose(Cursor::new(line, inset.line + index, inset.indent + 1), names);
        }
        Self { language: Some(inset.language.clone()), template, place }
    }

    /// Prose, or an inset that is not code.
    pub fn is_for_people(&self) -> bool {
        !self.language.as_deref().is_some_and(is_formal)
    }
}

/// Markdown for passages and their filled-in texts.
pub fn joined<'a>(filled: impl IntoIterator<Item = (&'a Passage, Value)>) -> Value {
    let mut parts = Vec::new();
    for (passage, text) in filled {
        parts.extend((!parts.is_empty()).then(|| "\n\n".into()));
        parts.push(match &passage.language {
            Some(language) => fenced(language, text),
            None => text,
        });
    }
    Value::concat(&parts)
}

/// The text in a fence that nothing in it can close.
pub fn fenced(language: &str, text: Value) -> Value {
    let longest = text.relative().split(|character| character != '`').map(str::len).max();
    let fence = "`".repeat(longest.unwrap_or(0).max(2) + 1);
    Value::concat(&[format!("{fence}{language}\n").into(), text, format!("\n{fence}").into()])
}
