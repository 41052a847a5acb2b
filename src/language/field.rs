//! The `name: value` lines of `settings` and `gate` insets.

use super::code::Inset;
use super::cursor::{Cursor, Word};
use super::operand::{QUOTES, unquoted};
use super::spelling::{listed, quoted};
use super::{Fault, Names, Template};
use crate::model::{Place, fold};

#[derive(Clone)]
pub struct Field<'a> {
    pub name: Word,
    pub value: Cursor<'a>,
}

impl<'a> Field<'a> {
    /// The lines of an inset that are not blank or comments. `kind` is what errors call one.
    pub fn all(inset: &'a Inset, kind: &'a str) -> impl Iterator<Item = Result<Self, Fault>> {
        inset.text.lines().enumerate().filter_map(move |(index, line)| {
            let mut cursor = Cursor::new(line, inset.line + index, inset.indent + 1);
            let form = |fault: Fault| fault.suggest(format!("write each {kind} as `name: value`"));
            (!cursor.at_end() && !cursor.sign("#")).then(|| {
                let name = cursor.name(&format!("the name of a {kind}")).map_err(form)?;
                if !cursor.sign(":") {
                    return Err(form(cursor.expected("`:`")));
                }
                Ok(Self { name, value: cursor })
            })
        })
    }

    /// What its name stands for in a table.
    pub fn key<K: Copy>(&self, table: &[(&str, K)], kind: &str) -> Result<K, Fault> {
        let (folded, names) = (fold(&self.name.text), || table.iter().map(|(name, _)| *name));
        let key = table.iter().find(|(known, _)| *known == folded).map(|(_, key)| *key);
        key.ok_or_else(|| {
            Fault::new(self.name.place, format!("there is no {kind} {}", quoted(&self.name.text)))
                .respell(&folded, names())
                .or_suggest(format!("the {kind}s are {}", listed(names())))
        })
    }

    pub fn without_comment(mut self) -> Self {
        let text = self.value.rest;
        self.value.rest = find_word(text, "#").map_or(text, |at| text[..at].trim_end());
        self
    }

    /// The place of its value.
    pub fn place(&self) -> Place {
        let Cursor { rest, line, column } = self.value.clone().skip_space();
        Place { line, column, width: rest.chars().count() }
    }

    /// Its value, as a `sh` inset of one line.
    pub fn as_shell(&self) -> Inset {
        let Cursor { rest, line, column } = self.value.clone().skip_space();
        Inset { language: "sh".into(), text: format!("{rest}\n"), line, indent: column - 1 }
    }

    pub fn whole(&self, names: &Names) -> Template {
        template(self.value, names)
    }

    /// A list is split before it is filled in, so a value never adds an item.
    pub fn list(&self, names: &Names) -> Vec<Template> {
        let mut cursor = self.value.clone().skip_space();
        let inside = cursor.rest.trim_end().strip_prefix('[').and_then(|r| r.strip_suffix(']'));
        // The glob `[ab].[ch]` is not a list in brackets.
        if let Some(inside) = inside.filter(|inside| inside.find(']') >= inside.find('['))
            && inside.contains('[') == inside.contains(']')
        {
            cursor.advance(1);
            cursor.rest = inside;
        }
        let mut items = Vec::new();
        while items.is_empty() || cursor.sign(",") {
            let start = cursor.skip_space();
            let rest = cursor.advance(item_length(start.rest));
            items.push(template(Cursor { rest, ..start }, names));
        }
        items
    }

    /// The two sides of a word that stands between spaces, or else the whole.
    pub fn around(&self, word: &str, names: &Names) -> Vec<Template> {
        let mut after = self.value;
        let Some(at) = find_word(after.rest, word) else { return vec![self.whole(names)] };
        let before = Cursor { rest: after.advance(at), ..self.value };
        after.advance(word.len());
        vec![template(before, names), template(after, names)]
    }
}

/// Where a word stands with space of any kind on both sides, in any letter case.
fn find_word(text: &str, word: &str) -> Option<usize> {
    text.to_ascii_lowercase().match_indices(word).map(|(at, _)| at).find(|&at| {
        text[..at].ends_with(char::is_whitespace)
            && text[at + word.len()..].starts_with(char::is_whitespace)
    })
}

/// Up to the first comma that is not in quotes or in the braces of a glob.
fn item_length(text: &str) -> usize {
    let in_quotes = QUOTES.iter().find_map(|&(open, close)| {
        let after = text.strip_prefix(open)?.split_once(close)?.1;
        Some(text.len() - after.len())
    });
    let (start, mut depth) = (in_quotes.unwrap_or(0), 0_usize);
    let comma = text[start..].find(|character| {
        match character {
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    });
    comma.map_or(text.len(), |comma| start + comma)
}

fn template(mut cursor: Cursor, names: &Names) -> Template {
    let written = cursor.skip_space().rest.trim_end();
    cursor.rest = unquoted(written);
    cursor.column += usize::from(cursor.rest.len() < written.len());
    let mut template = Template::default();
    template.push_prose(cursor, names);
    template
}
