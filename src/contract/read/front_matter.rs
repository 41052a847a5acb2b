use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::Error;
use serde_saphyr::Spanned;

use super::name::word;
use super::yaml;
use crate::contract::Kind;
use crate::language::Fault;
use crate::language::cursor::Word;
use crate::language::line::Line;
use crate::language::spelling::{listed, quoted};

const KINDS: [&str; 7] =
    ["service", "function", "system", "pattern", "test", "responsibility", "gateway"];

#[derive(Default)]
pub struct FrontMatter {
    pub name: Option<Word>,
    pub kind: Option<Kind>,
    pub subject: Option<Word>,
    pub id: Option<Word>,
}

#[derive(Default, Deserialize)]
struct Fields {
    #[serde(alias = "Name", alias = "NAME")]
    name: Option<Spanned<String>>,
    #[serde(alias = "Kind", alias = "KIND")]
    kind: Option<Spanned<String>>,
    #[serde(alias = "Subject", alias = "SUBJECT")]
    subject: Option<Spanned<String>>,
    #[serde(alias = "Id", alias = "ID")]
    id: Option<Spanned<String>>,
}

impl FrontMatter {
    /// Also gives the lines below it.
    pub fn read<'l, 'a>(lines: &'l [Line<'a>], faults: &mut Vec<Fault>) -> (Self, &'l [Line<'a>]) {
        let lines = &lines[lines.iter().take_while(|line| line.is_blank()).count()..];
        let Some((opener, rest)) = lines.split_first().filter(|(line, _)| line.text == "---")
        else {
            return (Self::default(), lines);
        };
        let Some(end) = rest.iter().position(|line| matches!(line.text, "---" | "...")) else {
            let fault = Fault::new(opener.place(), "this front matter is never closed");
            faults.push(fault.suggest("end it with a line of ---"));
            return (Self::default(), rest);
        };
        let text: String = rest[..end].iter().flat_map(|line| [line.text, "\n"]).collect();
        let first = opener.number + 1;
        let form = "write `key: value` lines, and put a value that has `: ` in quotes";
        let fields = yaml::parse::<Option<Fields>>(&text, first, form);
        let fields = fields.map_err(|fault| faults.push(fault)).ok().flatten().unwrap_or_default();
        let placed = |Spanned { value, referenced, .. }: Spanned<String>| {
            word(&value, yaml::place(referenced, first, value.chars().count()))
        };
        let kind = fields.kind.map(placed).map(kind);
        let matter = Self {
            name: fields.name.map(placed),
            kind: kind.and_then(|kind| kind.map_err(|fault| faults.push(fault)).ok()),
            subject: fields.subject.map(placed),
            id: fields.id.map(placed),
        };
        (matter, &rest[end + 1..])
    }
}

fn kind(Word { text, place }: Word) -> Result<Kind, Fault> {
    Kind::deserialize(text.to_lowercase().into_deserializer()).map_err(|_: Error| {
        Fault::new(place, format!("there is no kind {}", quoted(&text)))
            .respell(&text, KINDS)
            .or_suggest(format!("the kinds are {}", listed(KINDS)))
    })
}
